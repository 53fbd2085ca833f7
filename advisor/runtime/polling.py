"""Waiting inside one task, and the sensor flags that bend a check or its pace."""

import random
import time
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any

from prefect import get_run_logger
from prefect.runtime import task_run

from advisor.runtime.outcomes import Fatal, Skip, TimedOut
from advisor.runtime.standins.sensor import PokeReturnValue

# A fixed pause, or one worked out from the checks made and the time waited so far.
Pace = timedelta | Callable[[int, timedelta], timedelta]


def pause_after(every: Pace, checks: int, waited: timedelta) -> timedelta:
    return every(checks, waited) if callable(every) else every


def poll(check: Callable[[], Any], *, every: Pace, timeout: timedelta) -> Any:
    """Check until true. As on Airflow, the first check past the deadline is the last."""
    started, checks = time.monotonic(), 1
    while not (result := check()):
        waited = timedelta(seconds=time.monotonic() - started)
        if waited > timeout:
            raise TimedOut(f"Still unmet after {waited}")
        time.sleep(pause_after(every, checks, waited).total_seconds())
        checks += 1
    return getattr(result, "xcom_value", None)


FIRST_CHECKS: dict[str, float] = {}  # by task run, whose retries stay in this process


def poll_across_retries(check: Callable[[], Any], *, every: Pace, timeout: timedelta) -> Any:
    """As for a rescheduled sensor on Airflow 2, a retry does not move the deadline."""

    def noted() -> Any:
        started, result = time.monotonic(), check()
        FIRST_CHECKS.setdefault(task_run.id, started)
        return result

    spent = time.monotonic() - FIRST_CHECKS.get(task_run.id, time.monotonic())
    return poll(noted, every=every, timeout=timeout - timedelta(seconds=spent))


def backoff(interval: timedelta, *, timeout: timedelta, max_wait: timedelta | None = None) -> Pace:
    """Pauses that double from half an interval, with jitter, cut to the time left."""

    def pause(checks: int, waited: timedelta) -> timedelta:
        least = max(int(interval.total_seconds() * 2 ** min(checks - 2, 64)), 1)
        left = timeout.total_seconds() - int(waited.total_seconds())
        seconds = min(least + random.randrange(least), left)
        return min(timedelta(seconds=seconds), max_wait or timedelta.max)

    return pause


def cut_off(every: Pace, *, after: timedelta) -> Pace:
    """End a try that outlasts `after`. Prefect cannot interrupt a thread that sleeps."""

    def pause(checks: int, waited: timedelta) -> timedelta:
        planned = pause_after(every, checks, waited)
        if waited + planned < after:
            return planned
        time.sleep(max((after - waited).total_seconds(), 0))
        raise TimeoutError(f"This try took longer than {after}")

    return pause


def silent_fail(check: Callable[..., Any]) -> Callable[..., Any]:
    """Log an error in a check, and count it as "not yet"."""

    @wraps(check)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        try:
            return check(*args, **kwargs)
        except (Skip, Fatal):
            raise
        except Exception:
            get_run_logger().exception("The check failed; waiting on")
            return False

    return guarded


def never_fail(check: Callable[..., Any]) -> Callable[..., Any]:
    """Turn an error in a check into a skip. A timeout still fails."""

    @wraps(check)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        try:
            return check(*args, **kwargs)
        except Exception as error:
            raise Skip(repr(error)) from error

    return guarded


def passing_on(found: Any) -> PokeReturnValue:
    """Make what a check found the task's result."""
    return PokeReturnValue(bool(found), found)


def as_duration(value: float | timedelta) -> timedelta:
    return value if isinstance(value, timedelta) else timedelta(seconds=value)
