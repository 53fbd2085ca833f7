from typing import Any
from uuid import UUID

import msgspec
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from ninja import File, Router, Status, UploadedFile

from advisor.model import Target
from migrations_app import access
from migrations_app.api.callers import caller
from migrations_app.api.schemas import Imported, NewProject, NewSettings, ProjectLine, ProjectOut, Settings
from migrations_app.models import Project, Role
from migrations_app.operations import projects
from migrations_app.operations.exports import export_files
from migrations_app.ops.unpacking import unpack
from migrations_app.ops.views import download_project
from migrations_app.views.pages import absolute, download_zip

router = Router(tags=["Projects"])


def _file(content_type: str) -> dict[str, Any]:
    content = {content_type: {"schema": {"type": "string", "format": "binary"}}}
    return {"responses": {200: {"description": "OK", "content": content}}}


def _described(request: HttpRequest, project_id: UUID) -> dict[str, Any]:
    project = access.project_for(request, project_id, Role.VIEWER)
    plans = project.plans.filter(deleted_at=None).order_by("created_at")
    return {
        "id": project.pk,
        "name": project.name,
        "updated_at": project.updated_at,
        "page": absolute(request, project.get_absolute_url()),
        "role": access.role_in(request).label.lower(),
        "version": project.version,
        "settings": msgspec.structs.asdict(project.target),
        "plans": list(plans.values("id", "name", "updated_at", "version")),
    }


@router.get("/projects", response=list[ProjectLine], summary="List your projects")
def list_projects(request: HttpRequest) -> QuerySet[Project, Any]:
    return access.projects_of(caller(request)).order_by("-updated_at").values("id", "name", "updated_at")


@router.post("/projects", response={201: ProjectOut}, summary="Create a project")
def create_project(request: HttpRequest, given: NewProject) -> Status[Any]:
    """You become its owner."""
    project = projects.create_project(given.name, caller(request), Target(**given.of(Settings)))
    return Status(201, _described(request, project.pk))


@router.get("/projects/{uuid:project_id}", response=ProjectOut, summary="Read a project and list its plans")
def read_project(request: HttpRequest, project_id: UUID) -> dict[str, Any]:
    return _described(request, project_id)


@router.patch("/projects/{uuid:project_id}/settings", response=ProjectOut, summary="Change a project's settings")
def change_settings(request: HttpRequest, project_id: UUID, given: NewSettings) -> dict[str, Any]:
    """Needs the editor role. What you leave out stays. A change that alters approved code withdraws that approval."""
    project = access.project_for(request, project_id, Role.EDITOR)
    projects.change_settings(project, given.of(Settings), caller(request), given.seen)
    return _described(request, project_id)


@router.get(
    "/projects/{uuid:project_id}/export.zip", openapi_extra=_file("application/zip"), summary="Export a project's flows"
)
def export_project(request: HttpRequest, project_id: UUID) -> HttpResponse:
    """The Prefect project, as the site's download. A DAG with an approved sensor comes as it was approved."""
    project = access.project_for(request, project_id, Role.VIEWER)
    return download_zip(export_files(project), project.name)


@router.get("/plans/{uuid:plan_id}/export.zip", openapi_extra=_file("application/zip"), summary="Export a plan's flows")
def export_plan(request: HttpRequest, plan_id: UUID) -> HttpResponse:
    plan = access.plan_for(request, plan_id, Role.VIEWER)
    return download_zip(export_files(plan.project, plan.dags.all()), plan.name)


@router.get(
    "/projects/{uuid:project_id}/file", openapi_extra=_file("application/gzip"), summary="Download a project file"
)
def project_file(request: HttpRequest, project_id: UUID) -> HttpResponse:
    """Needs the editor role. It holds the whole project, for another server to import."""
    return download_project(request, project_id)


@router.post("/projects/import", response={201: Imported}, summary="Import a project file")
def import_project(request: HttpRequest, file: File[UploadedFile]) -> Status[Any]:
    """Makes a new project with you as its only member."""
    project, notes = unpack(file, caller(request))
    return Status(201, {**_described(request, project.pk), "notes": notes})
