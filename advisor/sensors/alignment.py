"""Whether two DAGs' schedules and a delta can ever give the same logical date."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from advisor.durations import in_words
from advisor.schedules import Schedule, schedule_of
from advisor.sensors.call import Call
from advisor.values import known

# A winter and a summer stretch, so that schedules that meet only on one side of a clock change are seen.
SAMPLED_FROM = (datetime(2025, 1, 6, tzinfo=UTC), datetime(2025, 7, 7, tzinfo=UTC))
Ticks = tuple[str | None, float | None, str, datetime]


def report_misalignment(call: Call, lag: float | None) -> None:
    name = call.peek("external_dag_id")
    if not isinstance(name, str) or not (upstream := call.around.others.get(name)):
        return
    ours, theirs = call.around.schedule, schedule_of(upstream, call.around.target)
    if (end := upstream.arguments.get("end_date")) and known(end) is not None:
        call.info(f"`{name}` has an end date. After it, no run comes and this wait times out.", "external_dag_id")
    if lag is not None and ours.ticks and theirs.ticks and not can_meet(ticks(ours), ticks(theirs), lag):
        call.report(
            "review",
            f"This can never line up: no scheduled run of `{name}` has this DAG's logical date less {in_words(lag)}. "
            "On Airflow too, every scheduled run waited until it timed out.",
            "execution_delta",
        )


def ticks(schedule: Schedule) -> Ticks:
    return schedule.cron, schedule.every, schedule.zone, schedule.anchor


@lru_cache(maxsize=4096)
def can_meet(ours: Ticks, theirs: Ticks, lag: float) -> bool:
    shift = timedelta(seconds=lag)
    try:
        for start in SAMPLED_FROM:
            mine, other = start, start - shift
            for _ in range(200):  # leapfrog: each side jumps to its first tick at or after the other's
                mine = first_tick(ours, other + shift)
                other = first_tick(theirs, mine - shift)
                if other == mine - shift:
                    return True
    except (ValueError, OverflowError, ZoneInfoNotFoundError):
        return True  # nothing can be said
    return False


def first_tick(schedule: Ticks, moment: datetime) -> datetime:
    from croniter import croniter

    cron, every, zone, anchor = schedule
    if every:
        return moment + (anchor - moment) % timedelta(seconds=every)
    just_before = (moment - timedelta(seconds=1)).astimezone(ZoneInfo(zone))
    tick: datetime = croniter(cron or "", just_before).get_next(datetime)
    return tick.astimezone(UTC)
