"""SLAs. The flow only sends events: an automation keeps the clock, since a parked run has no process."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from prefect.events import emit_event
from prefect.runtime import flow_run

from advisor.runtime.dates import started_by_schedule


def sla_resource(limit: timedelta) -> dict[str, str]:
    sla = f"{flow_run.flow_name} in {limit.total_seconds():.0f}s"
    return {"prefect.resource.id": f"sla.{limit.total_seconds():.0f}.{flow_run.id}", "sla": sla}


def start_sla(limit: timedelta, *, due: datetime) -> None:
    """As on Airflow, a run started by hand is not watched."""
    if started_by_schedule() and flow_run.run_count <= 1:
        # The server forgets a period that ended long ago, so a run that is already late misses it now.
        emit_event("sla.started", sla_resource(limit), occurred=max(due, datetime.now(UTC) - limit))


def meets_sla(limit: timedelta) -> Callable[..., None]:
    def report_sla(task: Any, task_run: Any, state: Any) -> None:
        if state.name != "Waiting":
            emit_event("sla.met", sla_resource(limit))

    return report_sla
