"""ExternalTaskSensor: the upstream run whose logical date equals ours, less a delta."""

import re

from advisor.naming import prefect_name
from advisor.sensors.alignment import report_misalignment
from advisor.sensors.call import Block, Call, called
from advisor.sensors.context import as_dict, context_entries, context_for
from advisor.sensors.family import Check, EventSource, Family
from advisor.sensors.resources import literal_start
from advisor.values import UNKNOWN, known, seconds_of

AIRFLOW_API = "airflow_api"
STATE_LISTS = ("allowed_states", "failed_states", "skipped_states")
EVENTS = {
    "success": ["Completed"],
    "failed": ["Failed", "Crashed", "TimedOut", "Cancelled"],
    "skipped": ["Skipped"],
    "upstream_failed": ["UpstreamFailed"],
}


def check(call: Call) -> Check:
    upstream = call.required("external_dag_id")
    options = call.keywords(*STATE_LISTS, tasks="external_task_ids", group="external_task_group_id")
    if (task := call.use("external_task_id")) and known(task) != "":
        optional = task.kind == "code" and task is call.task.arguments["external_task_id"]
        tasks = f"[name for name in [{task.code}] if name]" if optional else f"[{task.code}]"
        options = [f"tasks={tasks}", *(option for option in options if not option.startswith("tasks="))]
    fails_softly = bool(call.value("failed_states")) and call.flag("soft_fail")
    options += ["soft_fail=True"] * fails_softly
    report_misalignment(call, lag(call))
    call.dropped("poll_interval", "It applied only while deferred. `poke_interval` sets the pace.")
    if call.peek("deferrable") and call.around.target.airflow_before(3):
        call.review("Deferred on Airflow 2, this obeyed `execution_timeout` and not `timeout`. Here both apply.")
    if call.answers.upstream_on_airflow:
        test = called("airflow_dag_done", repr(AIRFLOW_API), upstream, dates(call), airflow_api(call), *options)
    else:
        report_differences(call)
        options += ["data_intervals=True"] * bool(call.around.schedule.data_intervals)
        done = "existing_upstream_done" if checks_existence(call) else "upstream_done"
        test = called(done, upstream, dates(call), *options)
    return Check(
        test, repr("The upstream run has not got there yet"), skips=fails_softly or bool(call.value("skipped_states"))
    )


def airflow_api(call: Call) -> str:
    """The half-way state, in which the upstream DAG has not moved yet."""
    call.blocks.add(Block("connection", AIRFLOW_API))
    call.info(
        f"The upstream is looked up through Airflow's REST API, with the HTTP connection `{AIRFLOW_API}`: the web "
        "server's address and a read-only login, or a token as the password. Convert this again when that DAG moves."
    )
    call.dropped("check_existence", "Airflow's API reports a DAG that does not exist.")
    if call.value("external_task_group_id"):
        call.review("Over the API, a group is the tasks whose ids start with its own.", "external_task_group_id")
    return f"api={1 if call.before_airflow_3('Airflow 2 and 3 have different REST APIs.') else 2}"


def dates(call: Call) -> str:
    if delta := call.use("execution_delta"):
        if call.value("execution_date_fn"):
            call.manual("Airflow rejects `execution_delta` together with `execution_date_fn`.", "execution_date_fn")
        plain = re.fullmatch(r"\w+(\([^()]*\))?", delta.code) and delta.kind == "duration"
        return f"logical_date - {delta.code}" if plain else f"logical_date - ({delta.code} or timedelta())"
    if not (function := call.use("execution_date_fn")):
        return "logical_date"
    passed = context_for(call, function, 1)
    passed = {key: code for key, code in passed.items() if key not in ("execution_date", "logical_date")}
    signature = function.signature
    if signature and (
        "context" in signature.parameters[1:] or (signature.any_keywords and "context" in function.words)
    ):
        passed["context"] = as_dict(context_entries(call, function))
    callee = function.code if function.code.isidentifier() else f"({function.code})"
    return called(callee, "logical_date", *(f"{key}={code}" for key, code in passed.items()))


