"""What a comparison of one run cannot show: each of these is carried over, or named in a finding."""

import pytest
import yaml

from tests.conformance.case import VERSIONS, Case, dag
from tests.conformance.cases import gcs_object, http, s3_key, whole_flow

SENSOR = 'sensor("met")'
DAILY = '"0 6 * * *"'


def converted(bench, version, body=SENSOR, **arguments):
    imports = whole_flow.IMPORTS + "from airflow.timetables.events import EventsTimetable"
    return bench.convert(Case("settings", dag(body, imports, **arguments), "success"), version)


@pytest.mark.parametrize("version", VERSIONS)
def test_max_active_runs_is_the_concurrency_limit(bench, version):
    conversion = converted(bench, version, schedule=DAILY, max_active_runs=2)
    (deployment,) = yaml.safe_load(conversion.flows["case"]["prefect_yaml"])["deployments"]
    assert deployment["concurrency_limit"] == 2


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(
    ("arguments", "words", "status"),
    [
        ({"schedule": DAILY, "catchup": True}, "catchup", "ready"),
        ({"schedule": DAILY, "default_args": '{"depends_on_past": True}'}, "depends_on_past", "review"),
        ({"schedule": DAILY, "end_date": "datetime(2025, 1, 1)"}, "end_date", "ready"),
        ({"schedule": DAILY, "end_date": "datetime.now()"}, "end_date", "review"),
        ({"schedule": "EventsTimetable([datetime(2024, 3, 5)])"}, "EventsTimetable", "review"),
    ],
    ids=["catchup", "depends_on_past", "end_date", "unknown_end_date", "timetable"],
)
def test_what_is_not_carried_is_named(bench, version, arguments, words, status):
    (assessment,) = converted(bench, version, **arguments).assessments
    assert any(words in finding.message for finding in assessment.findings)
    assert assessment.status == status


def test_another_operator_raises_until_it_is_filled_in(bench):
    imports = whole_flow.IMPORTS + "from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator"
    body = f'{SENSOR} >> SQLExecuteQueryOperator(task_id="load", conn_id="warehouse", sql="SELECT 41 + 1")'
    case = Case("placeholder", dag(body, imports), "success", whole_flow.given)
    conversion = bench.convert(case, "3")
    (run,) = bench.on_prefect(case, conversion)["runs"]
    assert run["tasks"]["wait"]["states"] == ["success"]
    assert run["tasks"]["load"]["error"].startswith("NotImplementedError")
    assert any(
        line.lstrip().startswith("#") and "SELECT 41 + 1" in line for line in conversion.files["case_0.py"].splitlines()
    )
    assert [assessment.status for assessment in conversion.assessments] == ["ready"]


# Reports how long each read from a service is prepared to wait.
WATCH_READS = """
import http.client

getresponse = http.client.HTTPConnection.getresponse

def watched(connection):
    record(f"patience {connection.sock.gettimeout()}")
    return getresponse(connection)

patch("http.client.HTTPConnection.getresponse", watched)
"""


@pytest.mark.parametrize("family", [http, s3_key, gcs_object], ids=lambda family: family.__name__.rpartition(".")[2])
def test_network_calls_have_a_timeout(bench, family):
    met = family.CASES[0]
    case = Case("patience", met.source, met.expect, met.given, stubs=WATCH_READS)
    requests = bench.on_prefect(case, bench.convert(case, "3"))["requests"]
    patience = {request.split()[1] for request in requests if request.startswith("patience")}
    assert patience
    assert "None" not in patience
