"""The statements that give a flow the dates and values that its tasks read."""

import re
from datetime import timedelta

from advisor.durations import in_code
from advisor.schedules import Schedule
from advisor.sensors.family import ClockTime

FROM_LOGICAL_DATE = {
    "ds": "logical_date.to_date_string()",
    "ds_nodash": 'logical_date.strftime("%Y%m%d")',
    "ts": "logical_date.isoformat()",
    "ts_nodash": 'logical_date.strftime("%Y%m%dT%H%M%S")',
    "ts_nodash_with_tz": 'logical_date.isoformat().replace("-", "").replace(":", "")',
    "run_id": '("scheduled__" if started_by_schedule() else "manual__") + logical_date.isoformat()',
}
STARTED = "flow_run.scheduled_start_time"
LATEST_TICK = f"timetable.latest(in_utc({STARTED}))"


def timetable(schedule: Schedule) -> str:
    if schedule.every:
        return f"IntervalTimetable({in_code(schedule.every)}, datetime.fromisoformat({schedule.anchor.isoformat()!r}))"
    return f"CronTimetable({schedule.cron!r}{'' if schedule.zone == 'UTC' else f', {schedule.zone!r}'})"


def default_date(schedule: Schedule, *, off_tick: bool) -> str:
    """The logical date of a run that was given none. An `off_tick` run is for the latest tick before it."""
    if not schedule.ticks:
        return "manual_run_date()" if schedule.unreadable and schedule.data_intervals is not False else STARTED
    if off_tick:
        return f"timetable.step({LATEST_TICK}, -1)" if schedule.data_intervals else LATEST_TICK
    daily = re.fullmatch(r"(\d+) (\d+) \* \* \*", schedule.cron or "")
    if schedule.data_intervals and daily and schedule.zone == "UTC":  # the commonest case, in a few lines
        return f"daily_run_date(hour={int(daily[2])}, minute={int(daily[1])})"
    if schedule.data_intervals:
        return "timetable.period_start()"
    return STARTED if schedule.zone == "UTC" else "timetable.due()"


def date_statements(schedule: Schedule, default: str, used: set[str]) -> list[str]:
    periods = schedule.ticks and schedule.data_intervals
    lines = [f"logical_date = in_utc(logical_date or {default})"]
    for position, name in enumerate(("data_interval_start", "data_interval_end")):
        if name in used:
            lines.append(f"{name} = {f'timetable.interval(logical_date)[{position}]' if periods else 'logical_date'}")
    for name, direction in (("previous_logical_date", "-1"), ("next_logical_date", "+1")):
        if name in used:
            neighbour = f"timetable.neighbour(logical_date, {direction})"
            lines.append(f"{name} = {neighbour if schedule.ticks else 'logical_date'}")
    lines += [f"{name} = {code}" for name, code in FROM_LOGICAL_DATE.items() if name in used]
    return [f"timetable = {timetable(schedule)}"] * any("timetable." in line for line in lines) + lines


def moved_cron(schedule: Schedule, clock: ClockTime, *, bare: bool, timeout: float | None) -> str | None:
    """The cron line that fires when the wait would end, if that is later on the day of each tick."""
    minute, hour, *days = ("0 0 * * *" if bare else schedule.cron or "* *").split()
    if schedule.every == 86400 and schedule.anchor.second == 0:
        minute, hour, days = str(schedule.anchor.minute), str(schedule.anchor.hour), ["*"] * 3
    if not (minute.isdigit() and hour.isdigit()) or (schedule.zone != "UTC" and not clock.local):
        return None
    tick = timedelta(hours=int(hour), minutes=int(minute))
    moment = timedelta(
        hours=int(hour) if clock.hour is None else clock.hour,
        minutes=int(minute) if clock.minute is None else clock.minute,
        seconds=clock.later,
    )
    if clock.base == "logical_date" and schedule.data_intervals is not False:
        if schedule.data_intervals is None or days != ["*"] * 3:
            return None
        moment -= timedelta(days=1)
    in_time = timeout is not None and (moment - tick).total_seconds() <= timeout
    if not (tick < moment < timedelta(days=1) and in_time) or moment.seconds % 60:
        return None
    return " ".join([str(moment.seconds // 60 % 60), str(moment.seconds // 3600), *days])
