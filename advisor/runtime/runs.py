"""Looking up runs on the Prefect server."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any

import pendulum
from prefect import get_client
from prefect.client.schemas.filters import FlowFilter, FlowRunFilter
from prefect.client.schemas.sorting import FlowRunSort
from prefect.input import create_flow_run_input, read_flow_run_input
from prefect.runtime import flow_run


def all_pages(read: Callable[..., Sequence[Any]], **filters: Any) -> Iterator[Any]:
    offset = 0
    while page := read(**filters, offset=offset):
        yield from page
        offset += len(page)


def flow_runs(flow_name: str, where: FlowRunFilter) -> list[Any]:
    named = FlowFilter.model_validate({"name": {"any_": [flow_name]}})
    with get_client(sync_client=True) as client:
        oldest_first = FlowRunSort.EXPECTED_START_TIME_ASC
        return list(all_pages(client.read_flow_runs, flow_filter=named, flow_run_filter=where, sort=oldest_first))


def runs_since(flow_name: str, when: datetime) -> list[Any]:
    """The runs that could be for this date: none is due before it, unless it was started by hand."""
    earliest = min(pendulum.instance(when), pendulum.now()).subtract(days=1)
    return flow_runs(flow_name, FlowRunFilter.model_validate({"expected_start_time": {"after_": earliest}}))


def logical_date_of(run: Any) -> Any:
    recorded = run.parameters.get("logical_date")
    return pendulum.parse(recorded) if recorded else None


def record_logical_date(logical_date: datetime) -> None:
    """Write the date into this run's parameters, where flows that wait for it look."""
    with get_client(sync_client=True) as client:
        parameters = client.read_flow_run(flow_run.id).parameters
        client.update_flow_run(flow_run.id, parameters=parameters | {"logical_date": logical_date.isoformat()})


def record_groups(groups: dict[str, list[str]]) -> None:
    """Tell flows that wait for a task group which tasks it holds."""
    if read_flow_run_input("task-groups") is None:
        create_flow_run_input("task-groups", groups)
