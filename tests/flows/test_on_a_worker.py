"""What only a real server with a worker can show. All the tests share one deployed export."""

import json
import os
from datetime import UTC, datetime

import pytest

from advisor.model import Answers
from advisor.writing.export import export
from advisor.writing.folder import write_export
from tests.converting import convert, read
from tests.flows.deployed import Deployed
from tests.flows.estate_source import DAGS, HEADER
from tests.services.loopback import wait_until
from tests.services.web import web_server

ANSWERS = {
    "landed": Answers(push=True),
    "published": Answers(pattern="event"),
    "never": Answers(pattern="reschedule"),
    "signed_off": Answers(human=True),
    "arrived": Answers(push=True),
    "made": Answers(pattern="orchestrate"),
}
SCHEDULED = ("woken", "minutely", "follows", "midday", "in_time", "overdue")


@pytest.fixture(scope="module")
def api():
    with web_server() as service:
        yield service


@pytest.fixture(scope="module")
def converted():
    return {each.plan.name: each for each in convert(read(HEADER + DAGS), ANSWERS, work_pool="estate", airflow="2")}


@pytest.fixture(scope="module")
def project(prefect, running_aws, api, converted, tmp_path_factory):
    root = tmp_path_factory.mktemp("estate")
    write_export(export(list(converted.values()), {}), root / "export")
    connections = {"AIRFLOW_CONN_API": api.connection(), "AIRFLOW_CONN_AWS_DEFAULT": running_aws.connection()}
    variables = {name: json.dumps(connection) for name, connection in connections.items()}
    deployed = Deployed(prefect, root / "export", "estate", WORK=str(root), **variables)
    deployed.post("/work_pools/", name="estate", type="process", base_job_template={})
    deployed.shell("python create_blocks.py; prefect --no-prompt deploy --all; python create_automations.py")
    for name in SCHEDULED:
        deployed.pause(name)
    with deployed.worker():
        yield deployed
    deployed.remove_automations()


def work(project, name):
    path = project.folder.parent / f"{name}.log"
    return path.read_text().splitlines() if path.exists() else []


def notify(project, key, sequencer="1"):
    record = {"s3": {"bucket": {"name": "landing"}, "object": {"key": key, "sequencer": sequencer}}}
    (project.folder.parent / "notification.json").write_text(json.dumps({"Records": [record]}))
    project.shell(
        """cd relay; python -c 'import json, main; main.from_s3(json.load(open("../../notification.json")))'"""
    )


def automation(project, name):
    [found] = project.post("/automations/filter", automations={"name": {"any_": [name]}})
    return found


def events(project, names, **resource):
    return project.post("/events/filter", filter={"event": {"name": names}, "resource": resource})["events"]


def firings(project, name):
    resource = f"prefect.automation.{automation(project, name)['id']}"
    return events(project, ["prefect.automation.triggered"], id=[resource])


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_the_yaml_deploys_with_schedules_and_limits(project):
    assert len(project.deployments()) == DAGS.count("with DAG") + 2  # and two that wake others
    assert project.deployment("woken")["schedules"][0]["schedule"]["cron"] == "0 6 * * *"
    assert project.deployment("one_at_a_time")["global_concurrency_limit"]["limit"] == 1


def test_a_bucket_notification_starts_the_flow_once_and_only_for_its_key(project, aws):
    aws.put("landing", "in/my orders.csv")
    notify(project, "in/other.csv")
    notify(project, "in/my+orders.csv")
    notify(project, "in/my+orders.csv")
    assert project.settled("by_s3", 1) == ["Completed"]
    assert work(project, "by_s3") == ["load"]
    assert len(project.runs("by_s3")) == 1


def test_no_event_in_time_raises_an_alert_and_the_script_adds_nothing_twice(project):
    project.shell("python create_automations.py")
    assert wait_until(lambda: firings(project, "by_request: nothing for wait_for_published"), "the alert")


def test_a_missed_sla_raises_an_alert_and_the_dags_callback_learns_what_failed(project):
    run = project.reaches(project.schedule_last_hour("overdue"), "Failed")
    assert wait_until(lambda: firings(project, "overdue: SLA of 10 seconds"), "the alert")
    [complaint] = wait_until(lambda: work(project, "overdue"), "the callback")
    assert complaint.startswith("missing http")
    assert complaint.endswith(run["id"])


def test_a_run_in_time_sends_all_that_its_sla_expects_even_for_skipped_tasks(project):
    run = project.reaches(project.schedule_last_hour("in_time"), "Skipped")
    trigger = automation(project, "in_time: SLA of 86400 seconds")["trigger"]
    assert trigger["threshold"] == 2
    [start] = wait_until(lambda: events(project, trigger["after"], labels=trigger["match"]), "the start")
    assert datetime.fromisoformat(start["occurred"]) == datetime.fromisoformat(run["expected_start_time"])
    same_run = [start["resource"]["prefect.resource.id"]]
    wait_until(lambda: len(events(project, trigger["expect"], id=same_run)) == 2, "an event for each task")


