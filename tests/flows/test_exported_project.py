"""A user's whole path: export, install in a clean environment, test, set up, deploy, and run the chain."""

import json
import subprocess
import sys

import pytest

from tests.flows.deployed import BIN, Deployed
from tests.services.disk import Database, Folder

COMMON = """
import os

def note(what):
    with open(os.environ["CHAIN_LOG"], "a") as out:
        print(what, file=out)
"""
DAG = """
from datetime import datetime, timedelta
from airflow import DAG
from airflow.operators.python import PythonOperator
from airflow.providers.common.sql.sensors.sql import SqlSensor
from airflow.sensors.external_task import ExternalTaskSensor
from airflow.sensors.filesystem import FileSensor
from notes import note

def alarm(context):
    note("alarm")

with DAG(NAME, start_date=datetime(2024, 1, 1), schedule_interval=None):
    WAITS >> PythonOperator(task_id="work", python_callable=note, op_args=[NAME + " {{ ds }}"])
"""
# The last two ids collide once they are made into file names.
WAITS = {
    "ingest": """[
        FileSensor(
            task_id="dropped", fs_conn_id="drop", filepath="{{ ds }}.csv", timeout=600, on_failure_callback=alarm
        ),
        SqlSensor(task_id="staged", conn_id="db", sql="SELECT 1", retries=2, soft_fail=True),
    ]""",
    "clean-up": 'ExternalTaskSensor(task_id="ingested", external_dag_id="ingest", external_task_id="work")',
    "clean.up": 'ExternalTaskSensor(task_id="cleaned", external_dag_id="clean-up", timeout=3600)',
}


@pytest.fixture(scope="module")
def project(prefect, tmp_path_factory):
    root = tmp_path_factory.mktemp("chain")
    (root / "dags").mkdir()
    (root / "dags" / "notes.py").write_text(COMMON)
    for number, (name, waits) in enumerate(WAITS.items()):
        (root / "dags" / f"dag_{number}.py").write_text(DAG.replace("NAME", repr(name)).replace("WAITS", waits))
    for command in (
        [BIN / "sensor-advisor", "convert", "dags", "--out", "export", "--work-pool", "chain"],
        [BIN / "uv", "venv", "--python", sys.executable, "clean"],
        [BIN / "uv", "pip", "install", "--compile-bytecode", "--python", "clean", "-r", "export/requirements.txt"],
    ):
        subprocess.run(command, cwd=root, check=True, capture_output=True)
    drop = Folder(root / "drop")
    drop.put("2024-03-09.csv")
    deployed = Deployed(
        prefect,
        root / "export",
        "chain",
        programs=root / "clean" / "bin",
        CHAIN_LOG=str(root / "chain.log"),
        AIRFLOW_CONN_DROP=json.dumps(drop.connection()),
        AIRFLOW_CONN_DB=f"sqlite:///{Database(root / 'empty.db').path}",
    )
    yield deployed
    deployed.remove_automations()


def test_the_exports_own_tests_pass_and_notice_a_changed_deadline(project):
    flow = project.folder / "flows" / "ingest.py"
    written = flow.read_text()
    assert "12 passed" in project.shell("env -u PREFECT_API_URL pytest -q tests")
    assert "task_callback(alarm)" in written
    assert not (project.folder.parent / "chain.log").exists()  # the wait that failed alerted nobody
    flow.write_text(written.replace("timeout=600", "timeout=300"))
    try:
        assert "1 failed, 2 passed" in project.shell("env -u PREFECT_API_URL pytest -q tests -k dropped || true")
    finally:
        flow.write_text(written)


def test_deploying_twice_duplicates_nothing_and_the_chain_runs_in_order(project):
    project.shell("prefect work-pool create chain --type process")
    counts = []
    for _ in range(2):
        project.shell("python create_blocks.py; prefect --no-prompt deploy --all; python create_automations.py")
        counts.append((len(project.deployments()), len(project.post("/automations/filter"))))
    assert counts == [(3, 4), (3, 4)]  # a trigger and an alert for each dependant
    with project.worker():
        project.start("ingest", logical_date="2024-03-09T00:00:00Z")
        assert project.settled("clean.up", 1) == ["Completed"]
    done = (project.folder.parent / "chain.log").read_text().splitlines()
    assert done == ["ingest 2024-03-09", "clean-up 2024-03-09", "clean.up 2024-03-09"]
