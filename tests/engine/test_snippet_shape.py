"""A snippet carries only what it uses."""

from tests.converting import only_sensor

HEADER = """
from airflow import DAG
from airflow.operators.python import PythonOperator
from airflow.sensors.filesystem import FileSensor
from airflow.sensors.python import PythonSensor
"""


def flow_body(snippet):
    return [line.strip() for line in snippet.code.partition("\n@flow")[2].split("\n\n")[0].splitlines()[2:]]


def test_the_tasks_that_a_sensor_reads_run_in_the_dags_order_with_no_graph():
    source = """
with DAG("orders", schedule=None):
    name = PythonOperator(task_id="name", python_callable=lambda: "a")
    place = PythonOperator(task_id="place", python_callable=lambda: "b")
    path = "{{ ti.xcom_pull('place') }}/{{ ti.xcom_pull('name') }}"
    place >> name >> FileSensor(task_id="wait", filepath=path)
"""
    _, snippet = only_sensor(HEADER + source, airflow="2")
    assert flow_body(snippet) == ["place_result = place()", "name_result = name()", "wait(name_result, place_result)"]
    assert "class Graph" not in snippet.code


def test_a_sensor_that_pushes_an_xcom_needs_no_graph_and_what_it_prints_is_logged():
    source = """
def look(ti):
    print("looking")
    ti.xcom_push("seen", 1)

with DAG("orders", schedule=None):
    PythonSensor(task_id="wait", python_callable=look)
"""
    _, snippet = only_sensor(HEADER + source, airflow="2")
    assert "class Graph" not in snippet.code
    assert '@flow(name="orders", log_prints=True)' in snippet.code
