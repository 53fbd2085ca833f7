"""What is said about a user's own classes and Airflow imports. tests/conformance runs them."""

import pytest

from tests.converting import convert, only_sensor, read

HEAD = """
from airflow.exceptions import AirflowException, AirflowSkipException
from airflow.hooks.base import BaseHook
from airflow.hooks.S3_hook import S3Hook
from airflow.models import DagRun, Variable
from airflow.providers.google.cloud.hooks.gcs import GCSHook
from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.sensors.base import BaseSensorOperator
import json

def keys_of(hook):
    return hook.select_key("k", "b")

class Own(BaseSensorOperator):
    def __init__(self, conn_id="lake", **kwargs):
        super().__init__(**kwargs)
        self.conn_id = conn_id
"""


def own(*lines, arguments="", more=""):
    body = "".join(f"        {line}\n" for line in lines)
    return f'{HEAD}\n    def poke(self, context):\n{body}{more}\nOwn(task_id="wait", {arguments})\n'


def said(assessment):
    return " ".join(each.message for each in assessment.findings if each.level != "info")


def sensor_call(source):
    [conversion] = convert(read(source), airflow="3")
    return conversion.plan.function("wait").call


def test_a_class_within_the_stand_ins_needs_no_airflow():
    assessment, snippet = only_sensor(own("return S3Hook(self.conn_id).check_for_key('s3://b/k')  # the flag"))
    assert assessment.status == "ready"
    assert "import airflow" not in snippet.code and "from airflow" not in snippet.code
    assert "# the flag" in snippet.code
    assert "def list_keys" not in snippet.code


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["return S3Hook().select_key('k')"], "`.select_key`"),
        (["hook = S3Hook()", "return hook.transfer_config"], "`.transfer_config`"),
        (["self.hook, other = S3Hook(), 1", "return self.hook.select_key('k')"], "`.select_key`"),
        (["return keys_of(S3Hook())"], "`.select_key`"),
        (["return S3Hook(extra_args={}).check_for_key('k')"], "`S3Hook(extra_args=...)`"),
        (["return S3Hook().list_keys('b', apply_wildcard=True)"], "`list_keys(apply_wildcard=...)`"),
        (["return S3Hook().list_keys(prefix='p')"], "`list_keys(...)`"),
        (["return S3Hook(**json.loads('{}')).check_for_key('k')"], "`S3Hook(...)`"),
        (["return [S3Hook()][0].check_for_key('k')"], "cannot be followed"),
        (["return getattr(S3Hook(), 'select_key')"], "cannot be followed"),
        (["return GCSHook(delegate_to='ann').exists('b', 'o')"], "`GCSHook(delegate_to=...)`"),
        (["return BaseHook.get_connection('c').get_hook()"], "`.get_hook`"),
        (["return Variable.setdefault('v', 1)"], "`.setdefault`"),
        (["return self.pool"], "`.pool`"),
    ],
)
def test_a_use_beyond_the_stand_in_keeps_airflows_own_class(lines, cause):
    assessment, snippet = only_sensor(own(*lines))
    assert assessment.status == "review"
    assert cause in said(assessment)
    assert "from airflow." in snippet.code


def test_a_kept_class_comes_from_todays_path_and_its_package_is_named():
    _, snippet = only_sensor(own("return S3Hook().select_key('k')"))
    assert "from airflow.providers.amazon.aws.hooks.s3 import S3Hook" in snippet.code
    assert "apache-airflow-providers-amazon" in snippet.setup[0].code


@pytest.mark.parametrize(
    ("line", "arguments", "blocks"),
    [
        ("S3Hook(self.conn_id).check_for_key('k')", "", {("aws", "lake")}),
        ("S3Hook(self.conn_id).check_for_key('k')", "conn_id='other'", {("aws", "other")}),
        ("S3Hook(self.conn_id.lower()).check_for_key('k')", "", {("aws", "")}),
        ("S3Hook().check_for_key('k')", "", {("aws", "aws_default")}),
        ("S3Hook(None).check_for_key('k')", "", set()),
        ("GCSHook(delegate_to=None).exists('b', 'o')", "", {("gcp", "google_cloud_default")}),
        ("PostgresHook(postgres_conn_id='dw').get_first('SELECT 1')", "", {("sql", "dw")}),
        ("BaseHook.get_connection(self.conn_id).host", "", {("connection", "lake")}),
    ],
)
def test_a_hooks_connection_becomes_a_block(line, arguments, blocks):
    assert sensor_call(own(f"return {line}", arguments=arguments)).blocks == blocks


def test_a_database_hook_brings_its_driver():
    assert "psycopg2-binary" in sensor_call(own("return PostgresHook('dw').get_first('SELECT 1')")).packages


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("return DagRun.find(dag_id='up')", "`return DagRun.find(dag_id='up')` in `Own` uses Airflow's own database"),
        ("return self.dag.tags", "`self.dag`"),
        ("return context['ti'].try_number", "`ti.try_number`"),
        ("return context['ti'].xcom_pull(dag_id='up')", "`dag_id`"),
    ],
)
def test_what_exists_only_inside_airflow_is_manual(line, cause):
    assessment, snippet = only_sensor(own(line))
    assert assessment.status == "manual"
    assert cause in said(assessment)
    assert "left_to_do(" in snippet.code