def test_the_documented_request_starts_the_flow_which_checks_before_it_goes_on(project, api, converted):
    [step] = [step for step in converted["by_request"].whole_flow().setup if step.title == "Send the event"]
    project.shell(step.code)
    assert project.settled("by_request", 1) == ["Failed"]
    assert work(project, "by_request") == []
    api.reply("/published", 200)
    project.shell(step.code)
    assert project.settled("by_request", 2) == ["Failed", "Completed"]
    assert work(project, "by_request") == ["load"]


def test_upstreams_start_their_dependant_which_pairs_them_by_date_and_works_once(project):
    project.start("ledger", logical_date="2024-03-01T00:00:00Z")
    project.start("stock", logical_date="2024-03-02T02:00:00Z")
    both_parked = lambda: [run["state_name"] for run in project.runs("report")] == ["AwaitingPoke"] * 2  # noqa: E731
    wait_until(both_parked, "a waiting run for each date")
    assert work(project, "report") == []
    project.start("stock", at="2024-03-01T02:00:00Z")  # a backfill, with no parameter
    assert sorted(project.settled("report", 2)) == ["Completed", "Duplicate"]
    assert work(project, "report") == ["2024-03-01T00:00:00+00:00"]


def test_a_rescheduled_run_holds_no_process_and_repeats_and_cuts_off_nothing(project, api):
    run = project.start("parks")
    project.reaches(run, "AwaitingPoke")
    assert sorted(work(project, "parks")) == ["before", "slow"]
    [pid] = work(project, "parks-pid")
    wait_until(lambda: not is_alive(int(pid)), "the process to end")
    assert project.run(run)["state_type"] != "COMPLETED"
    project.forget_local_state()
    api.reply("/parks", 200)
    project.reaches(run, "Completed")
    assert sorted(work(project, "parks")) == ["after 2024", "before", "slow"]


def test_the_deadline_survives_a_reschedule(project, api):
    run = project.reaches(project.start("gives_up"), "Failed")
    assert "TimedOut" in run["state"]["message"]
    assert run["run_count"] == [request.path for request in api.requests].count("/never") == 2


def test_a_parked_run_still_counts_against_max_active_runs_and_cancels_at_once(project):
    first = project.start("one_at_a_time")
    project.reaches(first, "AwaitingPoke")
    second = project.start("one_at_a_time")
    project.reaches(second, "AwaitingPoke")
    assert work(project, "one_at_a_time") == ["begin"]
    project.shell(f"prefect flow-run cancel {first}; prefect flow-run cancel {second}")
    project.reaches(first, "Cancelled")


@pytest.mark.parametrize(
    ("approved", "end", "done"), [(True, "Completed", ["before", "after"]), (False, "Failed", ["before"])]
)
def test_a_suspended_run_follows_the_answer_without_repeating_tasks(project, api, approved, end, done):
    earlier = len(work(project, "gated"))
    api.reply("/signed", 200)
    run = project.start("gated")
    project.reaches(run, "Suspended")
    project.forget_local_state()
    project.post(f"/flow_runs/{run}/resume", run_input={"approved": approved})
    project.reaches(run, end)
    assert work(project, "gated")[earlier:] == done


def test_an_event_wakes_a_parked_run_which_keeps_its_date(project, aws):
    aws.bucket("landing")
    run = project.start("woken", at="2024-03-10T06:00:00Z")
    parked = project.reaches(run, "AwaitingPoke")
    next_check = datetime.fromisoformat(parked["next_scheduled_start_time"])
    assert (next_check - datetime.now(UTC)).total_seconds() > 3000
    aws.put("landing", "day/2024-03-09.csv")
    notify(project, "day/2024-03-09.csv")
    project.reaches(run, "Completed")
    assert work(project, "woken") == ["before", "after 2024-03-09"]


def test_a_condition_that_was_already_true_needs_no_event(project, aws):
    aws.put("landing", "day/2024-04-01.csv")
    run = project.reaches(project.start("woken", logical_date="2024-04-01T06:00:00Z"), "Completed")
    assert run["run_count"] == 1


def test_a_scheduled_run_finds_its_scheduled_upstream_one_tick_back(project):
    project.pause("minutely", False)
    [upstream, *_] = wait_until(lambda: project.runs("minutely"), "the scheduler")
    project.reaches(upstream["id"], "Completed")
    project.pause("minutely")
    run = project.start("follows", at=upstream["expected_start_time"])
    project.reaches(run, "Completed")
    [date] = work(project, "follows")
    assert date in work(project, "minutely")
    assert (datetime.fromisoformat(upstream["expected_start_time"]) - datetime.fromisoformat(date)).seconds == 60


def test_orchestrate_runs_the_upstream_for_the_same_date(project):
    project.reaches(project.start("conductor", logical_date="2024-06-01T00:00:00Z"), "Completed")
    assert work(project, "source") == ["2024-06-01", "used"]


def test_a_moved_schedule_keeps_airflows_date(project):
    assert project.deployment("midday")["schedules"][0]["schedule"]["cron"] == "0 12 * * *"
    project.reaches(project.start("midday", at="2024-03-10T12:00:00Z"), "Completed")
    assert work(project, "midday") == ["2024-03-09"]
