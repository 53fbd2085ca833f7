"""The state of another flow's run for one logical date, in Airflow's words."""

import re
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from prefect import get_client, get_run_logger
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.deployments import run_deployment
from prefect.exceptions import ObjectNotFound
from prefect.input import read_flow_run_input

from advisor.runtime.dates import in_utc
from advisor.runtime.outcomes import Skip
from advisor.runtime.runs import all_pages, logical_date_of, runs_since


class UpstreamFailed(Exception):
    """The upstream reached one of the states that count as failure."""


def run_for(flow_name: str, when: datetime, data_intervals: bool = False) -> Any:
    """The latest run with exactly this logical date, however it was started."""
    runs = [run for run in runs_since(flow_name, when) if run.state_name not in ("Duplicate", "Ended")]
    matches = [run for run in runs if logical_date_of(run) == when]
    if not (matches or data_intervals):  # a run that names no date is for the time that it was due
        matches = [run for run in runs if not logical_date_of(run) and run.expected_start_time == when]
    return max(matches, key=lambda run: run.created, default=None)


def airflow_state(run: Any) -> str:
    named = {"Skipped": "skipped", "UpstreamFailed": "upstream_failed", "Waiting": "up_for_reschedule"}
    if run.state_name in named:
        return named[run.state_name]
    if run.state.is_final():
        return "success" if run.state.is_completed() else "failed"
    return "running" if run.start_time else "queued"


def task_states(run: Any, name: str) -> list[str | None]:
    """The task's latest state, or one for each copy of a mapped task."""
    with get_client(sync_client=True) as client:
        similar = all_pages(
            client.read_task_runs,
            flow_run_filter=FlowRunFilter.model_validate({"id": {"any_": [run.id]}}),
            task_run_filter=TaskRunFilter.model_validate({"name": {"like_": name}}),
        )
        # Prefect names a task run `<task>-<3 hex>`. A rescheduled wait has one for each check.
        latest = {
            named[1]: airflow_state(each)
            for each in sorted(similar, key=lambda each: each.state.timestamp)
            if (named := re.fullmatch(re.escape(name) + r"(\[\d+\])?(-[0-9a-f]{3})?", each.name))
        }
    # Task runs reach the server a moment late. After that, one that is missing never started.
    settled = run.end_time and datetime.now(UTC) - run.end_time > timedelta(seconds=30)
    return [*latest.values()] or ["upstream_failed" if settled and not run.state.is_completed() else None]


def upstream_states(run: Any, tasks: Sequence[str] | None, group: str | None) -> list[str | None]:
    if run is None:
        return [None]
    if group:
        groups: Any = read_flow_run_input("task-groups", run.id) or {}
        tasks = groups.get(group)
    elif not tasks:
        return [airflow_state(run).replace("skipped", "success")]
    return [state for name in tasks for state in task_states(run, name)] if tasks else [None]


def states_pass(
    awaited: str,
    states: list[str | None],
    *,
    allowed_states: Collection[str] | None = None,
    failed_states: Collection[str] | None = None,
    skipped_states: Collection[str] | None = None,
    soft_fail: bool = False,
) -> bool:
    report = f"{awaited}: {states}"
    get_run_logger().info(report)
    if any(state in (failed_states or ()) for state in states):
        raise (Skip if soft_fail else UpstreamFailed)(report)
    if any(state in (skipped_states or ()) for state in states):
        raise Skip(report)
    return all(state in (allowed_states or ["success"]) for state in states)


def upstream_done(
    flow_name: str,
    dates: datetime | list[datetime],
    *,
    tasks: Sequence[str] | None = None,
    group: str | None = None,
    data_intervals: bool = False,
    **state_lists: Any,
) -> bool:
    """Whether the flow, or its tasks, reached an allowed state for every one of these dates."""
    wanted = [in_utc(date) for date in (dates if isinstance(dates, list) else [dates])]
    runs = [run_for(flow_name, date, data_intervals) for date in wanted]
    states = [state for run in runs for state in upstream_states(run, tasks, group)]
    return states_pass(f"{flow_name} for {', '.join(date.isoformat() for date in wanted)}", states, **state_lists)


def existing_upstream_done(flow_name: str, dates: datetime | list[datetime], **awaited: Any) -> bool:
    """As `upstream_done`, but a wrong name is an error. Prefect knows a flow's tasks only from its runs."""
    try:
        with get_client(sync_client=True) as client:
            client.read_flow_by_name(flow_name)
    except ObjectNotFound:
        raise LookupError(f"There is no flow named {flow_name!r}. Deploy it first.") from None
    if upstream_done(flow_name, dates, **awaited):
        return True
    for date in map(in_utc, dates if isinstance(dates, list) else [dates]):
        run = run_for(flow_name, date, awaited.get("data_intervals", False))
        settled = run and run.state.is_completed() and datetime.now(UTC) - run.end_time > timedelta(minutes=5)
        if settled and None in upstream_states(run, awaited.get("tasks"), awaited.get("group")):
            raise LookupError(f"{flow_name} has no task or group {awaited.get('tasks') or awaited.get('group')}")
    return False


def run_upstream(flow_name: str, dates: datetime | list[datetime], *, timeout: timedelta) -> None:
    """Run the upstream deployment for each date that has no run yet. It does not raise on failure."""
    for date in map(in_utc, dates if isinstance(dates, list) else [dates]):
        if run_for(flow_name, date, data_intervals=True) is None:
            run_deployment(
                f"{flow_name}/{flow_name}",
                parameters={"logical_date": date.isoformat()},
                idempotency_key=f"for {date.isoformat()}",
                timeout=timeout.total_seconds(),
                as_subflow=False,  # a subflow could not suspend
            )
