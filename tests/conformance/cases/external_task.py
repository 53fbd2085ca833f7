"""ExternalTaskSensor. The upstream DAG is converted too, and really runs first on each side."""

from advisor.model import Answers
from tests.conformance.case import Case, Run, dag

DAILY = '"0 6 * * *"'
IMPORTS = "import os\nfrom airflow.sensors.external_task import ExternalTaskSensor"
# The upstream closes its books, except on the days that it is told to fail or skip.
LEDGER_IMPORTS = """
from airflow.exceptions import AirflowSkipException
from airflow.operators.empty import EmptyOperator
from airflow.operators.python import PythonOperator
from airflow.utils.task_group import TaskGroup

def end_as(state):
    if state == "failed":
        raise ValueError("the books do not balance")
    if state == "skipped":
        raise AirflowSkipException("a holiday")
"""
LEDGER = """
load = PythonOperator(task_id="load", python_callable=end_as, op_args=["success"])
close = PythonOperator(task_id="close", python_callable=end_as, op_args=["{close}"])
with TaskGroup("publish") as publish:
    PythonOperator(task_id="csv", python_callable=end_as, op_args=["success"])
    PythonOperator(task_id="pdf", python_callable=end_as, op_args=["{pdf}"])
load >> [close, publish]
close >> EmptyOperator(task_id="close_all")
"""
CHAIN = """
load = PythonOperator(task_id="load", python_callable=end_as, op_args=["{close}"])
load >> PythonOperator(task_id="close", python_callable=end_as, op_args=["success"])
"""
ONE_TASK = 'PythonOperator(task_id="close", python_callable=end_as, op_args=["{close}"])'
CLOSE = 'external_task_id="close"'
POLL = Answers(pattern="poll")


def ledger(day=10, time="06:00", **fields):
    return Run(f"2024-03-{day:02}T{time}", "ledger", **fields)


def case(name, arguments, upstream_runs, expect, checks, *, run=None, own=DAILY, theirs=DAILY, **fields):
    endings = {task: fields.pop(task, "success") for task in ("close", "pdf")}
    upstream = dag(fields.pop("body", ONE_TASK).format(**endings), LEDGER_IMPORTS, "ledger", schedule=theirs)
    awaited = f"external_dag_id={fields.pop('awaited', 'ledger')!r}"
    arguments = ", ".join(filter(None, [awaited, arguments, "poke_interval=60, timeout=120"]))
    source = dag(f'ExternalTaskSensor(task_id="wait", {arguments})', IMPORTS + fields.pop("code", ""), schedule=own)
    fields = {"answers": POLL, "runs": (*upstream_runs, run or Run()), "files": {"ledger.py": upstream}, **fields}
    return Case(name, source, expect, proves=("ExternalTaskSensor",), expect_checks=checks, **fields)


def passes(name, arguments, upstream_runs=None, **fields):
    return case(name, arguments, upstream_runs or [ledger()], "success", 1, **fields)


def waits(name, arguments, upstream_runs=None, **fields):
    return case(name, arguments, upstream_runs or [ledger()], "failed", 3, **fields)


def timings(name, mode, answers, **fields):
    arguments, fields = f'{CLOSE}, mode="{mode}"', {"answers": answers, **fields}
    yield case(f"met-{name}", arguments, [ledger()], "success", 1, **fields)
    yield case(f"late-{name}", arguments, [ledger(after_check=2)], "success", 3, **fields)
    yield case(f"never-{name}", arguments, [], "failed", 3, **fields)


FAILS, SKIPS = 'failed_states=["failed"]', 'skipped_states=["skipped"]'
TWO_DAYS = f"{CLOSE}, execution_date_fn=lambda date: [date, date - timedelta(days=1)]"
MIDNIGHT = "\n\ndef midnight(logical_date, **context):\n    return logical_date.replace(hour=0)\n"
BY_NAME = "\n\ndef period_end(logical_date, data_interval_end):\n    return data_interval_end - timedelta(days=2)\n"
BY_HAND = {"manual": True, "logical_date": "2024-03-04T12:30"}
ON_2 = {"versions": ("2",)}
GONE = 'external_task_id="gone", check_existence=True'
# The converter cannot match this name with the upstream's tasks, so it leaves the question to the flow.
UNREAD = 'external_task_id=os.getenv("AWAITED", "close")'
KNOWN_LATE = "Prefect knows a flow's tasks only from its runs"

