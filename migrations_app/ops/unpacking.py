"""From a project file to a new project: all of it, or nothing."""

import secrets
from collections import defaultdict
from functools import cache
from typing import IO, Any
from uuid import UUID, uuid4

import msgspec
from django.contrib.auth.models import User
from django.db import transaction

from advisor.estate.forecast import verdict_of
from advisor.reading import pool
from migrations_app.estate.models import BulkAnswer, RunHistory, Tick
from migrations_app.models import Approval, Change, Comment, Plan, Project, Role, Sensor, Stage, Upload
from migrations_app.models.sensors import Result
from migrations_app.operations.ahead import look_ahead
from migrations_app.operations.approvals import is_outdated
from migrations_app.operations.projects import new_draft
from migrations_app.operations.results import ASSESSED, DagWork, engine_version, fill_columns, work_on
from migrations_app.operations.storing import Prepared
from migrations_app.operations.uploads import payload_of
from migrations_app.operations.writes import editing, insert_rows, update_rows
from migrations_app.ops import project_file as file
from migrations_app.ops import screening
from migrations_app.ops.people import stand_in

NOTES = {
    "masked": "Plans whose source held a secret, which is now masked: {:,}.",
    "missing": "Sensors that this server does not find in the source, kept as removed: {:,}.",
    "withdrawn": "Approvals withdrawn, as each sensor’s history explains: {:,}.",
    "differing": (
        "Approvals whose code is not what this server writes from the source: {:,}. "
        "Each one’s history shows the diff. Read it before you deploy, unless you trust the file."
    ),
}


def unpack(stream: IO[bytes], owner: User) -> tuple[Project, list[str]]:
    """The project, whose only member is `owner`, and what they should know about it.

    One transaction would keep every other writer to SQLite waiting for minutes. So whatever can be refused is refused
    first, and the project is then built as a draft that no browser holds, which expires if this process is lost.
    """
    packed = file.read(stream)
    screening.check(packed)
    arrival = _Arrival(packed, owner)
    plans, project = [_ArrivingPlan(arrival, plan) for plan in packed.plans], arrival.project
    try:
        arrival.store()
        for plan in plans:
            plan.store_source()
        # Only now are flows named, and upstream DAGs in other plans known.
        for plan in plans:
            plan.store_review(work_on(project, plan.plan.dags.all()))
        with editing(project):
            Project.objects.filter(pk=project.pk).update(browser="", expires_at=None)
            project.memberships.create(user=owner, role=Role.OWNER)
    except Exception:
        Project.objects.filter(pk=project.pk).delete()
        raise
    project.refresh_from_db()
    look_ahead(project)
    return project, [note.format(arrival.counts[name]) for name, note in NOTES.items() if arrival.counts[name]]


class _Arrival:
    def __init__(self, packed: file.PackedProject, owner: User) -> None:
        self.packed, self.owner = packed, owner
        self.project = project = new_draft(secrets.token_urlsafe(32))
        project.name, project.created_at = packed.name, packed.created_at
        project.target_json = msgspec.to_builtins(packed.settings)
        self.person = cache(stand_in)
        self.batches: dict[int, UUID] = defaultdict(uuid4)
        self.counts = dict.fromkeys(NOTES, 0)

    def signed(self, entry: Any) -> dict[str, Any]:
        return {"by": self.person(entry.by), "at": entry.at}

    @transaction.atomic
    def store(self) -> None:
        project = self.project
        project.save()
        bulk_answers = [
            BulkAnswer(
                id=self.batches[batch], project=project, summary=bulk.summary, undone=bulk.undone, **self.signed(bulk)
            )
            for batch, bulk in self.packed.bulk_answers.items()
        ]
        insert_rows(bulk_answers)
        if runs := self.packed.run_history:
            json = msgspec.json.encode(runs.history)
            RunHistory(project=project, filename=runs.filename, at=runs.at, json=json, timeline=runs.timeline).save()


