"""How a DAG's sensors would fare under any answers, worked out ahead, so that answering thousands writes no code.

Answers reach a sensor's findings only through its decision, where its upstream runs, and its `Company`. The engine
assesses each of those cases once. Later, the guide decides as usual and the case is looked up.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

import msgspec

from advisor import guide
from advisor.convert import Conversion
from advisor.model import Answers, Assessment, Dag, Decision, EventForm, Level, Pattern, Status, Target, Task
from advisor.writing.plan import Company, PlannedSensor, clashes, company_of

COMPANIES = (Company(False, False), Company(False, True), Company(True, True))
READ_ANSWERS = {"TimeSensor", "TimeSensorAsync"}  # their checks look at the answers themselves


class Reason(NamedTuple):
    """A finding that keeps a sensor from being ready."""

    level: Level
    message: str

    @property
    def id(self) -> str:
        return sha256(repr(tuple(self)).encode()).hexdigest()[:12]


class Verdict(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """As much of an assessment as a list of sensors shows."""

    pattern: Pattern
    status: Status
    mode: str
    poke_interval: float | None
    timeout: float | None
    reasons: str  # a JSON list of Reason


def verdict_of(assessed: Assessment) -> Verdict:
    reasons = msgspec.json.encode([(each.level, each.message) for each in assessed.findings if each.level != "info"])
    pattern = assessed.decision.pattern
    return Verdict(pattern, assessed.status, assessed.mode, assessed.poke_interval, assessed.timeout, reasons.decode())


class Case(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A sensor under one decision."""

    pattern: Pattern
    event_form: EventForm | None
    parks: bool
    verdicts: tuple[Verdict, ...]  # one for each of COMPANIES


class Prospect(msgspec.Struct, frozen=True, array_like=True, gc=False, cache_hash=True):
    facts: guide.Facts  # while no other sensor's event starts the flow
    event_kind: str
    cases: tuple[Case, ...]


Forecast = list[list[Prospect]]  # for each of a DAG's sensors: with its upstream on Prefect, then on Airflow


def forecast(dag: Dag, target: Target, others: Mapping[str, Dag]) -> Forecast:
    conversion = Conversion(dag, {sensor.key: Answers(pattern="poll") for sensor in dag.sensors}, target, others)
    plan = conversion.plan

    def case(planned: PlannedSensor) -> Case:
        key, verdicts = planned.function.key, []
        for company in COMPANIES:
            plan.sensors[key], plan.company[key] = planned, company
            verdicts.append(verdict_of(conversion.assess(key)))
        return Case(planned.decision.pattern, planned.decision.event_form, planned.function.parks, tuple(verdicts))

    def prospect(sensor: Task, on_airflow: bool) -> Prospect:
        polling = plan.plan_sensor(sensor, Answers(pattern="poll", upstream_on_airflow=on_airflow))
        choices = _choices(polling.decision, on_airflow)
        cases = (case(polling if each.pattern == "poll" else plan.plan_sensor(sensor, each)) for each in choices)
        facts = replace(polling.facts, line=0, timeout_line=None, mode_line=None)  # they only point at evidence
        return Prospect(facts, polling.event.kind, tuple(cases))

    return [[prospect(sensor, side) for side in _sides(sensor)] for sensor in dag.sensors]


def foreseen(forecast: Forecast, answers: Sequence[Answers]) -> list[Verdict] | None:
    """`answers` has a set for each sensor. None if only the engine can say."""
    started_by, cases = set[str](), []
    for prospects, given in zip(forecast, answers, strict=True):
        if len(prospects) <= given.upstream_on_airflow:
            return None
        prospect = prospects[given.upstream_on_airflow]
        cases.append(case := _decided(prospect, given, clashes(prospect.event_kind, started_by)))
        if case.event_form == "start":
            started_by.add(prospect.event_kind)
    patterns = Counter(case.pattern for case in cases)
    return [case.verdicts[COMPANIES.index(company_of(patterns, case.parks))] for case in cases]


def packed(forecasts: Mapping[str, Forecast]) -> bytes:
    """Sensors that are alike share a prospect."""
    places: dict[Prospect, int] = {}
    numbered = {
        key: [[places.setdefault(each, len(places)) for each in prospects] for prospects in forecast]
        for key, forecast in forecasts.items()
    }
    return msgspec.json.encode([list(places), numbered])


def unpacked(json: bytes) -> dict[str, Forecast]:
    prospects, numbered = msgspec.json.decode(json, type=tuple[list[Prospect], dict[str, list[list[int]]]])
    return {key: [[prospects[place] for place in places] for places in sensors] for key, sensors in numbered.items()}


@lru_cache(maxsize=1024)
def _decided(prospect: Prospect, answers: Answers, only_wakes: bool) -> Case:
    decision = guide.decide(replace(prospect.facts, event_forms=("wake",)) if only_wakes else prospect.facts, answers)
    return next(
        case for case in prospect.cases if (case.pattern, case.event_form) == (decision.pattern, decision.event_form)
    )


def _sides(sensor: Task) -> tuple[bool, ...]:
    if sensor.base in READ_ANSWERS:
        return ()
    return (False, True) if "external_dag_id" in sensor.arguments else (False,)


def _choices(decision: Decision, on_airflow: bool) -> Iterator[Answers]:
    for option in decision.options:
        if option.unavailable is None:
            for form in decision.event_forms if option.pattern == "event" else (None,):
                yield Answers(pattern=option.pattern, event_form=form, upstream_on_airflow=on_airflow)
