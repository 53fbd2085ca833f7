"""The table of states against the providers' own classes. These fail when either side moves."""

import json
import re
import subprocess
from functools import cache

import botocore.session
import pytest

from advisor.runtime.states import state_reached
from advisor.sensors.family import DEFAULT_TIMEOUT
from advisor.sensors.states import TABLE
from advisor.sensors.states.check import as_called
from advisor.sensors.states.row import Given
from advisor.sensors.states.verdicts import verdict
from tests.conformance.bench import AIRFLOW_SETTINGS
from tests.conformance.side import ROOT
from tests.conformance.state_replies import CONNECTIONS, MODULES, call_of, imports_of, replies, stub_calls
from tests.converting import convert, read
from tests.services.loopback import clean_environment

USUAL_STATES = ("FAILED", "Failed", "failed", "CANCELLED", "Cancelled", "cancelled", "ERROR", "Error", "UNHEARD_OF")
AWS = botocore.session.get_session()
PLACEHOLDER = "<STATE>"
# Arguments that change which states count.
VARIANTS = [
    ("BedrockBatchInferenceSensor", 'success_state="completed"'),
    ("BedrockBatchInferenceSensor", 'success_state="completed", deferrable=True'),
    ("EmrServerlessJobSensor", 'target_states={"RUNNING", "FAILED"}, deferrable=True'),
    ("MwaaDagRunSensor", 'success_states=["running"], failure_states=["queued"], deferrable=True'),
    ("ComprehendCreateDocumentClassifierCompletedSensor", "fail_on_warnings=True"),
    ("SsmRunCommandCompletedSensor", "fail_on_nonzero_exit=False"),
    ("EcsClusterStateSensor", 'target_state="INACTIVE"'),
    ("EcsTaskStateSensor", 'target_state="STOPPED", failure_states={"STOPPING"}'),
    ("EksClusterStateSensor", 'target_state="deleting"'),
    ("EmrJobFlowSensor", 'target_states=["WAITING", "TERMINATED"], failed_states=["TERMINATED"]'),
    ("EmrServerlessApplicationSensor", 'target_states={"STOPPED", "STARTING"}'),
    ("LambdaFunctionStateSensor", 'target_states=["Failed", "Pending"]'),
    ("RdsExportTaskExistenceSensor", 'error_statuses=["canceled"]'),
    ("MwaaServerlessWorkflowRunSensor", 'success_states={"STOPPED", "RUNNING"}'),
    ("DataformWorkflowInvocationStateSensor", "expected_statuses={1, 3}, failure_statuses={3, 5}"),
    ("DataformWorkflowInvocationActionStateSensor", "expected_statuses=[2, 3, 5], failure_statuses=[5, 7]"),
    ("BigQueryDataTransferServiceTransferRunSensor", "expected_statuses={2, 5}"),
    ("WorkflowExecutionSensor", "success_states={1, 4}, failure_states={2, 4}"),
]
# Those of every sensor, and those that a class sets for itself.
NOT_COMPARED = {"deferrable", "mode", "poke_interval", "target_state_type", "start_sensor_time", "resource_type"}
NOT_WAITERS = ("EC2InstanceStateSensor", "RedshiftClusterSensor")
WAITERS = [
    name
    for name, row in TABLE.items()
    if ".amazon." in MODULES[name] and row.deferred and not row.deferred.differs and name not in NOT_WAITERS
]
# Left alone, two of these poll inside each check, and the third remembers its last one.
BOUNDED = {
    "EmrContainerSensor": "max_retries=1",
    "AthenaSensor": "max_retries=1",
    "SageMakerTrainingSensor": "print_log=False",
}
# Airflow's sensor cannot finish a single check.
PLAIN = [(name, BOUNDED.get(name, "")) for name in TABLE if name != "SageMakerNotebookSensor"]
CALLS = [*PLAIN, *VARIANTS, *((name, "deferrable=True") for name in WAITERS)]


@cache
def converted(name, arguments):
    """The sensor's planned function, and its row as that call makes it."""
    [conversion] = convert(read(f"{imports_of(name)}\n{call_of(name, arguments)}"), airflow="3")
    sensor = conversion.plan.sensors["wait"]
    return sensor, as_called(TABLE[name], sensor.function.call)


def our_verdict(name, arguments, state):
    sensor, row = converted(name, arguments)
    state = state.lower() if row.state.endswith(".lower()") else state
    try:
        test = verdict(row, sensor.function.call, repr(state), None)
        return "done" if eval(test, {"state_reached": state_reached}) else "waiting"
    except RuntimeError:
        return "failed"


def aws_shape(row, path):
    """The shape at that path of the reply, by botocore's model of the API; None for a row with a helper."""
    service = getattr(row.service.client, "keywords", {}).get("service")
    if not (service and re.fullmatch(r"\w+\(.*\)", row.request)) or "$client" in row.request or "$" in path:
        return None
    model = AWS.get_service_model(service)
    operation = {botocore.xform_name(each): each for each in model.operation_names}[row.request.partition("(")[0]]
    shape = model.operation_model(operation).output_shape
    for step in path.removesuffix(".lower()").split("."):
        shape = shape.member if step.isdigit() else shape.members[step]
    return shape


