"""The ways in: a paste, files, a folder, a zip or an example, for a new plan or one that exists."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe
from django_htmx.http import HttpResponseClientRedirect

from advisor import limits
from advisor.limits import Refused
from advisor.reading import intake
from advisor.sensors import families
from migrations_app import access, tasks
from migrations_app.models import Role, Sensor, Upload
from migrations_app.multipart import streams
from migrations_app.operations import projects, uploads
from migrations_app.operations.writes import Conflict
from migrations_app.throttle import may_convert_anonymously
from migrations_app.views.errors import status_of
from migrations_app.views.pages import project_page, seen

form_page = require_http_methods(["GET", "HEAD", "POST"])
FEW_SENSORS = 12  # with more, an upload opens on the project's inventory
FIRST_EXAMPLES = ("S3KeySensor", "ExternalTaskSensor", "SqlSensor", "HttpSensor", "FileSensor", "DateTimeSensor")


class TooOften(Refused):
    pass


def _examples() -> dict[str, str]:
    return {family.name: family.example for family in families() if family.example}


def _sent(request: HttpRequest, name: str = "pasted.py") -> intake.Upload:
    if not request.user.is_authenticated and not may_convert_anonymously(request):
        raise TooOften("Too many conversions have come from your address. Wait a few minutes, or sign in.")
    text = _examples().get(request.POST.get("example", ""), request.POST.get("source", ""))
    if not (files := request.FILES.getlist("files")):
        return intake.from_paste(text, name)
    sent = intake.from_streams(streams(files))
    return uploads.with_files(sent, intake.from_paste(text, name)) if text.strip() else sent


def _take(
    request: HttpRequest, take: Callable[[], Upload], page: Callable[[dict[str, Any], int], HttpResponse]
) -> HttpResponse:
    """Goes on to the result, or shows the form again with the cause and the user's own text."""
    context: dict[str, Any] = {"upload_limit": limits.UPLOAD_BYTES}
    if request.method != "POST":
        return page(context, 200)
    try:
        return redirect(_landing(request, take()))
    except (Refused, Conflict) as refusal:
        errors = refusal.errors if isinstance(refusal, uploads.NothingToConvert) else ()
        context |= {"problem": str(refusal), "errors": errors, "source": request.POST.get("source", "")}
        # Only someone who has been told of a conflict may go on to replace the newer source.
        context["seen"] = None if isinstance(refusal, Conflict) else seen(request)
        context["error_line"] = errors[0].line if errors and not request.FILES else None
        return page(context, 429 if isinstance(refusal, TooOften) else status_of(refusal))


def _landing(request: HttpRequest, upload: Upload) -> str:
    plan = upload.plan
    if upload.state != Upload.State.DONE:
        return upload.get_absolute_url()
    if plan.version > 1:
        counts = dict(plan.sensors.values_list("since").annotate(Count("pk")))
        words = [f"{counts[since]:,} {since}" for since in Sensor.Since.values if since and since in counts]
        messages.success(request, f"Read again. Sensors: {', '.join(words) or 'none changed'}. Answers were kept.")
    first = list(plan.sensors.order_by("position")[: FEW_SENSORS + 1])
    direct = len(first) == 1 or (plan.version == 1 and 0 < len(first) <= FEW_SENSORS)
    if len(first) > FEW_SENSORS:
        return plan.project.get_absolute_url()
    return (first[0] if direct and not upload.errors else plan).get_absolute_url()


@form_page
def home(request: HttpRequest) -> HttpResponse:
    def take() -> Upload:
        sent = _sent(request)
        draft = projects.new_draft(access.browser_of(request))
        if earlier := access.drafts_of(request).select_related("project").order_by("created_at").last():
            draft.target_json = {"prefect": earlier.project.target.prefect}  # asked once, not with every paste
        return uploads.start_plan(draft, sent, access.user_of(request))

    def page(context: dict[str, Any], status: int) -> HttpResponse:
        names = _examples().keys()
        context["examples"] = [name for name in FIRST_EXAMPLES if name in names]
        context["more_examples"] = sorted(names - set(FIRST_EXAMPLES))
        context["drafts"] = access.drafts_of(request).order_by("-created_at")[:5]
        return render(request, "home.html", context, status=status)

    return _take(request, take, page)


@form_page
def add_plan(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = access.project_for(request, project_id, Role.EDITOR)
    return _take(
        request,
        lambda: uploads.start_plan(project, _sent(request), access.user_of(request)),
        lambda context, status: project_page(request, "projects/add.html", project, context, status),
    )


@form_page
def upload_again(request: HttpRequest, plan_id: UUID) -> HttpResponse:
    plan = access.plan_for(request, plan_id, Role.EDITOR)

    def take() -> Upload:
        sent = _sent(request)
        if request.POST.get("keep") == "yes":
            sent = uploads.with_files(uploads.current_source(plan), sent)
        return uploads.upload_again(plan, sent, access.user_of(request), seen(request))

    def page(context: dict[str, Any], status: int) -> HttpResponse:
        context |= {"plan": plan, "keep": "yes" in (request.POST.get("keep"), request.GET.get("keep"))}
        return project_page(request, "plans/upload.html", plan.project, context, status)

    return _take(request, take, page)


@form_page
def edit_source(request: HttpRequest, plan_id: UUID) -> HttpResponse:
    plan = access.plan_for(request, plan_id, Role.EDITOR)
    stored = uploads.current_source(plan)
    path = request.GET.get("path")
    file = next((file for file in stored.files if path in (None, file.path)), None)
    if file is None:
        raise Http404
    # Line numbers in messages count the repaired text.
    text = plan.sources.filter(path=file.path).values_list("text", flat=True).first() or file.text

    def take() -> Upload:
        edited = uploads.with_files(stored, _sent(request, file.path))
        return uploads.upload_again(plan, edited, access.user_of(request), seen(request))

    def page(context: dict[str, Any], status: int) -> HttpResponse:
        context = {"plan": plan, "path": file.path, "source": text, **context}
        return project_page(request, "plans/edit.html", plan.project, context, status)

    return _take(request, take, page)


@require_http_methods(["POST"])
def restore_upload(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    earlier = access.upload_for(request, upload_id, Role.EDITOR)
    upload = uploads.upload_again(earlier.plan, uploads.sent_in(earlier), access.user_of(request), seen(request))
    return redirect(_landing(request, upload))


@require_safe
def progress(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    upload = access.upload_for(request, upload_id, Role.VIEWER)
    tasks.rescue(Upload.objects.filter(pk=upload.pk))
    htmx = "HX-Request" in request.headers
    if upload.state == Upload.State.DONE:
        landing = _landing(request, upload)
        return HttpResponseClientRedirect(landing) if htmx else redirect(landing)
    template = "plans/progress.html#job" if htmx else "plans/progress.html"
    return project_page(request, template, upload.plan.project, {"upload": upload, "plan": upload.plan})
