"""Makes tasks: from operator classes, from `.partial().expand()`, and from calls that could not be read."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection

from advisor.reading import calls, classes, containers, recognition, wiring
from advisor.reading import values as v
from advisor.reading.drafts import DagDraft, GroupDraft, TaskDraft
from advisor.reading.residue import join, overlay, text, to_code
from advisor.reading.state import TASKS, Scope, TooMuch
from advisor.reading.syntax import dotted_name
from advisor.reading.values import MISSING, Arguments, Code, Given, Map, Native, Site, Thing

_PLACEMENT = ("dag", "task_group", "default_args")


def origin(callee: Code) -> str:
    """The dotted name, or for an undefined class its bare name."""
    first = callee.parts[0] if len(callee.parts) == 1 else None
    return callee.dotted or (first.name if type(first) is v.Unknown else "")


def is_task_class(callee: Thing, keywords: Collection[str]) -> bool:
    if type(callee) is v.Class:
        if classes.pokes(callee):
            return True
        return any(is_task_class(each, keywords) for each in callee.ancestors if type(each) is Code)
    return type(callee) is Code and recognition.is_operator(origin(callee), keywords)


def core_of(thing: Thing, kind: type) -> Thing:
    if type(thing) is v.Choice:
        return core_of(thing.then, kind) or core_of(thing.otherwise, kind)
    thing = thing.core if type(thing) is v.Instance else thing
    return thing if type(thing) is kind else None


def placement(
    scope: Scope, arguments: Arguments, keyword: str = "task_group"
) -> tuple[DagDraft | None, GroupDraft | None]:
    context = scope.run.context
    group = core_of(arguments.get(keyword), GroupDraft)
    dag = (
        core_of(arguments.get("dag"), DagDraft) or (group and group.dag) or (context.dags[-1] if context.dags else None)
    )
    if group is None and context.groups and context.groups[-1].dag in (dag, None):
        group = context.groups[-1]
    return dag or (group.dag if group else None), group


def inheritable(value: Thing) -> Map:
    given = containers.as_mapping(value)
    entries = {key: Given(each.value, each.site, True) for key, each in given.entries.items() if type(key) is str}
    return Map(entries, given.unread)


def defaults_for(scope: Scope, arguments: Arguments, keyword: str = "task_group") -> Map:
    dag, group = placement(scope, arguments, keyword)
    layers = [each.defaults for each in (dag, group) if each]
    if "default_args" in arguments.keywords:
        layers.append(inheritable(arguments.get("default_args")))
    if len(layers) == 1:
        return layers[0]
    merged = Map({})
    for layer in layers:
        containers.merge(merged, layer)
    return merged


def full_id(group: GroupDraft | None, own: Thing) -> Thing:
    return text(group.group_id, ".", own) if group and group.prefixes else own


def unused_id(scope: Scope, dag: DagDraft | None, group: GroupDraft | None, own: Thing) -> Thing:
    """A decorated function that is called again gets `__1`, `__2` and so on."""
    used, full = scope.run.ids.get(dag, {}), full_id(group, own)
    if type(full) is not str or full not in used:
        return own
    stem = re.sub(r"__\d+$", "", own)
    return f"{stem}__{used.get(full_id(group, stem) + '__', 0) + 1}"


def claim_id(scope: Scope, dag: DagDraft | None, full: Thing) -> None:
    if type(full) is str:
        used = scope.run.ids.setdefault(dag, {})
        used[full] = 0
        if "__" in full and (match := re.fullmatch(r"(.*__)(\d{1,9})", full, re.DOTALL)):
            used[match[1]] = max(used.get(match[1], 0), int(match[2]))


def construct(scope: Scope, callee: Code, arguments: Arguments, instance: v.Instance | None = None) -> TaskDraft:
    dotted = origin(callee)
    module, _, written = dotted.rpartition(".")
    base, deferred = recognition.todays_class(dotted)
    is_sensor = recognition.is_sensor(dotted, arguments.keywords)
    if instance and instance.given:
        own = {name: instance.given.keywords[name] for name in _PLACEMENT if name in instance.given.keywords}
        arguments = Arguments(instance.given.site, arguments.positional, own | arguments.keywords, arguments.unread)
        is_sensor |= classes.pokes(instance.of)
    task = add(scope, arguments, instance.of.name if instance else written, base, module or None, is_sensor)
    if deferred:
        task.arguments["deferrable"] = Given(
            True, Site(arguments.site.source, getattr(arguments.site.node, "func", arguments.site.node))
        )
    task.findings += [part.finding for part in callee.parts if type(part) is v.Import and part.finding]
    if instance and instance.given and instance.defaults:
        task.instance = instance
        task.given = {
            name: given
            for name, given in (instance.defaults.entries | instance.given.keywords).items()
            if name not in _PLACEMENT
        }
        task.given |= classes.positional_names(instance.of, instance.given)
        for given in task.given.values():
            wiring.follow_outputs(scope, task, given.value)
    elif [given for given in arguments.positional if given.value is not task.arguments.get("task_id", given).value]:
        note(task, "review", "Its positional arguments were not read. Pass them by name.")
    return task


def note(task: TaskDraft, level: Thing, message: str) -> None:
    if (finding := task.site.source.finding(level, message, task.site.node)) not in task.findings:
        task.findings.append(finding)


def add(
    scope: Scope, arguments: Arguments, class_name: str, base: str, module: str | None, is_sensor: bool
) -> TaskDraft:
    run = scope.run
    if len(run.tasks) >= TASKS:
        raise TooMuch(f"It makes more than {TASKS:,} tasks.")
    run.fruitful_step = run.steps
    dag, group = placement(scope, arguments)
    defaults = defaults_for(scope, arguments)
    own = arguments.keywords
    if arguments.positional and "task_id" not in own and not is_sensor:
        own = {"task_id": arguments.positional[0]} | own
    merged = Map(dict(defaults.entries))
    containers.merge(
        merged, Map(own, arguments.unread if defaults.entries and not any(map(_is_unknown, arguments.unread)) else ())
    )
    given = {
        recognition.todays_argument(base, name): each for name, each in merged.entries.items() if name not in _PLACEMENT
    }
    task_id = given["task_id"].value if "task_id" in given else None
    if task_id is not None:
        task_id = full_id(group, classes.plain_member(task_id))
        given["task_id"] = Given(task_id, given["task_id"].site)
        claim_id(scope, dag, task_id)
    task = TaskDraft(task_id, class_name, base, module, is_sensor, arguments.site, given, run.context.entry, dag, group)
    task.guards, task.called_from, task.supposed = run.guards, run.called_from(), run.context.supposed
    run.tasks.append(task)
    for each in group.lineage() if group else ():
        each.tasks.append(task)
    for each_given in (*own.values(), *(guard.over for guard in run.guards if type(guard) is v.Loop and guard.mapped)):
        wiring.follow_outputs(scope, task, each_given.value)
    if defaults.unread:
        note(task, "review", "Its default_args could not be read in full. They might set a timeout or retries.")
    if arguments.unread:
        note(task, "review", "It is given `**` arguments that could not be read. They might set a timeout or retries.")
    if dag is None and type(unread := arguments.get("dag")) is Code:
        level = "info" if _is_unknown(unread) else "review"
        note(task, level, "Its DAG is not in the source, so the schedule and default_args are not known.")
    return task


def _is_unknown(code: Code) -> bool:
    return len(code.parts) == 1 and type(code.parts[0]) is v.Unknown


def set_argument(scope: Scope, task: TaskDraft, name: str, given: Given) -> None:
    """`task.timeout = 60`, after the task was made."""
    if name == "dag":
        task.dag = core_of(given.value, DagDraft) or task.dag
        return
    building = task.instance is not None and not task.instance.built
    if name.startswith("_") or (building and name not in recognition.BASE_ARGUMENTS and name not in task.arguments):
        return
    old = task.arguments[name].value if name in task.arguments else MISSING
    task.arguments[name] = Given(overlay(scope.run.guards_since(task.guards), given.value, old), given.site)
    if task.instance and not building:
        task.given[name] = task.arguments[name]
    wiring.follow_outputs(scope, task, given.value)


def adopt(scope: Scope, thing: Thing) -> Thing:
    """A call that could not be followed, but is used as a task, becomes one so that its edges are kept."""
    if type(thing) is not Code or any(type(each) in (TaskDraft, GroupDraft) for each in thing.holds):
        return thing
    if thing.made_by and len(thing.made_by) > 2:
        thing.holds = (thing.made_by[2],)
    elif thing.made_by:
        callee, arguments = thing.made_by
        name = dotted_name(getattr(arguments.site.node, "func", None)).rpartition(".")[2] or "task"
        module = (getattr(callee, "dotted", None) or "").rpartition(".")[0]
        dags = dict([("dag", given) for given in arguments.positional if type(given.value) is DagDraft][:1])
        task = add(scope, Arguments(arguments.site, [], dags | arguments.keywords), name, name, module or None, False)
        for value in arguments.values:
            wiring.follow_outputs(scope, task, value)
        task.findings += [part.finding for part in to_code(callee).parts if type(part) is v.Import and part.finding]
        note(task, "review", f"`{name}` could not be read, so what it makes is not known. It may be a sensor.")
        thing.made_by.append(task)
        thing.holds = (task,)
    elif _is_unknown(thing) and not scope.run.context.supposed:
        unknown = thing.parts[0]
        if unknown not in scope.run.absent and unknown.site:
            name = unknown.name
            task = scope.run.absent[unknown] = add(scope, Arguments(unknown.site), name, name, None, False)
            note(task, "info", f"The task `{name}` is not defined in the source.")
        return scope.run.absent.get(unknown)
    return thing


def expansion(
    make: Callable[[Scope, Arguments], Thing], fixed: Arguments, own_site: bool = False
) -> Callable[[str], Thing]:
    """The attributes `.expand` and `.expand_kwargs` of something that makes a task."""

    def expand(scope: Scope, arguments: Arguments, by_keyword: bool) -> Thing:
        run, outer = scope.run, scope.run.guards
        keywords, unread = dict(fixed.keywords), fixed.unread + arguments.unread
        mapped = arguments.keywords if by_keyword else dict(zip(["arguments"], arguments.positional, strict=False))
        for name, given in mapped.items():
            item = v.LoopName(name if name.isidentifier() else "item", arguments.site.place)
            run.guards += (v.Loop(Code((item,)), (item,), given, mapped=True),)
            rows = [containers.as_mapping(row) for row in containers.items_of(given.value) or ()]
            if by_keyword:
                keywords[name] = Given(Code((item,)), given.site)
            elif rows and all(
                containers.is_certain(row) and row.entries.keys() == rows[0].entries.keys() for row in rows
            ):
                keywords |= {
                    key: Given(join(item, f"[{key!r}]"), given.site) for key in rows[0].entries if type(key) is str
                }
            else:
                unread += (Code((item,)),)
        result = make(
            scope, Arguments(arguments.site if own_site else fixed.site, list(fixed.positional), keywords, unread)
        )
        run.guards = outer
        return result

    def attribute(name: str) -> Thing:
        if name not in ("expand", "expand_kwargs"):
            return MISSING
        return Native(lambda scope, arguments: expand(scope, arguments, name == "expand"))

    return attribute


def partial(operator: Thing, fixed: Arguments) -> Native:
    def make(scope: Scope, arguments: Arguments) -> Thing:
        return calls.call(scope, operator, arguments)

    return Native(make, attribute=expansion(make, fixed))