def states_to_try(name, arguments):
    row = converted(name, arguments)[1]
    lists = [row.done, row.failed, row.waiting]
    named = " ".join(f"{each.default or ''} {each.numbered}" if isinstance(each, Given) else each for each in lists)
    documented = getattr(aws_shape(row, row.state), "enum", ())
    states = {*named.split(), *re.findall(r'"(\w+)"', call_of(name, arguments)), *documented, *USUAL_STATES}
    # INACTIVE only holds the place of a number that is no longer used.
    return states - {"INACTIVE"} if name.startswith("BigQuery") else states


def job(name, arguments):
    states = states_to_try(name, arguments)
    any_reply = json.dumps(replies(name, PLACEHOLDER))
    waiting = [state for state in sorted(states) if our_verdict(name, arguments, state) == "waiting"]
    return {
        "stubs": stub_calls(name),
        "imports": imports_of(name),
        "call": call_of(name, arguments),
        "replies": {state: replies(name, state) for state in states},
        "any_reply": any_reply if PLACEHOLDER in any_reply else None,
        "waiting": waiting[0] if "deferrable" in arguments else None,
    }


@pytest.fixture(scope="module")
def facts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("states")
    (folder / "jobs.json").write_text(json.dumps({repr(each): job(*each) for each in CALLS}))
    connections = {f"AIRFLOW_CONN_{name.upper()}": json.dumps(each) for name, each in CONNECTIONS.items()}
    subprocess.run(
        [ROOT / ".airflow/3/bin/python", "-m", "tests.conformance.sides.state_facts", "jobs.json", "facts.json"],
        cwd=folder,
        env=clean_environment(folder, PYTHONPATH=str(ROOT), **AIRFLOW_SETTINGS, **connections),
        capture_output=True,
        check=True,
    )
    found = json.loads((folder / "facts.json").read_text())

    def of(name, arguments):
        assert "broken" not in found[repr((name, arguments))], found[repr((name, arguments))]
        return found[repr((name, arguments))]

    return of


@pytest.mark.parametrize(("name", "arguments"), CALLS)
def test_each_state_is_judged_as_the_provider_judges_it(facts, name, arguments):
    theirs = facts(name, arguments)["verdicts"]
    assert {"done", "waiting"} <= set(theirs.values())
    assert {state: our_verdict(name, arguments, state) for state in theirs} == theirs


@pytest.mark.parametrize(("name", "arguments"), PLAIN)
def test_defaults_and_template_fields_are_the_providers(facts, name, arguments):
    row, theirs = TABLE[name], facts(name, arguments)
    assert (row.poke_interval, DEFAULT_TIMEOUT, row.mode) == (
        theirs["poke_interval"],
        theirs["timeout"],
        theirs["mode"],
    )
    assert set(row.template_fields) == set(theirs["template_fields"])
    assert dict(row.defaults) == {each: theirs["parameters"][each] for each in row.defaults}
    assert theirs["parameters"].get("deferrable") is (False if row.deferred else None)


@pytest.mark.parametrize(("name", "arguments"), PLAIN)
def test_the_arguments_that_are_read_are_the_providers(facts, name, arguments):
    """Every sensor is offered every sensor's arguments, through default_args. Its own must get a fate, and no other."""
    offered = {each for call in PLAIN for each in facts(*call)["parameters"]} - NOT_COMPARED
    source = f"from airflow import DAG\nwith DAG('d', default_args={dict.fromkeys(sorted(offered), 7)}):\n"
    [conversion] = convert(read(f"{imports_of(name)}\n{source}    {call_of(name)}"), airflow="3")
    read_here = offered & conversion.plan.sensors["wait"].function.call.fates.keys()
    assert read_here == offered & facts(name, arguments)["parameters"].keys()


@pytest.mark.parametrize("name", WAITERS)
def test_a_deferred_wait_has_the_triggers_pace_and_length(facts, name):
    theirs, (sensor, row) = facts(name, "deferrable=True"), converted(name, "deferrable=True")
    assert sensor.wait.interval == theirs["delay"]
    assert (row.deferred.result == "True") == theirs["checks_again"]
    if theirs["attempts"] < 10**9:
        assert sensor.wait.timeout == (theirs["attempts"] - 1) * theirs["delay"]
    else:
        assert sensor.wait.timeout >= DEFAULT_TIMEOUT


@pytest.mark.parametrize("row", [row for row in TABLE.values() if row.reason], ids=lambda row: row.name)
def test_a_failures_reason_is_a_field_beside_the_state(row):
    """Its last step may be missing from a reply, so no case would notice a misspelling."""
    assert row.state.startswith(row.reason.rpartition(".")[0])
    assert (aws_shape(row, row.reason) is None) == (aws_shape(row, row.state) is None)
