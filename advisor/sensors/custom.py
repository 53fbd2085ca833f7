"""Sensors whose class the upload defines. The class stays as written, and the task calls its `poke`."""

import dataclasses
import re

from msgspec.structs import replace

from advisor.model import CustomClass, Task, Value
from advisor.sensors import library
from advisor.sensors.call import Call, called
from advisor.sensors.context import context_entries, current_context, entries_for
from advisor.sensors.custom_loop import own_wait, waits_itself
from advisor.sensors.custom_source import NEVER_CALLED, ClassSource, class_source, review_differences, review_the_wait
from advisor.sensors.custom_templates import filling, templates_of
from advisor.sensors.family import Check, Family
from advisor.sensors.library_paths import todays_path
from advisor.sensors.lifecycle import TASK_ARGUMENTS, executed, keywords_for, poked
from advisor.writing.fitting import is_operator, parameters_of
from advisor.writing.standins import candidate, replacement

BASE = "BaseSensorOperator"
ROOTS = (BASE, "BaseOperator")  # which have no arguments, templates or context of their own
OLD_SSH = "SSHExecuteOperator"


def custom_family(sensor: Task) -> Family | None:
    """None for a subclass that only fills in its parent's arguments."""
    if sensor.custom is None:
        return None
    if not (waits_itself(sensor) or any(may_override(sensor, name) for name in sensor.custom.methods)):
        return None
    return dataclasses.replace(library.library_family(sensor), name=sensor.class_name, check=check, templated=())


def may_override(sensor: Task, method: str) -> bool:
    """A private method that an official parent lacks only helps the constructor."""
    facts = library.facts_about(sensor)
    is_private = method.startswith("_") and not method.startswith("__")
    helps = facts and is_private and method not in (*facts.private_methods, *NEVER_CALLED)
    return method != "__init__" and not helps


def check(call: Call) -> Check:
    task, custom, sensor = call.task, call.task.custom, call.local("sensor")
    assert custom
    source = class_source(custom.name, custom.methods, tuple(call.around.closure([custom.name])))
    for name in task.arguments.keys() - TASK_ARGUMENTS if task.base not in ROOTS else ():
        call.account(name, "carried", f"{task.class_name} passes it to {task.base}.")
    stood_in = is_operator(task.base) and any(
        candidate(each) == task.base and replacement(call.around, each) for each in source.definitions
    )
    if reason := obstacle(call, custom, source, stood_in=stood_in):
        call.manual(f"{task.class_name} {reason}. Write its check here.")
        return Check("False", repr(task.key))
    making, passed = construction(call, custom, source, sensor, stood_in=stood_in)
    code = Value(passed.code, names=(custom.name, *passed.names), words=passed.words)
    context = context_entries(call, code, ["ti"] * bool(re.search(r"\bself\.xcom_pu(sh|ll)\b", source.text)))
    making = [*current_context(call, code), *making]
    review_differences(call, custom, source)
    if not stood_in and task.base not in ROOTS:
        context = library.provider_context(call) | context
    if waits_itself(task):
        return own_wait(call, source, sensor, making, context, stood_in=stood_in)
    review_the_wait(call, custom, source)
    prepares = "pre_execute" in custom.methods
    if not stood_in:
        return executed(call, sensor, making, context, library=True)
    if {"execute", "post_execute"} & {*custom.methods}:
        return executed(call, sensor, making, context, library=False, prepares=prepares)
    return poked(call, sensor, making, context, prepares=prepares, keeps=custom.stateful or source.may_keep_state)


def obstacle(call: Call, custom: CustomClass, source: ClassSource, *, stood_in: bool) -> str | None:
    task = call.task
    if waits_itself(task) and "defer" in source.read_from_self:
        return "hands its wait to Airflow's triggerer, which a flow does not have"
    if task.base == "BaseOperator" and "execute" not in custom.methods:
        return "has no `execute`, and nothing else calls its `poke`"
    if task.base == BASE and "poke" not in custom.methods:
        if "defer" in source.read_from_self:
            return library.OBSTACLES["triggerer"]
        return None if "execute" in custom.methods else "has no `poke`"
    beyond = {"get_dag", "upstream_task_ids", "downstream_task_ids"}
    if re.search(r"\bself\.dag\b(?!\.dag_id\b)", source.text):
        beyond.add("dag")
    if needed := sorted(source.read_from_self & beyond):
        return f"reads `self.{needed[0]}`, which exists only inside Airflow"
    path = todays_path(library.origin(task)) if task.base_module else None
    reason = library.obstacle(task, path) if task.base not in ROOTS and not stood_in else None
    if reason == library.OBSTACLES["triggerer"] and "poke" in custom.methods:
        return None
    return reason and f"extends {task.base}, which {reason}"


