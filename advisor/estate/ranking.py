"""What to convert first: the sensors that spend the most time waiting."""

from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING

from advisor.estate.history import DAY, History, Name, Waits
from advisor.model import Dag, Record, Task
from advisor.schedules import Schedule
from advisor.values import seconds_of

if TYPE_CHECKING:
    from advisor.convert import Conversion

YEAR = (datetime(2024, 12, 31, 12), datetime(2025, 12, 31, 12))


class Cost(Record, frozen=True, order=True, gc=False):
    """A sensor's time spent waiting. The greater of two ranks first, so a measured one comes before any bound."""

    measured: bool  # else it is an upper bound: every run waits until it gives up
    daily: float  # seconds a day; 0 where the timeout is not known


def cost_of(waits: Waits | None, days: int, timeout: float | None, cut_off: float | None, runs: float) -> Cost:
    if waits:
        return Cost(True, waits.total / days)
    if timeout is None or cut_off is None:
        return Cost(False, (timeout or cut_off or 0) * runs)
    return Cost(False, min(timeout, cut_off) * runs)


def figures(cost: Cost, waits: Waits | None, *, holds_slot: bool) -> dict[str, object]:
    """As JSON shows them, in seconds."""
    daily = round(cost.daily, 3) if cost.measured or cost.daily else None
    return {
        "basis": "history" if cost.measured else "upper bound",
        "waited_per_day": daily,
        "held_per_day": daily if holds_slot else 0,
        "runs": waits.runs if waits else None,
        "total": waits.total if waits else None,
        "typical": waits.typical if waits else None,
    }


def cut_off(sensor: Task) -> float | None:
    """The longest that `execution_timeout` lets all tries wait. In reschedule mode it limits just one check."""
    given = sensor.arguments
    if "execution_timeout" not in given or ("mode" in given and given["mode"].data != "poke"):
        return None
    limit = seconds_of(given["execution_timeout"])
    retries = seconds_of(given["retries"]) if "retries" in given else 0
    return limit * (retries + 1) if limit and retries is not None else None


def runs_a_day(schedule: Schedule) -> float:
    """A DAG that is started by hand or by data counts as daily."""
    if schedule.every:
        return DAY / schedule.every
    return _cron_runs(schedule.cron) if schedule.cron else 1


@lru_cache(maxsize=4096)
def _cron_runs(cron: str) -> float:
    from croniter import croniter

    minutes, hours = croniter.expand(cron)[0][:2]
    daily = (60 if minutes == ["*"] else len(minutes)) * (24 if hours == ["*"] else len(hours))
    return daily * _share_of_days(cron.split(maxsplit=2)[2])


@lru_cache(maxsize=4096)
def _share_of_days(fields: str) -> float:
    from croniter import CroniterBadDateError, croniter

    (_, _, days, months, weekdays), nth = croniter.expand(f"0 0 {fields}")
    if days == months == ["*"] and not nth:
        return 1 if weekdays == ["*"] else len(weekdays) / 7
    try:
        ticks = croniter(f"0 0 {fields}", YEAR[0]).all_next(datetime)
        return sum(1 for _ in takewhile(lambda tick: tick < YEAR[1], ticks)) / 365
    except CroniterBadDateError:  # the 31st of February
        return 0


def name_of(dag: Dag, sensor: Task) -> Name:
    return dag.dag_id or "", sensor.task_id or sensor.key


def by_cost(conversions: Iterable["Conversion"], history: History | None) -> list[tuple["Conversion", str, Cost]]:
    """Each sensor's conversion, task key and cost. Equals stay in the order of the source."""
    waits, days = (history.by_name(), history.days) if history else ({}, 1)
    found = []
    for conversion in conversions:
        plan = conversion.plan
        for key, sensor in plan.sensors.items():
            task = plan.tasks[key]
            own = waits.get(name_of(plan.dag, task))
            cost = cost_of(own, days, sensor.wait.timeout, cut_off(task), runs_a_day(plan.schedule))
            found.append((conversion, key, cost))
    return sorted(found, key=lambda each: each[2], reverse=True)
