import pytest

from tests.reading.source import only_dag, only_sensor, read, read_files


@pytest.mark.parametrize(
    ("imports", "callee", "base"),
    [
        ("from airflow.sensors.s3_key_sensor import S3KeySensor", "S3KeySensor", "S3KeySensor"),
        ("from airflow.operators.sensors import HttpSensor as Wait", "Wait", "HttpSensor"),
        (
            "import airflow.providers.standard.sensors.bash",
            "airflow.providers.standard.sensors.bash.BashSensor",
            "BashSensor",
        ),
        (
            "from airflow.contrib.sensors import gcs_sensor as g",
            "g.GoogleCloudStorageObjectSensor",
            "GCSObjectExistenceSensor",
        ),
        ("from airflow.sensors.date_time import DateTimeSensorAsync", "DateTimeSensorAsync", "DateTimeSensorAsync"),
        (
            "from airflow.providers.standard.operators.hitl import ApprovalOperator",
            "ApprovalOperator",
            "ApprovalOperator",
        ),
        ("from truthound_airflow import DataQualitySensor", "DataQualitySensor", "DataQualitySensor"),
        ("from fivetran_provider.sensors.fivetran import FivetranSensor", "FivetranSensor", "FivetranSensor"),
        ("from airflow.sensors.sql import *", "SqlSensor", "SqlSensor"),
        ("", "ExternalTaskSensor", "ExternalTaskSensor"),
        ("from functools import partial", "partial(FileSensor, timeout=5)", "FileSensor"),
        ("class A(FileSensor): pass\nclass B(A): pass", "B", "FileSensor"),
    ],
)
def test_a_sensor_is_known_by_where_it_comes_from(imports, callee, base):
    assert only_sensor(f"{imports}\nwith DAG('d'):\n    {callee}(task_id='wait')").base == base


@pytest.mark.parametrize(
    "setup",
    [
        "from airflow.models import BaseOperator\nclass S3KeySensor(BaseOperator): pass",
        "from hardware import S3KeySensor",
        "from airflow.sensors.external_task import ExternalTaskMarker as S3KeySensor",
        "S3KeySensor = EmptyOperator",
    ],
)
def test_an_operator_that_is_only_named_like_a_sensor_is_not_one(setup):
    dag = only_dag(f"{setup}\nwith DAG('d'):\n    S3KeySensor(task_id='work')")

    assert [(task.key, task.is_sensor) for task in dag.tasks] == [("work", False)]


def test_a_third_party_class_that_takes_sensor_arguments_is_one():
    assert only_sensor("from vendor import Waiter\nWaiter(task_id='w', poke_interval=5)").base_module == "vendor"


def test_an_operator_with_its_own_poke_is_a_sensor():
    sensor = only_sensor("""
        from airflow.contrib.operators.ssh_operator import SSHOperator
        class Waits(SSHOperator):
            def poke(self, context): ...
        class Job(Waits): pass
        Job(task_id="job")
    """)

    assert (sensor.class_name, sensor.base) == ("Job", "SSHOperator")


def test_a_removed_async_class_becomes_deferrable_and_old_arguments_are_renamed():
    sensor = only_sensor("""
        from airflow.providers.google.cloud.sensors.bigquery import BigQueryTableExistenceAsyncSensor as Table
        Table(task_id="wait", bigquery_conn_id="bq")
    """)

    assert sensor.base == "BigQueryTableExistenceSensor"
    assert (sensor.arguments["deferrable"].data, sensor.arguments["gcp_conn_id"].data) == (True, "bq")


def test_decorated_functions_become_their_operators():
    dag = only_dag("""
        @task.sensor(timeout=5)
        def ready(path, deep=False): ...
        @task
        def load() -> dict[str, int]: ...
        @task.branch
        def pick(): ...
        @task.bash
        def shell(): ...
        with DAG("d"):
            ready("/a", deep=True), ready.override(timeout=9)("/b"), load(), pick(), shell()
    """)

    first, second, load, *_ = dag.tasks
    assert [(task.key, task.base) for task in dag.tasks] == [
        ("ready", "PythonSensor"),
        ("ready__1", "PythonSensor"),
        ("load", "PythonOperator"),
        ("pick", "BranchPythonOperator"),
        ("shell", "task.bash"),
    ]
    assert (first.arguments["op_args"].code, first.arguments["op_kwargs"].code) == ("['/a']", "{'deep': True}")
    assert first.source.startswith("@task.sensor") and first.end_line == first.line + 1
    assert second.arguments["timeout"].data == 9
    assert load.arguments["multiple_outputs"].data is True
    assert dag.definitions[0].code == "def ready(path, deep=False): ..."


