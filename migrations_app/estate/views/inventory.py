"""The project's page: every sensor, and answering or ticking those in view together."""

from collections import Counter
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from advisor.limits import Refused
from migrations_app import access
from migrations_app.estate import operations
from migrations_app.estate.inventory import Entry, Estate, Group, shared_estate
from migrations_app.estate.models import BulkAnswer, Step
from migrations_app.estate.selection import ONLY, Selection
from migrations_app.estate.views.pages import estate_for, estate_page, page_of, selection_of
from migrations_app.estate.wording import STAGES
from migrations_app.models import Role, Sensor, Upload
from migrations_app.operations.results import work_for
from migrations_app.operations.writes import Conflict, locked
from migrations_app.templatetags.wording import PATTERNS
from migrations_app.views.errors import status_of
from migrations_app.views.guide import EVENT_FORMS, WORDING

CHIPS = {
    "dag": "DAG",
    "upstream": "Waits for",
    "wave": "Wave",
    "since": "Since the last upload",
    "assignee": "Assignee",
}
KEEP = "keep"
RECENT_ANSWERS = 10


def _menus(estate: Estate, selection: Selection) -> list[tuple[str, str, list[tuple[str, str]], str | None]]:
    totals = estate.totals
    counted = {
        "status": ("Any status", totals.statuses, {}),
        "pattern": ("Any pattern", totals.patterns, PATTERNS),
        "class": ("Any class", dict(sorted(totals.classes.items())), {}),
        "stage": ("Any stage", totals.stages, STAGES),
    }
    menus = []
    for name, (blank, counts, labels) in counted.items():
        chosen = selection.given.get(name)
        values = dict.fromkeys([*counts, *filter(None, [chosen])])
        menus.append(
            (name, blank, [(each, f"{labels.get(each, each)} ({counts.get(each, 0):,})") for each in values], chosen)
        )
    only = [(name, label) for name, (label, _) in ONLY.items()]
    return [*menus, ("only", "All sensors", only, selection.given.get("only"))]


def _questions(group: Group | None) -> list[dict[str, Any]]:
    """A group opens with its own answers, or the suggested ones. Other views open with nothing to change."""
    opening: dict[str, str] = {}
    if group:
        first = next(entry for entry in group.members if not entry.exception)
        sensor = Sensor.objects.select_related("plan__project").get(pk=first.id)
        opening = {each.key: each.answer for each in work_for(sensor).assess(sensor).decision.questions}
    return [
        {
            "key": key,
            "ask": wording.ask,
            "answer": opening.get(key, KEEP),
            "choices": (*wording.choices, (KEEP, "Keep")),
        }
        for key, wording in WORDING.items()
    ]


def show(request: HttpRequest, estate: Estate, status: int = 200, **extra: Any) -> HttpResponse:
    selection = selection_of(request, estate)
    rows = page_of(request, selection.entries)
    chips = [(f"{label}: {selection.given[name]}", name) for name, label in CHIPS.items() if name in selection.given]
    if "group" in selection.given:
        chips.insert(0, (f"Group: {selection.group.likeness.title if selection.group else 'no longer there'}", "group"))
    if "reason" in selection.given:
        chips.append(("One finding", "reason"))
    context = {
        "selection": selection,
        "rows": rows,
        "lines": [(entry, STAGES[entry.stage], reverse("sensor", args=[entry.id])) for entry in rows],
        "chips": [(label, selection.query(**{name: None})) for label, name in chips],
        "kept": {
            name: selection.given[name] for name in (*CHIPS, "group", "reason", "sort") if name in selection.given
        },
        "steps": Step.choices,
        **extra,
    }
    if access.role_in(request) >= Role.EDITOR and not selection.removed:
        context |= {
            "questions": _questions(selection.group),
            "patterns": PATTERNS,
            "event_forms": {name: title for name, (title, _) in EVENT_FORMS.items()},
            "left_out": sum(entry.left_out for entry in selection.entries),
            "waits_on_dags": any(entry.waits_on for entry in selection.entries),
            "open": selection.group or "together" in request.GET or extra,
        }
    if request.headers.get("HX-Target") == "listing":
        response = estate_page(request, "listing.html", estate, context)
        response["HX-Replace-Url"] = request.path + selection.query().rstrip("?")
        return response
    since = Counter(entry.since for entry in (*estate.entries, *estate.removed) if entry.since)
    uploads = (
        Upload.objects.filter(plan__in=estate.plans).defer("payload", "modules", "findings_json").order_by("created_at")
    )
    latest = {upload.plan_id: upload for upload in uploads}
    current = {(upload.plan_id, upload.version): upload for upload in uploads}
    context |= {
        "menus": _menus(estate, selection),
        "since": [(name, since[name]) for name in Sensor.Since.values if since[name]],
        "uploads": [(plan, latest.get(plan.pk), current.get((plan.pk, plan.version))) for plan in estate.plans],
        "answered": BulkAnswer.objects.filter(pk=request.session.pop("answered", None), project=estate.project).first(),
    }
    return estate_page(request, "inventory.html", estate, context, status)


