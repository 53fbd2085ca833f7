"""A task's `sla`: events from the flow, and an automation that alerts when too few come in time."""

from collections.abc import Iterable
from typing import Any

from advisor.durations import in_code, in_words
from advisor.sensors.call import Call

SHORTEST = 10  # seconds: Prefect watches no shorter period


def sla_of(call: Call) -> float | None:
    """Its seconds, where an automation can watch it: that counts the tasks of each scheduled run."""
    task, value = call.task, call.value("sla")
    watched = call.around.target.airflow_before(3) and call.around.schedule.ticks
    if not (watched and value and value.kind == "duration") or task.repeats or task.only_if:
        return None
    return float(value.data) if isinstance(value.data, int | float) and value.data >= SHORTEST else None


def sla_hooks(call: Call) -> list[str]:
    if not (seconds := sla_of(call)):
        return []
    call.changed("sla", f"An automation alerts when a scheduled run has not got past this in {in_words(seconds)}.")
    return [f"meets_sla({in_code(seconds)})"]


def tasks_by_sla(calls: Iterable[Call]) -> dict[float, list[str]]:
    found: dict[float, list[str]] = {}
    for call in calls:
        if seconds := sla_of(call):
            found.setdefault(seconds, []).append(call.task.key)
    return found


def sla_alerts(flow_name: str, calls: Iterable[Call]) -> list[dict[str, Any]]:
    """One alert for a run, however many of its tasks are late."""
    return [
        {
            "name": f"{flow_name}: SLA of {seconds:.0f} seconds",
            "description": f"A run of {flow_name} was due {in_words(seconds)} ago, and has not finished "
            + (tasks[0] if len(tasks) == 1 else f"all of the {len(tasks)} tasks with that SLA")
            + ".",
            "trigger": {
                "type": "event",
                "posture": "Proactive",
                "after": ["sla.started"],
                "expect": ["sla.met"],
                "match": {"sla": f"{flow_name} in {seconds:.0f}s"},
                "for_each": ["prefect.resource.id"],
                "threshold": len(tasks),
                "within": seconds,
            },
        }
        for seconds, tasks in tasks_by_sla(calls).items()
    ]