def construction(
    call: Call, custom: CustomClass, source: ClassSource, sensor: str, *, stood_in: bool
) -> tuple[list[str], Value]:
    """The statements that make the sensor, and all that is passed to it as one value."""
    task, facts = call.task, library.facts_about(call.task)
    is_library = not stood_in and task.base not in ROOTS
    unknown_fields = tuple(sorted(custom.arguments.keys() - TASK_ARGUMENTS)) if is_library else ()
    if task.base == OLD_SSH and "template_fields" not in source.text:
        unknown_fields = ("bash_command", "env")
    templates = templates_of(
        source,
        custom.name,
        tuple(custom.arguments),
        custom.template_fields,
        facts.template_fields if facts else unknown_fields,
    )
    loads_files = "template_ext" in source.text or task.base not in ROOTS
    templated = [name for name, each in custom.arguments.items() if loads_files or not names_file(each)]
    own = dataclasses.replace(
        call,
        task=replace(task, arguments=custom.arguments),
        templated=tuple(templates.arguments.intersection(templated)),
        fates={},
    )
    names = passed_names(call, custom, source, parameters_of(task.base) if stood_in else set())
    rest = [name for name, each in custom.arguments.items() if name not in {*names, *TASK_ARGUMENTS} and each.inherited]
    arguments = [*keywords_for(own, names), *(library.default_args(own, rest) if is_library else ())]
    call.fates |= {name: fate for name, fate in own.fates.items() if name not in TASK_ARGUMENTS & task.arguments.keys()}
    values = [value for name in names if (value := own.value(name))]
    rendered = [name for name in names if name in own.templated and custom.arguments[name].rendered]
    if templates.reworked and (rendered or templates.written):
        call.review(f"{task.class_name} works on its template fields before Airflow renders them. Check the result.")
    endings = tuple(re.findall(r"""["'](\.\w+)["']""", " ".join(re.findall(r"template_ext.*", source.text))))
    endings = endings or (".sh", ".bash") * (task.base == OLD_SSH)
    for name in (each for each in own.templated if each not in rendered):
        if isinstance(text := custom.arguments[name].data, str) and text.endswith(endings):
            own.manual(f"Airflow read `{name}` from the file {text}. Put that file's text here.", name)
    making = [f"{sensor} = {called(custom.name, *arguments)}", *filling(call, sensor, templates.written)]
    passed = Value(
        ", ".join(each.code for each in values),
        names=tuple(name for each in values for name in each.names),
        words=tuple(word for each in values for word in each.words),
    )
    return [*making, *placement(call, source, sensor, stood_in=stood_in)], passed


def passed_names(call: Call, custom: CustomClass, source: ClassSource, for_the_base: set[str]) -> list[str]:
    names = [name for name, value in custom.arguments.items() if source.takes(name, value, for_the_base)]
    unreached = [name for name in names if name in custom.undecorated and custom.arguments[name].inherited]
    if not (unreached and call.around.target.airflow_before(2, 1)):
        return names
    call.info(
        f"Before 2.1, default_args reached only a constructor marked `@apply_defaults`. So {call.task.class_name} "
        f"keeps its own default for {', '.join(f'`{name}`' for name in unreached)}."
    )
    return [name for name in names if name not in unreached]


def names_file(value: Value) -> bool:
    """The reader takes these for template files, which a class reads only if it has `template_ext`."""
    return value.kind == "constant" and str(value.data).endswith((".sql", ".hql", ".sh", ".bash"))


def placement(call: Call, source: ClassSource, sensor: str, *, stood_in: bool) -> list[str]:
    """What a task learnt from its DAG, where the class reads it."""
    statements = []
    if not stood_in and {"dag", "dag_id"} & source.read_from_self:
        call.manual(f"{call.task.class_name} reads its DAG's id, and Airflow's own base class has no DAG here.")
    if "dag_id" in source.read_from_self:
        statements.append(f"{sensor}.dag_id = {call.around.dag.dag_id!r}")
    if "dag" in source.read_from_self:
        statements.append(f"{sensor}.dag = SimpleNamespace(dag_id={call.around.dag.dag_id!r})")
    if "task_id" in source.read_from_self and call.task.groups:
        statements.append(f"{sensor}.task_id = {call.code('task_id')}")
    if "params" in source.read_from_self:
        statements.append(f"{sensor}.params = {entries_for(call, ['params'])['params']}")
    return statements
