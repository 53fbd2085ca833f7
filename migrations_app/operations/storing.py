"""Lays a reading over a plan's rows. Whatever people entered stays with its sensor."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, field

import msgspec
from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone

from advisor.convert import Conversion, flow_names, settle
from advisor.estate.forecast import Verdict, verdict_of
from advisor.model import READING_FORMAT, Answers, Dag, ReadError, Reading, Target, Task
from advisor.reading import intake
from migrations_app.models import Approval, Change, EarlierDag, Plan, Project, Sensor, Source, StoredDag, Upload
from migrations_app.operations import fingerprints
from migrations_app.operations.approvals import reassess
from migrations_app.operations.history import made_from
from migrations_app.operations.naming import name_flows
from migrations_app.operations.results import ASSESSED, OtherDags, dags_of, engine_version, fill_columns, work_on
from migrations_app.operations.writes import insert_rows, storable, update_rows

logger = logging.getLogger(__name__)
NOT_ASSESSED = "This DAG was left out, because converting it met a fault in Sensor Advisor. The server's log has it."
READ = ("stored_dag", "index", "position", "digest", "since", "dag_id", "task_id", "class_name", "file", "line")
SUMMARIES = {
    Sensor.Since.NEW: "It is in the source again.",
    Sensor.Since.CHANGED: "Its source changed.",
    Sensor.Since.REMOVED: "It is no longer in the source.",
}


@dataclass
class _ReadDag:
    dag: Dag
    json: bytes
    digest: str
    sensors: list[tuple[str, Task, str]]  # each one's key, task and digest
    assessed: dict[tuple[Target, tuple[Answers, ...]], list[Verdict]] = field(default_factory=dict)

    def assess(self, rows: dict[str, Sensor], target: Target, others: OtherDags) -> list[Verdict]:
        answers = {task.key: rows[key].answers if key in rows else Answers() for key, task, _ in self.sensors}
        inputs = (target, tuple(answers.values()))
        if inputs not in self.assessed:
            conversion = Conversion(self.dag, answers, target, others)
            self.assessed[inputs] = [verdict_of(conversion.assess(key)) for key in answers]
        return self.assessed[inputs]


class Prepared:
    """The slow part, done before the project is locked. Only a DAG that is answered meanwhile is assessed again."""

    def __init__(self, plan: Plan, sent: intake.Upload, reading: Reading) -> None:
        self.plan, self.reading = plan, reading
        self.others = OtherDags(plan, reading.dags)
        self.dags, self.errors = [], list(reading.errors)
        rows = {sensor.key: sensor for sensor in Sensor.objects.filter(plan=plan.pk).only("key", "answers_json")}
        target, named = settle(plan.project.target, reading.airflow), set()
        for dag in reading.dags:
            json = msgspec.json.encode(dag)
            sensors = zip(dag.sensors, fingerprints.sensor_digests(dag), strict=True)
            keyed = [(storable(dag.sensor_key(task)), task, digest) for task, digest in sensors]
            read = _ReadDag(dag, json, fingerprints.digest(json), keyed)
            try:
                read.assess(rows, target, self.others)
            except Exception:  # a fault of the engine's, which must not cost the other DAGs
                logger.exception("A DAG could not be assessed")
                self.errors.append(ReadError(dag.file, NOT_ASSESSED, dag.line))
            else:
                self.dags.append(read)
                named |= fingerprints.files_named(json)
        named |= fingerprints.files_named(msgspec.json.encode([self.errors, reading.findings, reading.airflow]))
        self.texts = {file.path: file.text for file in (*sent.files, *reading.repaired) if file.path in named}

    def store(self, upload: Upload, *, same_source: bool = False) -> None:
        """Call with the project locked. `same_source` is for a re-reading, in which nothing counts as changed."""
        plan, reading = self.plan, self.reading
        old_target = plan.target
        old_dags = {stored.pk: stored for stored in plan.dags.all()}
        old_digests = {pk: stored.digest for pk, stored in old_dags.items()}
        rows = {sensor.key: sensor for sensor in plan.sensors.all()}
        before = {
            key: made_from(row, old_digests[row.stored_dag_id], old_target)
            for key, row in rows.items()
            if row.stored_dag_id
        }
        plan.airflow_json = msgspec.to_builtins(reading.airflow)
        # After a re-reading the plan is assessed once more, when the project's other plans are readable again too.
        plan.reading_format, plan.engine = READING_FORMAT, "" if same_source else engine_version()
        dags, gone = self._store_dags(old_dags.values(), same_source)
        differing = self._store_sensors(dags, rows, same_source)
        if plan.version:
            StoredDag.objects.filter(pk__in=[stored.pk for stored in gone]).delete()
            plan.sources.all().delete()
        insert_rows([Source(plan=plan, path=storable(path), text=storable(text)) for path, text in self.texts.items()])

        upload.errors_json = msgspec.json.encode(self.errors)
        upload.findings_json = msgspec.json.encode(reading.findings)
        upload.modules = msgspec.json.encode(reading.modules)
        if not same_source:
            upload.version = plan.version = plan.version + 1
            upload.state, plan.updated_at = Upload.State.DONE, timezone.now()
        upload.save(update_fields=["errors_json", "findings_json", "modules", "version", "state"])
        plan.save()
        vars(plan).pop("upload", None)
        name_flows(plan.project, upload.created_by)
        if same_source:
            return

        self._record(differing, before, {stored.pk: stored.digest for stored in dags}, upload.created_by)
        changed = [
            stored for stored in dags if stored.digest != old_digests.get(stored.pk) or plan.target != old_target
        ]
        dag_ids = {stored.dag_id for stored in (*changed, *gone)}
        approved = plan.sensors.filter(
            Q(stored_dag__in=changed) | Q(waits_on__in=dag_ids - {""}), approval__isnull=False
        )
        if rows and approved.exists():
            edited = {row.pk for row in differing if row.since == Sensor.Since.CHANGED}
            reassess(work_on(plan.project, dags_of(approved)), upload.created_by, "the source changed", edited)
        reassess_dependants(plan.project, plan, dag_ids, upload.created_by)

    def _store_dags(self, old: Collection[StoredDag], same_source: bool) -> tuple[list[StoredDag], list[StoredDag]]:
        by_key = {stored.key: stored for stored in old}
        dags, rewritten, earlier = [], [], []
        for position, read in enumerate(self.dags):
            key = storable(read.dag.key)
            stored = by_key.pop(key, None) or StoredDag(plan=self.plan, key=key)
            if not stored._state.adding:
                if stored.digest != read.digest:
                    earlier.append(EarlierDag(plan=self.plan, digest=stored.digest, json=stored.json))
                if (stored.position, bytes(stored.json)) != (position, read.json):
                    rewritten.append(stored)
            stored.dag_id, stored.position = storable(read.dag.dag_id), position
            stored.json, stored.digest = read.json, read.digest
            stored.wanted_name = storable(flow_names([read.dag])[read.dag.key][0])
            dags.append(stored)
        insert_rows([stored for stored in dags if stored._state.adding])
        update_rows(rewritten, ["dag_id", "position", "wanted_name", "json", "digest"])
        if same_source:
            self.plan.earlier_dags.all().delete()  # they are in the old format
        else:
            earlier += (EarlierDag(plan=self.plan, digest=gone.digest, json=gone.json) for gone in by_key.values())
            insert_rows(earlier)
        return dags, list(by_key.values())

    def _store_sensors(self, dags: list[StoredDag], rows: dict[str, Sensor], same_source: bool) -> list[Sensor]:
        """Returns the earlier sensors that changed, went or came back."""
        plan, target = self.plan, self.plan.target
        approved = set(Approval.objects.filter(sensor__plan=plan).values_list("pk", flat=True) if rows else ())
        unseen, present, differing = dict(rows), list[Sensor](), []
        for read, stored in zip(self.dags, dags, strict=True):
            verdicts = read.assess(rows, target, self.others)
            for index, (key, task, digest) in enumerate(read.sensors):
                row = unseen.pop(key, None)
                if row is None:
                    row = Sensor(plan=plan, key=key, since=Sensor.Since.NEW if plan.version else Sensor.Since.SAME)
                elif not same_source:
                    back = Sensor.Since.NEW if row.stored_dag_id is None else Sensor.Since.SAME
                    row.since = Sensor.Since.CHANGED if row.digest != digest else back
                    if row.since:
                        differing.append(row)
                row.stored_dag_id, row.index, row.position, row.digest = stored.pk, index, len(present), digest
                _describe(row, stored, task)
                if row.pk not in approved:
                    fill_columns(row, verdicts[index])
                present.append(row)
        for row in unseen.values():
            if row.stored_dag_id:
                row.stored_dag_id, row.since = None, Sensor.Since.REMOVED
                differing.append(row)
        for row in differing:
            row.version, row.edited_in = row.version + 1, ""
        insert_rows([row for row in present if row._state.adding])
        update_rows(list(rows.values()), [*READ, *ASSESSED, "waits_on", "version", "edited_in"])
        return differing

    def _record(
        self, rows: list[Sensor], before: dict[str, dict[str, object]], digests: dict[object, str], by: User | None
    ) -> None:
        target = self.plan.target
        changes = [
            Change(
                sensor=row,
                by=by,
                kind=Change.Kind.SOURCE,
                summary=SUMMARIES[Sensor.Since(row.since)],
                before=before.get(row.key),
                after=made_from(row, digests[row.stored_dag_id], target) if row.stored_dag_id else None,
            )
            for row in rows
        ]
        insert_rows(changes)


def _describe(row: Sensor, stored: StoredDag, task: Task) -> None:
    row.dag_id, row.task_id = stored.dag_id, storable(task.task_id or task.key)
    row.class_name, row.file, row.line = storable(task.class_name), storable(task.file), task.line
    upstream = task.arguments.get("external_dag_id")
    row.waits_on = storable(upstream.data) if upstream and isinstance(upstream.data, str) else ""


def reassess_dependants(project: Project, plan: Plan, dag_ids: Collection[str], by: User | None) -> None:
    """Sensors in the project's other plans that wait on one of these DAGs, which came, changed or went."""
    waiting = Sensor.objects.of(project).exclude(plan=plan).exclude(waits_on="").filter(waits_on__in=dag_ids)
    if waiting.exists():
        reassess(work_on(project, dags_of(waiting)), by, "the DAG that it waits on changed")
