"""Sensor classes that build on a plain operator, and wait in their own `execute`."""

from dataclasses import replace
from textwrap import dedent

from advisor.model import Answers
from tests.conformance.case import Case, dag
from tests.services.web import Reply

IMPORTS = """
import time
from urllib.request import urlopen

from airflow.exceptions import AirflowException, AirflowSensorTimeout, AirflowSkipException
from airflow.models import BaseOperator
from airflow.operators.python import PythonOperator
"""
JOB = """
class JobSensor(BaseOperator):
    template_fields = ("job",)

    def __init__(self, job, poke_interval=10, timeout=3600, soft_fail=False, **kwargs):
        super().__init__(**kwargs)
        self.job, self.poke_interval, self.timeout, self.soft_fail = job, poke_interval, timeout, soft_fail

    def execute(self, context):
        started = time.time()
        while (state := urlopen(f"<WEB>/{self.job}").read().decode()) != "done":
            self.log.info("%s is %s", self.job, state)
            if state == "lost":
                raise AirflowException("The job was lost")
            if time.time() - started > self.timeout:
                raise (AirflowSkipException if self.soft_fail else AirflowSensorTimeout)("No end in sight")
            time.sleep(self.poke_interval)
        context["ti"].xcom_push("state", state)
        return [self.task_id, self.job]
"""
POKING = """
class JobSensor(JobSensor_):
    def pre_execute(self, context):
        self.steps = ["pre"]

    def poke(self, context):
        self.steps.append(context["ds"])
        return urlopen(f"<WEB>/{self.job}").read() == b"done"

    def execute(self, context):
        while not self.poke(context):
            time.sleep(self.poke_interval)
        return self.steps

    def post_execute(self, context, result=None):
        urlopen(f"<WEB>/after?steps={len(self.steps)}")
"""
ON_PYTHON = """
class JobSensor(PythonOperator):
    def __init__(self, job, poke_interval, timeout, **kwargs):
        super().__init__(python_callable=lambda: urlopen("<WEB>/load_2024-03-10").read().decode(), **kwargs)
        self.poke_interval = poke_interval

    def execute(self, context):
        while (state := super().execute(context)) == "running":
            time.sleep(self.poke_interval)
        if state == "lost":
            raise AirflowSkipException("The job was lost")
        return state
"""
AFTER = """
def use(ti):
    return [ti.xcom_pull("wait"), ti.xcom_pull("wait", key="state")]

wait >> PythonOperator(task_id="use", python_callable=use)
"""
RETRIED = "retries=1, retry_delay=timedelta(seconds=30)"


def states(*replies):
    def given(world):
        world.web.reply("/load_2024-03-10", *(Reply(body=each) for each in replies))
        world.web.reply("/after", Reply(body=""))

    return given


def case(name, replies, expect="success", arguments="", classes=JOB, settings=None, **fields):
    sensor = f'wait = JobSensor(task_id="wait", job="load_{{{{ ds }}}}", poke_interval=60, timeout=170, {arguments})'
    source = dag(sensor + AFTER, IMPORTS + dedent(classes), **settings or {})
    return Case(name, source, expect, given=states(*replies.split()), **fields)


hooked = JOB.replace("JobSensor", "JobSensor_") + POKING
told = hooked.replace("poke(", "look(").replace("steps={len(self.steps)}", "result={bool(result)}")
inherited = case("default-args", "running running done", settings={"default_args": "{'poke_interval': 45}"})
CASES = [
    case("met", "done"),
    case("late", "running running done"),
    case("never", "running", "failed"),
    case("a-timeout-is-not-retried", "running", "failed", RETRIED),
    case("an-error-is-retried", "running lost running done", arguments=RETRIED),
    case("soft-fail-is-its-own", "running", "skipped", "soft_fail=True"),
    case("no-result", "running done", arguments="do_xcom_push=False"),
    case("cannot-be-rescheduled", "running running done", answers=Answers(pattern="reschedule")),
    replace(inherited, source=inherited.source.replace("poke_interval=60, ", "")),
    case("before-and-after", "running running done", classes=hooked.replace("poke(", "look(")),
    case("result-afterwards-on-2", "done", classes=told, versions=("2",)),
    case(
        "result-afterwards-on-3", "done", classes=told, versions=("3",), status="review", differs="without the result"
    ),
    case("with-a-poke", "running running done", classes=hooked, uncounted="Only Airflow's side counts its `poke`."),
]
ON_THE_LIBRARY = [
    case("own-loop-beyond-the-stand-in", "running done", classes=JOB.replace("[self.task_id,", "[self.pool,")),
    case("own-loop-on-another-operator", "running running done", classes=ON_PYTHON),
    case("own-loop-on-another-operator-skips", "running lost", "skipped", classes=ON_PYTHON),
]
