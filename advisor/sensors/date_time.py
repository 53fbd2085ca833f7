"""DateTimeSensor: true once now is later than the target."""

import re
from dataclasses import replace

from advisor.sensors.call import Call
from advisor.sensors.family import Check, ClockTime, Family
from advisor.sensors.moments import kept_if_relative, wait_until

BASE = r"(logical_date|data_interval_start|data_interval_end|next_logical_date)"
SHIFTS = {"days": 86400, "hours": 3600, "minutes": 60}


def check(call: Call) -> Check:
    target = call.local("target")
    setup = (f"{target} = {kept_if_relative(call, 'target_time', call.required('target_time'))}",)
    return Check(f"has_passed({target})", f'f"It is not yet {{{target}}}"', setup)


def check_deferred(call: Call) -> Check:
    return wait_until(call, kept_if_relative(call, "target_time", call.required("target_time")))


def clock(call: Call) -> ClockTime | None:
    """The usual spellings of "this run's day, at such an hour"."""
    if not (target := call.value("target_time")):
        return None
    pieces = target.items if target.kind == "text" else (target,)
    if len(pieces) == 2 and pieces[0].code == "ds" and pieces[1].kind == "constant":
        time = re.fullmatch(r"[T ](\d\d):(\d\d)(:00)?(Z|\+00:00)?", str(pieces[1].data))
        return ClockTime("logical_date", int(time[1]), int(time[2])) if time else None
    steps = r"(?:\.replace\(([\w=, ]*)\))?(?:(?:\.add| \+ timedelta)\(([\w=, ]*)\))?"
    if len(pieces) != 1 or not (form := re.fullmatch(rf"\(?{BASE}{steps}\)?", pieces[0].code)):
        return None
    fixed, moved = (dict(re.findall(r"(\w+)=(\w+)", text or "")) for text in (form[2], form[3]))
    fixed = {
        unit: count for unit, count in fixed.items() if (unit, count) not in (("second", "0"), ("microsecond", "0"))
    }
    if set(fixed) - {"hour", "minute"} or set(moved) - set(SHIFTS) or (form[3] and not moved):
        return None
    if not all(count.isdigit() for count in (*fixed.values(), *moved.values())):
        return None
    return ClockTime(
        "logical_date" if form[1] in ("logical_date", "data_interval_start") else "data_interval_end",
        int(fixed["hour"]) if "hour" in fixed else None,
        int(fixed["minute"]) if "minute" in fixed else None,
        sum(int(count) * SHIFTS[unit] for unit, count in moved.items()),
    )


DATE_TIME = Family(
    "DateTimeSensor",
    check,
    templated=("target_time",),
    clock=clock,
    example="""with DAG("midday_report", start_date=datetime(2024, 1, 1), schedule_interval="@daily"):
    DateTimeSensor(
        task_id="past_midday",
        target_time="{{ data_interval_end.replace(hour=12) }}",
    )
""",
)
DATE_TIME_ASYNC = replace(
    DATE_TIME,
    name="DateTimeSensorAsync",
    check=check_deferred,
    deferrable=True,
    example=DATE_TIME.example.replace("DateTimeSensor", "DateTimeSensorAsync"),
)
