"""Patched DAGs load in real Airflow, with each sensor in its new mode and no change that is not stated."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from advisor.estate.patch_safety import DEFERRALS
from tests.estate.patching import patch_folder

ROOT = Path(__file__).parents[2]
CORE = {"2": "airflow.sensors", "3": "airflow.providers.standard.sensors"}
SOURCE = """\
from datetime import datetime, time, timedelta

from airflow import DAG
from airflow.decorators import task
from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor, S3KeysUnchangedSensor
from airflow.providers.common.sql.sensors.sql import SqlSensor
from airflow.providers.google.cloud.sensors import bigquery, gcs
from airflow.providers.http.sensors.http import HttpSensor
from CORE.external_task import ExternalTaskSensor
from CORE.filesystem import FileSensor
from CORE.time_delta import TimeDeltaSensor
from CLOCK import TimeSensor


class PartitionSensor(SqlSensor):
    def __init__(self, table, **rest):
        super().__init__(conn_id="db", sql=f"SELECT 1 FROM {table}", **rest)


with DAG("estate", schedule="@daily", start_date=datetime(2024, 1, 1), default_args={"mode": "poke", "retries": 1}):
    for region in ("eu", "us"):
        S3KeySensor(task_id=f"s3_{region}", bucket_key=f"s3://landing/{region}.csv", timeout=7200)
    S3KeysUnchangedSensor(task_id="settled", bucket_name="landing", prefix="a/")
    gcs.GCSObjectExistenceSensor(task_id="object", bucket="landing", object="a")
    gcs.GCSObjectsWithPrefixExistenceSensor(task_id="prefix", bucket="landing", prefix="a", deferrable=False)
    bigquery.BigQueryTableExistenceSensor(task_id="table", project_id="p", dataset_id="d", table_id="t")
    bigquery.BigQueryTablePartitionExistenceSensor(
        task_id="partition", project_id="p", dataset_id="d", table_id="t", partition_id="1"
    )
    HttpSensor(
        headers={"Authorization": "Bearer 9f8e7d6c5b4a3928"},
        task_id="http",
        http_conn_id="api",
        endpoint="ready"
    )
    HttpSensor(task_id="checked", http_conn_id="api", endpoint="ready", response_check=lambda reply: reply.ok)
    FileSensor(task_id="file", filepath="/srv/drop/a.csv")
    SqlSensor(task_id="sql", conn_id="db", sql="SELECT 1", mode="poke")
    PartitionSensor(table="orders", task_id="custom")
    ExternalTaskSensor(task_id="upstream", external_dag_id="ledger")
    TimeSensor(task_id="clock", target_time=time(9))
    TimeDeltaSensor(task_id="delay", delta=timedelta(hours=1))

    @task.sensor(poke_interval=120)
    def decorated():
        return True

    decorated()
"""
LOAD = """
import json, sys
from airflow.models.dagbag import DagBag

def tasks(folder):
    bag = DagBag(folder)
    assert not bag.import_errors, bag.import_errors
    return {
        task.task_id: {
            "way": "deferrable" if getattr(task, "deferrable", False) else task.mode,
            "kept": [type(task).__name__, task.timeout, task.poke_interval, task.retries, getattr(task, "headers", 0)],
        }
        for task in bag.dags["estate"].tasks
    }

with open(sys.argv[1], "w") as out:
    json.dump([tasks(folder) for folder in sys.argv[2:]], out)
"""


@pytest.mark.parametrize("version", CORE)
def test_patched_dags_load_in_airflow(tmp_path, version):
    clock = f"{CORE[version]}.{'time_sensor' if version == '2' else 'time'}"
    source = "\ufeff" + SOURCE.replace("CORE", CORE[version]).replace("CLOCK", clock).replace("\n", "\r\n")
    for name in ("before", "after"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "estate.py").write_bytes(source.encode())
    offers = patch_folder(tmp_path / "after", version)
    environment = {
        "PATH": os.environ["PATH"],
        "AIRFLOW_HOME": str(tmp_path / "home"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "0",
        "AIRFLOW__CORE__HOSTNAME_CALLABLE": "socket.gethostname",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    command = [ROOT / ".airflow" / version / "bin/python", "-c", LOAD, "tasks.json", "before", "after"]
    loaded = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=900)
    assert loaded.returncode == 0, loaded.stderr[-3000:]
    before, after = json.loads((tmp_path / "tasks.json").read_text())

    expected = {
        **dict.fromkeys(["s3_eu", "s3_us", "object", "prefix", "table", "partition", "http", "file"], "deferrable"),
        **dict.fromkeys(["checked", "sql", "custom", "decorated"], "reschedule"),
        **dict.fromkeys(["upstream", "clock", "delay"], "reschedule" if version == "2" else "deferrable"),
        "settled": "poke",
    }
    assert {task["way"] for task in before.values()} == {"poke"}
    assert {name: task["way"] for name, task in after.items()} == expected
    assert {name: offer.way or "poke" for name, offer in offers.items()} == expected
    for name in ("table", "partition"):  # the one difference, which the offer states
        assert after[name]["kept"].pop(2) == 5 and before[name]["kept"].pop(2) == 60
        assert any("every 5 seconds" in line for line in offers[name].watch)
    assert [task["kept"] for task in after.values()] == [task["kept"] for task in before.values()]
    if version == "3":
        assert {task["kept"][0] for task in after.values() if task["way"] == "deferrable"} == DEFERRALS.keys()
