"""A sensor's review, comments and history."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from migrations_app import access
from migrations_app.forms import CommentForm, ReviewForm
from migrations_app.models import Role
from migrations_app.operations import answers, review
from migrations_app.operations.history import write_diffs
from migrations_app.views.pages import member, project_page, seen, valid
from migrations_app.views.sensors import act


@require_POST
def save_review(request: HttpRequest, sensor_id: UUID) -> HttpResponse:
    sensor = access.sensor_for(request, sensor_id, Role.EDITOR)
    user = member(request, sensor.plan.project)
    form = ReviewForm(sensor, request.POST)
    return act(
        request,
        sensor,
        lambda: review.review(sensor, user, **valid(form), seen=seen(request)),
        "#review",
        unsaved_rationale=request.POST.get("rationale"),
    )


@require_POST
def comment(request: HttpRequest, sensor_id: UUID) -> HttpResponse:
    sensor = access.sensor_for(request, sensor_id, Role.EDITOR)
    user = member(request, sensor.plan.project)
    form = CommentForm(request.POST)
    return act(
        request,
        sensor,
        lambda: review.comment(sensor, user, **valid(form)),
        "#review",
        unsaved_comment=request.POST.get("text"),
    )


@require_POST
def take_newer(request: HttpRequest, sensor_id: UUID) -> HttpResponse:
    sensor = access.sensor_for(request, sensor_id, Role.EDITOR)
    user = member(request, sensor.plan.project)
    return act(request, sensor, lambda: review.take_newer_result(sensor, user, seen(request)))


@require_safe
def history(request: HttpRequest, sensor_id: UUID) -> HttpResponse:
    sensor = access.sensor_for(request, sensor_id, Role.VIEWER)
    changes = Paginator(sensor.changes.select_related("by").order_by("-at"), 15).get_page(request.GET.get("page"))
    write_diffs(changes)
    context = {"sensor": sensor, "plan": sensor.plan, "changes": changes, "newer": review.newer_diff(sensor)}
    return project_page(request, "sensors/history.html", sensor.plan.project, context)


@require_POST
def restore(request: HttpRequest, sensor_id: UUID, change_id: UUID) -> HttpResponse:
    sensor = access.sensor_for(request, sensor_id, Role.EDITOR)
    answers.restore(get_object_or_404(sensor.changes, pk=change_id), access.user_of(request), seen(request))
    messages.success(request, "The earlier answers are back.")
    return redirect(sensor)