def report_differences(call: Call) -> None:
    call.info(
        "This waits for the upstream run with exactly that logical date, not for the latest one. Deploy the upstream "
        "DAG's whole flow, which records its date, and give runs started by hand the same `logical_date`."
    )
    for name in STATE_LISTS:
        states = call.known(name, [])
        if isinstance(states, list) and (odd := set(map(str, states)) - {*EVENTS, "running", "removed", "None"}):
            call.review(f"Prefect has no exact match for the state `{min(odd)}`.", name)


def checks_existence(call: Call) -> bool:
    """Only Airflow 2 acts on the setting, and only while it pokes."""
    if not call.peek("check_existence") or call.peek("deferrable") is True or is_in_the_upload(call):
        call.dropped("check_existence", "It is off, the wait is deferred, or the upstream is in the upload.")
        return False
    if not call.before_airflow_3("Airflow 3 ignores `check_existence`."):
        call.dropped("check_existence", "Airflow 3 ignores it.")
        return False
    if not call.flag("check_existence"):
        return False
    call.changed("check_existence", "An upstream flow that Prefect does not know is an error.")
    if any(call.value(name) for name in ("external_task_id", "external_task_ids", "external_task_group_id")):
        late = "A wrong task name is an error once the upstream's run has ended without it, not at the first check."
        if call.peek("soft_fail") or call.peek("never_fail"):
            call.review(f"{late} A timeout before that may end the wait otherwise.", "check_existence")
        else:
            call.info(late, "check_existence")
    return True


def is_in_the_upload(call: Call) -> bool:
    dag_id = call.peek("external_dag_id")
    if not isinstance(dag_id, str) or (upstream := call.around.others.get(dag_id)) is None:
        return False
    several, group = call.peek("external_task_ids") or [], call.peek("external_task_group_id")
    tasks = [call.peek("external_task_id"), *(several if isinstance(several, list) else [UNKNOWN])]
    ids, groups = [each.task_id for each in upstream.tasks], [name for each in upstream.tasks for name in each.groups]
    return all(task in ids for task in tasks if task) and (not group or group in groups)


def lag(call: Call) -> float | None:
    if call.value("execution_date_fn"):
        return None
    return seconds_of(delta) if (delta := call.value("execution_delta")) else 0


def event(call: Call) -> EventSource | None:
    if not (upstream := call.value("external_dag_id")):
        return None
    start, exact = literal_start(upstream)
    listed = [call.peek(name) or () for name in STATE_LISTS]
    states = {"success", *(state for each in listed for state in (each if isinstance(each, list | tuple) else EVENTS))}
    several, single = call.value("external_task_ids"), call.value("external_task_id")
    tasks = [single] if single else list(several.items or [several]) if several else []
    names = [f"{prefect_name(name)}-*" if whole else "*" for name, whole in map(literal_start, tasks)]
    names = ["*"] if call.value("external_task_group_id") else names
    states |= set() if names else {"skipped"}  # a run in which every task skipped succeeded on Airflow
    ends = [end for state, ends in EVENTS.items() if state in states for end in ends]
    return EventSource(
        "upstream",
        tuple(f"prefect.{'task' if names else 'flow'}-run.{end}" for end in ends),
        {"prefect.resource.name": names} if names else {},
        flow=(prefect_name(start) if start else "") + ("" if exact else "*"),
        lag=lag(call) if known(upstream) is not UNKNOWN else None,
    )


def orchestrate(call: Call, timeout: str) -> str:
    return called("run_upstream", call.code("external_dag_id"), dates(call), f"timeout={timeout}")


EXTERNAL_TASK = Family(
    "ExternalTaskSensor",
    check,
    templated=("external_dag_id", "external_task_id", "external_task_ids", "external_task_group_id"),
    event=event,
    orchestrate=orchestrate,
    example="""with DAG("daily_report", start_date=datetime(2024, 1, 1), schedule_interval="0 6 * * *"):
    ledger_closed = ExternalTaskSensor(
        task_id="ledger_closed",
        external_dag_id="ledger",
        external_task_id="close",
        execution_delta=timedelta(hours=2),
        mode="reschedule",
        timeout=7200,
    )
    ledger_closed >> BashOperator(task_id="report", bash_command="echo {{ ds }}")
""",
)
