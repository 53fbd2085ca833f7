from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor
from airflow.providers.google.cloud.sensors.gcs import GCSObjectExistenceSensor
from airflow.providers.http.sensors.http import HttpSensor
from airflow.sensors.date_time import DateTimeSensor
from airflow.sensors.external_task import ExternalTaskSensor
from airflow.sensors.filesystem import FileSensor
from airflow.sensors.sql import SqlSensor

orders = S3KeySensor(
    task_id="orders_landed",
    bucket_key="s3://landing/orders/day.parquet",
    aws_conn_id="aws_default",
    poke_interval=300,
    timeout=7200,
)
stock = GCSObjectExistenceSensor(
    task_id="stock_landed", bucket="landing", object="stock/day.parquet", poke_interval=300
)
prices = HttpSensor(
    task_id="prices_published",
    http_conn_id="prices_api",
    endpoint="v1/state",
    response_check=lambda reply: reply.json()["published"],
    poke_interval=30,
    timeout=600,
)
returns = FileSensor(task_id="returns_dropped", filepath="/srv/drop/returns_*.csv", poke_interval=60, timeout=3600)
rows = SqlSensor(
    task_id="rows_staged",
    conn_id="warehouse",
    poke_interval=120,
    timeout=3600,
    sql="SELECT COUNT(*) FROM sales_stage WHERE sold_on = '{{ ds }}'",
)
ledger = ExternalTaskSensor(task_id="ledger_closed", external_dag_id="ledger", external_task_id="close", timeout=7200)
midday = DateTimeSensor(task_id="past_midday", target_time="{{ execution_date.replace(hour=12) }}")
