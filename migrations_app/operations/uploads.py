"""Taking source into a plan: a first upload, a later one, an edit, or an earlier version again."""

import zlib
from pathlib import PurePosixPath

import msgspec
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet

from advisor import limits
from advisor.limits import Refused
from advisor.model import READING_FORMAT, ReadError, Reading
from advisor.reading import intake, pool
from migrations_app.models import Plan, Project, Upload
from migrations_app.operations.ahead import look_ahead
from migrations_app.operations.approvals import refill
from migrations_app.operations.results import engine_version, work_on
from migrations_app.operations.storing import Prepared
from migrations_app.operations.writes import Conflict, editing, storable

NO_SENSOR = (
    "No sensor was found. A sensor is a call such as S3KeySensor(...), a class that extends one, "
    "or a function under @task.sensor."
)


class NothingToConvert(Refused):
    def __init__(self, errors: tuple[ReadError, ...]) -> None:
        super().__init__("No sensor was found in what could be read." if errors else NO_SENSOR)
        self.errors = errors


def start_plan(project: Project, sent: intake.Upload, by: User | None, name: str = "") -> Upload:
    """A new plan. The project may be unsaved: it is then saved only if the upload is taken."""
    return upload_again(Plan(project=project, name=name), sent, by)


def upload_again(plan: Plan, sent: intake.Upload, by: User | None, seen: int | None = None) -> Upload:
    """Replaces the plan's source. A small upload is done on return, and a large one is queued."""
    from migrations_app.tasks import enqueue

    upload = Upload(plan=plan, payload=payload_of(sent), file_count=len(sent.files), created_by=by)
    reading = read_if_small(sent)
    prepared = prepare(plan, sent, reading) if reading else None
    with transaction.atomic():
        if plan.project._state.adding:
            plan.project.save()
        with editing(plan.project):
            if plan._state.adding:
                plan.name = storable(plan.name or _name(sent, reading))[:200]
                plan.save()
            reload(plan)
            if seen not in (None, plan.version):
                raise Conflict("Someone changed this plan's source since you opened it. Your change was not saved.")
            upload.save()
            if prepared:
                store(upload, prepared)
            else:
                transaction.on_commit(lambda: enqueue(upload), robust=True)  # else `rescue` queues it
    return upload


def read_if_small(sent: intake.Upload) -> Reading | None:
    """None if converting it would hold a web thread for long."""
    size = sum(len(file.text) for file in sent.files)
    if len(sent.files) > settings.INLINE_FILES or size > settings.INLINE_CHARACTERS:
        return None
    reading = pool.read(sent)
    return reading if sum(len(dag.tasks) for dag in reading.dags) <= settings.INLINE_TASKS else None


def prepare(plan: Plan, sent: intake.Upload, reading: Reading) -> Prepared:
    prepared = Prepared(plan, sent, reading)
    # A repository that has been migrated bit by bit ends with DAGs and no sensor.
    emptied = plan.version and prepared.dags and not prepared.errors
    if not emptied and not any(read.sensors for read in prepared.dags):
        raise NothingToConvert(tuple(prepared.errors))
    return prepared


def store(upload: Upload, prepared: Prepared) -> None:
    plan = prepared.plan
    prepared.store(upload)
    look_ahead(plan.project)
    too_old = Q(version__lte=plan.version - settings.KEPT_UPLOADS)
    plan.uploads.filter(too_old | Q(state=Upload.State.FAILED, created_at__lt=upload.created_at)).delete()


def reload(plan: Plan) -> None:
    project = plan.project
    plan.refresh_from_db()
    if plan.project_id != project.pk:
        raise Conflict("This plan has just been saved into a project. Try again.")
    plan.project = project


def payload_of(sent: intake.Upload) -> bytes:
    return zlib.compress(msgspec.json.encode(sent), 1)


def sent_in(upload: Upload) -> intake.Upload:
    return msgspec.json.decode(zlib.decompress(upload.payload), type=intake.Upload)


def current_source(plan: Plan) -> intake.Upload:
    """Every file of the plan, masked and unrepaired."""
    return sent_in(plan.upload) if plan.upload else intake.Upload()


def with_files(old: intake.Upload, added: intake.Upload) -> intake.Upload:
    """Adds files, each in place of any that had its path."""
    paths = {file.path for file in added.files}
    files = sorted([*(file for file in old.files if file.path not in paths), *added.files], key=lambda file: file.path)
    if len(files) > limits.UPLOAD_FILES or sum(len(file.text) for file in files) > limits.UPLOAD_SOURCE_BYTES:
        raise Refused(
            f"A plan holds at most {limits.UPLOAD_FILES:,} files and "
            f"{limits.UPLOAD_SOURCE_BYTES // limits.MEGABYTE} MB of source."
        )
    return msgspec.structs.replace(
        old,
        files=tuple(files),
        errors=(*(error for error in old.errors if error.file not in paths), *added.errors),
        findings=(*(finding for finding in old.findings if finding.file not in paths), *added.findings),
    )


def stale_plans() -> QuerySet[Plan]:
    return Plan.objects.filter(version__gt=0).exclude(reading_format=READING_FORMAT, engine=engine_version())


def bring_up_to_date(project: Project) -> bool:
    """Follows an upgrade of the engine, and says whether there was one. Otherwise it costs one query."""
    stale = stale_plans().filter(project=project)
    plans = list(stale)
    for plan in plans:
        plan.project = project
        if plan.reading_format != READING_FORMAT and (upload := plan.upload):
            sent = sent_in(upload)
            prepared = Prepared(plan, sent, pool.read(sent))
            with editing(project):
                reload(plan)
                if plan.version == upload.version:
                    prepared.store(upload, same_source=True)
    for plan in plans:
        with editing(project):
            if stale.filter(pk=plan.pk).update(engine=engine_version()):
                refill(work_on(project, plan.dags.all()))
    if plans:
        look_ahead(project)
    return bool(plans)


def _name(sent: intake.Upload, reading: Reading | None) -> str:
    if reading and len(sent.files) == 1:
        dag, first = next(reading.sensors())
        more = sum(1 for _ in reading.sensors()) - 1
        if dag.dag_id and len(reading.dags) == 1:
            return dag.dag_id
        return f"{first.task_id or first.class_name} and {more} more" if more else first.task_id or first.class_name
    roots = {PurePosixPath(file.path).parts[0] for file in sent.files}
    return roots.pop() if len(roots) == 1 else f"{len(sent.files):,} files"
