"""The ways in which a task ends. "Not yet", "timed out" and "broken" stay three different things."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import wraps
from typing import Any

from prefect import State
from prefect.states import Completed


class NotReady(Exception):
    """The check worked, and the answer was "not yet"."""


class Skip(Exception):
    """Ends a task as skipped."""


class Fatal(Exception):
    """Fails a task at once, whatever retries it has left."""


class TimedOut(Fatal):
    """The condition was still unmet at the deadline."""


def not_ready(timeout: float) -> Callable[..., bool]:
    """Retry only "not yet", and only until `timeout` seconds after the first check."""

    def should_retry(task: Any, task_run: Any, state: Any) -> bool:
        waited = datetime.now(UTC) - task_run.start_time
        return isinstance(state.data, NotReady) and waited.total_seconds() <= timeout

    return should_retry


def unless_fatal(task: Any, task_run: Any, state: Any) -> bool:
    """Retries are for errors. A timeout is final."""
    return not isinstance(state.data, Fatal)


def skips_on(*errors: type[Exception]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """End the task as Skipped where it would have raised one of these."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def run(*args: Any, **kwargs: Any) -> Any:
            try:
                return function(*args, **kwargs)
            except errors as error:
                return Completed(name="Skipped", message=str(error))

        return run

    return decorate


def was_skipped(result: Any) -> bool:
    return isinstance(result, State) and result.name == "Skipped"


def left_to_do(what: str) -> Any:
    """Stands where a person has to write the code."""
    raise NotImplementedError(what)
