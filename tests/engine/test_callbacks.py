"""Which callbacks and SLAs are carried. The conformance cases and the worker tests run those that are."""

import pytest

from advisor.writing.export import export
from tests.converting import convert, only_sensor, read

SOURCE = """
from datetime import datetime, timedelta
from airflow import DAG
from airflow.sensors.filesystem import FileSensor
{code}
with DAG("orders", start_date=datetime(2024, 1, 1), schedule="@daily", {dag}):
    FileSensor(task_id="wait", filepath="/in", {sensor})
"""


def source(code="", sensor="", dag=""):
    return SOURCE.format(code=code, sensor=sensor, dag=dag)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("from alerts import notify", "`notify` is not in the upload"),
        ("def notify(context): print(context['ti'].xcom_pull('a'))", "it reads `xcom_pull`"),
        ("def notify(c):\n    run = c.get('dag_run')\n    run.get_task_instances()", "it reads `get_task_instances`"),
        ("def notify(context): print(context['params'])", "it reads `params`"),
        ("def notify(context): print(context['try_number'])", "it reads `try_number`"),
        (
            "def notify(context):\n    from airflow.utils.email import send_email\n    send_email('a', 'b', 'c')",
            "it uses Airflow's `send_email`",
        ),
        (
            "from airflow.hooks.base import BaseHook\ndef notify(context): BaseHook.get_hook('slack')",
            "it uses Airflow's `BaseHook`",
        ),
        (
            "from airflow.exceptions import AirflowSensorTimeout\n"
            "def notify(context): print(isinstance(context['exception'], AirflowSensorTimeout))",
            "it uses Airflow's `AirflowSensorTimeout`",
        ),
    ],
)
def test_a_callback_that_a_hook_cannot_serve_stays_out_of_the_code(code, reason):
    assessment, snippet = only_sensor(source(code, "on_failure_callback=notify"), airflow="2")
    assert assessment.status == "review"
    assert reason in assessment.findings[0].message
    assert "notify" not in snippet.code


def test_a_callbacks_connection_gets_a_block():
    code = "from airflow.hooks.base import BaseHook\ndef notify(context): print(BaseHook.get_connection('slack').host)"
    assessment, snippet = only_sensor(source(code, "on_failure_callback=notify"), airflow="2")
    assert assessment.status == "ready"
    assert any("slack" in step.explanation for step in snippet.setup)


def test_a_dags_callback_that_is_not_called_is_left_for_a_person():
    [conversion] = convert(read(source("from alerts import notify", dag="on_failure_callback=notify")), airflow="2")
    assert any(
        "The DAG's own `on_failure_callback` is not called" in f.message for f in conversion.assess("wait").findings
    )
    assert "`orders`: `on_failure_callback` is not called" in export([conversion], {})["MIGRATION.md"]


@pytest.mark.parametrize(
    ("sensor", "dag", "airflow", "status", "watched"),
    [
        ("sla=timedelta(hours=2)", "", "2", "ready", True),
        ("sla=timedelta(hours=2)", "sla_miss_callback=print", "2", "review", True),
        ("sla=timedelta(hours=2)", "", "3", "ready", False),
        ("sla=timedelta(seconds=5)", "", "2", "review", False),
        ("sla=timedelta(hours=int(input()))", "", "2", "review", False),
    ],
)
def test_an_sla_is_watched_or_named(sensor, dag, airflow, status, watched):
    assessment, snippet = only_sensor(source(sensor=sensor, dag=dag), airflow=airflow)
    assert assessment.status == status
    assert any(step.filename == "create_automations.py" for step in snippet.setup) == watched
