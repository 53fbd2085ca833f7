"""A generated repository with three sensors in each DAG, and a run history for it."""

from datetime import datetime, timedelta

DAG = """\
from datetime import datetime

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor
from airflow.providers.common.sql.sensors.sql import SqlSensor
from airflow.sensors.external_task import ExternalTaskSensor

with DAG("{name}", schedule_interval="0 6 * * *", start_date=datetime(2024, 1, 1), catchup=False):
    upstream = ExternalTaskSensor(
        task_id="wait_for_upstream",
        external_dag_id="{upstream}",
        mode="reschedule",
        timeout=21600,
    )
    files = S3KeySensor(
        task_id="wait_for_files",
        bucket_key="s3://{bucket}/{name}/{{{{ ds }}}}.csv",
        poke_interval=300,
        timeout=7200,
    )
    rows = SqlSensor(task_id="wait_for_rows", conn_id="warehouse", sql="SELECT COUNT(*) FROM {name}", timeout=600)
    upstream >> [files, rows] >> BashOperator(task_id="load", bash_command="echo loaded")
"""


def dag_name(number):
    return f"{('sales', 'stock', 'billing', 'support')[number % 4]}_{number:04}"


def dag_file(number):
    upstream = dag_name(number // 4) if number >= 4 else "mainframe_export"
    return DAG.format(name=dag_name(number), upstream=upstream, bucket="partners" if number % 4 == 3 else "landing")


def repository(dags):
    return {f"dags/{dag_name(number)}.py": dag_file(number) for number in range(dags)}


def history(dags, days):
    lines = ["dag_id,task_id,start_date,end_date,duration,state"]
    for day in range(days):
        for number in range(dags):
            start = datetime(2024, 3, 1, 6) + timedelta(days=day)
            upstream, files = 600 + number * 97 % 18000, 1200 + (number * 53 + day * 211) % 5400
            for task, after, seconds in (("upstream", 0, upstream), ("files", upstream, files), ("rows", upstream, 90)):
                begins, ends = (start + timedelta(seconds=offset) for offset in (after, after + seconds))
                lines.append(f"{dag_name(number)},wait_for_{task},{begins},{ends},{seconds},success")
    return "\n".join(lines) + "\n"