@require_safe
def inventory(request: HttpRequest, project_id: UUID) -> HttpResponse:
    return show(request, estate_for(request, project_id))


def _changes(form: QueryDict) -> dict[str, Any]:
    names = (*WORDING, "pattern", "event_form", "upstream_on_airflow")
    given = {name: form.get(name, KEEP) for name in names}
    meanings = {"yes": True, "no": False, "": None}
    return {name: meanings.get(value, value) for name, value in given.items() if value != KEEP}


def _chosen(form: QueryDict, selection: Selection) -> list[Entry]:
    """Rows that the page showed go by their boxes. On other pages, exceptions stay out unless they were asked in."""
    if form.get("seen", selection.fingerprint) != selection.fingerprint:
        raise Conflict("Some of these sensors changed since you opened this page. Nothing was saved: look again first.")
    shown, ticked = set(form.get("shown", "").split()), set(form.getlist("include"))
    everyone = "everyone" in form or "halfway" in form  # where an upstream runs is a fact, with no exceptions
    chosen = [
        entry
        for entry in selection.entries
        if (everyone and entry.left_out) or (entry.id.hex in ticked if entry.id.hex in shown else not entry.left_out)
    ]
    if not chosen or selection.removed:
        raise Refused("No sensor is selected.")
    return chosen


@require_POST
def together(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project, form, user = access.project_for(request, project_id, Role.EDITOR), request.POST, access.user_of(request)
    try:
        with locked(project):
            selection = selection_of(request, shared_estate(project))
            chosen = _chosen(form, selection)
            if "step_done" in form:
                done = form["step_done"] == "yes"
                operations.tick(project, [entry.id for entry in chosen], form.get("step", ""), done, user)
                label = Step(form["step"]).label
                messages.success(request, f"“{label}” is {'ticked' if done else 'unticked'} for {len(chosen):,}.")
            else:
                subject = f": {selection.group.likeness.title}" if selection.group else ""
                if bulk := operations.answer_together(project, chosen, _changes(form), subject, user):
                    request.session["answered"] = str(bulk.pk)
                else:
                    messages.info(request, "These sensors had those answers already.")
    except (Refused, Conflict) as refusal:
        return show(request, Estate(project), status_of(refusal), problem=refusal)
    if "halfway" in form:
        request.session.pop("answered", None)
        return redirect(reverse("halfway", args=[project.pk]) + "#upstreams")
    return redirect(project.get_absolute_url() + selection.query().rstrip("?"))


@require_POST
def undo(request: HttpRequest, project_id: UUID, bulk_id: UUID) -> HttpResponse:
    project = access.project_for(request, project_id, Role.EDITOR)
    count = operations.undo(get_object_or_404(project.bulk_answers, pk=bulk_id), access.user_of(request))
    messages.success(
        request, f"Undone for {count:,} sensor{'s' * (count != 1)}. Any answered again since stay as they are."
    )
    query = request.GET.urlencode()
    return redirect(project.get_absolute_url() + (f"?{query}" if query else ""))


@require_safe
def groups(request: HttpRequest, project_id: UUID) -> HttpResponse:
    estate = estate_for(request, project_id)
    ranked = sorted(
        estate.groups.values(), key=lambda group: (bool(group.totals.measured), group.totals.waited), reverse=True
    )
    recent = estate.project.bulk_answers.select_related("by").order_by("-at")[:RECENT_ANSWERS]
    return estate_page(request, "groups.html", estate, {"rows": page_of(request, ranked), "recent": recent})


@require_safe
def findings(request: HttpRequest, project_id: UUID) -> HttpResponse:
    estate = estate_for(request, project_id)
    return estate_page(request, "findings.html", estate, {"rows": page_of(request, list(estate.reasons.values()))})
