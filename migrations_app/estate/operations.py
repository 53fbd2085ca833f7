"""Answering and ticking many sensors at once, and taking in run history. Callers settle access first."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import IO, Any
from uuid import UUID

import msgspec
from django.contrib.auth.models import User
from django.utils import timezone

from advisor.estate.history import History, read_history
from advisor.limits import Refused
from advisor.model import Answers
from migrations_app.estate.inventory import Entry
from migrations_app.estate.models import BulkAnswer, RunHistory, Step, Tick
from migrations_app.models import Project, Sensor
from migrations_app.operations import answers
from migrations_app.operations.writes import Conflict, editing, insert_rows, storable


def answer_together(
    project: Project, entries: Sequence[Entry], changes: Mapping[str, Any], subject: str, by: User | None
) -> BulkAnswer | None:
    """`changes` holds some of Answers' fields. None is returned if every sensor had those answers already."""
    if not changes:
        raise Refused("Choose at least one answer.")
    answers.amended(Answers(), changes)
    for_others = {name: value for name, value in changes.items() if name != "upstream_on_airflow"}

    @cache
    def amended(old: Answers, waits_on_a_dag: bool) -> Answers:
        return answers.amended(old, changes if waits_on_a_dag else for_others)

    with editing(project):
        sensors = Sensor.objects.filter(pk__in=[entry.id for entry in entries])
        batch = answers.answer_many(project, sensors, lambda row: amended(row.answers, bool(row.waits_on)), by)
        if not batch.changed:
            return None
        summary = storable(f"Answered {batch.changed:,} sensor{'s' * (batch.changed != 1)}{subject}.")
        return BulkAnswer.objects.create(id=batch.id, project=project, by=by, summary=summary)


def undo(bulk: BulkAnswer, by: User | None) -> int:
    """How many sensors got their earlier answers back."""
    with editing(bulk.project):
        if not BulkAnswer.objects.filter(pk=bulk.pk, undone=False).update(undone=True):
            raise Conflict("That has been undone already.")
        return answers.undo(bulk.project, bulk.pk, by).changed


def tick(project: Project, sensors: Collection[UUID], step: str, done: bool, by: User | None) -> None:
    """Sets one step and no other, so two people ticking at once lose nothing."""
    if step not in Step.values:
        raise Refused("Choose a step of the checklist.")
    with editing(project):
        ticks = Tick.objects.filter(sensor__in=sensors, step=step)
        if not done:
            ticks.delete()
            return
        rows = Sensor.objects.filter(pk__in=sensors).exclude(ticks__step=step).values_list("pk", "digest")
        now = timezone.now()
        insert_rows([Tick(sensor_id=pk, step=step, by=by, at=now, digest=digest) for pk, digest in rows])


def take_history(project: Project, stream: IO[bytes], filename: str, by: User | None) -> History:
    """In place of any earlier one. Sensors that have left the source count too, since they may come back."""
    history, timeline = read_history(stream, Sensor.objects.of(project).values_list("dag_id", "task_id"))
    with editing(project):
        json = msgspec.json.encode(history)
        RunHistory(project=project, filename=storable(filename)[-200:], json=json, timeline=timeline).save()
        _suggest_waits(project, history, by)
    return history


def remove_history(project: Project, by: User | None) -> None:
    with editing(project):
        RunHistory.objects.filter(project=project).delete()
        _suggest_waits(project, None, by)


def _suggest_waits(project: Project, history: History | None, by: User | None) -> None:
    waits = history.by_name() if history else {}

    def suggested(sensor: Sensor) -> Answers:
        own = waits.get((sensor.dag_id, sensor.task_id))
        return msgspec.structs.replace(sensor.answers, typical_wait=float(own.typical) if own else None)

    answers.answer_many(project, Sensor.objects.of(project).present(), suggested, by)
