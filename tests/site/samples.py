"""Airflow source for the site's tests."""

import io
import zipfile

BARE = 'S3KeySensor(task_id="wait_for_orders", bucket_key="s3://landing/orders.csv", poke_interval=300, timeout=7200)\n'

ORDERS = """\
from datetime import datetime

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor
from airflow.sensors.filesystem import FileSensor

with DAG("orders", schedule_interval="@daily", start_date=datetime(2024, 1, 1), catchup=False):
    orders = S3KeySensor(
        task_id="wait_for_orders",
        bucket_key="s3://landing/orders/{{ ds }}.csv",
        poke_interval=300,
        timeout=7200,
    )
    returns = FileSensor(task_id="wait_for_returns", filepath="/srv/drop/returns.csv", timeout=600)
    [orders, returns] >> BashOperator(task_id="load", bash_command="echo loaded")
"""

REPORT = """\
from datetime import datetime

from airflow import DAG
from airflow.sensors.external_task import ExternalTaskSensor

with DAG("report", schedule="@daily", start_date=datetime(2024, 1, 1), catchup=False):
    ExternalTaskSensor(task_id="wait_for_load", external_dag_id="orders", timeout=3600)
"""


def repository(dags):
    """That many DAG files, each with two sensors."""
    return {f"dags/orders_{n}.py": ORDERS.replace('DAG("orders"', f'DAG("orders_{n}"') for n in range(dags)}


def zip_of(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return buffer.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}