class _ArrivingPlan:
    """Making one masks and reads the source, and writes nothing."""

    def __init__(self, arrival: _Arrival, packed: file.PackedPlan) -> None:
        self.arrival, self.packed = arrival, packed
        self.plan = Plan(
            project=arrival.project,
            name=packed.name,
            version=packed.version,
            created_at=packed.created_at,
            updated_at=packed.updated_at,
        )
        self.sources = [screening.masked(upload.source) for upload in packed.uploads]
        # Code that was written from such a source can hold its secret where masking would not know it.
        self.held_secrets = self.sources != [upload.source for upload in packed.uploads]
        arrival.counts["masked"] += self.held_secrets
        self.reading = pool.read(self.sources[-1])

    def store_source(self) -> None:
        plan, person = self.plan, self.arrival.person
        plan.save()
        first = plan.version - len(self.sources) + 1
        for version, (packed, source) in enumerate(zip(self.packed.uploads, self.sources, strict=True), first):
            upload = plan.uploads.create(
                version=version,
                state=Upload.State.DONE,
                payload=payload_of(source),
                file_count=len(source.files),
                created_by=person(packed.by),
                created_at=packed.at,
            )
        rows = [
            Sensor(
                plan=plan,
                key=key,
                index=0,
                position=0,
                since=sensor.since,
                answers_json=msgspec.to_builtins(sensor.answers),
                stage=sensor.stage,
                assignee=person(sensor.assignee),
                rationale=sensor.rationale,
                **{name: getattr(sensor, name) for name in file.DESCRIBING},
            )
            for key, sensor in self.packed.sensors.items()
        ]
        with transaction.atomic():
            insert_rows(rows)
        prepared = Prepared(plan, self.sources[-1], self.reading)
        with transaction.atomic():
            prepared.store(upload, same_source=True)
        Plan.objects.filter(pk=plan.pk).update(engine=engine_version())
        removed = Sensor.Since.REMOVED
        self.arrival.counts["missing"] += (
            plan.sensors.filter(stored_dag=None).exclude(since=removed).update(since=removed)
        )
        plan.sensors.present().filter(since=removed).update(since=Sensor.Since.NEW)

    def store_review(self, works: list[DagWork]) -> None:
        self.dags = {work.stored.key: (work.stored.digest, len(work.sensors)) for work in works}
        self.rows: dict[type, list[Any]] = defaultdict(list)
        sensors = list(self.plan.sensors.filter(stored_dag=None))
        for sensor in sensors:
            self._review(sensor, None)
        for work in works:
            for sensor, verdict in work.verdicts():
                fill_columns(sensor, verdict)
                self._review(sensor, work)
            sensors += work.sensors
            work.release()
        with_diff = [change for change in self.rows[Change] if change.diff]
        for change, diff in zip(with_diff, screening.masked_texts([row.diff for row in with_diff]), strict=True):
            change.diff = None if self.held_secrets else diff
        with transaction.atomic():
            update_rows(sensors, [*ASSESSED, "stage"])
            for rows in self.rows.values():
                insert_rows(rows)

    def _review(self, sensor: Sensor, work: DagWork | None) -> None:
        if (packed := self.packed.sensors.get(sensor.key)) is None:
            return
        signed = self.arrival.signed
        self.rows[Comment] += (Comment(sensor=sensor, text=one.text, **signed(one)) for one in packed.comments)
        self.rows[Tick] += (
            Tick(
                sensor=sensor, step=step, digest="earlier" if one.source_changed_since else sensor.digest, **signed(one)
            )
            for step, one in packed.ticks.items()
        )
        self.rows[Change] += (
            Change(
                sensor=sensor,
                kind=one.kind,
                summary=one.summary,
                batch=None if one.batch is None else self.arrival.batches[one.batch],
                before=self._made_from(one.before),
                after=self._made_from(one.after),
                diff=one.diff,
                **signed(one),
            )
            for one in packed.changes
        )
        if packed.approval and sensor.may_be_frozen:
            self._approve(sensor, packed.approval, work.result(sensor) if work else None)
        elif sensor.stage == Stage.APPROVED:
            self._withdraw(sensor, "the file did not hold the approved code")

    def _made_from(self, side: file.MadeFrom | None) -> dict[str, Any] | None:
        if side is None:
            return None
        digest, sensors = self.dags.get(side.dag or "", ("", 0))
        return {**msgspec.to_builtins(side), "dag": digest if side.index < sensors else ""}

    def _approve(self, sensor: Sensor, approval: file.PackedApproval, current: Result | None) -> None:
        result = approval.result
        if result != current:
            if self.held_secrets or screening.holds_a_secret(result, current):
                return self._withdraw(sensor, "its code may have held a secret")
            if current and result.flow.filename != current.flow.filename:
                return self._withdraw(sensor, "its flow was renamed")
            self.arrival.counts["differing"] += bool(current and is_outdated(result, current))
        fill_columns(sensor, verdict_of(result.assessment))
        json = msgspec.json.encode(result)
        return self.rows[Approval].append(Approval(sensor=sensor, json=json, **self.arrival.signed(approval)))

    def _withdraw(self, sensor: Sensor, why: str) -> None:
        sensor.stage = Stage.IN_REVIEW
        summary = f"Approval withdrawn on import: {why}."
        self.rows[Change].append(
            Change(sensor=sensor, by=self.arrival.owner, kind=Change.Kind.REVIEW, summary=summary, diff="")
        )
        self.arrival.counts["withdrawn"] += 1
