"""Arguments that read the clock, and what the sensors that wait for it share."""

import re

from msgspec.structs import replace

from advisor.schedules import Schedule, placed_in_time
from advisor.sensors.call import Call
from advisor.sensors.family import Check

READS_CLOCK = re.compile(r"\b(now|utcnow|today|days_ago)\(|\btime\(\)")
GIVES_TEXT = re.compile(r"""^(f?["']|str\()|\.(strftime|format|isoformat|to_date_string)\([^()]*\)$""")
KEPT_OTHERWISE = ("task_id", "target_time", "newer_than")


def is_relative(call: Call, name: str) -> bool:
    """Whether an argument reads the clock, and so differs each time that it is worked out."""
    value = call.value(name)
    parts = [value.code, *(each.code for each in call.around.closure(value.names))] if value else []
    return any(map(READS_CLOCK.search, parts))


def reloaded_for_each_check(call: Call) -> bool:
    """In reschedule mode Airflow loads the DAG and renders its templates anew. Otherwise it does so once."""
    return call.peek("mode") == "reschedule" and not is_deferred(call)


def is_deferred(call: Call) -> bool:
    return call.task.base.endswith("Async") or call.peek("deferrable") not in (None, False)


def kept_if_relative(call: Call, name: str, moment: str) -> str:
    return f"as_first_seen({moment})" if is_relative(call, name) and not reloaded_for_each_check(call) else moment


def keep_relative_text(call: Call) -> None:
    """A name made from today's date must not move on at midnight, in the middle of the wait."""
    if call.task.custom or reloaded_for_each_check(call):
        return
    kept = {}
    for name, given in call.task.arguments.items():
        value = call.value(name)
        is_text = value and (value.kind == "text" or (value.kind == "code" and GIVES_TEXT.search(value.code)))
        if value and is_text and name not in KEPT_OTHERWISE and is_relative(call, name):
            fixed = replace(value, code=f"as_first_written({name!r}, {value.code})")
            kept[name] = fixed if value is given else replace(given, rendered=fixed)
    call.task = replace(call.task, arguments=call.task.arguments | kept)


def wait_until(call: Call, moment: str, limit: str | None = None) -> Check:
    """A wait that Airflow did not poll: it ends at the moment itself."""
    for name in ("start_from_trigger", "end_from_trigger", "trigger_kwargs"):
        call.dropped(name, "Prefect has no triggerer.")
    return Check(f"has_passed({moment})", repr("The time has not come"), due=moment, limit=limit)


def dag_zone(call: Call) -> str:
    """A DAG's zone is its start date's."""
    if call.around.dag.bare:
        call.info("There is no DAG here, so the time is taken to be in UTC. Paste the DAG too, to get its time zone.")
    placed = placed_in_time(Schedule(zone=""), call.around.dag, catchup=False)
    if placed.findings:
        call.review("The DAG's time zone could not be read from `start_date`, so this time is taken to be in UTC.")
    return placed.zone
