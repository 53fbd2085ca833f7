"""Answering the guide, for one sensor or thousands, and taking answers back."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from uuid import UUID, uuid4

import msgspec
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from advisor.limits import Refused
from advisor.model import Answers
from migrations_app.estate.derived import give_forecasts
from migrations_app.models import Change, Project, Sensor, StoredDag
from migrations_app.operations.ahead import look_ahead
from migrations_app.operations.approvals import reassess
from migrations_app.operations.history import differences, made_from
from migrations_app.operations.results import DagWork, work_for, work_on
from migrations_app.operations.writes import Conflict, editing, insert_columns, update_rows

Choice = Callable[[Sensor], Answers]
LABELS = {
    "wait": "Wait",
    "push": "Can send an event",
    "human": "Human approval",
    "freed": "Frees its worker",
    "pattern": "Pattern",
    "event_form": "Event form",
    "upstream_on_airflow": "Upstream still on Airflow",
    "typical_wait": "Typical wait in seconds",
}


@dataclass(frozen=True)
class Batch:
    id: UUID  # for `undo`
    changed: int


def amended(answers: Answers, changes: Mapping[str, Any]) -> Answers:
    """Checks changes that come from outside. None goes back to the suggestion."""
    if unknown := sorted(changes.keys() - LABELS.keys()):
        raise Refused(f"There is no answer named {unknown[0]!r}.")
    fields = {**msgspec.structs.asdict(answers), **changes}
    try:
        return msgspec.convert({name: value for name, value in fields.items() if value is not None}, Answers)
    except msgspec.ValidationError as error:
        raise Refused(f"That answer cannot be used: {error}.") from error


def check_seen(sensor: Sensor, seen: int | None, page: str = "") -> None:
    """Call with the project locked. One page's quick clicks overtake its replies, and are no conflict."""
    sensor.refresh_from_db(fields=[field.name for field in Sensor._meta.concrete_fields if field.name != "plan"])
    if seen in (None, sensor.version) or (page and page == sensor.edited_in):
        return
    last = sensor.changes.select_related("by").order_by("at").last()
    who = last.by.username if last and last.by else "Someone"
    what = f" ({last.summary.rstrip('.')})" if last else ""
    raise Conflict(f"{who} changed this sensor since you opened it{what}. Your change was not saved.")


def answer(sensor: Sensor, answers: Answers, by: User | None, seen: int | None = None, page: str = "") -> DagWork:
    """Replaces one sensor's answers, and returns its DAG under them. `seen` is the version that the caller had."""
    with editing(sensor.plan.project):
        check_seen(sensor, seen, page)
        if sensor.stored_dag_id is None:
            raise Refused("This sensor is no longer in the source.")
        work = work_for(sensor)
        _apply([work], {sensor.pk}, lambda _: answers, by, page)
    return work


def answer_many(project: Project, sensors: QuerySet[Sensor], choose: Choice, by: User | None) -> Batch:
    """Gives each sensor the answers that `choose` returns for its current row, in a fixed number of queries."""
    with editing(project):
        dag_of = dict(sensors.values_list("pk", "stored_dag"))
        works = work_on(project, StoredDag.objects.filter(pk__in=set(dag_of.values()) - {None}))
        if not give_forecasts(project, works):
            look_ahead(project)
        return _apply(works, dag_of.keys(), choose, by)


def _apply(works: list[DagWork], chosen: Set[UUID], choose: Choice, by: User | None, page: str = "") -> Batch:
    batch, touched, rows, edited = uuid4(), [], list[Sensor](), set()
    summaries, befores, afters = [], [], []
    targets = {plan: plan.target for plan in {work.plan for work in works}}
    for work in works:
        count, target = len(rows), targets[work.plan]
        for sensor in work.sensors:
            if sensor.pk not in chosen or (new := choose(sensor)) == (old := sensor.answers):
                continue
            befores.append(made_from(sensor, work.stored.digest, target))
            sensor.answers_json = msgspec.to_builtins(new)
            sensor.version += 1
            sensor.edited_in = page
            rows.append(sensor)
            summaries.append(_summary(old, new))
            afters.append({**befores[-1], "answers": sensor.answers_json})
            if msgspec.structs.replace(new, typical_wait=old.typical_wait) != old:  # run history is no one's choice
                edited.add(sensor.pk)
        if len(rows) > count:
            touched.append(work)
    update_rows(rows, ["answers_json", "version", "edited_in"])
    shared = {"by_id": by.pk if by else None, "at": timezone.now(), "kind": Change.Kind.ANSWERS.value, "batch": batch}
    columns: dict[str, list[Any]] = {name: [value] * len(rows) for name, value in shared.items()}
    columns["id"] = [UUID(int=batch.int ^ number) for number in range(len(rows))]  # neighbours, so quick to index
    columns |= {"sensor_id": [row.pk for row in rows], "summary": summaries, "before": befores, "after": afters}
    insert_columns(Change, columns)
    reassess(touched, by, "answers in its DAG changed", edited)
    return Batch(batch, len(rows))


def undo(project: Project, batch: UUID, by: User | None) -> Batch:
    """Takes a bulk answer back, except where a sensor's answers have changed since."""
    changes = Change.objects.filter(batch=batch, sensor__plan__project=project)
    steps: dict[UUID, Any] = {
        pk: (before, after) for pk, before, after in changes.values_list("sensor", "before", "after")
    }

    def earlier(sensor: Sensor) -> Answers:
        history = {"typical_wait": sensor.answers.typical_wait}  # it may have come since, and stays
        before, after = (msgspec.convert(step["answers"] | history, Answers) for step in steps[sensor.pk])
        return before if after == sensor.answers else sensor.answers

    return answer_many(project, Sensor.objects.filter(pk__in=list(steps)), earlier, by)


def restore(change: Change, by: User | None, seen: int | None = None) -> None:
    """Goes back to the answers as they were before this change. Run history stays as it is."""
    if change.kind != Change.Kind.ANSWERS or not change.before:
        raise Refused("That entry did not change any answer.")
    earlier = msgspec.convert(change.before["answers"], Answers)
    answer(change.sensor, amended(earlier, {"typical_wait": change.sensor.answers.typical_wait}), by, seen)


@lru_cache(maxsize=256)
def _summary(old: Answers, new: Answers) -> str:
    return differences(old, new, LABELS, unset="as suggested")
