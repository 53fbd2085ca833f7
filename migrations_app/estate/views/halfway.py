"""While some DAGs are still on Airflow: waiting on them from Prefect, and patches that free their slots there."""

from collections import defaultdict
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from advisor.estate.patches import Offer, patch
from advisor.limits import Refused
from migrations_app import access
from migrations_app.estate.derived import offers_of
from migrations_app.estate.inventory import Estate
from migrations_app.estate.views.pages import estate_for, estate_page, for_team, page_of
from migrations_app.models import Plan, Role
from migrations_app.operations.uploads import current_source
from migrations_app.operations.writes import storable
from migrations_app.views.pages import download, stem

LISTED = 50
PREVIEWED_CHANGES = 30


def _patch(plan: Plan, offers: list[Offer]) -> str:
    return patch([offer.edit for offer in offers if offer.edit], current_source(plan).files)


def _upstreams(estate: Estate, *, with_stages: bool) -> list[dict[str, Any]]:
    """First those whose sensors point at the wrong side, then the most awaited."""
    waiting = defaultdict(list)
    for entry in estate.entries:
        if entry.waits_on and entry.waits_on != entry.dag_id:
            waiting[entry.waits_on].append(entry)
    rows = []
    for dag_id, entries in waiting.items():
        moved = with_stages and estate.has_moved(dag_id)
        on_airflow = sum(entry.upstream_on_airflow for entry in entries)
        rows.append(
            {
                "dag_id": dag_id,
                "wave": estate.wave_of.get(dag_id),
                "moved": moved,
                "sensors": len(entries),
                "on_airflow": on_airflow,
                "stale": bool(moved and on_airflow),
            }
        )
    return sorted(rows, key=lambda row: (row["stale"], row["sensors"]), reverse=True)


@require_safe
def halfway(request: HttpRequest, project_id: UUID) -> HttpResponse:
    estate, dag = estate_for(request, project_id), request.GET.get("dag")
    offers = offers_of(estate.plans)
    offered = [(entry, offer) for entry in estate.entries if (offer := offers.get(entry.plan, {}).get(entry.key))]
    rows = [(entry, offer) for entry, offer in offered if dag in (None, entry.dag_id)]
    changed, patches, watch = defaultdict(list), [], defaultdict[str | None, dict[str, None]](dict)
    for entry, offer in rows:
        if offer.edit:
            watch[offer.way] |= dict.fromkeys(offer.watch)
            changed[entry.plan].append(offer)
    for plan in estate.plans:
        if own := changed[plan.pk]:
            edits = {offer.edit for offer in own}
            reached = sum(offer.edit in edits for offer in offers[plan.pk].values())
            small = len(edits) <= PREVIEWED_CHANGES and (dag or len(estate.plans) == 1)
            preview = _patch(plan, own).replace("\r", "") if small else ""
            patches.append({"plan": plan, "sensors": len(own), "others": reached - len(own), "preview": preview})
    upstreams = _upstreams(estate, with_stages=for_team(request))
    context = {
        "dag": dag,
        "rows": page_of(request, rows),
        "patches": patches,
        "watch": dict(watch),
        "upstreams": upstreams[:LISTED],
        "more_upstreams": len(upstreams[LISTED:]),
    }
    return estate_page(request, "halfway.html", estate, context)


@require_safe
def airflow_patch(request: HttpRequest, plan_id: UUID) -> HttpResponse:
    plan, dag = access.plan_for(request, plan_id, Role.LINK), request.GET.get("dag")
    offers = offers_of([plan]).get(plan.pk, {})
    keys = offers if dag is None else plan.sensors.filter(dag_id=storable(dag)).values_list("key", flat=True)
    if not (diff := _patch(plan, [offers[key] for key in keys if key in offers])):
        raise Refused("No sensor here can safely be changed on Airflow. The Half-way page says why for each.")
    return download(diff, f"{stem(dag or plan.name)}.patch")
