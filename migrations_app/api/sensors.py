from typing import Any
from urllib.parse import urlencode
from uuid import UUID

import msgspec
from django.http import HttpRequest, QueryDict
from ninja import Query, Router

from advisor.estate.ranking import figures
from advisor.limits import Refused
from advisor.report import as_json, whole
from migrations_app import access
from migrations_app.api.callers import caller
from migrations_app.api.schemas import Answered, Choices, Filters, Inventory, ManyAnswers, OneAnswer, SensorOut
from migrations_app.estate.inventory import Entry, Estate
from migrations_app.estate.operations import answer_together
from migrations_app.estate.selection import Selection
from migrations_app.models import Approval, Change, Role, Sensor
from migrations_app.operations import answers
from migrations_app.operations.results import work_for
from migrations_app.operations.writes import editing
from migrations_app.views.pages import absolute

router = Router(tags=["Sensors"], by_alias=True)
AS_STORED = ("id", "file", "line", "task_id", "class_name", "mode", "pattern", "status", "stage", "version")


def _row(sensor: Sensor | Entry) -> dict[str, Any]:
    return {
        **{name: getattr(sensor, name) for name in AS_STORED},
        "plan": sensor.plan_id if isinstance(sensor, Sensor) else sensor.plan,
        "dag_id": sensor.dag_id or None,
        "poke_interval": whole(sensor.poke_interval),
        "timeout": whole(sensor.timeout),
        "assignee": str(sensor.assignee) if sensor.assignee else None,
        "since": sensor.since or "same",
        "answers": msgspec.to_builtins(msgspec.structs.replace(sensor.answers, typical_wait=None)),
    }


def _described(request: HttpRequest, sensor: Sensor) -> dict[str, Any]:
    approval = Approval.objects.filter(sensor=sensor).first()
    row = {**_row(sensor), "page": absolute(request, sensor.get_absolute_url()), "approved": approval is not None}
    if sensor.stored_dag_id is None:
        return row
    if approval:
        assessment, listing = approval.result.assessment, approval.result.snippet
    else:
        work = work_for(sensor)
        assessment, listing = work.assess(sensor), work.conversion.snippet(work.task(sensor).key)
    return row | {
        "reason": assessment.decision.reason,
        "code": listing.code,
        "prefect_yaml": listing.prefect_yaml,
        "findings": [as_json(finding) for finding in assessment.findings],
    }


@router.get("/projects/{uuid:project_id}/sensors", response=Inventory, summary="Read the inventory")
def inventory(request: HttpRequest, project_id: UUID, given: Query[Filters]) -> dict[str, Any]:
    """In rank order. Sensors that have left the source come only with `since=removed`."""
    estate = Estate(access.project_for(request, project_id, Role.VIEWER))
    if unknown := request.GET.keys() - Filters.model_fields:  # django-ninja drops these, which would select everything
        raise Refused(f"There is no filter named {min(unknown)!r}.")
    entries = Selection(estate, QueryDict(urlencode(given.of(Filters))), for_team=True).entries
    sensors = [
        _row(entry)
        | {"rank": entry.rank or None, "waiting": figures(entry.cost, entry.waits, holds_slot=entry.holds_now)}
        for entry in entries[given.offset : given.offset + given.limit]
    ]
    return {"count": len(entries), "sensors": sensors}


@router.get("/sensors/{uuid:sensor_id}", response=SensorOut, summary="Read a sensor with its code")
def read_sensor(request: HttpRequest, sensor_id: UUID) -> dict[str, Any]:
    return _described(request, access.sensor_for(request, sensor_id, Role.VIEWER))


@router.patch("/sensors/{uuid:sensor_id}/answers", response=SensorOut, summary="Answer for one sensor")
def answer(request: HttpRequest, sensor_id: UUID, given: OneAnswer) -> dict[str, Any]:
    """Needs the editor role. What you leave out stays, and null goes back to the suggestion."""
    sensor = access.sensor_for(request, sensor_id, Role.EDITOR)
    with editing(sensor.plan.project):
        answers.check_seen(sensor, given.seen)  # also brings answers that someone has just given
        answers.answer(sensor, answers.amended(sensor.answers, given.of(Choices)), caller(request))
    return _described(request, sensor)


@router.patch("/projects/{uuid:project_id}/answers", response=Answered, summary="Answer for many sensors")
def answer_many(request: HttpRequest, project_id: UUID, given: ManyAnswers) -> dict[str, int]:
    """Needs the editor role. All are answered or none is, and the site can undo it as one step."""
    project = access.project_for(request, project_id, Role.EDITOR)
    entries = {entry.id: entry for entry in Estate(project).entries}
    if unknown := next((pk for pk in given.sensors if pk not in entries), None):
        raise Refused(f"This project's source has no sensor {unknown}.")
    chosen = [entries[pk] for pk in given.sensors]
    bulk = answer_together(project, chosen, given.of(Choices), " through the API", caller(request))
    return {"changed": Change.objects.filter(batch=bulk.pk).count() if bulk else 0}
