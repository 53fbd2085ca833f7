"""From stored rows to the engine's conversions, and from its assessments back to columns."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from pathlib import Path
from uuid import UUID

import msgspec
from django.db.models import QuerySet

import advisor
from advisor.caching import cached_property
from advisor.convert import Conversion
from advisor.estate.forecast import Forecast, Verdict, foreseen, verdict_of
from advisor.model import READING_FORMAT, Answers, Assessment, Dag, Listing, Task
from migrations_app.models import Plan, Project, Sensor, StoredDag
from migrations_app.models.sensors import Result

ASSESSED = Verdict.__struct_fields__
SINGLE_FETCHES = 3


@cache
def engine_version() -> str:
    """Changes with the engine's code, also between two commits of one release."""
    files = sorted(file for kind in ("py", "tsv") for file in Path(advisor.__file__).parent.rglob(f"*.{kind}"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


class Shelf:
    """A project's stored DAGs, fetched when asked for. One page needs one or two, and a bulk answer most of them."""

    def __init__(self, project_id: UUID, without: Plan | None = None) -> None:
        self.rows = StoredDag.objects.exclude(dag_id="").filter(
            plan__project=project_id, plan__deleted_at=None, plan__reading_format=READING_FORMAT
        )
        if without:
            self.rows = self.rows.exclude(plan=without)
        self.found: dict[str, dict[UUID, bytes]] = {}
        self.complete = False

    @cached_property
    def ids(self) -> dict[str, None]:
        return dict.fromkeys(self.rows.order_by("dag_id").values_list("dag_id", flat=True))

    def fetch(self, dag_id: str | None = None) -> None:
        self.complete = dag_id is None
        rows = self.rows if self.complete else self.rows.filter(dag_id=dag_id)
        for name, plan, json in rows.order_by("plan__created_at", "position").values_list("dag_id", "plan_id", "json"):
            self.found.setdefault(name, {})[plan] = bytes(json)

    def copies(self, dag_id: str) -> dict[UUID, bytes]:
        """By plan, the oldest first."""
        if not self.complete and dag_id not in self.found and dag_id in self.ids:
            self.fetch(dag_id if len(self.found) < SINGLE_FETCHES else None)
        return self.found.get(dag_id, {})


class OtherDags(Mapping[str, Dag]):
    """A project's DAGs by id: the plan's own, or else the newest plan's. `fresh` replace the plan's stored ones."""

    def __init__(self, plan: Plan, fresh: Iterable[Dag] | None = None, shelf: Shelf | None = None) -> None:
        self.plan = plan
        self.shelf = shelf or Shelf(plan.project_id, without=None if fresh is None else plan)
        self.found = {dag.dag_id: dag for dag in fresh or () if dag.dag_id}

    def __getitem__(self, dag_id: str) -> Dag:
        if dag_id not in self.found:
            if not (copies := self.shelf.copies(dag_id)):
                raise KeyError(dag_id)
            json = copies.get(self.plan.pk) or next(reversed(copies.values()))
            self.found[dag_id] = msgspec.json.decode(json, type=Dag)
        return self.found[dag_id]

    def __iter__(self) -> Iterator[str]:
        return iter({**self.found, **self.shelf.ids})

    def __len__(self) -> int:
        return len({**self.found, **self.shelf.ids})

    def __bool__(self) -> bool:
        """Without counting, which takes a query."""
        return True


@dataclass
class DagWork:
    """One stored DAG with its sensors' rows, in order. Change their answers before the first use of `conversion`."""

    plan: Plan
    stored: StoredDag
    sensors: list[Sensor]
    others: Mapping[str, Dag]
    forecast: Forecast | None = None

    @cached_property
    def tasks(self) -> tuple[Task, ...]:
        return self.stored.dag.sensors

    @cached_property
    def conversion(self) -> Conversion:
        answers: dict[str, Answers] = {self.task(sensor).key: sensor.answers for sensor in self.sensors}
        name = (self.stored.flow_name, self.stored.filename)
        return Conversion(self.stored.dag, answers, self.plan.target, self.others, name)

    def task(self, sensor: Sensor) -> Task:
        return self.tasks[sensor.index]

    def assess(self, sensor: Sensor) -> Assessment:
        return self.conversion.assess(self.task(sensor).key)

    def verdicts(self) -> list[tuple[Sensor, Verdict]]:
        known = self.forecast and foreseen(self.forecast, [sensor.answers for sensor in self.sensors])
        verdicts = known or [verdict_of(self.assess(sensor)) for sensor in self.sensors]
        return list(zip(self.sensors, verdicts, strict=True))

    @cached_property
    def flow(self) -> Listing:
        return self.conversion.whole_flow()

    def release(self) -> None:
        """Thousands of conversions held at once cost 100 MB, and the collector's time."""
        for holder, name in ((self, "conversion"), (self, "tasks"), (self.stored, "dag")):
            vars(holder).pop(name, None)

    def result(self, sensor: Sensor) -> Result:
        """What today's engine writes."""
        return Result(self.assess(sensor), self.conversion.snippet(self.task(sensor).key), self.flow)


def work_on(project: Project, dags: QuerySet[StoredDag] | None = None, shelf: Shelf | None = None) -> list[DagWork]:
    """These DAGs, or all of the project's, in three queries however many they are."""
    plans = {plan.pk: plan for plan in project.plans.filter(deleted_at=None).order_by("created_at")}
    shelf = shelf or Shelf(project.pk)
    others = {pk: OtherDags(plan, shelf=shelf) for pk, plan in plans.items()}
    dags = (StoredDag.objects if dags is None else dags).filter(plan__in=list(plans))
    stored_dags = list(dags.order_by("plan__created_at", "position"))
    sensors = defaultdict(list)
    for sensor in Sensor.objects.filter(stored_dag__in=stored_dags).order_by("position"):
        sensor.plan = plans[sensor.plan_id]
        sensors[sensor.stored_dag_id].append(sensor)
    return [
        DagWork(plans[stored.plan_id], stored, sensors[stored.pk], others[stored.plan_id]) for stored in stored_dags
    ]


def work_for(sensor: Sensor) -> DagWork:
    """The DAG of a sensor that is present."""
    assert sensor.stored_dag_id
    stored = StoredDag.objects.get(pk=sensor.stored_dag_id)
    sensors = [sensor if row == sensor else row for row in stored.sensors.order_by("position")]
    return DagWork(sensor.plan, stored, sensors, OtherDags(sensor.plan))


def dags_of(sensors: QuerySet[Sensor]) -> QuerySet[StoredDag]:
    # Ids, not a subquery: on rows too new for its statistics, PostgreSQL runs nested ones as nested loops.
    return StoredDag.objects.filter(pk__in=set(sensors.values_list("stored_dag", flat=True)) - {None})


def fill_columns(sensor: Sensor, verdict: Verdict) -> bool:
    """True if any changed."""
    before, after = attrgetter(*ASSESSED)(sensor), msgspec.structs.astuple(verdict)
    vars(sensor).update(zip(ASSESSED, after, strict=True))
    return bool(before != after)
