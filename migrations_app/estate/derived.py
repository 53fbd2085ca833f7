"""What takes every DAG of a plan to work out. It is kept with a note of its inputs, and used only while they hold."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from hashlib import sha256
from typing import TypeVar
from uuid import UUID

import msgspec
from django.db.models import F

from advisor.convert import settle
from advisor.estate.forecast import Forecast, forecast, packed, unpacked
from advisor.estate.patches import Offer, offers
from advisor.estate.survey import Facts, survey
from advisor.model import Dag, SourceFile, Target
from advisor.reading import intake
from migrations_app.estate.models import Derived
from migrations_app.models import Plan, Project, Sensor, Source, StoredDag, Upload
from migrations_app.operations.results import DagWork, Shelf, engine_version, work_on
from migrations_app.operations.storing import Prepared
from migrations_app.operations.uploads import sent_in
from migrations_app.operations.writes import locked, storable

logger = logging.getLogger(__name__)
T = TypeVar("T")


def plans_of(project: Project) -> list[Plan]:
    return list(project.plans.filter(deleted_at=None).order_by("created_at"))


def facts_of(plans: Sequence[Plan]) -> dict[UUID, dict[str, Facts]]:
    """By plan, then by a sensor's key."""
    return _kept(plans, "facts", dict[str, Facts], lambda plan, dags: _facts(dags, plan.target))


def offers_of(plans: Sequence[Plan]) -> dict[UUID, dict[str, Offer]]:
    @cache
    def payloads() -> dict[UUID, Upload]:
        return {row.plan_id: row for row in Upload.objects.filter(plan__in=plans, version=F("plan__version"))}

    @cache
    def as_read() -> dict[UUID, dict[str, str]]:
        found = defaultdict[UUID, dict[str, str]](dict)
        for pk, path, text in Source.objects.filter(plan__in=plans).values_list("plan", "path", "text"):
            found[pk][path] = text
        return found

    def make(plan: Plan, dags: list[Dag]) -> dict[str, Offer]:
        return _offers(dags, sent_in(payloads()[plan.pk]).files, as_read()[plan.pk], plan.target)

    return _kept(plans, "offers", dict[str, Offer], make)


def for_first_views(prepared: Prepared, sent: intake.Upload) -> list[Derived]:
    """Made while the DAGs are at hand and the project is not locked. `keep` them with the upload."""
    plan, dags = prepared.plan, [read.dag for read in prepared.dags]
    target = settle(plan.project.target, prepared.reading.airflow)
    try:
        made = {"facts": _facts(dags, target), "offers": _offers(dags, sent.files, prepared.texts, target)}
    except Exception:  # a fault of the engine's, which must not cost the upload
        logger.exception("An upload could not be surveyed")
        return []
    return [_row(plan, kind, _inputs(plan.version + 1, target), found) for kind, found in made.items()]


def give_forecasts(project: Project, works: Sequence[DagWork]) -> bool:
    """Call with the project locked. False if some plan has none that is current."""
    inputs = _forecast_inputs(plans_of(project))
    rows = Derived.objects.filter(plan__in=list(inputs), kind="forecasts")
    current = [row for row in rows if row.made_from == inputs[row.plan_id]]
    kept = {row.plan_id: unpacked(bytes(row.json)) for row in current}
    for work in works:
        work.forecast = kept.get(work.plan.pk, {}).get(work.stored.key)
    return len(kept) == len(inputs)


def _without_forecasts(project: Project) -> dict[Plan, str]:
    plans = plans_of(project)
    inputs = _forecast_inputs(plans)
    kept = dict(Derived.objects.filter(plan__in=plans, kind="forecasts").values_list("plan", "made_from"))
    return {plan: inputs[plan.pk] for plan in plans if plan.version and kept.get(plan.pk) != inputs[plan.pk]}


def make_forecasts(project: Project) -> None:
    """Slow, so the project is locked only while its rows are fetched."""
    with locked(project):
        if not (wanted := _without_forecasts(project)):
            return
        shelf = Shelf(project.pk)
        shelf.fetch()
        works = work_on(project, StoredDag.objects.filter(plan__in=list(wanted)), shelf)
    made: dict[UUID, dict[str, Forecast]] = defaultdict(dict)
    while works:
        work = works.pop()
        try:
            made[work.plan.pk][work.stored.key] = forecast(work.stored.dag, work.plan.target, work.others)
        except Exception:  # a fault of the engine's, under answers that nobody may ever give
            logger.exception("A DAG could not be forecast")
    keep([_row(plan, "forecasts", inputs, msgspec.Raw(packed(made[plan.pk]))) for plan, inputs in wanted.items()])


def _forecast_inputs(plans: Sequence[Plan]) -> dict[UUID, str]:
    """They include the DAGs that a plan's sensors wait on, in whichever plan those are."""
    copies, awaited = defaultdict(list), defaultdict(list)
    dags = StoredDag.objects.filter(plan__in=plans).order_by("plan__created_at", "position")
    for dag_id, digest in dags.values_list("dag_id", "digest"):
        copies[dag_id].append(digest)
    waits = Sensor.objects.filter(plan__in=plans).exclude(waits_on="").order_by("waits_on")
    for pk, dag_id in waits.values_list("plan", "waits_on").distinct():
        awaited[pk].append(copies[dag_id])
    return {plan.pk: _inputs(plan.version, plan.target, awaited[plan.pk]) for plan in plans if plan.version}


def _inputs(version: int, target: Target, *more: object) -> str:
    return sha256(msgspec.json.encode([engine_version(), version, target, more])).hexdigest()


def _facts(dags: Iterable[Dag], target: Target) -> dict[str, Facts]:
    return {
        storable(dag.sensor_key(sensor)): facts
        for dag in dags
        for sensor, facts in zip(dag.sensors, survey(dag, target), strict=True)
    }


def _offers(
    dags: Iterable[Dag], files: Sequence[SourceFile], as_read: Mapping[str, str], target: Target
) -> dict[str, Offer]:
    repaired = {file.path for file in files if as_read.get(file.path) != file.text}
    return {storable(offer.key): offer for offer in offers(dags, files, repaired, target)}


def _kept(plans: Sequence[Plan], kind: str, shape: type[T], make: Callable[[Plan, list[Dag]], T]) -> dict[UUID, T]:
    inputs = {plan: _inputs(plan.version, plan.target) for plan in plans if plan.version}
    rows = {(row.plan_id, row.made_from): row for row in Derived.objects.filter(plan__in=plans, kind=kind)}
    found = {
        plan.pk: msgspec.json.decode(row.json, type=shape)
        for plan in inputs
        if (row := rows.get((plan.pk, inputs[plan])))
    }
    missing, dags = [plan for plan in inputs if plan.pk not in found], defaultdict(list)
    for stored in StoredDag.objects.filter(plan__in=missing).order_by("position"):
        dags[stored.plan_id].append(stored.dag)
    found |= {plan.pk: make(plan, dags[plan.pk]) for plan in missing}
    keep([_row(plan, kind, inputs[plan], found[plan.pk]) for plan in missing])
    return found


def _row(plan: Plan, kind: str, inputs: str, found: object) -> Derived:
    return Derived(plan=plan, kind=kind, made_from=inputs, json=msgspec.json.encode(found))


def keep(rows: list[Derived]) -> None:
    Derived.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["plan", "kind"], update_fields=["made_from", "json"]
    )
