"""Waiting for the clock."""

import uuid
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from datetime import time as TimeOfDay

import pendulum
from prefect.input import create_flow_run_input, read_flow_run_input
from prefect.runtime import task_run

from advisor.runtime.dates import as_moment
from advisor.runtime.polling import Pace


def as_first_written(name: str, text: str) -> str:
    """The text that this task's first check gave. The server keeps it through a reschedule."""
    key = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{name} of {task_run.task_name}"))
    if (noted := read_flow_run_input(key)) is None:
        create_flow_run_input(key, noted := text)
    return str(noted)


def as_first_seen(moment: str | datetime) -> pendulum.DateTime:
    return as_moment(as_first_written("moment", as_moment(moment).isoformat()))


def until_due(due: Callable[[], str | datetime], *, timeout: timedelta = timedelta.max) -> Pace:
    """One pause, to the moment or to the deadline, whichever is sooner."""

    def pause(checks: int, waited: timedelta) -> timedelta:
        left = timedelta(seconds=as_moment(due()).timestamp() - pendulum.now().timestamp())
        return max(min(left, timeout - waited), timedelta(seconds=1))

    return pause


def today_at(at: TimeOfDay, zone: str = "UTC", *, today_in: str | None = None) -> datetime:
    today = pendulum.today(today_in or zone)
    return pendulum.instance(datetime.combine(today, at, tzinfo=None), tz=zone)


def clock_is_past(at: TimeOfDay, zone: str = "UTC") -> bool:
    """True from that time of day until midnight."""
    return pendulum.now(zone).time() > at


def as_minutes(length: timedelta | float | str) -> timedelta:
    return length if isinstance(length, timedelta) else timedelta(minutes=int(length))


def falls_on(moment: datetime, days: str | Iterable[str]) -> bool:
    names = [days] if isinstance(days, str) else days
    return moment.weekday() in {pendulum.WeekDay[name.upper()] for name in names}