@pytest.mark.parametrize(
    ("lines", "more", "cause"),
    [
        (["self.poke_interval *= 2"], "", "changes `self.poke_interval`"),
        (["return True"], "    def on_kill(self):\n        pass\n", "`Own.on_kill`"),
        (["try: raise AirflowSkipException()", "except AirflowException: pass"], "", "also caught skips"),
    ],
)
def test_a_difference_in_the_life_cycle_is_review(lines, more, cause):
    assessment, _ = only_sensor(own(*lines, more=more))
    assert assessment.status == "review"
    assert cause in said(assessment)


@pytest.mark.parametrize(("arguments", "can_park"), [("", False), ("mode='reschedule'", True)])
def test_state_holds_a_worker_unless_airflow_forgot_it_too(arguments, can_park):
    assessment, _ = only_sensor(own("self.seen = True", arguments=arguments))
    [option] = [each for each in assessment.decision.options if each.pattern == "reschedule"]
    assert (option.unavailable is None) == can_park


@pytest.mark.parametrize(
    ("source", "status", "cause"),
    [
        ("from airflow.contrib.sensors.datadog_sensor import DatadogSensor as S", "review", "providers-datadog"),
        ("from acme.sensors import AcmeSensor as S", "review", "runs as a library, from acme"),
        ("from airflow.providers.apache.kafka.sensors.kafka import AwaitMessageSensor as S", "manual", "triggerer"),
        ("from airflow.contrib.sensors.qubole_sensor import QuboleFileSensor as S", "manual", "gone from today's"),
        (
            "from airflow.sensors.external_task import ExternalTaskSensor\n"
            "class S(ExternalTaskSensor):\n    def poke(self, context):\n        return super().poke(context)",
            "manual",
            "extends ExternalTaskSensor, which reads Airflow's own database",
        ),
    ],
)
def test_the_rest_run_as_a_library_or_say_why_not(source, status, cause):
    assessment, _ = only_sensor(f"{source}\nS(task_id='wait', poke_interval=5)", airflow="3")
    assert assessment.status == status
    assert cause in said(assessment)


def test_a_template_field_that_a_subclass_adds_to_a_native_sensor_is_rendered():
    _, snippet = only_sensor("""
        class Own(HttpSensor):
            template_fields = (*HttpSensor.template_fields, "extra_options")
        Own(task_id="wait", endpoint="state", extra_options={"cert": "{{ var.value.cert }}"})
    """)
    assert 'Variable.get("cert")' in snippet.code


@pytest.mark.parametrize(("name", "code"), [("path", 'f"{ds}.csv"'), ("sql", '"count.sql"')])
def test_a_template_in_a_constant_is_rendered_and_a_file_name_is_not_opened(name, code):
    _, snippet = only_sensor("""
        from airflow.sensors.base import BaseSensorOperator
        PATH = "{{ ds }}.csv"
        class Own(BaseSensorOperator):
            template_fields = ("path", "sql")
            def __init__(self, path, sql, **kwargs):
                super().__init__(**kwargs)
                self.path, self.sql = path, sql
            def poke(self, context):
                return True
        Own(task_id="wait", path=PATH, sql="count.sql")
    """)
    assert f"{name}={code}" in snippet.code


@pytest.mark.parametrize(
    ("settings", "argument", "airflow", "status"),
    [
        ("schedule='@daily'", "sla=timedelta(hours=1)", "3", "ready"),
        ("schedule=None", "sla=timedelta(hours=1)", "2", "ready"),
        ("schedule=None, max_active_runs=1", "max_active_tis_per_dag=1", "2", "ready"),
        ("schedule=None, max_active_runs=2", "max_active_tis_per_dag=1", "2", "review"),
    ],
)
def test_a_setting_that_airflow_never_acted_on_is_no_difference(settings, argument, airflow, status):
    source = f"with DAG('d', {settings}):\n    FileSensor(task_id='wait', filepath='/a', {argument})"
    assert only_sensor(source, airflow=airflow)[0].status == status


def test_a_private_helper_of_the_constructor_leaves_a_subclass_native():
    assessment, snippet = only_sensor("""
        class Own(S3KeySensor):
            def __init__(self, name, **kwargs):
                super().__init__(bucket_key=self._key(name), **kwargs)
            def _key(self, name):
                return f"s3://landing/{name}"
        Own(task_id="wait", name="orders")
    """)
    assert assessment.status == "ready"
    assert 's3_key_exists(s3, "landing", "orders")' in snippet.code


@pytest.mark.parametrize(
    "source",
    [
        "def done(conn): return conn\nPythonSensor(task_id='wait', python_callable=done, op_kwargs={'conn': 1})",
        "def done(**context):\n    task = requests.get('/').json()['task']\n    return task.get('done')\n"
        "PythonSensor(task_id='wait', python_callable=done)",
    ],
)
def test_a_name_that_is_also_a_context_key_is_not_taken_for_one(source):
    assert only_sensor(source)[0].status == "ready"
