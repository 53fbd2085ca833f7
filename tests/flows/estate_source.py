"""The DAGs that the worker tests deploy. Each task that does work appends a line to $WORK/<dag>.log."""
# ruff: noqa: E501

HEADER = """
import os, time
from datetime import datetime, timedelta
from airflow import DAG
from airflow.operators.python import PythonOperator
from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor
from airflow.providers.http.sensors.http import HttpSensor
from airflow.sensors.date_time import DateTimeSensor
from airflow.sensors.external_task import ExternalTaskSensor
from airflow.sensors.filesystem import FileSensor

START = datetime(2024, 1, 1)

def note(log, what):
    with open(os.path.join(os.environ["WORK"], log + ".log"), "a") as out:
        print(what, file=out)
    return what

def work(task_id, log, what=None):
    return PythonOperator(task_id=task_id, python_callable=note, op_args=[log, what or task_id])

def complain(context):
    note("overdue", f"{context['ti'].task_id} {context['ti'].log_url}")

def slow():
    time.sleep(8)
    note("parks", "slow")

def where():
    note("parks-pid", os.getpid())
    return {"path": "/parks", "at": datetime(2024, 5, 1)}
"""

DAGS = """
with DAG("by_s3", start_date=START, schedule_interval=None):
    S3KeySensor(task_id="landed", bucket_name="landing", bucket_key="in/my orders.csv", timeout=3600) >> work("load", "by_s3")

with DAG("by_request", start_date=START, schedule_interval=None):
    HttpSensor(task_id="published", http_conn_id="api", endpoint="published", poke_interval=2, timeout=0) >> work("load", "by_request")

with DAG("ledger", start_date=START, schedule_interval=None):
    work("close", "ledger", "{{ ts }}")

with DAG("stock", start_date=START, schedule_interval=None):
    work("count", "stock", "{{ ts }}")

with DAG("report", start_date=START, schedule_interval=None):
    [
        ExternalTaskSensor(task_id="closed", external_dag_id="ledger", external_task_id="close", poke_interval=3600),
        ExternalTaskSensor(task_id="counted", external_dag_id="stock", execution_delta=timedelta(hours=-2), poke_interval=3600),
    ] >> work("write", "report", "{{ ts }}")

with DAG("parks", start_date=START, schedule_interval=None):
    first = PythonOperator(task_id="where", python_callable=where)
    wait = HttpSensor(task_id="parked", http_conn_id="api", endpoint="{{ ti.xcom_pull('where')['path'] }}", mode="reschedule", poke_interval=15)
    work("before", "parks") >> first >> wait >> work("after", "parks", "after {{ ti.xcom_pull('where')['at'].year }}")
    PythonOperator(task_id="slow", python_callable=slow)

with DAG("gives_up", start_date=START, schedule_interval=None):
    HttpSensor(task_id="never", http_conn_id="api", endpoint="never", mode="reschedule", poke_interval=4, timeout=3)

with DAG("one_at_a_time", start_date=START, schedule_interval=None, max_active_runs=1):
    work("begin", "one_at_a_time") >> HttpSensor(task_id="turn", http_conn_id="api", endpoint="turn", mode="reschedule", poke_interval=3600)

with DAG("gated", start_date=START, schedule_interval=None):
    gate = HttpSensor(task_id="signed_off", http_conn_id="api", endpoint="signed")
    work("before", "gated") >> gate >> work("after", "gated")

with DAG("woken", start_date=START, schedule_interval="0 6 * * *", catchup=False):
    wait = S3KeySensor(task_id="arrived", bucket_name="landing", bucket_key="day/{{ ds }}.csv", mode="reschedule")
    work("before", "woken") >> wait >> work("after", "woken", "after {{ ds }}")

with DAG("minutely", start_date=START, schedule_interval="* * * * *", catchup=False):
    work("tick", "minutely", "{{ ts }}")

with DAG("follows", start_date=START, schedule_interval="* * * * *", catchup=False):
    ExternalTaskSensor(task_id="ticked", external_dag_id="minutely", external_task_id="tick") >> work("tock", "follows", "{{ ts }}")

with DAG("in_time", start_date=START, schedule_interval="@hourly", catchup=False, default_args={"sla": timedelta(days=1)}):
    HttpSensor(task_id="absent", http_conn_id="api", endpoint="absent", timeout=0, soft_fail=True) >> work("go", "in_time")

with DAG("overdue", start_date=START, schedule_interval="@hourly", catchup=False, on_failure_callback=complain):
    HttpSensor(task_id="missing", http_conn_id="api", endpoint="absent", timeout=0, sla=timedelta(seconds=10)) >> work("go", "overdue")

with DAG("source", start_date=START, schedule_interval=None):
    work("make", "source", "{{ ds }}")

with DAG("conductor", start_date=START, schedule_interval=None):
    ExternalTaskSensor(task_id="made", external_dag_id="source") >> work("use", "source", "used")

with DAG("midday", start_date=START, schedule_interval="@daily", catchup=False):
    DateTimeSensor(task_id="noon", target_time="{{ data_interval_end.replace(hour=12) }}") >> work("go", "midday", "{{ ds }}")
"""
