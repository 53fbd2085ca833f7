import io
import json
import subprocess
import sys
import zipfile

import pytest

from migrations_app.cli import main
from tests.converting import SAMPLES

SENSOR = "FileSensor(task_id='landed', filepath='/in/{{ ds }}.csv', timeout=60)\n"
SCHEDULED = f"with DAG('d', schedule='@daily'):\n    {SENSOR}"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def convert(*arguments, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.py").write_text(text)
        code = main(["convert", *map(str, arguments)])
        printed = capsys.readouterr().out
        return code, json.loads(printed) if "--json" in arguments else printed

    return convert


def test_json_gives_each_of_the_seven_sensors(run):
    code, document = run(SAMPLES / "seven_sensors.py", "--json")
    by_line = sorted(document["sensors"], key=lambda sensor: sensor["line"])
    assert (code, document["errors"]) == (0, [])
    assert [
        (each["line"], each["class"], each["poke_interval"], each["timeout"], each["pattern"]) for each in by_line
    ] == [
        (9, "S3KeySensor", 300, 7200, "poll"),
        (11, "GCSObjectExistenceSensor", 300, 604800, "poll"),
        (13, "HttpSensor", 30, 600, "poll"),
        (15, "FileSensor", 60, 3600, "poll"),
        (16, "SqlSensor", 120, 3600, "poll"),
        (18, "ExternalTaskSensor", 60, 7200, "event"),
        (19, "DateTimeSensor", 60, 604800, "schedule"),
    ]


def test_a_broken_file_exits_1_and_the_rest_is_converted(run):
    code, document = run(".", "--json", good=SENSOR, broken="from airflow import DAG\n\nx = (1,,)\n")
    assert code == 1
    assert [(error["file"], error["line"]) for error in document["errors"]] == [("broken.py", 3)]
    assert [sensor["file"] for sensor in document["sensors"]] == ["good.py"]


def test_no_sensor_is_no_error(run):
    assert run("plain.py", plain="x = 1\n") == (0, "No sensor was found.\n")


@pytest.mark.parametrize("wrong", [["missing.py"], [".", "--answer", "wait=soon"], [".", "--airflow", "two"], []])
def test_a_wrong_call_exits_2(run, wrong):
    with pytest.raises(SystemExit, match="2"):
        run(*wrong)


def test_a_zip_and_standard_input_are_read_together(run, monkeypatch):
    with zipfile.ZipFile("dags.zip", "w") as archive:
        archive.writestr("dags/a.py", SENSOR)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SENSOR.encode())))
    _, document = run("dags.zip", "-", "--json")
    assert {sensor["file"] for sensor in document["sensors"]} == {"dags/a.py", "stdin.py"}


def test_answers_and_patterns_are_taken(run):
    [answered] = run("a.py", "--json", "--answer", "wait=long", "--answer", "push=yes", a=SENSOR)[1]["sensors"]
    [chosen] = run("a.py", "--json", "--pattern", "suspend")[1]["sensors"]
    assert (answered["pattern"], chosen["pattern"]) == ("event", "suspend")


def test_a_date_that_depends_on_an_unknown_version_is_manual_and_names_the_option(run):
    [unsettled] = run("a.py", "--json", a=SCHEDULED)[1]["sensors"]
    [settled] = run("a.py", "--json", "--airflow", "2")[1]["sensors"]
    assert (unsettled["status"], settled["status"]) == ("manual", "ready")
    assert "--airflow" in unsettled["findings"][0]["message"]
    assert "left_to_do(" in unsettled["code"]


def test_out_updates_its_own_files_and_never_an_edited_or_foreign_one(run, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "requirements.txt").write_text("mine\n")
    assert run("a.py", "--out", out, a=SENSOR)[0] == 1
    (out / "flows" / "landed.py").write_text("# edited\n")
    run("a.py", "--out", out, "--work-pool", "other", a=SENSOR.replace("60", "90"))
    assert (out / "requirements.txt").read_text() == "mine\n"
    assert (out / "flows" / "landed.py").read_text() == "# edited\n"
    assert "other" in (out / "prefect.yaml").read_text()


def test_convert_loads_neither_django_nor_prefect_nor_airflow():
    program = (
        "import sys; from migrations_app.cli import main; main(['convert', sys.argv[1], '--json']);"
        "sys.exit(len({'django', 'prefect', 'airflow'} & set(sys.modules)))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, SAMPLES / "seven_sensors.py"], capture_output=True, check=True
    )
    assert len(json.loads(done.stdout)["sensors"]) == 7
