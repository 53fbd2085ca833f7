"""A plan: its sensors and files, and saving, renaming and deleting it."""

from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from migrations_app import access
from migrations_app.forms import NameForm, SaveForm
from migrations_app.highlighting import highlight
from migrations_app.models import Role
from migrations_app.operations import projects
from migrations_app.operations.exports import export_files
from migrations_app.operations.writes import storable
from migrations_app.views.errors import error_page
from migrations_app.views.pages import download_zip, project_page, valid

LISTED_PROBLEMS = 200


@require_safe
def plan(request: HttpRequest, plan_id: UUID) -> HttpResponse:
    plan = access.plan_for(request, plan_id, Role.LINK)
    uploads = list(plan.uploads.defer("payload", "modules").select_related("created_by").order_by("-created_at"))
    unfinished = uploads[0] if uploads and uploads[0].version is None else None
    if unfinished and not plan.version and access.role_in(request) >= Role.VIEWER:
        return redirect(unfinished)
    sensors = plan.sensors.present()
    rows = Paginator(sensors.order_by("position"), 100).get_page(request.GET.get("page"))
    counts = dict(sensors.values_list("status").annotate(Count("pk")))
    context = {
        "plan": plan,
        "sensors": rows,
        "statuses": [(status, counts[status]) for status in ("ready", "review", "manual") if status in counts],
        "removed": plan.sensors.filter(stored_dag=None).order_by("position")[:LISTED_PROBLEMS],
        "unfinished": unfinished,
        "uploads": [upload for upload in uploads if upload.version],
        "listed": f":{LISTED_PROBLEMS}",
    }
    return project_page(request, "plans/plan.html", plan.project, context)


@require_safe
def source(request: HttpRequest, plan_id: UUID) -> HttpResponse:
    plan = access.plan_for(request, plan_id, Role.LINK)
    file = plan.sources.filter(path=storable(request.GET.get("path"))).first()
    if file is None:
        return error_page(request, 404, "That file is not kept", "It could not be read as text, or is not in the plan.")
    lines = set(plan.sensors.present().filter(file=file.path).values_list("line", flat=True))
    context = {"plan": plan, "file": file, "html": highlight(file.text, "python", marked=lines, anchors=True)}
    return project_page(request, "plans/source.html", plan.project, context)


@require_http_methods(["GET", "HEAD", "POST"])
def save(request: HttpRequest, plan_id: UUID) -> HttpResponse:
    plan = access.plan_for(request, plan_id, Role.EDITOR)
    back = plan.sensors.filter(position=request.GET["from"]).present().first() if _is_position(request) else None
    if not plan.project.is_draft:
        return redirect(back or plan)
    user = access.user_of(request)
    if user is None:
        return redirect_to_login(request.get_full_path())
    form = SaveForm(user, request.POST or None, initial={"name": plan.name, "project_name": "Airflow migration"})
    if not form.is_valid():
        return project_page(request, "plans/save.html", plan.project, {"plan": plan, "form": form})
    projects.rename(plan, form.cleaned_data["name"])
    if project := form.cleaned_data["project"]:
        projects.save_into(plan, access.project_for(request, project.pk, Role.EDITOR), user)
    else:
        projects.save_as_project(plan, form.cleaned_data["project_name"] or plan.name, user)
    messages.success(request, f"Saved to {plan.project}. This address stays the same.")
    return redirect(back or plan)


def _is_position(request: HttpRequest) -> bool:
    position = request.GET.get("from", "")
    return position.isdecimal() and len(position) < 10


@require_POST
def rename(request: HttpRequest, plan_id: UUID) -> HttpResponse:
    plan = access.plan_for(request, plan_id, Role.EDITOR)
    projects.rename(plan, **valid(NameForm(request.POST)))
    return redirect(plan)


@require_POST
def delete(request: HttpRequest, plan_id: UUID) -> HttpResponse:
    plan = access.plan_for(request, plan_id, Role.EDITOR)
    if plan.project.is_draft:
        projects.discard(plan)
        messages.success(request, f"{plan} was discarded.")
        return redirect("home")
    projects.set_plan_deleted(plan, True, access.user_of(request))
    messages.success(request, f"{plan} was deleted. You can restore it here for {settings.UNDO_PERIOD.days} days.")
    return redirect("project_plans", plan.project_id)


@require_POST
def restore(request: HttpRequest, plan_id: UUID) -> HttpResponse:
    plan = access.plan_for(request, plan_id, Role.EDITOR, deleted=True)
    projects.set_plan_deleted(plan, False, access.user_of(request))
    return redirect(plan)


@require_safe
def export(request: HttpRequest, plan_id: UUID) -> HttpResponse:
    plan = access.plan_for(request, plan_id, Role.LINK)
    return download_zip(export_files(plan.project, plan.dags.all()), plan.name)
