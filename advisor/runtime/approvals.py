"""Holding a run until a person answers."""

from datetime import timedelta
from typing import Any

from prefect.flow_runs import pause_flow_run, suspend_flow_run
from prefect.input import RunInput
from prefect.runtime import deployment, flow_run

from advisor.runtime.outcomes import Fatal


class Approval(RunInput):
    approved: bool
    comment: str = ""


class Rejected(Fatal):
    """A person said no."""


def ask(form: Any, *, key: str, timeout: timedelta) -> Any:
    """Suspend until the form is filled in. Only a deployed, top-level run can; another one pauses."""
    hold: Any = suspend_flow_run if deployment.id and not flow_run.parent_flow_run_id else pause_flow_run
    return hold(wait_for_input=form, key=key, timeout=int(timeout.total_seconds()))


def require(answer: Approval) -> None:
    if not answer.approved:
        raise Rejected(answer.comment or "Not approved")
