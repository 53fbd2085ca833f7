"""Every sensor of a project with its rank, its group and its figures, in a fixed number of queries."""

from collections import Counter, defaultdict
from copy import copy
from dataclasses import dataclass, field
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any
from uuid import UUID

import msgspec
from django.db.models import Count, TextField
from django.db.models.functions import Cast

from advisor.caching import cached_property
from advisor.estate.forecast import Reason
from advisor.estate.graph import Graph, graph_of
from advisor.estate.grouping import UPSTREAM_ELSEWHERE, UPSTREAM_HERE, Likeness, is_long, usual_answers
from advisor.estate.history import History, Waits
from advisor.estate.ranking import Cost, cost_of
from advisor.estate.slots import HOLDING_PATTERNS
from advisor.estate.survey import Facts
from advisor.model import Answers
from migrations_app.estate.derived import facts_of, plans_of
from migrations_app.estate.models import RunHistory, Step, Tick
from migrations_app.models import Project, Sensor, Stage, StoredDag

UNANSWERED = Answers()
NO_FACTS = Facts(1, None, "", "", False)
SETTLED = {Stage.APPROVED.value, Stage.MIGRATED.value, Stage.WONT_MIGRATE.value}
TO_DO, WONT_MIGRATE, REMOVED = Stage.TO_DO.value, Stage.WONT_MIGRATE.value, Sensor.Since.REMOVED.value


class Entry(msgspec.Struct, gc=False):
    """A sensor's row. Thousands of model instances would take longer to make than a page may."""

    id: UUID
    plan: UUID
    answers: Answers  # what people chose: without the typical wait, and where the upstream runs
    key: str
    dag_id: str
    task_id: str
    class_name: str
    file: str
    line: int
    waits_on: str
    pattern: str
    status: str
    mode: str
    poke_interval: float | None
    timeout: float | None
    stage: str
    assignee: str | None
    since: str
    version: int
    reasons: str
    ticks: int = 0
    upstream_on_airflow: bool = False
    decided: bool = False
    holds_now: bool = False  # a worker, while it waits
    holds_after: bool = False
    facts: Facts = NO_FACTS
    waits: Waits | None = None
    cost: Cost = Cost(False, 0)
    rank: int = 0
    group: str = ""
    exception: bool = False  # its answers are not its group's
    needless: str = ""  # what could start its flow in place of the wait

    @property
    def left_out(self) -> bool:
        """Of a bulk answer, unless someone takes it in."""
        return self.exception or self.stage in SETTLED


COLUMNS = [name.replace("assignee", "assignee__username") for name in Entry.__struct_fields__[3:20]]


@dataclass
class Group:
    likeness: Likeness
    members: list[Entry] = field(default_factory=list)
    answers: Answers = UNANSWERED

    @cached_property
    def totals(self) -> "Totals":
        return Totals(self.members)


class Totals:
    """Times are seconds a day. They count only measured sensors if there are any, and are upper bounds otherwise."""

    def __init__(self, entries: list[Entry]) -> None:
        measured = [entry for entry in entries if entry.waits]
        timed = measured or entries
        self.sensors, self.measured = len(entries), len(measured)
        self.waited = sum(entry.cost.daily for entry in timed)
        self.held_now = sum(entry.cost.daily for entry in timed if entry.holds_now)
        self.held_after = sum(entry.cost.daily for entry in timed if entry.holds_after)
        self.freed = self.held_now - self.held_after
        self.decided, self.exceptions, self.holding = (
            sum(map(attrgetter(name), entries)) for name in ("decided", "exception", "holds_after")
        )
        self.checked = sum(entry.ticks == len(Step) for entry in entries if entry.ticks)
        self.statuses, self.patterns, self.stages, self.classes = (
            dict(Counter(map(attrgetter(name), entries)).most_common())
            for name in ("status", "pattern", "stage", "class_name")
        )
        self.migrated = self.stages.get(Stage.MIGRATED, 0)
        self.to_migrate = self.sensors - self.stages.get(WONT_MIGRATE, 0)


def shared_estate(project: Project) -> "Estate":
    """For reading only: requests share it until the project changes. Every edit but a renaming moves `updated_at`."""
    return _estate(project, project.updated_at, project.name, tuple(plan.name for plan in plans_of(project)))


@lru_cache(maxsize=4)
def _estate(project: Project, *_: object) -> "Estate":
    return Estate(copy(project))  # the caller may go on to edit its own


