"""The graph of waits between DAGs, and the order of migration that follows from it."""

from collections import Counter, defaultdict
from typing import Any
from urllib.parse import quote
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html_join
from django.views.decorators.http import require_safe

from migrations_app.estate import drawing
from migrations_app.estate.inventory import Estate
from migrations_app.estate.views.pages import estate_for, estate_page, for_team

LISTED = 60


def _links(dags: list[str]) -> str:
    return format_html_join(" ", '<a href="?dag={}">{}</a>', ((quote(dag, safe=""), dag) for dag in dags))


def _needless(estate: Estate) -> list[dict[str, Any]]:
    by_dag = defaultdict(list)
    for entry in estate.entries:
        if entry.needless:
            by_dag[entry.dag_id].append(entry)
    return [
        {
            "dag_id": dag_id,
            "first": entries[0],
            "count": len(entries),
            "upstreams": sorted({each.waits_on for each in entries}),
        }
        for dag_id, entries in by_dag.items()
    ]


def waves_of(estate: Estate) -> list[tuple[int, list[str], int]]:
    """Each wave's number, DAGs and count of sensors."""
    waves = enumerate(estate.graph.waves, 1)
    return [(number, dags, sum(len(estate.by_dag.get(dag, ())) for dag in dags)) for number, dags in waves]


@require_safe
def order(request: HttpRequest, project_id: UUID) -> HttpResponse:
    estate = estate_for(request, project_id)
    graph, asked = estate.graph, request.GET.get("dag", "").strip()
    focus = asked if asked in graph.upstreams else None
    picture = drawing.around(graph, focus) if focus else drawing.whole(graph)
    for node in picture.nodes.values() if picture and for_team(request) else ():
        node.kind += " moved" * estate.has_moved(node.dag_id)
    waiting = Counter(entry.waits_on for entry in estate.entries)
    needless = _needless(estate)
    context = {
        "asked": asked,
        "focus": focus,
        "focus_wave": estate.wave_of.get(focus or ""),
        "focus_sensors": estate.by_dag.get(focus or "", []),
        "focus_awaited": waiting[focus or ""],
        "drawing": picture,
        "linked": any(graph.upstreams.values()),
        "names": format_html_join("", '<option value="{}">', ((dag,) for dag in graph.upstreams)),
        "waves": [(number, len(dags), sensors, _links(dags)) for number, dags, sensors in waves_of(estate)],
        "cycles": [(len(cycle), _links(cycle)) for cycle in graph.cycles],
        "missing": sorted(((dag, waiting[dag]) for dag in graph.missing), key=lambda pair: -pair[1])[:LISTED],
        "unknown": [entry for entry in estate.entries if entry.facts.upstream_unknown][:LISTED],
        "needless": needless[:LISTED],
        "needless_dags": len(needless),
    }
    return estate_page(request, "order.html", estate, context)
