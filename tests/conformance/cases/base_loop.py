"""What every sensor shares: the loop, its deadline, retries and flags. An HttpSensor lets the server count."""

from advisor.model import Answers
from tests.conformance.case import Case, dag
from tests.services.web import Reply

IMPORTS = """
import time

from airflow.exceptions import AirflowException, AirflowFailException, AirflowSkipException
from airflow.providers.http.sensors.http import HttpSensor
from airflow.sensors.base import PokeReturnValue

def obey(response):
    order = response.text
    if order.startswith("slow"):
        time.sleep(int(order.split()[1]))
    if order == "fail":
        raise AirflowFailException("no use waiting")
    if order == "skip":
        raise AirflowSkipException("nothing today")
    if order == "airflow error":
        raise AirflowException("broken")
    if order == "error":
        raise ValueError("broken")
    if order == "not yet, with a value":
        return PokeReturnValue(False, "too early")
    if order == "value":
        return PokeReturnValue(True, {"rows": 7})
    return {"truthy": [1]} if order == "truthy" else order.endswith("done")
"""
PACE = "poke_interval=60, timeout=120"
NO = "not yet"


def case(name, arguments, orders, expect, checks=None, dag_arguments=(), **fields):
    def given(world):
        world.web.reply("/state", *(Reply(200, order) for order in orders))

    sensor = f'HttpSensor(task_id="wait", endpoint="state", response_check=obey, {arguments})'
    source = dag(sensor, IMPORTS, **dict(dag_arguments))
    return Case(name, source, expect, given, ("HttpSensor",), expect_checks=checks, **fields)


def in_both_modes(name, arguments, *rest, **fields):
    """A short reschedule-mode wait would be polled, so the second asks for the pattern that parks."""
    parked = Answers(pattern="reschedule")
    yield case(f"{name}-poke", arguments, *rest, **fields)
    yield case(f"{name}-reschedule", f'{arguments}, mode="reschedule"', *rest, answers=parked, **fields)


# What happens in a check, and the state with each flag: none, soft_fail, silent_fail, never_fail.
FLAGS = ("", "soft_fail", "silent_fail", "never_fail")
OUTCOMES = {
    NO: ("failed", "skipped", "failed", "failed"),
    "error": ("failed", "failed", "failed", "skipped"),
    "fail": ("failed", "skipped", "failed", "skipped"),
    "skip": ("skipped", "skipped", "skipped", "skipped"),
}


def flag_cases():
    for order, states in OUTCOMES.items():
        for flag, state in zip(FLAGS, states, strict=True):
            name, flagged = f"{flag or 'plain'}-{order}".replace(" ", "-"), f", {flag}=True" if flag else ""
            yield from in_both_modes(name, f"{PACE}, retries=1{flagged}", [order], state)
            yield case(f"{name}-no-retries", PACE + flagged, [order], state)


BACKOFF = "exponential_backoff=True, poke_interval=60, timeout=3600"
SOFT_LIMIT = "execution_timeout=timedelta(seconds=90), soft_fail=True"
RETRY = "retries=2, retry_delay=timedelta(seconds=100)"

