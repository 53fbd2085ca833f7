"""The part of the inventory that an address names: its search, filters and order."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from django.http import QueryDict

from migrations_app.estate.inventory import REMOVED, Entry, Estate
from migrations_app.models import Stage

EQUAL = {
    "status": "status",
    "pattern": "pattern",
    "class": "class_name",
    "stage": "stage",
    "assignee": "assignee",
    "dag": "dag_id",
    "upstream": "waits_on",
    "group": "group",
    "since": "since",
}
ONLY: dict[str, tuple[str, Callable[[Entry], object]]] = {
    "undecided": ("Not decided yet", lambda entry: not entry.decided),
    "exceptions": ("Exceptions to their group", lambda entry: entry.exception),
    "holding": ("Will hold a worker", lambda entry: entry.holds_after),
    "needless": ("Wait need not exist", lambda entry: entry.needless),
    "on_airflow": ("Wait on Airflow’s API", lambda entry: entry.upstream_on_airflow),
    "unmeasured": ("Not in the run history", lambda entry: not entry.waits),
}
STAGE_ORDER = Stage.values
SORTS: dict[str, Callable[[Entry], Any]] = {
    "rank": lambda entry: entry.rank,
    "sensor": lambda entry: entry.task_id.casefold(),
    "dag": lambda entry: entry.dag_id.casefold(),
    "class": lambda entry: entry.class_name.casefold(),
    "timeout": lambda entry: -(entry.timeout or 0),
    "pattern": lambda entry: entry.pattern,
    "status": lambda entry: ("manual", "review", "ready").index(entry.status),
    "stage": lambda entry: STAGE_ORDER.index(entry.stage),
    "checklist": lambda entry: -entry.ticks,
}
TEAM_ONLY = ("stage", "assignee")


class Selection:
    def __init__(self, estate: Estate, query: QueryDict, *, for_team: bool) -> None:
        hidden = () if for_team else TEAM_ONLY
        names = [name for name in ("q", *EQUAL, "only", "wave", "reason", "sort") if name not in hidden]
        self.given = given = {name: value for name in names if (value := query.get(name, "").strip())}
        if given.get("only") not in ONLY:
            given.pop("only", None)
        if given.get("sort", "").removeprefix("-") not in SORTS.keys() - hidden:
            given.pop("sort", None)
        self.removed = given.get("since") == REMOVED
        self.group = estate.groups.get(given.get("group", ""))
        entries = estate.removed if self.removed else estate.entries
        self.reason = None
        if "reason" in given:
            self.reason, concerned = estate.reasons.get(given["reason"], (None, []))
            entries = [] if self.removed else concerned
        for name in given.keys() & EQUAL.keys():
            entries = [entry for entry in entries if getattr(entry, EQUAL[name]) == given[name]]
        if "only" in given:
            entries = list(filter(ONLY[given["only"]][1], entries))
        if "wave" in given:
            entries = [entry for entry in entries if str(estate.wave_of.get(entry.dag_id)) == given["wave"]]
        if words := given.get("q", "").casefold().split():
            entries = [entry for entry in entries if all(map(_searched(entry).__contains__, words))]
        self.sort = given.get("sort", "rank")
        self.entries = sorted(entries, key=SORTS[self.sort.removeprefix("-")], reverse=self.sort.startswith("-"))

    def query(self, **changes: object) -> str:
        """This view's query string, changed. None drops a name."""
        merged = {**self.given, **changes}
        return "?" + urlencode({name: value for name, value in merged.items() if value is not None})

    @property
    def is_filtered(self) -> bool:
        return bool(self.given.keys() - {"sort"})

    @property
    def fingerprint(self) -> str:
        """Changes when a sensor joins the view, leaves it, or is edited."""
        return f"{sum(entry.id.int * entry.version for entry in self.entries):x}"


def _searched(entry: Entry) -> str:
    return " ".join(
        (entry.task_id, entry.dag_id, entry.class_name, entry.file, entry.waits_on, entry.facts.system)
    ).casefold()
