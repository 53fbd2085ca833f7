"""Airflow's success and failure callbacks, as Prefect's hooks."""

import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.client.schemas.sorting import TaskRunSort
from prefect.utilities.urls import url_for

from advisor.runtime.dates import in_utc
from advisor.runtime.runs import logical_date_of


def callback_context(flow_run_id: Any, task_id: str, own_run: Any, state: Any) -> dict[str, Any]:
    """What a callback may read of Airflow's context, from Prefect's flow run and task run."""
    with get_client(sync_client=True) as client:
        run: Any = client.read_flow_run(flow_run_id)
        dag_id = client.read_flow(run.flow_id).name
    date = in_utc(logical_date_of(run) or run.expected_start_time)
    run_id = ("scheduled__" if run.auto_scheduled else "manual__") + date.isoformat()
    of_run = {"run_id": run_id, "logical_date": date, "execution_date": date}
    ti = SimpleNamespace(dag_id=dag_id, task_id=task_id, **of_run, log_url=url_for(own_run) or "")
    ti.try_number, ti.start_date, ti.end_date = own_run.run_count, own_run.start_time, state.timestamp
    ti.duration = (ti.end_date - (ti.start_date or ti.end_date)).total_seconds()
    return of_run | {
        "ds": date.to_date_string(),
        "ds_nodash": date.strftime("%Y%m%d"),
        "ts": date.isoformat(),
        "ti": ti,
        "task_instance": ti,
        "task": SimpleNamespace(dag_id=dag_id, task_id=task_id),
        "dag": SimpleNamespace(dag_id=dag_id),
        "dag_run": SimpleNamespace(dag_id=dag_id, **of_run, start_date=run.start_time, end_date=run.end_time),
    }


def task_callback(callback: Callable[[dict[str, Any]], Any], *, on_own_skip: bool = False) -> Callable[..., None]:
    def call_back(task: Any, task_run: Any, state: Any) -> None:
        skipped_itself = state.name == "Skipped" and state.message is not None
        if state.name not in ("Waiting", "Skipped") or (on_own_skip and skipped_itself):
            context = callback_context(task_run.flow_run_id, task.name.partition("[")[0], task_run, state)
            error = getattr(state.data, "result", state.data)
            callback(context if state.is_completed() else context | {"exception": error})

    return call_back


def deciding_task(flow_run_id: Any, failed: bool) -> str:
    """The task that failed, or else the last to end. Task runs reach the server a moment late."""
    ends = {"name": {"any_": ["Failed", "TimedOut", "Crashed"] if failed else ["Completed", "Skipped"]}}
    with get_client(sync_client=True) as client:
        for _ in range(20):
            if found := client.read_task_runs(
                flow_run_filter=FlowRunFilter.model_validate({"id": {"any_": [flow_run_id]}}),
                task_run_filter=TaskRunFilter.model_validate({"state": ends}),
                sort=TaskRunSort.END_TIME_DESC,
                limit=1,
            ):
                return found[0].name.rpartition("-")[0].partition("[")[0]
            time.sleep(0.5)
    return ""


def flow_callback(callback: Callable[[dict[str, Any]], Any]) -> Callable[..., None]:
    def call_back(flow: Any, flow_run: Any, state: Any) -> None:
        if state.name not in ("Duplicate", "Ended"):
            failed = not state.is_completed()
            context = callback_context(flow_run.id, deciding_task(flow_run.id, failed), flow_run, state)
            callback(context | {"reason": "task_failure" if failed else "success"})

    return call_back
