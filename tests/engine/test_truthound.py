"""What Truthound's documentation shows and its package rejects. tests/conformance runs the rest."""

from tests.converting import SAMPLES, convert, only_sensor, read


def test_the_documented_threshold_is_the_pass_rate_and_the_check_is_carried_over():
    [conversion] = convert(read((SAMPLES / "quality_gate.py").read_text()), airflow="3")
    assessment, flow = conversion.assess("customers_clean"), conversion.whole_flow()
    assert assessment.status == "review"
    assert "quality_threshold" in assessment.findings[0].message
    assert "min_pass_rate=0.98" in flow.code
    assert flow.placeholders == ()
    assert "truthound-orchestration==3.0.3" in flow.setup[0].code


def test_the_packages_defaults_win():
    assessment, snippet = only_sensor('DataQualitySensor(task_id="wait", data_path="/srv/a.parquet")')
    assert (assessment.status, assessment.timeout) == ("ready", 7 * 86400)
    assert "min_pass_rate" not in snippet.code


def test_values_from_a_shared_config_are_followed():
    assessment, snippet = only_sensor("""
        shared = SensorConfig(poke_interval=120, timeout=1800, quality_threshold=0.9)
        DataQualitySensor(task_id="wait", data_path="/srv/a.parquet", poke_interval=shared.poke_interval,
                          timeout=shared.timeout, quality_threshold=shared.quality_threshold)
    """)
    assert (assessment.poke_interval, assessment.timeout) == (120, 1800)
    assert "min_pass_rate=0.9" in snippet.code
    assert "SensorConfig" not in snippet.code
