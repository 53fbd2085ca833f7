"""Sensors that wait for a job's or a resource's state: what is written for them, and what is left to a person."""

import ast
import csv
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import advisor.sensors
from advisor.runtime.states import state_reached
from advisor.sensors.states import FAMILIES, TABLE
from tests.converting import convert, only_sensor, read

EMR = "from airflow.providers.amazon.aws.sensors.emr import EmrStepSensor\n"
STEP = 'EmrStepSensor(task_id="wait", job_flow_id="j-1", step_id="s-1", {})'
DATAPROC = 'DataprocJobSensor(task_id="wait", region="eu", {})'


def sensor(source, **target):
    assessment, listing = only_sensor(source, **{"airflow": "3", **target})
    return assessment, listing.code


def said(assessment, level):
    return " ".join(finding.message for finding in assessment.findings if finding.level == level)


@pytest.fixture(scope="module")
def examples():
    """Each example pasted alone, with no version given."""
    conversions = convert(read({f"{family.name}.py": family.example for family in FAMILIES}))
    return {each.plan.dag.sensors[0].base: each for each in conversions}


@pytest.mark.parametrize("name", TABLE)
def test_each_example_converts_without_airflow(examples, name):
    conversion, row = examples[name], TABLE[name]
    assert conversion.assess(row.task_id).status == ("review" if row.differs else "ready")
    code = conversion.snippet(row.task_id).code
    modules = [node.module for node in ast.walk(ast.parse(code)) if isinstance(node, ast.ImportFrom)]
    assert not [module for module in modules if module.startswith(("airflow", "advisor", "google.cloud.data"))]
    assert 'if __name__ == "__main__"' in code  # so no name is left as a parameter


def test_every_aws_state_sensor_is_in_the_table():
    with (Path(advisor.sensors.__file__).parent / "official.tsv").open() as listing:
        official = list(csv.DictReader(listing, delimiter="\t"))
    aws = {
        each["class"] for each in official if (each["provider"], each["shape"]) == ("amazon", "job-or-resource-state")
    }
    assert len(aws) == 54
    assert aws <= TABLE.keys()


def test_a_plain_sensor_reads_as_a_person_would_write_it():
    _, code = sensor(EMR + STEP.format("poke_interval=30, timeout=600"))
    assert (
        """\
def wait():
    client = aws_client("aws-default", "emr")
    reply = client.describe_step(ClusterId="j-1", StepId="s-1")
    state = reply["Step"]["Status"]["State"]
    if not state_reached(
        state,
        done={"COMPLETED"},
        failed={"CANCELLED", "FAILED", "INTERRUPTED"},
        reason=reply["Step"]["Status"].get("FailureDetails"),
    ):
        raise NotReady(f"The EMR step is {state}")
"""
        in code
    )


def test_a_failure_says_the_state_and_the_services_reason():
    with pytest.raises(RuntimeError, match="The state is FAILED: Out of memory"):
        state_reached("FAILED", done={"DONE"}, failed={"FAILED"}, reason="Out of memory")


@pytest.mark.parametrize(
    ("source", "interval", "timeout", "mode"),
    [
        (STEP.format("deferrable=True, timeout=5"), 60, 59 * 60, "deferrable"),
        (STEP.format("deferrable=True, max_attempts=11, poke_interval=timedelta(seconds=5)"), 5, 50, "deferrable"),
        (STEP.format("max_attempts=11"), 60, 7 * 86400, "poke"),
        ('GlacierJobOperationSensor(task_id="wait", vault_name="v", job_id="j")', 1200, 7 * 86400, "reschedule"),
        ('DbtCloudJobRunSensor(task_id="wait", run_id=1, deferrable=True)', 5, 7 * 86400, "deferrable"),
        ('DbtCloudJobRunAsyncSensor(task_id="wait", run_id=1, poke_interval=9)', 9, 7 * 86400, "deferrable"),
        # One check is 120 looks, ten seconds apart, and only then does Airflow look at the time.
        ('AthenaSensor(task_id="wait", query_execution_id="q", timeout=60)', 10, 1190, "poke"),
        ('AthenaSensor(task_id="wait", query_execution_id="q", timeout=1800)', 10, 1190 + 60 + 1190, "poke"),
    ],
)
def test_the_wait_is_the_one_that_airflow_really_kept(source, interval, timeout, mode):
    assessment, _ = sensor(f"from datetime import timedelta\n{source}")
    assert (assessment.poke_interval, assessment.timeout, assessment.mode) == (interval, timeout, mode)
    assert assessment.status == "ready"