def test_a_partial_with_a_task_id_is_no_task_until_it_is_called():
    sensor = only_sensor("""
        from functools import partial
        with DAG("d"):
            make = partial(FileSensor, task_id="wait")
            make(filepath="/a")
    """)

    assert sensor.called_from[0].line == sensor.line + 1


def test_a_custom_class_passes_its_arguments_through_its_constructors():
    dag = only_dag("""
        from airflow.utils.decorators import apply_defaults
        class Base(BaseSensorOperator):
            template_fields = ("table",)
            @apply_defaults
            def __init__(self, table, minutes=5, *args, **kwargs):
                kwargs.setdefault("mode", "reschedule")
                super(Base, self).__init__(*args, timeout=minutes * 60, **kwargs)
                self.table = table
        class Rows(Base):
            def __init__(self, name, **kwargs):
                Base.__init__(self, table=name, task_id=f"wait_{name}", **kwargs)
                self.poke_interval = 7
            def poke(self, context):
                self.seen = True
        with DAG("d", default_args={"minutes": 2}):
            Rows("sales")
    """)

    (sensor,) = dag.tasks
    known = {name: value.data for name, value in sensor.arguments.items() if not value.inherited}
    assert known == {"task_id": "wait_sales", "timeout": 120, "mode": "reschedule", "poke_interval": 7}
    assert {name: value.data for name, value in sensor.custom.arguments.items()} == {"name": "sales", "minutes": 2}
    assert (sensor.custom.template_fields, sensor.custom.stateful) == (("table",), True)
    assert set(sensor.custom.methods) == {"__init__", "poke"}
    assert [each.name for each in dag.definitions] == ["BaseSensorOperator", "Base", "Rows"]
    assert "apply_defaults" not in dag.definitions[1].code


@pytest.mark.parametrize(
    "source",
    [
        "def make(path):\n    return FileSensor(task_id='w', filepath=path)",
        "def make(path):\n    from airflow.sensors.bash import BashSensor as B\n    B(task_id='w', filepath=path)",
        "class Maker:\n    def make(self, path):\n        return FileSensor(task_id='w', filepath=path)",
        "def outer(path):\n    def inner():\n        FileSensor(task_id='w', filepath=path)",
        "@task\ndef work(path):\n    FileSensor(task_id='w', filepath=path).execute({})",
        "for path in []:\n    FileSensor(task_id='w', filepath=path)",
    ],
)
def test_a_sensor_that_nothing_makes_is_listed_with_parameters(source):
    dag = only_dag(source)

    assert dag.bare
    assert dag.unknowns == ("path",)
    assert [finding.level for finding in dag.sensors[0].arguments["filepath"].findings] == ["review"]


def test_an_uncalled_decorated_sensor_and_an_uncalled_dag_are_listed():
    reading = read("""
        @task.sensor
        def ready(ds): ...
        @dag
        def nightly():
            FileSensor(task_id="wait")
    """)

    assert {(dag.dag_id, sensor.key) for dag, sensor in reading.sensors()} == {(None, "ready"), ("nightly", "wait")}


def test_a_sensor_in_a_branch_not_taken_stays_out_of_the_dag():
    reading = read("with DAG('d'):\n    EmptyOperator(task_id='a')\n    if False:\n        FileSensor(task_id='wait')")

    assert [(dag.bare, [task.key for task in dag.tasks]) for dag in reading.dags] == [(False, ["a"]), (True, ["wait"])]


def test_a_paste_needs_no_imports():
    reading = read_files({"pasted.py": "w = S3KeySensor(task_id='w', timeout=timedelta(hours=1), dag=dag)\nw >> load"})

    (dag,) = reading.dags
    assert [(task.key, task.upstream) for task in dag.tasks] == [("w", ()), ("load", ("w",))]
    assert dag.tasks[0].arguments["timeout"].data == 3600
    assert {finding.level for task in dag.tasks for finding in task.findings} == {"info"}
