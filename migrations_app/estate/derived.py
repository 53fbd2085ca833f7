"""Facts that take every DAG of a plan to work out, kept so that a page loads none."""

from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple, TypeVar
from uuid import UUID

import msgspec

from advisor.estate.patches import Offer, offers
from advisor.estate.survey import Facts, survey
from advisor.model import Dag
from migrations_app.estate.models import Derived
from migrations_app.models import Plan, Project, Sensor
from migrations_app.operations.approvals import approvals_in
from migrations_app.operations.results import dags_of, work_on
from migrations_app.operations.uploads import current_source
from migrations_app.operations.writes import storable

T = TypeVar("T")


class Reason(NamedTuple):
    """A finding that keeps a sensor from being ready."""

    level: str
    message: str

    @property
    def id(self) -> str:
        return sha256(repr(tuple(self)).encode()).hexdigest()[:12]


def facts_of(plans: Sequence[Plan]) -> dict[UUID, dict[str, Facts]]:
    """By plan, then by a sensor's key."""

    def make(plan: Plan) -> dict[str, Facts]:
        target = plan.target
        return {
            storable(dag.sensor_key(sensor)): facts
            for dag in _dags(plan)
            for sensor, facts in zip(dag.sensors, survey(dag, target), strict=True)
        }

    return _kept(plans, "facts", dict[str, Facts], make)


def offers_of(plans: Sequence[Plan]) -> dict[UUID, dict[str, Offer]]:
    def make(plan: Plan) -> dict[str, Offer]:
        files, read = current_source(plan).files, dict(plan.sources.values_list("path", "text"))
        repaired = {file.path for file in files if read.get(file.path) != file.text}
        return {storable(offer.key): offer for offer in offers(_dags(plan), files, repaired, plan.target)}

    return _kept(plans, "offers", dict[str, Offer], make)


def reasons_of(project: Project, plans: Sequence[Plan], stamps: Mapping[UUID, int]) -> dict[UUID, list[Reason]]:
    """For these sensors. Only those whose stamp has moved are assessed again. The first plan keeps them all."""
    if not stamps:
        return {}
    made_from = repr([(plan.pk, plan.version, plan.engine, plan.target) for plan in plans])
    row = Derived.objects.filter(plan=plans[0], kind="reasons", made_from=made_from).first()
    kept = msgspec.json.decode(row.json, type=dict[UUID, tuple[int, list[Reason]]]) if row else {}
    if stale := {pk for pk, stamp in stamps.items() if pk not in kept or kept[pk][0] != stamp}:
        works = work_on(project, dags_of(Sensor.objects.filter(pk__in=stale)))
        approvals = approvals_in(works)
        for work, sensor in [(each, row) for each in works for row in each.sensors if row.pk in stale]:
            assessment = approvals[sensor.pk].result.assessment if sensor.pk in approvals else work.assess(sensor)
            reasons = [Reason(each.level, each.message) for each in assessment.findings if each.level != "info"]
            kept[sensor.pk] = (stamps[sensor.pk], reasons)
        _keep([Derived(plan=plans[0], kind="reasons", made_from=made_from, json=msgspec.json.encode(kept))])
    return {pk: reasons for pk, (_, reasons) in kept.items()}


def _dags(plan: Plan) -> list[Dag]:
    return [stored.dag for stored in plan.dags.order_by("position")]


def _kept(plans: Sequence[Plan], kind: str, shape: type[T], make: Callable[[Plan], T]) -> dict[UUID, T]:
    rows = {row.plan_id: row for row in Derived.objects.filter(plan__in=plans, kind=kind)}
    found, fresh = {}, []
    for plan in plans:
        made_from = repr((plan.version, plan.engine, plan.target))
        if (row := rows.get(plan.pk)) and row.made_from == made_from:
            found[plan.pk] = msgspec.json.decode(row.json, type=shape)
        else:
            found[plan.pk] = make(plan)
            fresh.append(Derived(plan=plan, kind=kind, made_from=made_from, json=msgspec.json.encode(found[plan.pk])))
    _keep(fresh)
    return found


def _keep(rows: list[Derived]) -> None:
    Derived.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["plan", "kind"], update_fields=["made_from", "json"]
    )
