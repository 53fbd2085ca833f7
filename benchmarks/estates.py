"""Generated inputs of any size."""

import random
from datetime import datetime, timedelta

HEADER = """\
from datetime import datetime, timedelta

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator
from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor
from airflow.providers.common.sql.sensors.sql import SqlSensor
from airflow.providers.docker.operators.docker import DockerOperator
from airflow.providers.http.sensors.http import HttpSensor
from airflow.sensors.external_task import ExternalTaskSensor

START = datetime(2024, 1, 1)
DEFAULTS = {{"owner": "data", "retries": {retries}, "retry_delay": timedelta(minutes=5)}}


def summarise(table, **context):
    print(table, context["ds"])


with DAG("{name}", schedule_interval="0 {hour} * * *", start_date=START, default_args=DEFAULTS) as dag:
"""
SENSORS = (
    'ExternalTaskSensor(external_dag_id="{upstream}", external_task_id="work_0", mode="reschedule",',
    'S3KeySensor(bucket_name="landing", bucket_key="{name}/{number}/{{{{ ds }}}}.csv",',
    'SqlSensor(conn_id="warehouse", sql="SELECT 1 FROM {name} WHERE day = \'{{{{ ds }}}}\'",',
    'HttpSensor(http_conn_id="api", endpoint="{name}", response_check=lambda reply: reply.json()["done"],',
)
WORK = (
    'BashOperator(bash_command="load {name} {{{{ ds }}}}",',
    'PythonOperator(python_callable=summarise, op_args=["{name}"],',
    'DockerOperator(image="loader", command=["run", "{name}", "{number}"],',
)
SENSORS_PER_DAG = 4


def task(variable: str, call: str, *more: str) -> str:
    opening, arguments = call.split("(", 1)
    lines = "".join(f"        {line}\n" for line in (f'task_id="{variable}",', arguments, *more))
    return f"    {variable} = {opening}(\n{lines}    )\n"


def repository(dags: int) -> dict[str, str]:
    chance, files = random.Random(dags), {}
    for index in range(dags):
        name, upstream = f"pipeline_{index}", f"pipeline_{chance.randrange(index)}" if index else "outside"
        text = HEADER.format(name=name, retries=chance.randrange(3), hour=6)
        for number in range(SENSORS_PER_DAG):
            call = chance.choice(SENSORS).format(name=name, number=number, upstream=upstream)
            text += task(f"wait_{number}", call, f"timeout={chance.choice((600, 7200, 86400))},")
        for number in range(2 * SENSORS_PER_DAG):
            text += task(f"work_{number}", chance.choice(WORK).format(name=name, number=number))
            text += f"    wait_{number % SENSORS_PER_DAG} >> work_{number}\n"
        files[f"dags/{name}.py"] = text
    return files


def history(dags: int, rows: int) -> str:
    chance, lines = random.Random(rows), ["dag_id,task_id,start_date,end_date,duration,state"]
    for row in range(rows):
        day, sensor = divmod(row, dags * SENSORS_PER_DAG)
        start, seconds = datetime(2024, 1, 1, 6) + timedelta(days=day), chance.randrange(30, 7200)
        ids = f"pipeline_{sensor // SENSORS_PER_DAG},wait_{sensor % SENSORS_PER_DAG}"
        lines.append(f"{ids},{start},{start + timedelta(seconds=seconds)},{seconds},success")
    return "\n".join(lines) + "\n"
