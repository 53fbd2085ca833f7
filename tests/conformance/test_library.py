"""Sensors that run a provider's class as a library, in an environment that has both Airflow and Prefect."""

import copy
import subprocess
import time

import pytest

from tests.conformance.bench import AIRFLOW_SETTINGS, FLOW_SETTINGS
from tests.conformance.cases.library import CASES, building
from tests.conformance.side import ROOT, Side
from tests.conformance.verdict import check
from tests.converting import only_sensor

PYTHON = ROOT / ".airflow" / "3-prefect" / "bin" / "python"


def environment(bench, home, **settings):
    return bench._server.environment(home, AIRFLOW_HOME=str(home), **AIRFLOW_SETTINGS, **settings)


@pytest.fixture(scope="module")
def library_bench(bench, tmp_path_factory):
    home, both = tmp_path_factory.mktemp("library"), copy.copy(bench)
    both.prefect = Side(PYTHON, "prefect_side", home / "prefect", environment(bench, home, **FLOW_SETTINGS))
    yield both
    both.prefect.stop()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_agrees(library_bench, case):
    check(library_bench, case)


def test_the_providers_log_lines_reach_prefect(bench, tmp_path):
    bench.world.reset()
    building("SUCCESS")(bench.world)
    source = 'JenkinsBuildSensor(task_id="logged", jenkins_connection_id="jenkins", job_name="nightly", build_number=7)'
    (tmp_path / "logged.py").write_text(only_sensor(source, airflow="3")[1].code)
    bench._server.wait_until_up()
    settings = environment(bench, tmp_path) | bench.world.process_environment()
    subprocess.run([PYTHON, tmp_path / "logged.py"], env=settings, check=True, timeout=600)
    for _ in range(600):
        logs = bench._server.api.post("/logs/filter", json={}).json()
        if any("Poking jenkins job nightly" in each["message"] and each["task_run_id"] for each in logs):
            return
        time.sleep(0.2)
    pytest.fail(f"Prefect got only {[each['message'] for each in logs]}")