class Estate:
    def __init__(self, project: Project) -> None:
        self.project, self.plans = project, plans_of(project)
        self.run_history = RunHistory.objects.filter(project=project).defer("timeline").first()
        self.history: History | None = self.run_history.history if self.run_history else None
        self.dag_ids = set(StoredDag.objects.filter(plan__in=self.plans).values_list("dag_id", flat=True)) - {""}
        everything = self._load()
        self.removed = [entry for entry in everything if entry.since == REMOVED]
        self.entries = [entry for entry in everything if entry.since != REMOVED]
        self._rank()
        self.groups = self._group()

    def _load(self) -> list[Entry]:
        # As text, which msgspec reads several times faster than Django's converters do.
        as_text = [Cast(name, TextField()) for name in ("id", "plan_id", "answers_json")]
        sensors = Sensor.objects.filter(plan__in=self.plans).order_by("plan__created_at", "position")
        rows: list[Any] = list(sensors.values_list(*as_text, *COLUMNS))
        ticks = Tick.objects.filter(sensor__plan__in=self.plans).values_list(Cast("sensor_id", TextField()))
        ticked = dict(ticks.annotate(Count("pk")))
        ids = msgspec.convert([row[:2] for row in rows], list[tuple[UUID, UUID]])
        decode = msgspec.json.Decoder(Answers).decode
        entries = []
        for pair, row in zip(ids, rows, strict=True):
            given = decode(row[2])
            entry = Entry(*pair, msgspec.structs.replace(given, typical_wait=None, upstream_on_airflow=False), *row[3:])
            entry.ticks, entry.upstream_on_airflow = ticked.get(row[0], 0), given.upstream_on_airflow
            entries.append(entry)
        return entries

    def _rank(self) -> None:
        waits, days = (self.history.by_name(), self.history.days) if self.history else ({}, 1)
        surveys = facts_of(self.plans)
        for entry in self.entries:
            entry.decided = entry.stage != TO_DO or entry.answers != UNANSWERED
            entry.holds_now = entry.mode == "poke"
            entry.holds_after = entry.holds_now if entry.stage == WONT_MIGRATE else entry.pattern in HOLDING_PATTERNS
            entry.facts = facts = surveys.get(entry.plan, {}).get(entry.key, NO_FACTS)
            entry.waits = waits.get((entry.dag_id, entry.task_id))
            entry.cost = cost_of(entry.waits, days, entry.timeout, facts.cut_off, facts.runs_a_day)
        self.entries.sort(key=attrgetter("cost"), reverse=True)
        # One upstream that will not be a flow here leaves the DAG on its schedule. In a cycle, none would start.
        cyclic = {dag for cycle in self.graph.cycles for dag in cycle}
        scheduled = {
            entry.dag_id
            for entry in self.entries
            if entry.facts.starts == "upstream"
            and (entry.waits_on not in self.dag_ids or entry.waits_on == entry.dag_id or entry.dag_id in cyclic)
        }
        for rank, entry in enumerate(self.entries, 1):
            entry.rank = rank
            if entry.dag_id not in scheduled:
                entry.needless = "clock" if entry.pattern == "schedule" else entry.facts.starts

    def _group(self) -> dict[str, Group]:
        """In the order of their highest-ranking sensors."""
        alike = defaultdict(list)
        for entry in self.entries:
            system = entry.facts.system
            if entry.waits_on:
                system = UPSTREAM_HERE if entry.waits_on in self.dag_ids else UPSTREAM_ELSEWHERE
            long = is_long(entry.waits.typical if entry.waits else None, entry.timeout)
            alike[entry.class_name, system, entry.mode, long].append(entry)
        groups = {}
        for traits, members in alike.items():
            group = Group(Likeness(*traits), members, usual_answers(entry.answers for entry in members))
            groups[name := group.likeness.id] = group
            for entry in members:
                entry.group, entry.exception = name, entry.answers != group.answers
        return groups

    @cached_property
    def totals(self) -> Totals:
        return Totals(self.entries)

    @cached_property
    def graph(self) -> Graph:
        return graph_of(self.dag_ids, {(entry.dag_id, entry.waits_on) for entry in self.entries if entry.waits_on})

    @cached_property
    def wave_of(self) -> dict[str, int]:
        return {dag: number for number, wave in enumerate(self.graph.waves, 1) for dag in wave}

    @cached_property
    def by_dag(self) -> dict[str, list[Entry]]:
        found = defaultdict(list)
        for entry in self.entries:
            found[entry.dag_id].append(entry)
        return dict(found)

    @cached_property
    def reasons(self) -> dict[str, tuple[Reason, list[Entry]]]:
        """Why sensors are not ready, by each reason's id: the worst first, then the most common."""
        found, decode = defaultdict(list), cache(msgspec.json.Decoder(list[Reason]).decode)
        for entry in self.entries:
            for reason in decode(entry.reasons):
                found[reason].append(entry)
        ordered = sorted(found.items(), key=lambda pair: (pair[0].level, -len(pair[1])))
        return {reason.id: (reason, entries) for reason, entries in ordered}

    def has_moved(self, dag_id: str) -> bool:
        """A DAG with no sensor has no stage, so it is never known to have moved."""
        entries = self.by_dag.get(dag_id)
        return bool(entries) and all(entry.stage == Stage.MIGRATED for entry in entries or ())
