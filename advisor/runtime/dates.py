"""The dates that Airflow gives a run. Prefect knows only the moment that it was due to start."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import pendulum
from croniter import croniter
from prefect.context import get_run_context
from prefect.runtime import flow_run


def in_utc(moment: datetime) -> pendulum.DateTime:
    return pendulum.instance(moment, tz="UTC").in_timezone("UTC")


def started_by_schedule() -> bool:
    context: Any = get_run_context()
    return bool(context.flow_run.auto_scheduled)


def manual_run_date() -> datetime:
    """The schedule could not be read, so neither can the period that a scheduled run is for."""
    if started_by_schedule():
        raise NotImplementedError("Airflow dated a scheduled run one tick back: work that date out here")
    return in_utc(flow_run.scheduled_start_time)


def daily_run_date(hour: int, minute: int) -> datetime:
    """Airflow dated a scheduled run one day back, and a manual run when it was asked for."""
    due = in_utc(flow_run.scheduled_start_time)
    return due.subtract(days=1) if due == due.at(hour, minute) else due


class Timetable:
    """A schedule's ticks. With data intervals, a run is for the period that ends when it starts."""

    def step(self, moment: pendulum.DateTime, direction: int) -> pendulum.DateTime:
        raise NotImplementedError

    def latest(self, moment: pendulum.DateTime) -> pendulum.DateTime:
        """The last tick at or before this moment."""
        before = self.step(moment, -1)
        return moment if self.step(before, +1) == moment else before

    def due(self) -> pendulum.DateTime:
        """When this run was due. At a clock change Prefect may fire beside Airflow's tick."""
        moment = in_utc(flow_run.scheduled_start_time)
        if not started_by_schedule():
            return moment
        return min(self.latest(moment), self.step(moment, +1), key=lambda tick: abs(tick - moment))

    def period_start(self) -> pendulum.DateTime:
        """One tick behind for a scheduled run. A manual run is dated when it was asked for."""
        due = self.due()
        return self.step(due, -1) if self.latest(due) == due else due

    def interval(self, logical_date: pendulum.DateTime) -> tuple[pendulum.DateTime, pendulum.DateTime]:
        """A manual run gets the last complete period."""
        tick = self.latest(logical_date)
        return (tick, self.step(tick, +1)) if tick == logical_date else (self.step(tick, -1), tick)

    def neighbour(self, logical_date: pendulum.DateTime, direction: int) -> pendulum.DateTime:
        """A manual run is its own neighbour."""
        return self.step(logical_date, direction) if self.latest(logical_date) == logical_date else logical_date


@dataclass
class CronTimetable(Timetable):
    cron: str
    zone: str = "UTC"

    def step(self, moment: pendulum.DateTime, direction: int) -> pendulum.DateTime:
        wall_clock = datetime.fromisoformat(moment.in_timezone(self.zone).naive().isoformat())
        ticks = croniter(self.cron, wall_clock)
        tick: datetime = ticks.get_next(datetime) if direction > 0 else ticks.get_prev(datetime)
        if ticks.expanded[1] == ["*"]:  # hourly ticks run straight through a clock change
            return moment + (tick - wall_clock)
        return in_utc(pendulum.instance(tick.replace(fold=1), tz=self.zone))


@dataclass
class IntervalTimetable(Timetable):
    every: timedelta
    anchor: datetime

    def step(self, moment: pendulum.DateTime, direction: int) -> pendulum.DateTime:
        into_period = (moment.timestamp() - self.anchor.timestamp()) % self.every.total_seconds()
        tick = moment - timedelta(seconds=into_period)
        return tick if into_period and direction < 0 else tick + direction * self.every

    def interval(self, logical_date: pendulum.DateTime) -> tuple[pendulum.DateTime, pendulum.DateTime]:
        """A manual run gets the period that ends with it."""
        if self.latest(logical_date) == logical_date:
            return logical_date, logical_date + self.every
        return logical_date - self.every, logical_date


def as_moment(written: str | datetime) -> pendulum.DateTime:
    """A time with no zone is in UTC, whatever the DAG's zone."""
    moment: Any = pendulum.parse(written, strict=False) if isinstance(written, str) else written
    return in_utc(moment)


def has_passed(target: str | datetime) -> bool:
    return pendulum.now("UTC") > as_moment(target)
