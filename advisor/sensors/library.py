"""Sensors with no native conversion: the provider's own class runs inside the task, as a library."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

from advisor.model import Task
from advisor.sensors.call import Call, called
from advisor.sensors.context import as_dict, entries_for
from advisor.sensors.family import DEFAULT_POKE_INTERVAL, DEFAULT_TIMEOUT, Check, Family
from advisor.sensors.library_paths import AIRFLOW, import_statement, packages_for, todays_path
from advisor.sensors.lifecycle import TASK_ARGUMENTS, executed, keywords_for

OBSTACLES = {
    "database": "reads Airflow's own database, which a flow does not have",
    "triggerer": "has no `poke`: it waits only in Airflow's triggerer",
}
DATES = ("ds", "ds_nodash", "ts", "logical_date", "execution_date", "data_interval_start", "data_interval_end")


class Facts(NamedTuple):
    """A row of library.tsv, which is read from the providers' source."""

    template_fields: tuple[str, ...]
    context: tuple[str, ...]
    poke_interval: float
    timeout: float
    required: tuple[str, ...]
    private_methods: tuple[str, ...]
    obstacle: str | None  # why it cannot run outside Airflow


@cache
def official_facts() -> dict[str, Facts]:
    lines = Path(__file__).with_name("library.tsv").read_text(encoding="utf-8").splitlines()
    return {
        row["class"]: Facts(
            tuple(row["template_fields"].split()),
            tuple(row["context"].split()),
            float(row["poke_interval"] or DEFAULT_POKE_INTERVAL),
            float(row["timeout"] or DEFAULT_TIMEOUT),
            tuple(row["required"].split()),
            tuple(row["private_methods"].split()),
            OBSTACLES.get(row["obstacle"]),
        )
        for row in csv.DictReader(lines, delimiter="\t")
    }


def origin(sensor: Task) -> str:
    return f"{sensor.base_module}.{sensor.base}"


def facts_about(sensor: Task) -> Facts | None:
    """None for a third party's class, even one with an official name."""
    return official_facts().get(sensor.base) if origin(sensor).startswith(("airflow.", "astronomer.")) else None


def library_family(sensor: Task) -> Family:
    if (facts := facts_about(sensor)) is None:
        return Family(sensor.base, check, "", templated=tuple(sensor.arguments.keys() - TASK_ARGUMENTS))
    return Family(
        sensor.base, check, "", facts.template_fields, poke_interval=facts.poke_interval, timeout=facts.timeout
    )


def check(call: Call) -> Check:
    task, sensor = call.task, call.local("sensor")
    path = todays_path(origin(task)) if task.base_module else None
    if reason := obstacle(task, path):
        for name in task.arguments.keys() - TASK_ARGUMENTS:
            call.account(name, "manual", "For the check that you write.")
        call.manual(f"{task.base} {reason}. Write its check here.")
        return Check("False", repr(task.key))
    assert path
    name = call.local(task.base)
    call.imports[name] = import_statement(path, name)
    call.packages.update(packages_for(path))
    package = packages_for(path)[-1].partition("=")[0] if facts_about(task) else path.partition(".")[0]
    call.review(
        f"{task.base} runs as a library, from {package}, so the worker needs Airflow installed. "
        "It reads each connection from AIRFLOW_CONN_<ID>."
    )
    own = [each for each in task.arguments if each not in TASK_ARGUMENTS]
    explicit = [each for each in own if not task.arguments[each].inherited]
    arguments = [f"task_id={task.key!r}", *keywords_for(call, explicit), *call.keywords("soft_fail")]
    arguments += default_args(call, [each for each in own if each not in explicit])
    if call.known("deferrable"):
        call.info("There is no triggerer here, so the sensor's `poke` does the checking.", "deferrable")
    return executed(call, sensor, [f"{sensor} = {called(name, *arguments)}"], provider_context(call), library=True)


def obstacle(sensor: Task, path: str | None) -> str | None:
    if sensor.base_module is None:
        return "is neither defined nor imported in the source. Add its definition"
    if path is None:
        return "is gone from today's Airflow"
    if sensor.base == "BaseSensorOperator":
        return "has no `poke`"
    return facts.obstacle if (facts := facts_about(sensor)) else None


def default_args(call: Call, names: list[str]) -> list[str]:
    """Airflow's classes pick out of these what they take."""
    return [f"default_args={as_dict({name: call.code(name) for name in names})}"] if names else []


def provider_context(call: Call) -> dict[str, str]:
    call.packages.add(AIRFLOW)
    if facts := facts_about(call.task):
        return entries_for(call, facts.context)
    schedule = call.around.schedule
    dates = () if schedule.ticks and schedule.data_intervals is None else DATES
    call.review(
        f"The source of {call.task.base} is not here. Check its package's name, its own defaults for `poke_interval` "
        f"and `timeout`, and that it needs no more context than {'dates and ' * bool(dates)}XComs. "
        "Every argument is treated as a template."
    )
    return entries_for(call, ("ti", "task_instance", *dates))
