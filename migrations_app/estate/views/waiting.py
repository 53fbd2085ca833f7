"""Run history: where the time goes, and the worker slots that the plan frees."""

from datetime import UTC, datetime
from typing import IO, Any, cast
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_POST

from advisor.limits import Refused
from migrations_app import access
from migrations_app.estate import operations
from migrations_app.estate.chart import chart_of
from migrations_app.estate.inventory import Estate, shared_estate
from migrations_app.estate.views.pages import estate_page
from migrations_app.models import Role

LISTED = 15
SQL = """\
SELECT dag_id, task_id, start_date, end_date, duration, state
FROM task_instance
WHERE end_date > CURRENT_TIMESTAMP - INTERVAL '30' DAY
"""
# Airflow 3 overwrites a rescheduled task's start with that of each check.
SQL_3 = """\
SELECT dag_id, task_id,
  COALESCE(
    (SELECT MIN(r.start_date) FROM task_reschedule r
     WHERE r.ti_id = t.id),
    t.start_date
  ) AS start_date,
  end_date, duration, state
FROM task_instance t
WHERE end_date > CURRENT_TIMESTAMP - INTERVAL '30' DAY
"""


def figures(estate: Estate) -> dict[str, Any]:
    history = estate.history
    period = [datetime.fromtimestamp(moment, UTC) for moment in (history.first, history.last)] if history else None
    return {"chart": chart_of(estate), "period": period, "holding": estate.totals.holding}


@require_http_methods(["GET", "HEAD", "POST"])
def waiting(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = access.project_for(request, project_id, Role.EDITOR if request.method == "POST" else Role.LINK)
    problem = None
    if request.method == "POST":
        try:
            if not (sent := request.FILES.get("history")):
                raise Refused("Choose the CSV or JSON file first.")
            history = operations.take_history(
                project, cast(IO[bytes], sent.file), sent.name or "", access.user_of(request)
            )
        except Refused as refusal:
            problem = refusal
        else:
            messages.success(
                request, f"Read {history.rows:,} rows. The ranking and the suggested waits now follow them."
            )
            return redirect("waiting", project.pk)
    estate = shared_estate(project)
    queries = [("Airflow 2", SQL), ("Airflow 3", SQL_3)]
    context = {"problem": problem, "queries": queries, "top": estate.entries[:LISTED], **figures(estate)}
    return estate_page(request, "waiting.html", estate, context, 400 if problem else 200)


@require_POST
def remove_history(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = access.project_for(request, project_id, Role.EDITOR)
    operations.remove_history(project, access.user_of(request))
    messages.success(request, "The run history was removed. Figures are upper bounds again.")
    return redirect("waiting", project.pk)
