"""Provider classes as a library, which is Airflow 3. test_library.py runs these."""

from dataclasses import replace

from tests.conformance.case import Case, dag, met_late_never
from tests.conformance.cases import own_loop
from tests.services.web import Reply

ACME = "from tests.library.acme_sensors import AcmeVerdictSensor"
BUILD = "/job/nightly/7/api/json"
SUBCLASS = """
from airflow.providers.http.sensors.http import HttpSensor

class Own(HttpSensor):
    def pre_execute(self, context):
        self.checks = 0

    def poke(self, context):
        self.checks += 1
        return super().poke(context) and self.checks > 1

    def execute(self, context):
        super().execute(context)
        return [self.endpoint, self.checks]
"""
BEYOND_THE_STAND_IN = """
from airflow.providers.http.hooks.http import HttpHook
from airflow.sensors.base import BaseSensorOperator

class Own(BaseSensorOperator):
    def poke(self, context):
        hook = HttpHook("GET")
        return hook.get_conn().get(hook.url_from_endpoint("2024-03-10")).ok
"""


def jenkins(world):
    host, port = world.web.url.removeprefix("http://").split(":")
    world.connections["jenkins"] = {"conn_type": "jenkins", "host": host, "port": int(port)}


def building(result):
    def given(world):
        jenkins(world)
        world.web.reply(BUILD, Reply(200, {"building": result is None, "result": result}))

    return given


def acme(name, verdict, expect, arguments="", checks=1):
    body = f'AcmeVerdictSensor(task_id="wait", path="<FOLDER>/{{{{ ds }}}}", {arguments})'
    source = dag(body, ACME, default_args='{"region": "north", "unrelated": 1}')
    return Case(name, source, expect, lambda world: world.folder.put("2024-03-10", verdict), expect_checks=checks)


def own(name, classes, arguments, checks):
    source = dag(f'Own(task_id="wait", poke_interval=60, timeout=180, {arguments})', classes)
    given = lambda world: world.web.reply("/2024-03-10", 200)  # noqa: E731
    return Case(name, source, "success", given, expect_checks=checks)


JENKINS_SENSOR = "from airflow.providers.jenkins.sensors.jenkins import JenkinsBuildSensor"
NIGHTLY = 'jenkins_connection_id="jenkins", job_name="nightly", build_number=7'
CASES = [
    replace(each, versions=("3",), status="review")
    for each in (
        *met_late_never("JenkinsBuildSensor", JENKINS_SENSOR, NIGHTLY, building("SUCCESS"), building(None), "jenkins"),
        acme("third-party-passes-on-its-result", "go", "success"),
        acme("third-party-skips", "skip", "skipped"),
        acme("third-party-fails-for-good", "fail", "failed", "retries=1"),
        acme("third-party-fails-softly", "fail", "skipped", "soft_fail=True"),
        acme("third-party-error-is-retried", "error", "failed", "retries=1", checks=2),
        own("subclass-of-an-official-sensor", SUBCLASS, 'endpoint="{{ ds }}"', 2),
        own("hook-beyond-its-stand-in", BEYOND_THE_STAND_IN, "", 1),
        *own_loop.ON_THE_LIBRARY,
    )
]
