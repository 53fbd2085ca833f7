"""What is said about sensors that wait in their own `execute`. tests/conformance and tests/flows run them."""

import pytest

from tests.converting import only_sensor, read

OWN = """
import time
from airflow.models import BaseOperator
from airflow.utils.decorators import apply_defaults

class JobSensor(BaseOperator):
    DECORATOR
    def __init__(self, queue="short", timeout=10 * 60, place="here", **kwargs):
        super().__init__(**kwargs)

    def execute(self, context):
        LINE

with DAG("jobs", schedule=None, default_args={"place": "there"}):
    JobSensor(task_id="wait", ARGUMENTS)
"""
OLD_SSH = """
from airflow.contrib.hooks import SSHHook
from airflow.contrib.operators.ssh_execute_operator import SSHExecuteOperator

class JobSensor(SSHExecuteOperator):
    def execute(self, context):
        while self.hook.USE:
            time.sleep(1)

JobSensor(task_id="wait", ssh_hook=SSHHook(conn_id="node"), bash_command=SCRIPT)
"""


def own(line="time.sleep(1)", arguments="", decorator=""):
    return OWN.replace("LINE", line).replace("ARGUMENTS", arguments).replace("DECORATOR", decorator)


def test_only_patterns_that_run_execute_whole_are_offered():
    assessment, snippet = only_sensor(own(), airflow="2")
    options = {each.pattern: each.unavailable for each in assessment.decision.options}
    assert [pattern for pattern, why in options.items() if why is None] == ["poll", "suspend"]
    assert "its own `execute`" in options["reschedule"]
    assert assessment.status == "ready"
    assert "return sensor.execute(context)" in snippet.code and "poll(" not in snippet.code


@pytest.mark.parametrize(("arguments", "timeout"), [("", 600), ("timeout=7200", 7200), ("timeout=time.time()", None)])
def test_the_timeout_shown_is_the_classs_own(arguments, timeout):
    assessment, _ = only_sensor(own(arguments=arguments), airflow="2")
    assert (assessment.timeout, assessment.poke_interval) == (timeout, None)


@pytest.mark.parametrize(
    ("airflow", "decorator", "passed"), [("1.10", "", False), ("1.10", "@apply_defaults", True), ("2", "", True)]
)
def test_default_args_reach_the_constructors_that_they_reached(airflow, decorator, passed):
    assert ('place="there"' in only_sensor(own(decorator=decorator), airflow=airflow)[1].code) == passed


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (own("self.defer(trigger=None, method_name='done')"), "triggerer"),
        (own().replace("def execute", "def poke"), "has no `execute`"),
        (OLD_SSH.replace("USE", "tunnel(80)").replace("SCRIPT", "'ls'"), "gone from today's Airflow"),
        (OLD_SSH.replace("USE", "Popen(['ls'])").replace("SCRIPT", "'look.sh'"), "look.sh"),
    ],
)
def test_what_cannot_run_is_manual(source, cause):
    assessment, _ = only_sensor(source, airflow="2")
    assert assessment.status == "manual"
    assert cause in " ".join(each.message for each in assessment.findings)


def test_a_context_key_in_a_comment_is_not_read():
    line = "time.sleep(len('#' + context['ds']))  # or context['task_instance_key_str']"
    assessment, snippet = only_sensor(own(line), airflow="2")
    assert assessment.status == "ready"
    assert 'context = {"ds": ds}' in snippet.code


def test_an_operator_with_no_poke_needs_both_the_name_and_a_wait():
    assert list(read(own().replace("JobSensor", "SensorDataLoader")).sensors()) == []
    assert list(read(own("return 1")).sensors()) == []
