"""A sensor's page: the guide, and the result beside its source."""

import secrets
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from advisor.limits import Refused
from advisor.model import Listing
from migrations_app import access
from migrations_app.forms import ReviewForm
from migrations_app.models import Approval, Role, Sensor
from migrations_app.operations import answers, approvals, projects
from migrations_app.operations.exports import export_files
from migrations_app.operations.results import DagWork, dags_of, work_for
from migrations_app.operations.writes import Conflict
from migrations_app.views import guide
from migrations_app.views.errors import status_of
from migrations_app.views.excerpts import excerpt_of
from migrations_app.views.folding import fold
from migrations_app.views.pages import download, download_zip, project_page, seen

TABS = {"python": "Python", "flow": "Whole flow", "yaml": "prefect.yaml", "setup": "Set-up"}
VERSIONS = ("1.10", "2", "3")
NEIGHBOURS = 12


def _tab(request: HttpRequest) -> str:
    # A tab changes the address but not the forms around it.
    current = request.headers.get("HX-Current-URL") if request.method == "POST" else None
    tab = (QueryDict(urlsplit(current).query) if current else request.GET).get("tab", "")
    return tab if tab in TABS else "python"


def _approval(sensor: Sensor) -> Approval | None:
    return Approval.objects.filter(sensor=sensor).select_related("by").first() if sensor.may_be_frozen else None


def _listing(work: DagWork, sensor: Sensor, approval: Approval | None, *, whole: bool) -> Listing:
    if approval:
        return approval.result.flow if whole else approval.result.snippet
    return work.flow if whole else work.conversion.snippet(work.task(sensor).key)


def _result(request: HttpRequest, work: DagWork, sensor: Sensor, approval: Approval | None) -> dict[str, Any]:
    dag = work.stored.dag
    tabs = {name: label for name, label in TABS.items() if name != "flow" or not dag.bare}
    tab = _tab(request) if _tab(request) in tabs else "python"
    listing = _listing(work, sensor, approval, whole=tab == "flow")
    folded = fold(listing.code) if tab in ("python", "flow") else None
    return {"tabs": tabs, "tab": tab, "listing": listing, "folded": folded}


def _neighbours(sensor: Sensor) -> dict[str, Any]:
    rows = sensor.plan.sensors.present().only("plan", "dag_id", "task_id", "status", "position").order_by("position")
    start = sensor.position // NEIGHBOURS * NEIGHBOURS
    near = list(rows.filter(position__range=(start - 1, start + NEIGHBOURS)))
    return {
        "neighbours": [row for row in near if start <= row.position < start + NEIGHBOURS],
        "several_dags": len({row.dag_id for row in near}) > 1,
        "earlier": next((row for row in near if row.position < start), None),
        "later": next((row for row in near if row.position == start + NEIGHBOURS), None),
        "sensor_count": len(near) if start == 0 and len(near) <= NEIGHBOURS else rows.count(),
    }


def _team(sensor: Sensor) -> dict[str, Any]:
    initial = {"stage": sensor.stage, "assignee": sensor.assignee_id, "rationale": sensor.rationale}
    return {
        "review_form": ReviewForm(sensor, initial=initial),
        "comments": sensor.comments.select_related("by").order_by("at"),
    }


def show(
    request: HttpRequest, sensor: Sensor, status: int = 200, work: DagWork | None = None, **extra: Any
) -> HttpResponse:
    plan, project = sensor.plan, sensor.plan.project
    context = {"sensor": sensor, "plan": plan, **({} if project.is_draft else _team(sensor)), **extra}
    if sensor.stored_dag_id is None:
        response = project_page(request, "sensors/removed.html", project, context, status)
        response["HX-Refresh"] = "true"
        return response
    work = work or work_for(sensor)
    approval = _approval(sensor)
    context |= _result(request, work, sensor, approval)
    if request.headers.get("HX-Target") == "result":
        return project_page(request, "sensors/result.html", project, context)

    task, target = work.task(sensor), plan.target
    assessment = approval.result.assessment if approval else work.assess(sensor)
    decision = assessment.decision
    notes = [note for note in plan.upload.findings if note.file == task.file] if plan.upload else []
    context |= _neighbours(sensor) | {
        "task": task,
        "target": target,
        "assessment": assessment,
        "decision": decision,
        "questions": guide.questions(assessment),
        "tree": guide.tree(decision),
        "chosen": next(option for option in decision.options if option.pattern == decision.pattern),
        "event_forms": [(form, *guide.EVENT_FORMS[form]) for form in decision.event_forms],
        "excerpt": excerpt_of(plan, work.stored.dag, task, assessment),
        "concerns": [finding for finding in assessment.findings if finding.level != "info"],
        "remarks": [finding for finding in assessment.findings if finding.level == "info"],
        "file_notes": [note for note in notes if note.message not in {own.message for own in assessment.findings}],
        "versions": sorted({*VERSIONS, project.target.airflow or VERSIONS[0]}),
        "approval": approval,
        "outdated": approval and approvals.is_outdated(approval.result, work.result(sensor)),
        # After a conflict the page shows someone else's edit, and starts afresh.
        "page": (status == 200 and _page(request)) or secrets.token_urlsafe(12),
    }
    template = "sensors/sensor.html#work" if request.headers.get("HX-Target") == "work" else "sensors/sensor.html"
    return project_page(request, template, project, context, status)