@pytest.mark.parametrize(
    ("source", "level", "words"),
    [
        (STEP.format('deferrable=True, target_states=["RUNNING"]'), "review", "ignored `target_states`"),
        (STEP.format("deferrable=True, retries=2"), "review", "Here that is final"),
        (STEP.format("deferrable=True, max_attempts=attempts()"), "manual", "how long the wait lasts"),
        ('EmrStepSensor(task_id="wait", job_flow_id="j-1")', "manual", "`step_id` is missing"),
        ('DataflowJobStatusSensor(task_id="wait", job_id="j")', "manual", "`expected_statuses` is missing"),
        ('RdsDbSensor(task_id="wait", db_identifier="d", db_type=kind())', "manual", "decides which code"),
        (
            'WorkflowExecutionSensor(task_id="wait", location="l", workflow_id="w", execution_id="e", '
            'success_states={"SUCCEEDED"})',
            "review",
            "so it never matched",
        ),
        (
            "from airflow.providers.amazon.aws.hooks.ecs import EcsTaskStates\n"
            'EcsTaskStateSensor(task_id="wait", cluster="c", task="t", target_state=EcsTaskStates[wanted()])',
            "manual",
            "does not settle which states",
        ),
    ],
)
def test_what_cannot_be_carried_over_is_said(source, level, words):
    assessment, _ = sensor(source)
    assert assessment.status == level
    assert words in said(assessment, level)


@pytest.mark.parametrize(
    ("before", "states"),
    [
        ("from airflow.providers.amazon.aws.hooks.emr import EmrServerlessHook as Hook", "Hook.JOB_SUCCESS_STATES"),
        ("from airflow.providers.amazon.aws.hooks import emr", "emr.EmrServerlessHook.JOB_SUCCESS_STATES"),
        (
            "from airflow.providers.amazon.aws.hooks.emr import EmrServerlessHook\n"
            "WANTED = set(EmrServerlessHook.JOB_SUCCESS_STATES)",
            "WANTED",
        ),
    ],
)
def test_a_providers_constants_become_text(before, states):
    call = f'EmrServerlessJobSensor(task_id="wait", application_id="a", job_run_id="j", target_states={states})'
    assessment, code = sensor(f"{before}\n{call}")
    assert assessment.status == "ready"
    assert 'done={"SUCCESS"}' in code
    assert "EmrServerlessHook" not in code


def test_the_checks_variables_hide_none_of_the_users():
    source = 'import os\nstate = os.environ["A"]\nclient = os.environ["B"]\n' + DATAPROC
    assessment, code = sensor(source.format("dataproc_job_id=state, project_id=client"))
    assert assessment.status == "ready"
    assert "client_here = GoogleApi(" in code
    assert "project_id = client or client_here.project" in code
    assert "jobs/{state}" in code


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.text("ab/\"'{}$\\\n é", min_size=1, max_size=120).filter(lambda text: "{{" not in text))
def test_any_id_reaches_the_url_as_it_was_written(job_id):
    [conversion] = convert(read(DATAPROC.format(f'project_id="p", dataproc_job_id={job_id!r}')), airflow="3")
    asked = []

    class GoogleApi:
        def __init__(self, block):
            self.get = lambda url: asked.append(url) or {"status": {"state": "DONE"}}

    task = ast.parse(conversion.plan.functions["wait"].text).body[0]
    names = {"GoogleApi": GoogleApi, "state_reached": state_reached}
    exec(ast.unparse(task.body[0]), names)
    assert names["poke"]()
    assert asked == [f"https://dataproc.googleapis.com/v1/projects/p/regions/eu/jobs/{job_id}"]
