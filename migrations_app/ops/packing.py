"""From a project's rows to its file."""

from collections import defaultdict
from itertools import count
from typing import Any
from uuid import UUID

import msgspec
from django.db import transaction

from migrations_app.estate.models import RunHistory, Step, Tick
from migrations_app.models import Approval, Change, Comment, Plan, Project, Sensor, Stage, Upload
from migrations_app.operations.history import write_diffs
from migrations_app.operations.uploads import bring_up_to_date, sent_in
from migrations_app.operations.writes import Conflict
from migrations_app.ops import project_file as file
from migrations_app.ops.people import name_of

Batches = defaultdict[UUID, int]


def pack(project: Project) -> bytes:
    bring_up_to_date(project)
    plans = project.plans.filter(deleted_at=None, version__gt=0).order_by("created_at")
    for plan in plans:
        _write_lasting_diffs(plan)
    with transaction.atomic():
        project = Project.objects.select_for_update().get(pk=project.pk)  # no edit lands between two of these reads
        running = [Upload.State.QUEUED, Upload.State.READING]
        if Upload.objects.filter(plan__project=project, plan__deleted_at=None, state__in=running).exists():
            raise Conflict("An upload to this project is still being read. Try again when it is done.")
        batches: Batches = defaultdict(count().__next__)
        bulk_answers = {
            batches[bulk.pk]: file.PackedBulkAnswer(name_of(bulk.by), bulk.at, bulk.summary, bulk.undone)
            for bulk in project.bulk_answers.select_related("by").order_by("at")
        }
        runs = RunHistory.objects.filter(project=project).first()
        packed = file.PackedProject(
            project.name,
            project.created_at,
            project.target,
            [_plan(plan, batches) for plan in plans.all()],
            bulk_answers,
            file.PackedRunHistory(runs.filename, runs.at, runs.history, bytes(runs.timeline)) if runs else None,
        )
    return file.write(packed)


def _write_lasting_diffs(plan: Plan) -> None:
    """Those that need an earlier reading, which the other server will not have. It can write the rest."""
    current = set(plan.dags.values_list("digest", flat=True))
    pending = Change.objects.filter(sensor__plan=plan, diff=None).select_related("sensor__plan")
    write_diffs(row for row in pending if any(side and side["dag"] not in current for side in (row.before, row.after)))


def _plan(plan: Plan, batches: Batches) -> file.PackedPlan:
    dag_keys = dict(plan.dags.values_list("digest", "key"))

    def made_from(side: dict[str, Any] | None) -> file.MadeFrom | None:
        return msgspec.convert({**side, "dag": dag_keys.get(side["dag"])}, file.MadeFrom) if side else None

    def by_sensor(model: Any, *order: str) -> dict[UUID, list[Any]]:
        found = defaultdict(list)
        for row in model.objects.filter(sensor__plan=plan).prefetch_related("by").order_by("at", *order):
            found[row.sensor_id].append(row)
        return found

    approvals, comments, ticks = by_sensor(Approval), by_sensor(Comment, "pk"), by_sensor(Tick, "step")
    changes = by_sensor(Change)

    def sensor(row: Sensor) -> file.PackedSensor:
        return file.PackedSensor(
            **{name: getattr(row, name) for name in file.DESCRIBING},
            since=Sensor.Since(row.since),
            answers=row.answers,
            stage=Stage(row.stage),
            assignee=name_of(row.assignee),
            rationale=row.rationale,
            approval=next(
                (file.PackedApproval(name_of(one.by), one.at, one.result) for one in approvals[row.pk]), None
            ),
            comments=[file.PackedComment(name_of(one.by), one.at, one.text) for one in comments[row.pk]],
            changes=[
                file.PackedChange(
                    name_of(one.by),
                    one.at,
                    one.kind,
                    one.summary,
                    batches[one.batch] if one.batch else None,
                    made_from(one.before),
                    made_from(one.after),
                    one.diff,
                )
                for one in changes[row.pk]
            ],
            ticks={
                Step(one.step): file.PackedTick(name_of(one.by), one.at, one.digest != row.digest)
                for one in ticks[row.pk]
            },
        )

    uploads = plan.uploads.filter(state=Upload.State.DONE).select_related("created_by").defer("modules")
    return file.PackedPlan(
        plan.name,
        plan.created_at,
        plan.updated_at,
        plan.version,
        [
            file.PackedUpload(name_of(row.created_by), row.created_at, sent_in(row))
            for row in uploads.order_by("version")
        ],
        {row.key: sensor(row) for row in plan.sensors.select_related("assignee").order_by("key")},
    )
