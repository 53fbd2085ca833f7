"""From stored rows to the engine's conversions, and from its assessments back to columns."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import msgspec
from django.db.models import QuerySet

import advisor
from advisor.convert import Conversion
from advisor.model import READING_FORMAT, Answers, Assessment, Dag, Listing, Task
from migrations_app.models import Plan, Project, Sensor, StoredDag
from migrations_app.models.sensors import Result

ASSESSED = ("pattern", "status", "mode", "poke_interval", "timeout")
SINGLE_FETCHES = 3


@cache
def engine_version() -> str:
    """Changes with the engine's code, also between two commits of one release."""
    files = sorted(Path(advisor.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


class OtherDags(Mapping[str, Dag]):
    """A project's DAGs by id, the plan's own first. One page needs one or two, and a bulk answer most of them."""

    def __init__(self, plan: Plan, fresh: Iterable[Dag] | None = None) -> None:
        self.plan = plan
        self.rows = StoredDag.objects.exclude(dag_id="").filter(
            plan__project=plan.project_id, plan__deleted_at=None, plan__reading_format=READING_FORMAT
        )
        self.found = {dag.dag_id: dag for dag in fresh or () if dag.dag_id}
        if fresh is not None:
            self.rows = self.rows.exclude(plan=plan)
        self.fetches = 0

    def _fetch(self, rows: QuerySet[StoredDag]) -> dict[str, bytes]:
        found = rows.order_by("plan__created_at", "position").values_list("plan_id", "dag_id", "json")
        return {dag_id: bytes(json) for _, dag_id, json in sorted(found, key=lambda row: row[0] == self.plan.pk)}

    @cached_property
    def _all(self) -> dict[str, bytes]:
        return self._fetch(self.rows)

    @cached_property
    def _ids(self) -> dict[str, None]:
        return dict.fromkeys([*self.found, *self.rows.order_by("dag_id").values_list("dag_id", flat=True)])

    def __getitem__(self, dag_id: str) -> Dag:
        if dag_id not in self.found:
            if dag_id not in self._ids:
                raise KeyError(dag_id)
            self.fetches += 1
            stored = self._all if self.fetches > SINGLE_FETCHES else self._fetch(self.rows.filter(dag_id=dag_id))
            self.found[dag_id] = msgspec.json.decode(stored[dag_id], type=Dag)
        return self.found[dag_id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)


@dataclass
class DagWork:
    """One stored DAG with its sensors' rows, in order. Change their answers before the first use of `conversion`."""

    plan: Plan
    stored: StoredDag
    sensors: list[Sensor]
    others: Mapping[str, Dag]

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

    @cached_property
    def flow(self) -> Listing:
        return self.conversion.whole_flow()

    def release(self) -> None:
        """Thousands of conversions held at once cost 100 MB, and the collector's time."""
        vars(self).pop("conversion", None)

    def result(self, sensor: Sensor) -> Result:
        """What today's engine writes."""
        return Result(self.assess(sensor), self.conversion.snippet(self.task(sensor).key), self.flow)


def work_on(project: Project, dags: QuerySet[StoredDag] | None = None) -> list[DagWork]:
    """These DAGs, or all of the project's, in three queries however many they are."""
    plans = {plan.pk: plan for plan in project.plans.filter(deleted_at=None).order_by("created_at")}
    others = {pk: OtherDags(plan) for pk, plan in plans.items()}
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


def fill_columns(sensor: Sensor, assessment: Assessment) -> bool:
    """True if any changed."""
    before = [getattr(sensor, name) for name in ASSESSED]
    sensor.pattern, sensor.status, sensor.mode = assessment.decision.pattern, assessment.status, assessment.mode
    sensor.poke_interval, sensor.timeout = assessment.poke_interval, assessment.timeout
    return before != [getattr(sensor, name) for name in ASSESSED]