CASES = [
    *timings("poke", "poke", POLL),
    *timings("reschedule", "reschedule", Answers(pattern="reschedule")),
    *timings("as-suggested", "reschedule", Answers()),
    waits("yesterdays-run", CLOSE, [ledger(9)]),
    passes("not-the-latest-run", CLOSE, [ledger(8), ledger(9)], run=Run("2024-03-08T06:00", starts="2024-03-09T07:00")),
    passes("delta", f"{CLOSE}, execution_delta=timedelta(hours=2)", [ledger(10, "04:00")], theirs='"0 4 * * *"'),
    passes("delta-of-a-day", f"{CLOSE}, execution_delta=timedelta(days=1)", [ledger(9)]),
    case(
        "negative-delta",
        f"{CLOSE}, execution_delta=timedelta(minutes=-1)",
        [ledger(10, "06:01", after_check=2)],
        "success",
        3,
        theirs='"1 6 * * *"',
    ),
    waits("one-second-off", f"{CLOSE}, execution_delta=timedelta(seconds=1)", status="review"),
    waits(
        "schedules-never-line-up",
        CLOSE,
        [ledger(10, "04:00")],
        theirs='"0 4 * * *"',
        status="review",
        says="never line up",
    ),
    passes("date-fn", f"{CLOSE}, execution_date_fn=lambda date: date - timedelta(days=2)", [ledger(8)]),
    passes(
        "date-fn-with-context", "execution_date_fn=midnight", [ledger(10, "00:00")], theirs='"@daily"', code=MIDNIGHT
    ),
    passes("date-fn-names-context", "execution_date_fn=period_end", [ledger(8), ledger(9)], code=BY_NAME),
    passes("date-fn-list", TWO_DAYS, [ledger(9), ledger()]),
    waits("date-fn-list-one-missing", TWO_DAYS),
    passes("hourly-upstream", CLOSE, [ledger(9, "07:00"), ledger()], theirs='"@hourly"'),
    waits("hourly-upstream-same-moment", CLOSE, theirs='"@hourly"', versions=("2",)),
    passes("whole-dag", "", body=LEDGER),
    waits("whole-dag-failed", "", body=LEDGER, pdf="failed"),
    passes("whole-dag-with-skips", "", close="skipped"),
    case("whole-dag-failed-states", FAILS, [ledger()], "failed", 1, close="failed"),
    passes("task-in-a-failed-dag", CLOSE, body=LEDGER, pdf="failed"),
    passes("task-list", 'external_task_ids=["load", "close"]', body=LEDGER),
    waits("task-list-one-failed", 'external_task_ids=["load", "close"]', body=LEDGER, close="failed"),
    passes("task-in-a-group", 'external_task_id="publish.csv"', body=LEDGER, pdf="failed"),
    passes("empty-task", 'external_task_id="close_all"', body=LEDGER),
    passes("group", 'external_task_group_id="publish"', body=LEDGER, close="failed"),
    waits("group-one-failed", 'external_task_group_id="publish"', body=LEDGER, pdf="failed"),
    case(
        "group-failed-states",
        f'external_task_group_id="publish", {FAILS}',
        [ledger()],
        "failed",
        1,
        body=LEDGER,
        pdf="failed",
    ),
    waits("failed-upstream-waits", CLOSE, close="failed"),
    waits("skipped-upstream-waits", CLOSE, close="skipped"),
    case("failed-states", f"{CLOSE}, {FAILS}", [ledger()], "failed", 1, close="failed"),
    case("failed-states-retried", f"{CLOSE}, {FAILS}, retries=1", [ledger()], "failed", 2, close="failed"),
    case("failed-states-soft-fail", f"{CLOSE}, {FAILS}, soft_fail=True", [ledger()], "skipped", 1, close="failed"),
    case("skipped-states", f"{CLOSE}, {SKIPS}", [ledger()], "skipped", 1, close="skipped"),
    case("failed-as-skipped-state", f'{CLOSE}, skipped_states=["failed"]', [ledger()], "skipped", 1, close="failed"),
    passes("allowed-failed", f'{CLOSE}, allowed_states=["success", "failed"]', close="failed"),
    passes("allowed-skipped", f'{CLOSE}, allowed_states=["success", "skipped"]', close="skipped"),
    waits("success-not-allowed", f'{CLOSE}, allowed_states=["failed"]'),
    passes(
        "skip-that-spread", 'external_task_id="close_all", allowed_states=["skipped"]', body=LEDGER, close="skipped"
    ),
    passes("skip-down-a-chain", f'{CLOSE}, allowed_states=["skipped"]', body=CHAIN, close="skipped"),
    case(
        "failure-down-a-chain",
        f'{CLOSE}, failed_states=["upstream_failed"]',
        [ledger()],
        "failed",
        1,
        body=CHAIN,
        close="failed",
        run=Run(starts="2024-03-10T06:05"),
    ),
    passes(
        "backfilled-upstream",
        CLOSE,
        [ledger(5, starts="2024-03-10T05:00")],
        run=Run("2024-03-05T06:00", starts="2024-03-10T06:00"),
    ),
    passes("both-triggered-for-one-date", CLOSE, [ledger(10, "05:17", **BY_HAND)], run=Run(**BY_HAND)),
    passes(
        "unscheduled-upstream", CLOSE, [ledger(10, "05:17", **BY_HAND)], run=Run(**BY_HAND), own="None", theirs="None"
    ),
    passes("templated-task", "external_task_id=\"{{ 'CLOSE' | lower }}\""),
    passes("check-existence", f"{CLOSE}, check_existence=True"),
    waits("no-such-task-on-3", GONE, versions=("3",)),
    case("no-such-dag", "check_existence=True", [], "failed", 1, awaited="nobody", **ON_2),
    case("no-such-dag-retried", "check_existence=True, retries=1", [], "failed", 2, awaited="nobody", **ON_2),
    case("no-such-dag-soft-fail", "check_existence=True, soft_fail=True", [], "failed", 1, awaited="nobody", **ON_2),
    case("no-such-dag-on-3", "check_existence=True", [], "failed", 3, awaited="nobody", versions=("3",)),
    case("no-such-task", GONE, [ledger()], "failed", 1, run=Run(starts="2024-03-10T06:10"), **ON_2),
    case("no-such-task-yet", GONE, [ledger(9)], "failed", 1, uncounted=KNOWN_LATE, says="wrong task name", **ON_2),
    case(
        "no-such-task-soft-fail",
        f"{GONE}, soft_fail=True",
        [ledger(9)],
        "failed",
        1,
        status="review",
        differs="wrong task name",
        **ON_2,
    ),
    case("existing-late", f"{UNREAD}, check_existence=True", [ledger(9), ledger(after_check=2)], "success", 3, **ON_2),
    case("existing-never", f"{UNREAD}, check_existence=True", [ledger(9)], "failed", 3, **ON_2),
]
