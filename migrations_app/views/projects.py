"""The list of projects, and a project's plans and settings."""

from uuid import UUID

import msgspec
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from advisor.limits import Refused
from migrations_app import access
from migrations_app.forms import NameForm, SettingsForm
from migrations_app.models import Role
from migrations_app.operations import projects
from migrations_app.operations.exports import export_files
from migrations_app.operations.writes import Conflict
from migrations_app.views.errors import status_of
from migrations_app.views.pages import download_zip, project_page, seen, valid


@require_http_methods(["GET", "HEAD", "POST"])
def project_list(request: HttpRequest) -> HttpResponse:
    user = access.user_of(request)
    if user is None:
        return redirect_to_login(request.path)
    if request.method == "POST":
        return redirect(projects.create_project(valid(NameForm(request.POST))["name"], user))
    live = Q(plans__deleted_at=None)
    listed = access.projects_of(user).annotate(
        plan_count=Count("plans", filter=live, distinct=True),
        sensor_count=Count("plans__sensors__stored_dag", filter=live),
    )
    context = {
        "projects": listed.order_by("-updated_at"),
        "deleted": access.deleted_projects(user).order_by("-deleted_at"),
        "drafts": access.drafts_of(request).order_by("-created_at")[:20],
    }
    return render(request, "projects/list.html", context)


@require_safe
def project(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = access.project_for(request, project_id, Role.LINK)
    counts = {
        status: Count("sensors__stored_dag", filter=Q(sensors__status=status))
        for status in ("ready", "review", "manual")
    }
    plans = project.plans.annotate(**counts).order_by("-updated_at")
    context = {"plans": plans.filter(deleted_at=None), "deleted": plans.exclude(deleted_at=None)}
    return project_page(request, "projects/project.html", project, context)


@require_http_methods(["GET", "HEAD", "POST"])
def project_settings(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = access.project_for(request, project_id, Role.EDITOR)
    form = SettingsForm(request.POST or None, initial=msgspec.structs.asdict(project.target))
    problem = None
    if form.is_valid():
        try:
            projects.change_settings(project, form.cleaned_data, access.user_of(request), seen(request))
        except (Refused, Conflict) as refusal:
            problem = refusal
            if isinstance(refusal, Conflict):
                form = SettingsForm(initial=msgspec.structs.asdict(project.target))
        else:
            messages.success(request, "Settings saved.")
            return redirect("project_settings", project.pk)
    status = status_of(problem) if problem else 200
    context = {"form": form, "problem": problem, "seen": seen(request) if form.is_bound else None}
    return project_page(request, "projects/settings.html", project, context, status)


@require_POST
def rename(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = access.project_for(request, project_id, Role.OWNER)
    projects.rename(project, **valid(NameForm(request.POST)))
    return redirect("project_settings", project.pk)


@require_POST
def delete(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = access.project_for(request, project_id, Role.OWNER)
    projects.delete_project(project)
    messages.success(request, f"{project} was deleted. You can restore it here for {settings.UNDO_PERIOD.days} days.")
    return redirect("projects")


@require_POST
def restore(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = access.project_for(request, project_id, Role.OWNER, deleted=True)
    projects.restore_project(project)
    return redirect(project)


@require_safe
def export(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = access.project_for(request, project_id, Role.LINK)
    return download_zip(export_files(project), project.name)
