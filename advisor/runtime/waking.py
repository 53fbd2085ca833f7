"""What an event does to runs: bring a parked one forward, or start one for a period."""

import time
from datetime import UTC, datetime, timedelta
from typing import Any

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.runtime import deployment, flow_run
from prefect.states import Scheduled

from advisor.runtime.polling import Pace
from advisor.runtime.runs import flow_runs, logical_date_of, runs_since


def sparse(interval: timedelta, *, timeout: timedelta) -> Pace:
    """Rare checks in case an event is lost, and a last one at the deadline."""

    def pause(checks: int, waited: timedelta) -> timedelta:
        if deployment.id is None:  # no event can reach a run that was not deployed
            return interval
        return min(max(interval, timedelta(hours=1)), timeout - waited + timedelta(seconds=1))

    return pause


def bring_forward(run: Any) -> bool:
    if run.state_name != "AwaitingPoke":
        return False
    with get_client(sync_client=True) as client:
        # Read again: a worker may have taken the run since it was listed.
        if client.read_flow_run(run.id).state_name == "AwaitingPoke":
            client.set_flow_run_state(run.id, Scheduled(name="AwaitingPoke", scheduled_time=datetime.now(UTC)))
    return True


def wake_parked_runs(flow_name: str) -> None:
    """A run that is mid-check may have just missed the event, so it gets a minute to park."""
    active = FlowRunFilter.model_validate({"state": {"name": {"any_": ["AwaitingPoke", "Running"]}}})
    sleepers = {run.id for run in flow_runs(flow_name, active)}
    for _ in range(30):
        sleepers = {run.id for run in flow_runs(flow_name, active) if run.id in sleepers and not bring_forward(run)}
        if not sleepers:
            return
        time.sleep(2)


def period_of(run: Any, current: datetime) -> Any:
    """A run that has yet to record its date was given one by its upstream, or is for the current period."""
    if logical_date_of(run) or run.state.is_final():
        return logical_date_of(run)
    if upstream_date := run.parameters.get("upstream_date"):
        return datetime.fromisoformat(upstream_date) + timedelta(seconds=float(run.parameters["lag_seconds"]))
    return current


def earlier_run_has(logical_date: datetime) -> bool:
    """Whether an earlier run has this period in hand. If that one is parked, it is woken."""
    runs = runs_since(flow_run.flow_name, logical_date)
    created = next(run.created for run in runs if str(run.id) == flow_run.id)
    for run in runs:
        gave_up = run.state_name in ("Duplicate", "Failed", "TimedOut", "Crashed", "Cancelled")
        if run.created < created and not gave_up and period_of(run, logical_date) == logical_date:
            bring_forward(run)
            return True
    return False


def earlier_run_waits() -> bool:
    """Whether an earlier run is parked on this very condition. If so, it is woken to do the work."""
    parked = FlowRunFilter.model_validate({"state": {"name": {"any_": ["AwaitingPoke"]}}})
    first_start = flow_run.run_count <= 1
    return first_start and any(bring_forward(run) for run in flow_runs(flow_run.flow_name, parked))
