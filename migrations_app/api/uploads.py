from typing import Any
from uuid import UUID

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Router, Status

from advisor.report import as_json, error_as_json
from migrations_app import access, tasks
from migrations_app.api.callers import caller
from migrations_app.api.schemas import Job, NewPlan, NewSource
from migrations_app.api.sources import described, fields_in, source_in
from migrations_app.models import Role, Sensor, Upload
from migrations_app.operations import uploads

router = Router(tags=["Uploads"])


def _job(upload: Upload) -> dict[str, Any]:
    sensors = None
    if upload.version == upload.plan.version:
        counts = dict(upload.plan.sensors.values_list("since").annotate(Count("pk")))
        sensors = {since or "same": counts.get(since, 0) for since in Sensor.Since.values}
    return {
        "id": upload.pk,
        "plan": upload.plan_id,
        "state": str(upload.state),
        "done": upload.done,
        "total": upload.total,
        "failure": upload.failure or None,
        "version": upload.version,
        "sensors": sensors,
        "errors": [error_as_json(error) for error in upload.errors],
        "findings": [as_json(finding) for finding in upload.findings],
    }


def _taken(upload: Upload, response: HttpResponse) -> Status[Any]:
    response["Location"] = reverse("api:read_upload", args=[upload.pk])
    return Status(202 if upload.is_running else 201, _job(upload))


@router.post(
    "/projects/{uuid:project_id}/plans",
    response={201: Job, 202: Job},
    openapi_extra=described(NewPlan),
    summary="Upload source as a new plan",
)
def start_plan(request: HttpRequest, response: HttpResponse, project_id: UUID) -> Status[Any]:
    """Needs the editor role. A small upload is done at once (201). A large one is stored and queued (202)."""
    project = access.project_for(request, project_id, Role.EDITOR)
    given = fields_in(request, NewPlan)
    return _taken(uploads.start_plan(project, source_in(request, given), caller(request), given.name or ""), response)


@router.post(
    "/plans/{uuid:plan_id}/uploads",
    response={200: Job, 201: Job, 202: Job},
    openapi_extra=described(NewSource),
    summary="Upload a plan's source again",
)
def upload_again(request: HttpRequest, response: HttpResponse, plan_id: UUID) -> Status[Any]:
    """Needs the editor role. Answers and reviews stay with their sensors.

    If the source is what the plan has already, nothing changes and you get the upload that brought it (200).
    """
    plan = access.plan_for(request, plan_id, Role.EDITOR)
    given = fields_in(request, NewSource)
    # In this order: an upload that ends between the two must not go unnoticed.
    pending = plan.uploads.filter(state__in=[Upload.State.QUEUED, Upload.State.READING]).exists()
    uploads.reload(plan)
    current, sent = uploads.current_source(plan), source_in(request, given)
    if given.keep:
        sent = uploads.with_files(current, sent)
    if plan.upload and sent == current and not pending:  # or CI would push every earlier source out of those kept
        return Status(200, _job(plan.upload))
    return _taken(uploads.upload_again(plan, sent, caller(request), given.seen), response)


@router.get("/uploads/{uuid:upload_id}", response=Job, summary="Follow an upload")
def read_upload(request: HttpRequest, upload_id: UUID) -> dict[str, Any]:
    """Ask until `state` is `done` or `failed`. It always becomes one of them."""
    upload = access.upload_for(request, upload_id, Role.VIEWER)
    tasks.rescue(Upload.objects.filter(pk=upload.pk))
    return _job(upload)