def _page(request: HttpRequest) -> str:
    return "".join(filter(str.isprintable, request.POST.get("page", "")))[:64]


def act(
    request: HttpRequest, sensor: Sensor, action: Callable[[], DagWork | None], anchor: str = "", **kept: Any
) -> HttpResponse:
    """Does what a form on the page asks, then shows the page. After a refusal it holds `kept`, the user's text."""
    try:
        work = action()
    except (Refused, Conflict) as refusal:
        return show(
            request, access.sensor_for(request, sensor.pk, Role.EDITOR), status_of(refusal), problem=refusal, **kept
        )
    if "HX-Request" in request.headers:
        return show(request, sensor, work=work, answered=bool(_page(request)))
    tab = _tab(request)
    return redirect(f"{sensor.get_absolute_url()}{'' if tab == 'python' else f'?tab={tab}'}{anchor}")


@require_safe
def sensor(request: HttpRequest, sensor_id: UUID) -> HttpResponse:
    return show(request, access.sensor_for(request, sensor_id, Role.LINK))


@require_POST
def answer(request: HttpRequest, sensor_id: UUID) -> HttpResponse:
    sensor = access.sensor_for(request, sensor_id, Role.EDITOR)

    def action() -> DagWork:
        given = guide.answers_from(request.POST, sensor.answers)
        return answers.answer(sensor, given, access.user_of(request), seen(request), _page(request))

    return act(request, sensor, action)


@require_POST
def change_settings(request: HttpRequest, sensor_id: UUID) -> HttpResponse:
    """The few project settings that the sensor's page asks for."""
    sensor = access.sensor_for(request, sensor_id, Role.EDITOR)
    form = request.POST
    changes: dict[str, Any] = {name: form[name] or None for name in ("prefect", "airflow") if name in form}
    if "data_intervals" in form:
        changes["data_intervals"] = form["data_intervals"] == "yes"

    def action() -> None:
        projects.change_settings(sensor.plan.project, changes, access.user_of(request), seen(request))
        answers.check_seen(sensor, None)

    return act(request, sensor, action)


@require_safe
def download_part(request: HttpRequest, sensor_id: UUID, part: str) -> HttpResponse:
    sensor = access.sensor_for(request, sensor_id, Role.LINK)
    if sensor.stored_dag_id is None:
        raise Http404
    listing = _listing(work_for(sensor), sensor, _approval(sensor), whole=part == "flow")
    files = {"python": (listing.code, listing.filename), "yaml": (listing.prefect_yaml, "prefect.yaml")}
    files["flow"] = files["python"]
    for number, step in enumerate(listing.setup, 1):
        suffix = {"bash": "sh", "python": "py", "json": "json", "text": "txt"}[step.language]
        files[str(number)] = (step.code, (step.filename or f"setup-{number}.{suffix}").rpartition("/")[2])
    if part not in files:
        raise Http404
    return download(*files[part])


@require_safe
def export(request: HttpRequest, sensor_id: UUID) -> HttpResponse:
    sensor = access.sensor_for(request, sensor_id, Role.LINK)
    files = export_files(sensor.plan.project, dags_of(Sensor.objects.filter(pk=sensor.pk)))
    return download_zip(files, sensor.dag_id or sensor.task_id)
