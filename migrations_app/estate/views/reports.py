"""The inventory in view, as a spreadsheet and as a report to print."""

import csv
import io
from html import escape
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_safe

from migrations_app.estate.inventory import Entry, Estate
from migrations_app.estate.models import Step
from migrations_app.estate.views.order import waves_of
from migrations_app.estate.views.pages import estate_for, estate_page, for_team, selection_of
from migrations_app.estate.views.waiting import figures
from migrations_app.estate.wording import STAGES, waiting_time
from migrations_app.templatetags.wording import PATTERNS
from migrations_app.views.pages import download, stem

COLUMNS = (
    *("rank", "dag_id", "task_id", "class", "file", "line", "waits_for_dag", "wave", "group", "mode"),
    *("poke_interval_seconds", "timeout_seconds", "pattern", "status", "basis", "runs", "typical_wait_seconds"),
    *("waited_hours_per_day", "held_hours_per_day_now", "held_hours_per_day_after", "since_last_upload"),
)
TEAM_COLUMNS = ("stage", "assignee", "checklist_steps_done")


def inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula. Where it splits at semicolons, a cell starts there too."""
    if text.isidentifier():
        return text
    return ";".join(
        f"'{part}" if part.lstrip(' "').startswith(tuple("=+-@＝＋－＠")) else part
        for part in " ".join(text.split()).split(";")
    )


def _cells(estate: Estate, entry: Entry) -> list[object]:
    group, waits, hours = estate.groups.get(entry.group), entry.waits, round(entry.cost.daily / 3600, 4)
    times = [hours, hours * entry.holds_now, hours * entry.holds_after] if waits or entry.cost.daily else [None] * 3
    return [
        entry.rank or None,
        *map(inert, (entry.dag_id, entry.task_id, entry.class_name, entry.file)),
        entry.line,
        inert(entry.waits_on),
        estate.wave_of.get(entry.dag_id),
        inert(group.likeness.title) if group else None,
        entry.mode,
        *(None if seconds is None else f"{seconds:.15g}" for seconds in (entry.poke_interval, entry.timeout)),
        entry.pattern,
        entry.status,
        *(("history", waits.runs, f"{waits.typical:.15g}") if waits else ("upper bound", None, None)),
        *times,
        entry.since,
        *(entry.stage, inert(entry.assignee or ""), entry.ticks),
    ]


@require_safe
def spreadsheet(request: HttpRequest, project_id: UUID) -> HttpResponse:
    estate = estate_for(request, project_id)
    columns = COLUMNS + TEAM_COLUMNS if for_team(request) else COLUMNS
    text = io.StringIO()
    rows = (_cells(estate, entry)[: len(columns)] for entry in selection_of(request, estate).entries)
    csv.writer(text).writerows([columns, *rows])
    name = f"{stem(estate.project.name)}-sensors.csv"
    return download(text.getvalue().encode("utf-8-sig"), name, "text/csv; charset=utf-8")  # Excel needs the mark


@require_safe
def report(request: HttpRequest, project_id: UUID) -> HttpResponse:
    estate = estate_for(request, project_id)
    selection, steps, width = selection_of(request, estate), len(Step), 9 if for_team(request) else 7
    rows = []
    for entry in selection.entries:  # a template takes seconds over thousands of rows
        cells = (
            *(str(entry.rank or ""), entry.task_id, entry.dag_id, entry.class_name, waiting_time(entry)),
            *(PATTERNS[entry.pattern], entry.status, STAGES[entry.stage], f"{entry.ticks} of {steps}"),
        )
        rows.append(f"<tr><td>{'</td><td>'.join(map(escape, cells[:width]))}</td></tr>")
    context = {
        "selection": selection,
        "table": mark_safe("".join(rows)),
        "waves": waves_of(estate),
        **figures(estate),
    }
    return estate_page(request, "report.html", estate, context)