CASES = [
    *(
        case(f"count-{timeout}-by-{every}", f"poke_interval={every}, timeout={timeout}", [NO], "failed", checks)
        for timeout, every, checks in [(0, 60, 1), (10, 60, 2), (20, 5, 5), (22, 5, 6), (7200, 300, 25)]
    ),
    case("defaults", "", [NO, NO, "done"], "success", 3),
    case("default-timeout-is-a-week", "poke_interval=86400", [NO], "failed", 8),
    case("timedeltas", "poke_interval=timedelta(minutes=2), timeout=timedelta(minutes=5)", [NO], "failed", 4),
    case("arithmetic", "poke_interval=60 * 30, timeout=60 * 60 * 1.25", [NO], "failed", 4),
    case("long-reschedule", 'poke_interval=3600, timeout=4 * 3600, mode="reschedule"', [NO], "failed", 5),
    *in_both_modes("true-after-the-deadline", "poke_interval=60, timeout=10", [NO, "done"], "success", 2),
    *in_both_modes("slow-checks-count", "poke_interval=30, timeout=200", ["slow 25"], "failed", 5),
    *flag_cases(),
    case("airflow-error-is-retried", f"{PACE}, {RETRY}, soft_fail=True", ["airflow error"], "failed", 3),
    case("silent-fail-recovers", f"{PACE}, silent_fail=True", ["error", "error", "done"], "success", 3),
    case("silent-fail-beats-never-fail", f"{PACE}, silent_fail=True, never_fail=True", ["error"], "failed", 3),
    case("silent-fail-then-soft-fail", f"{PACE}, silent_fail=True, soft_fail=True", ["error"], "skipped", 3),
    *in_both_modes("retry-recovers", f"{PACE}, {RETRY}", ["error", NO, "done"], "success", 3),
    *in_both_modes("retries-run-out", f"{PACE}, {RETRY}", ["error", NO, "error", "error", "done"], "failed", 4),
    *in_both_modes("deadline-after-a-retry", f"poke_interval=60, timeout=200, {RETRY}", [NO, "error", NO], "failed"),
    *in_both_modes("deadline-after-a-first-error", f"{PACE}, {RETRY}", ["error", NO], "failed"),
    case("retry-delay-in-seconds", f"{PACE}, retries=1, retry_delay=45", ["error", "done"], "success", 2),
    case(
        "retry-backoff",
        f"{PACE}, {RETRY}, retry_exponential_backoff=True, max_retry_delay=timedelta(seconds=90)",
        ["error"],
        "failed",
        3,
    ),
    *in_both_modes("value", PACE, ["not yet, with a value", "value"], "success", 2),
    case("truthy-passes-nothing-on", PACE, ["truthy"], "success", 1),
    case("value-not-pushed", f"{PACE}, do_xcom_push=False", ["value"], "success", 1),
    case("execution-timeout", "poke_interval=60, execution_timeout=timedelta(seconds=150)", [NO], "failed", 3),
    case("execution-timeout-is-retried", f"execution_timeout=timedelta(seconds=90), {RETRY}", [NO], "failed", 6),
    case("execution-timeout-is-no-skip", SOFT_LIMIT, [NO], "failed", 2, status="review"),
    case(
        "execution-timeout-skips-a-check", SOFT_LIMIT, ["slow 600"], "skipped", 1, status="review", differs="mid-check"
    ),
    case("execution-timeout-not-reached", f"{PACE}, execution_timeout=timedelta(hours=1)", [NO], "failed", 3),
    case("execution-timeout-in-a-check", "execution_timeout=timedelta(seconds=90)", ["slow 600 done"], "failed", 1),
    *in_both_modes("backoff-late", BACKOFF, [NO, NO, NO, "done"], "success", 4, uncounted="jitter"),
    *in_both_modes("backoff-never", BACKOFF, [NO], "failed", uncounted="jitter"),
    # Below the least pause that jitter can choose, so every pause is max_wait.
    *in_both_modes("backoff-max-wait", BACKOFF.replace("3600", "110") + ", max_wait=20", [NO], "failed"),
    case("max-wait-needs-backoff", f"{PACE}, max_wait=20", [NO], "failed", 3),
    case(
        "default-args",
        "",
        [NO],
        "skipped",
        3,
        {"default_args": '{"timeout": 200, "poke_interval": 100, "soft_fail": True, "owner": "data", "unknown": 1}'},
    ),
    case(
        "own-arguments-win",
        "timeout=100, soft_fail=False",
        [NO],
        "failed",
        3,
        {"default_args": '{"timeout": 900, "soft_fail": True, "retries": 3}'},
    ),
    case(
        "task-default-args-merge",
        'default_args={"timeout": 100}',
        [NO],
        "skipped",
        3,
        {"default_args": '{"timeout": 900, "soft_fail": True}'},
    ),
    *(
        case(f"as-{pattern}-{timing}", f'{PACE}, mode="reschedule"', orders, state, 3, answers=Answers(pattern=pattern))
        for pattern in ("poll", "event")
        for timing, orders, state in [("late", [NO, NO, "done"], "success"), ("never", [NO], "failed")]
    ),
]
