"""Success and failure callbacks become hooks, where their code can run without Airflow."""

from __future__ import annotations

import re
from dataclasses import replace

from advisor.model import Value
from advisor.sensors.call import Call, called
from advisor.sensors.context import BEYOND_US, KEYS, keys_read
from advisor.writing.functions import examine, run_time_names
from advisor.writing.standins import from_airflow, replacement

HOOKS = {"on_failure_callback": "on_failure", "on_success_callback": "on_completion"}
# What runtime/callbacks.py offers.
OFFERED_KEYS = {"run_id", "logical_date", "execution_date", "ds", "ds_nodash", "ts", "ti", "task_instance"}
OFFERED_KEYS |= {"task", "dag", "dag_run"}
LACKING_KEYS = KEYS - OFFERED_KEYS | {"try_number", "map_index_template", "expanded_ti_count"}
FROM_PREFECT = ("try_number", "start_date", "end_date", "duration")
LACKING = {word for words in BEYOND_US.values() for word in words.split()} - {*FROM_PREFECT, "log_url", "timezone"}
LACKING |= {"xcom_pull", "xcom_push", "conf", "state", "get_state", "data_interval_start", "data_interval_end"}
LACKING |= {"operator", "operator_name", "task_type", "pool", "queue", "job_id", "mark_success_url", "log_filepath"}
LACKING |= {"tags", "fileloc", "description", "params", "email", "prev_attempted_tries", "task_display_name"}
LACKING |= {"dag_display_name", "is_eligible_to_retry", "queued_dttm", "task_group", "clear", "key"}


def callback_hooks(call: Call, adapter: str, *, can_skip: bool = False) -> dict[str, list[str]]:
    """Option of @task or @flow -> its hooks. `adapter` is the runtime's function that makes one."""
    hooks = {}
    for name, option in HOOKS.items():
        value = call.value(name)
        if value is None or not (callbacks := value.items if value.kind == "list" else (value,)):
            continue
        trial, obstacle = tried(call, value)
        if obstacle:
            message = f"`{name}` is not called: {obstacle}. Write an `{option}` hook, or use an automation."
            call.review(message, name)
            call.account(name, "manual", message)
            continue
        call.use(name)
        call.changed(name, f"An `{option}` hook.")
        call.findings += trial.findings
        call.blocks |= trial.blocks
        call.packages |= trial.packages
        on_skip = ["on_own_skip=True"] * (can_skip and option == "on_completion" and skip_counts_as_success(call))
        hooks[option] = [called(adapter, each.code, *on_skip) for each in callbacks]
    return hooks


def skip_counts_as_success(call: Call) -> bool:
    why = "From 2.4 to 2.11, Airflow calls `on_success_callback` also when a task skips itself; 3 does not."
    return call.before_airflow_3(why) and not call.around.target.airflow_before(2, 4)


def tried(call: Call, value: Value) -> tuple[Call, str | None]:
    """What carrying the callback would bring, and what stands in the way. A DAG's tasks mostly share one."""
    if run_time_names(call, set(value.names)):
        return call, "it is known only inside a run"
    memory = call.around.worked_out.setdefault("callbacks", {})
    if value.code not in memory:
        definitions = call.around.closure(value.names)
        sources = {each.name: each.code for each in definitions if not each.imports}
        alone = replace(call.around, worked_out={"sources": sources | {f"task {call.task.key}": f"({value.code})"}})
        trial = Call(call.task, alone)
        memory[value.code] = trial, needs_airflow(trial, call, value) or unmet_reading(trial, value)
    found: tuple[Call, str | None] = memory[value.code]
    return found


def needs_airflow(trial: Call, call: Call, value: Value) -> str | None:
    definitions = trial.around.closure(value.names)
    if missing := [each for each in definitions if each.name in value.names and each.imports and each.findings]:
        return f"`{missing[0].name}` is not in the upload"
    for each in filter(from_airflow, definitions):
        stood_in = replacement(trial.around, each) and replacement(call.around, each)
        # A hook has no current context, and its `exception` is not one of Airflow's classes.
        tested = any(re.search(rf"isinstance\(.*\b{each.name}\b", other.code) for other in definitions)
        if not stood_in or tested or stood_in == "get_current_context":
            return f"it uses Airflow's `{each.name}`"
    examine(trial, set(value.names))
    if any(each.level == "manual" for each in (*trial.findings, *value.findings)):
        return "its code cannot be carried over as it is"
    return None


def unmet_reading(trial: Call, value: Value) -> str | None:
    definitions = trial.around.closure(value.names)
    text = "\n".join([value.code, *(each.code for each in definitions)])
    keys = keys_read(trial, text, definitions)
    words = set(re.findall(r"[\w\])]\.(\w+)", re.sub(r"(?m)^\s*(#|from |import ).*", "", text)))
    if lacking := sorted(keys & LACKING_KEYS) or sorted(words & LACKING):
        return f"it reads `{lacking[0]}`, which a hook is not given"
    if any(each.project_files for each in definitions if each.name in value.names):
        trial.review(f"`{value.code}` is in a module of yours. Its context holds only ids, dates and `exception`.")
    if "run_id" in keys | words:
        examine(trial, {"run_id"})
    if approximate := [word for word in FROM_PREFECT if word in words]:
        trial.review(f"A callback reads `{approximate[0]}`. It is Prefect's, where a check may count as a try.")
    if "log_url" in words:
        trial.info("In a callback, `ti.log_url` leads to the run in Prefect.")
    return None
