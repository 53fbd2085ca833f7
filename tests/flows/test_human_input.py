"""Airflow's human-input operators and a deferred wait, deployed on a real server with a worker."""

import json
from datetime import datetime

import pytest

from advisor.writing.export import export
from advisor.writing.folder import write_export
from tests.converting import convert, read
from tests.flows.deployed import Deployed
from tests.services.loopback import wait_until

SOURCE = """
import json, os
from datetime import timedelta
from airflow.providers.standard.operators.hitl import ApprovalOperator, HITLBranchOperator, HITLEntryOperator
from airflow.providers.standard.sensors.time_delta import WaitSensor
from airflow.sdk import DAG, Param, task


@task
def note(log, what):
    with open(os.path.join(os.environ["WORK"], log), "a") as file:
        print(json.dumps(what), file=file)
    return what


with DAG("release"):
    sign_off = ApprovalOperator(task_id="sign_off", subject="Publish?", body="{{ ti.xcom_pull(task_ids='note') }}")
    note("release", "7 rows") >> sign_off >> note("release", "published")

with DAG("routing"):
    rate = HITLEntryOperator(task_id="rate", subject="Rate?", params={"rate": Param(1.0, type="number")})
    route = HITLBranchOperator(task_id="route", subject="Next?", options=["note", "note__1"])
    rate >> route >> [note("routing", "held"), note("routing", "{{ ti.xcom_pull(task_ids='rate')['params_input'] }}")]

with DAG("cooling"):
    WaitSensor(task_id="cool", time_to_wait=timedelta(hours=3), deferrable=True)
"""


@pytest.fixture(scope="module")
def project(prefect, tmp_path_factory):
    root = tmp_path_factory.mktemp("people")
    write_export(export(convert(read(SOURCE), work_pool="people", airflow="3"), {}), root / "export")
    deployed = Deployed(prefect, root / "export", "people", WORK=str(root))
    deployed.post("/work_pools/", name="people", type="process", base_job_template={})
    deployed.shell("prefect --no-prompt deploy --all")
    with deployed.worker():
        yield deployed


def work(project, name):
    path = project.folder.parent / name
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def form_of(project, run, part):
    keys = project.reaches(run, "Suspended")["state"]["state_details"]["run_input_keyset"]
    path = f"/flow_runs/{run}/input/{keys[part]}"
    return wait_until(lambda: (reply := project.api.get(path)).is_success and reply.json(), "the form")


def answer(project, run, **given):
    form_of(project, run, "description")
    project.forget_local_state()
    return project.post(f"/flow_runs/{run}/resume", run_input=given)["status"]


@pytest.mark.parametrize(
    ("choice", "end", "done"), [("Approve", "Completed", ["7 rows", "published"]), ("Reject", "Skipped", ["7 rows"])]
)
def test_an_approval_shows_earlier_results_and_decides_what_follows(project, choice, end, done):
    earlier = len(work(project, "release"))
    run = project.start("release")
    assert form_of(project, run, "description") == "**Publish?**\n\n7 rows"
    assert answer(project, run, choice="Perhaps") == "REJECT"
    assert answer(project, run, choice=choice) == "ACCEPT"
    project.reaches(run, end)
    assert work(project, "release")[earlier:] == done


def test_an_entry_outlives_a_second_form_and_reaches_the_chosen_branch(project):
    run = project.start("routing")
    assert answer(project, run, choice="OK", params_input={"rate": 2.5}) == "ACCEPT"
    assert form_of(project, run, "schema")["properties"]["choice"]["enum"] == ["note", "note__1"]
    assert answer(project, run, choice="note__1") == "ACCEPT"
    project.reaches(run, "Completed")
    assert work(project, "routing") == ["{'rate': 2.5}"]


def test_a_wait_parks_until_its_end_and_an_early_wake_does_not_move_that(project):
    run = project.start("cooling")
    first = project.reaches(run, "AwaitingPoke")
    due = datetime.fromisoformat(first["next_scheduled_start_time"])
    assert (due - datetime.fromisoformat(first["start_time"])).total_seconds() >= 3 * 3600
    project.forget_local_state()
    project.post(f"/flow_runs/{run}/set_state", state={"type": "SCHEDULED", "name": "Scheduled"}, force=True)
    again = project.reaches(run, "AwaitingPoke")
    assert again["run_count"] == 2
    assert abs((datetime.fromisoformat(again["next_scheduled_start_time"]) - due).total_seconds()) < 2
