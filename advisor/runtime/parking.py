"""Waiting with no process: the run goes back to Scheduled, and starts again from the top."""

import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import wraps
from typing import Any

from prefect import State, get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.exceptions import Pause
from prefect.input import create_flow_run_input, delete_flow_run_input, read_flow_run_input
from prefect.runtime import deployment, flow_run, task_run
from prefect.states import Completed, Scheduled

from advisor.runtime.outcomes import Fatal, Skip, TimedOut
from advisor.runtime.polling import Pace, pause_after
from advisor.runtime.runs import flow_runs


def take_note(name: str) -> tuple[Any, Callable[[Any], Any]]:
    """Take this run's note off the server, where it outlives the container; and a way to put one back."""
    key = str(uuid.uuid5(uuid.NAMESPACE_OID, name))
    note = read_flow_run_input(key)
    if note is not None:
        delete_flow_run_input(key)
    return note, lambda value: create_flow_run_input(key, value)


def park(until: datetime) -> None:
    """Give the worker back. Prefect does not document this pattern: keep a test on it."""
    if deployment.id is None:  # no worker would bring the run back
        time.sleep(max((until - datetime.now(UTC)).total_seconds(), 0))
        return
    with get_client(sync_client=True) as client:
        # With the old process id left in place, cancelling the run would hang for minutes.
        client.request("PATCH", "/flow_runs/{id}", path_params={"id": flow_run.id}, json={"infrastructure_pid": None})
        result: Any = client.set_flow_run_state(flow_run.id, Scheduled(name="AwaitingPoke", scheduled_time=until))
    raise Pause(state=result.state)


def rescheduled(
    *,
    every: Pace,
    timeout: timedelta,
    retries: int = 0,
    retry_delay: timedelta = timedelta(minutes=5),
    retry_restarts_timeout: bool = False,
    try_timeout: timedelta = timedelta.max,
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make a check into one round of a wait: it ends as Waiting, with the time of the next."""

    def decorate(check: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(check)
        def check_once(*args: Any, **kwargs: Any) -> Any:
            note, keep = take_note(f"wait {task_run.task_name}")
            started, checks, errors = note or (None, 0, 0)
            started = started or datetime.now(UTC).timestamp()
            try:
                if datetime.now(UTC).timestamp() - started >= try_timeout.total_seconds():
                    raise TimeoutError(f"This try took longer than {try_timeout}")
                result = check(*args, **kwargs)
            except Exception as error:
                if isinstance(error, Skip | Fatal) or errors >= retries:
                    raise
                keep((None if retry_restarts_timeout or not checks else started, checks, errors + 1))
                return Completed(name="Waiting", message=repr(error), data=datetime.now(UTC) + retry_delay)
            if result:
                return getattr(result, "xcom_value", None)
            waited = timedelta(seconds=datetime.now(UTC).timestamp() - started)
            if waited > timeout:
                raise TimedOut(f"Still unmet after {waited}")
            keep((started, checks + 1, errors))
            pause = min(pause_after(every, checks + 1, waited), try_timeout - waited)
            return Completed(name="Waiting", data=datetime.now(UTC) + pause)

        return check_once

    return decorate


def park_until_done(wait: Callable[..., Any], *arguments: Any) -> Any:
    while isinstance(result := wait(*arguments), State) and result.name == "Waiting":
        park(result.result())
    return result


def wait_for_turn(limit: int) -> None:
    """A parked run gives up its concurrency slot, but still counts as active on Airflow."""
    unfinished = {"type": {"any_": ["SCHEDULED", "PENDING", "RUNNING", "PAUSED"]}}
    started = FlowRunFilter.model_validate({"state": unfinished, "start_time": {"is_null_": False}})
    runs = sorted((run.start_time, str(run.id)) for run in flow_runs(flow_run.flow_name, started))
    if deployment.id and flow_run.id not in [run_id for _, run_id in runs[:limit]]:
        park(datetime.now(UTC) + timedelta(minutes=1))
