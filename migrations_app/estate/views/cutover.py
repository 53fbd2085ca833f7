"""A sensor's cut-over checklist, and its own export."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from advisor.writing.export import export
from migrations_app import access
from migrations_app.estate import operations
from migrations_app.estate.models import Step
from migrations_app.models import Approval, Role, Sensor
from migrations_app.operations.exports import modules_of
from migrations_app.operations.results import work_for
from migrations_app.views.pages import download_zip, project_page

HINTS = {
    Step.PINNED: "Workers install the export’s `requirements.txt`.",
    Step.EXPLICIT: "The flow states each of them, and they are what you want.",
    Step.TESTED: "`pytest` passes in the export: met, met late and never met.",
    Step.ALERT: "Someone hears of it when the wait runs long or times out.",
    Step.SLOTS: "The work pool has room for the peak on the Waiting page.",
    Step.PAUSED: "So that no work is done twice.",
}


def checklist_of(sensor: Sensor) -> dict[str, Any]:
    ticks = {tick.step: tick for tick in sensor.ticks.select_related("by")}
    steps = [{"name": step.value, "label": step.label, "hint": HINTS[step], "tick": ticks.get(step)} for step in Step]
    return {"sensor": sensor, "steps": steps, "done": len(ticks)}


@require_POST
def tick(request: HttpRequest, sensor_id: UUID) -> HttpResponse:
    sensor = access.sensor_for(request, sensor_id, Role.EDITOR)
    name, project = request.POST.get("step", ""), sensor.plan.project
    operations.tick(project, [sensor.pk], name, request.POST.get("done") == "yes", access.user_of(request))
    if "HX-Request" not in request.headers:
        return redirect(f"{sensor.get_absolute_url()}#cutover")
    context = checklist_of(sensor)
    context["step"] = next(step for step in context["steps"] if step["name"] == name)
    return project_page(request, "estate/ticked.html", project, context)


@require_safe
def export_sensor(request: HttpRequest, sensor_id: UUID) -> HttpResponse:
    sensor = access.sensor_for(request, sensor_id, Role.LINK)
    if sensor.stored_dag_id is None:
        raise Http404
    work, approval = work_for(sensor), Approval.objects.filter(sensor=sensor).first()
    work.conversion.flow = work.conversion.snippet_flow(work.task(sensor).key)
    frozen = {work.stored.dag.key: approval.result.snippet} if approval else {}
    return download_zip(export([work.conversion], modules_of(sensor.plan), frozen), sensor.task_id)
