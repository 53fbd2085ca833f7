"""An approval freezes a result. It lasts through engine upgrades, and ends when what was approved changes."""

from collections.abc import Collection, Sequence
from uuid import UUID

import msgspec
from django.contrib.auth.models import User

from advisor.limits import Refused
from advisor.model import Listing
from migrations_app.models import Approval, Change, Sensor, Stage
from migrations_app.models.sensors import Result
from migrations_app.operations.results import ASSESSED, DagWork, fill_columns
from migrations_app.operations.writes import insert_rows, update_rows


def same_code(one: Listing, other: Listing) -> bool:
    return (one.code, one.prefect_yaml) == (other.code, other.prefect_yaml)


def is_outdated(approved: Result, current: Result) -> bool:
    return not (
        same_code(approved.snippet, current.snippet)
        and same_code(approved.flow, current.flow)
        and approved.assessment.status == current.assessment.status
    )


def approvals_in(works: Sequence[DagWork]) -> dict[UUID, Approval]:
    dags = [work.stored.pk for work in works if any(sensor.may_be_frozen for sensor in work.sensors)]
    return Approval.objects.filter(sensor__stored_dag__in=dags).in_bulk() if dags else {}


def freeze(work: DagWork, sensor: Sensor, by: User) -> None:
    """A DAG's sensors share one flow, so all of its approvals must hold the same one."""
    approvals = approvals_in([work])
    for other in work.sensors:
        if other != sensor and (approval := approvals.get(other.pk)) and not _carry_over(approval, work.result(other)):
            raise Refused(
                f"{other} in the same DAG was approved under an earlier engine, and the two share one flow. "
                "Take the newer result there first."
            )
    update_rows(list(approvals.values()), ["json"])
    Approval(sensor=sensor, by=by, json=msgspec.json.encode(work.result(sensor))).save()


def _carry_over(approval: Approval, current: Result) -> bool:
    """Moves an approval to the new flow around it, if the sensor's own code and status stay the same."""
    approved = approval.result
    if not same_code(approved.snippet, current.snippet) or approved.assessment.status != current.assessment.status:
        return False
    approval.json = msgspec.json.encode(current)
    return True


def reassess(works: Sequence[DagWork], by: User | None, why: str, edited: Collection[UUID] = ()) -> None:
    """Follows a change to these DAGs: refills the columns, and withdraws the approvals that no longer hold.

    `edited` are the sensors whose own source or answers changed. Their approvals end even if the code is the same.
    """
    approvals = approvals_in(works)
    refilled, withdrawn = [], []
    for work in works:
        for sensor, verdict in work.verdicts():
            if fill_columns(sensor, verdict):
                refilled.append(sensor)
            approval = approvals.get(sensor.pk)
            if approval and (sensor.pk in edited or not _carry_over(approval, work.result(sensor))):
                del approvals[sensor.pk]
                sensor.stage = Stage.IN_REVIEW
                sensor.version += 1
                withdrawn.append(sensor)
        if len(works) > 1:
            work.release()
    update_rows(refilled, ASSESSED)
    update_rows(list(approvals.values()), ["json"])
    update_rows(withdrawn, ["stage", "version"])
    if withdrawn:
        Approval.objects.filter(sensor__in=withdrawn).delete()
    summary = f"Approval withdrawn: {why}."
    insert_rows([Change(sensor=row, by=by, kind=Change.Kind.REVIEW, summary=summary, diff="") for row in withdrawn])


def refill(works: Sequence[DagWork]) -> None:
    """Follows a change of engine. An approved sensor keeps its columns, as it keeps its code."""
    approved, refilled = approvals_in(works), list[Sensor]()
    for work in works:
        refilled += (row for row, verdict in work.verdicts() if row.pk not in approved and fill_columns(row, verdict))
        work.release()
    update_rows(refilled, ASSESSED)
