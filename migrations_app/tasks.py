"""Background jobs. The queue carries only ids: the database says what to do, so a lost message loses nothing."""

import logging
import threading
from contextlib import suppress
from uuid import UUID

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import Error, connection
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from huey import crontab
from huey.contrib.djhuey import db_periodic_task, db_task

from advisor.limits import Refused
from advisor.model import READING_FORMAT
from advisor.reading import pool
from migrations_app.estate import derived
from migrations_app.models import Change, Invite, Plan, Project, ShareLink, Upload
from migrations_app.operations import history, uploads
from migrations_app.operations.writes import editing, storable

logger = logging.getLogger(__name__)
State = Upload.State
DIFFS_A_MINUTE = 100
PROJECTS_A_MINUTE = 3
NAMED_ERRORS = 20
_working_ahead = threading.Lock()


class Heartbeat(threading.Thread):
    """Reports progress, and shows that the worker lives even while one file takes long."""

    def __init__(self, claim: QuerySet[Upload]) -> None:
        super().__init__(daemon=True)
        self.claim = claim
        self.done = self.total = 0
        self.stopping = threading.Event()

    def progress(self, done: int, total: int) -> None:
        self.done, self.total = done, total

    def run(self) -> None:
        while not self.stopping.wait(0.5):
            with suppress(Error):
                self.claim.update(done=self.done, total=self.total, heard_at=timezone.now())
        connection.close()


def enqueue(upload: Upload) -> None:
    read_upload(str(upload.pk))


@db_task()  # type: ignore[untyped-decorator]
def read_upload(upload_id: str) -> None:
    row = Upload.objects.filter(pk=UUID(upload_id))
    if not row.filter(state=State.QUEUED).update(
        state=State.READING, attempts=F("attempts") + 1, heard_at=timezone.now()
    ):
        return
    upload = row.select_related("plan__project").get()
    claim = row.filter(state=State.READING, attempts=upload.attempts)  # empty once the job is given to another worker
    heartbeat = Heartbeat(claim)
    heartbeat.start()
    try:
        _read(upload, claim, heartbeat)
    except Refused as refusal:
        errors = refusal.errors[:NAMED_ERRORS] if isinstance(refusal, uploads.NothingToConvert) else ()
        lines = [f"{error.file}{f', line {error.line}' if error.line else ''}: {error.message}" for error in errors]
        claim.update(state=State.FAILED, failure=storable("\n".join([str(refusal), *lines])))
    except Exception:
        logger.exception("An upload could not be read", extra={"fields": {"upload": upload_id}})
        claim.update(state=State.FAILED, failure="Reading stopped on a fault in this site. Its log has the details.")
    finally:
        heartbeat.stopping.set()
        heartbeat.join()


def _read(upload: Upload, claim: QuerySet[Upload], heartbeat: Heartbeat) -> None:
    plan, sent = upload.plan, uploads.sent_in(upload)
    prepared = uploads.prepare(plan, sent, pool.read(sent, heartbeat.progress))
    ready = derived.for_first_views(prepared, sent)
    plan.refresh_from_db()  # it may have been saved into a project meanwhile
    with editing(plan.project):
        uploads.reload(plan)
        if plan.uploads.filter(state=State.DONE, created_at__gt=upload.created_at).exists():
            raise Refused("A later upload was read first, so this one was not used.")
        if claim.update(heard_at=timezone.now()):
            uploads.store(upload, prepared)
            derived.keep(ready)


@db_task(priority=-1)  # type: ignore[untyped-decorator]
def work_ahead(project_id: str) -> None:
    """Nothing waits for this: what it has not made yet is worked out on demand."""
    if not _working_ahead.acquire(blocking=False):  # the other thread stays free for uploads
        work_ahead.schedule((project_id,), delay=2)
        return
    try:
        project = Project.objects.filter(pk=UUID(project_id)).first()
        if project and not uploads.stale_plans().filter(project=project).exists():
            plans = derived.plans_of(project)
            derived.facts_of(plans)
            derived.offers_of(plans)
            derived.make_forecasts(project)
    finally:
        _working_ahead.release()


def rescue(candidates: QuerySet[Upload]) -> None:
    """Queues again, or fails, each job that has gone silent. Whoever shows a job's progress calls this too."""
    now = timezone.now()
    silent = candidates.filter(state__in=[State.QUEUED, State.READING], heard_at__lt=now - settings.JOB_SILENCE)
    for upload in silent.only("state", "attempts", "created_at"):
        row = silent.filter(pk=upload.pk)
        if upload.attempts >= settings.JOB_ATTEMPTS:
            row.update(state=State.FAILED, failure=f"The worker stopped {upload.attempts} times while reading this.")
        elif upload.state == State.QUEUED and upload.created_at < now - settings.JOB_QUEUE_LIMIT:
            row.update(state=State.FAILED, failure="No worker took this upload. Check that one is running.")
        elif row.update(state=State.QUEUED, heard_at=now):
            enqueue(upload)


@db_periodic_task(crontab())  # type: ignore[untyped-decorator]
def catch_up() -> None:
    rescue(Upload.objects.all())
    # Soon after the change, so that a diff shows what the engine of that day wrote.
    pending = Change.objects.filter(diff=None, sensor__plan__reading_format=READING_FORMAT)
    history.write_diffs(pending.select_related("sensor__plan").order_by("-at")[:DIFFS_A_MINUTE])
    # After an upgrade, so that a project's first visitor seldom has to wait for it.
    stale = Project.objects.filter(pk__in=uploads.stale_plans().values("project"), expires_at=None, deleted_at=None)
    for project in stale.order_by("-updated_at")[:PROJECTS_A_MINUTE]:
        uploads.bring_up_to_date(project)


@db_periodic_task(crontab(minute="17"))  # type: ignore[untyped-decorator]
def purge() -> None:
    now = timezone.now()
    past_undo = Q(deleted_at__lt=now - settings.UNDO_PERIOD)
    Project.objects.filter(past_undo | Q(expires_at__lt=now)).delete()
    Plan.objects.filter(past_undo).delete()
    Invite.objects.filter(expires_at__lt=now).delete()
    ShareLink.objects.filter(expires_at__lt=now).delete()
    Session.objects.filter(expire_date__lt=now).delete()
