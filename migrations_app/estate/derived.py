"""Facts that take every DAG of a plan to work out, kept so that a page loads none."""

from collections.abc import Callable, Sequence
from typing import TypeVar
from uuid import UUID

import msgspec

from advisor.estate.patches import Offer, offers
from advisor.estate.survey import Facts, survey
from advisor.model import Dag
from migrations_app.estate.models import Derived
from migrations_app.models import Plan
from migrations_app.operations.uploads import current_source
from migrations_app.operations.writes import storable

T = TypeVar("T")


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
    Derived.objects.bulk_create(
        fresh, update_conflicts=True, unique_fields=["plan", "kind"], update_fields=["made_from", "json"]
    )
    return found
