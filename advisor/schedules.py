"""A DAG's schedule, and which dates Airflow gave its runs."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from advisor.model import Dag, Finding, Target, Value
from advisor.values import UNKNOWN, known

PRESETS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@quarterly": "0 0 1 */3 *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
CRON_TIMETABLE = re.compile(r"Cron(Trigger|DataInterval)Timetable\((?:cron=)?('[^']*'|\"[^\"]*\"),\s*timezone=(.*)\)")


@dataclass(frozen=True)
class Schedule:
    cron: str | None = None
    every: float | None = None
    zone: str = "UTC"
    anchor: datetime = EPOCH
    data_intervals: bool | None = False  # a run is for the period that has just ended; None: version unknown
    end: datetime | None = None  # the last logical date for which tasks run
    unreadable: bool = False
    default_unknown: bool = False  # none is given, and Airflow 2 and 3 disagree on what that means
    findings: tuple[Finding, ...] = ()

    @property
    def ticks(self) -> bool:
        return bool(self.cron or self.every)

    @property
    def exists(self) -> bool:
        return self.ticks or self.unreadable or self.default_unknown


def schedule_of(dag: Dag, target: Target) -> Schedule:
    if dag.bare:
        return Schedule()
    airflow_2 = target.airflow_before(3)
    intervals = True if airflow_2 or target.data_intervals else None if target.airflow is None else False
    given = dag.arguments.get("schedule")
    unset = Schedule(every=86400, data_intervals=True) if airflow_2 else Schedule(default_unknown=not target.airflow)
    schedule = ticks_of(given, intervals) if given else unset
    schedule = ended(schedule, dag.arguments.get("end_date"))
    if not schedule.ticks:
        return schedule
    schedule = placed_in_time(schedule, dag, catchup=catches_up(dag, target))
    return replace(schedule, findings=(*schedule.findings, *catching_up(dag, target), *early_tick(schedule, dag)))


def ticks_of(given: Value, intervals: bool | None) -> Schedule:
    value, zone = known(given), "UTC"
    if value is None or value == []:
        return Schedule()
    if given.kind == "duration" and value.total_seconds() > 0:
        return Schedule(every=value.total_seconds(), data_intervals=intervals)
    timetable = CRON_TIMETABLE.fullmatch(" ".join(given.code.split()))
    if timetable and (named := re.fullmatch(r"""(?:[\w.]+\()?['"]([\w/+-]+)['"]\)?,? ?""", timetable[3])):
        value, zone, intervals = ast.literal_eval(timetable[2]), named[1], timetable[1] == "DataInterval"
    if value == "@once":
        message = "`@once` has no schedule in Prefect: start the one run by hand, with its `logical_date`."
        return Schedule(findings=(Finding("info", message, given.line),))
    if isinstance(value, str) and is_cron(cron := PRESETS.get(value, " ".join(value.split()))):
        return Schedule(cron=cron, zone=zone if timetable else "", data_intervals=intervals)
    message = (
        f"The schedule `{given.source or given.code}` is not a cron line or an interval that the source settles, "
        "so the deployment has none. Add a schedule or a trigger to prefect.yaml."
    )
    return Schedule(unreadable=True, data_intervals=intervals, findings=(Finding("review", message, given.line),))


@lru_cache(maxsize=1024)
def is_cron(text: str) -> bool:
    if len(text.split()) != 5 or re.search(r"\b[RH]\b", text, re.IGNORECASE):
        return False
    from croniter import croniter

    return bool(croniter.is_valid(text))


def placed_in_time(schedule: Schedule, dag: Dag, *, catchup: bool) -> Schedule:
    """The start date gives a cron line its zone, and an interval its first tick."""
    given = dag.arguments.get("start_date")
    start = known(given) if given else None
    if not given or not isinstance(start, datetime):
        doubtful = (
            given and start is UNKNOWN and not re.search(r"days_ago\(|(now|today)\((['\"]UTC['\"])?\)", given.code)
        )
        message = "`start_date` could not be read, so the schedule is taken to be in UTC. Check its time zone."
        findings = (Finding("review", message, given.line),) if given and doubtful else ()
        return replace(schedule, zone=schedule.zone or "UTC", findings=(*schedule.findings, *findings))
    if schedule.every:
        return replace(schedule, anchor=start.replace(tzinfo=start.tzinfo or UTC).astimezone(UTC) if catchup else EPOCH)
    hours = offset.total_seconds() / 3600 if (offset := start.utcoffset()) else 0
    if not given.zone and hours != int(hours):
        message = "Prefect needs a named time zone, not an offset. The schedule is in UTC until you set one."
        return replace(schedule, zone="UTC", findings=(*schedule.findings, Finding("review", message, given.line)))
    return replace(schedule, zone=schedule.zone or given.zone or (f"Etc/GMT{-int(hours):+}" if hours else "UTC"))


def early_tick(schedule: Schedule, dag: Dag) -> list[Finding]:
    """When the clocks go back, Airflow fires the second time that the clock shows a tick, and Prefect the first."""
    if not schedule.cron or schedule.zone == "UTC" or not (repeated := repeated_hours(schedule.zone)):
        return []
    from croniter import croniter

    if repeated.isdisjoint(croniter(schedule.cron).expanded[1]):
        return []
    message = (
        f"This schedule has a tick in the hour that comes twice when the clocks go back in {schedule.zone}. "
        "On that night Prefect starts the run an hour before Airflow did, with the same dates."
    )
    return [Finding("review", message, dag.line)]


@cache
def repeated_hours(zone: str) -> frozenset[int]:
    """Over one recent year, so that the result does not depend on the day of the conversion."""
    try:
        new_year = datetime(2026, 1, 1, 0, 45, tzinfo=ZoneInfo(zone))
    except (ZoneInfoNotFoundError, ValueError):
        return frozenset()
    days = (new_year + timedelta(days=number) for number in range(365))
    eves = [day for day in days if day.utcoffset() != (day + timedelta(days=1)).utcoffset()]
    hours = (eve + timedelta(hours=number) for eve in eves for number in range(25))
    return frozenset(hour.hour for hour in hours if hour.timestamp() < hour.replace(fold=1).timestamp())


def catches_up(dag: Dag, target: Target) -> bool:
    given = dag.arguments.get("catchup")
    return bool(known(given)) if given else target.airflow_before(3)


def catching_up(dag: Dag, target: Target) -> list[Finding]:
    message = (
        "This DAG has `catchup` on. Prefect runs every tick from the deployment on, late ones included. "
        "For a date before that, start a run with its `logical_date`."
    )
    return [Finding("info", message, dag.line)] if catches_up(dag, target) else []


def end_of(given: Value) -> datetime | None:
    end = known(given)
    return end.replace(tzinfo=end.tzinfo or UTC).astimezone(UTC) if isinstance(end, datetime) else None


def ended(schedule: Schedule, given: Value | None) -> Schedule:
    if given is None or known(given) is None:
        return schedule
    if end := end_of(given):
        message = "A run for a date after `end_date` does nothing, and ends as Ended. Pause the schedule then."
    else:
        message = "`end_date` could not be read, so it is not applied. Pause the schedule on that day."
    finding = Finding("info" if end else "review", message, given.line)
    return replace(schedule, end=end, findings=(*schedule.findings, finding))
