"""Turns the drafts of one DAG into its record."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cache, cached_property

import libcst as cst
from msgspec import structs

from advisor.model import CustomClass, Dag, Finding, Repeat, Task, Value
from advisor.reading import classes, containers, effects, jinja, names
from advisor.reading import values as v
from advisor.reading.describing import Describer, is_text, written
from advisor.reading.drafts import DagDraft, TaskDraft
from advisor.reading.naming import Namer, Needs
from advisor.reading.residue import all_of, has_jinja, to_code
from advisor.reading.state import Run
from advisor.reading.syntax import descendants, dotted_name
from advisor.reading.templates import Templates
from advisor.reading.values import Condition, Given, Thing

_TEMPLATE_FILES = {"sql": (".sql", ".hql"), "hql": (".sql", ".hql"), "bash_command": (".sh", ".bash")}


def _label(value: Thing) -> str:
    """A readable stand-in for an id that is only partly known."""
    if type(value) is str:
        return value.encode(errors="replace").decode()
    pieces = value.pieces if type(value) is v.Text else (to_code(value),)
    words = [
        _label(piece)
        if isinstance(piece, str)
        else next((part.name for part in piece.parts if type(part) in (v.LoopName, v.Unknown, v.Binding)), "")
        for piece in pieces
    ]
    return re.sub(r"_{2,}", "_", "".join(words)).strip("_.")


def _keys(tasks: list[TaskDraft]) -> dict[TaskDraft, str]:
    keys: dict[TaskDraft, str] = {}
    counts: dict[str, int] = {}
    for task in sorted(tasks, key=lambda task: type(task.task_id) is not str):
        key = stem = (task.task_id is not None and _label(task.task_id)) or task.class_name
        while key in counts:
            counts[stem] += 1
            key = f"{stem}_{counts[stem]}"
        counts[key] = 1
        keys[task] = key
    return keys


class DagRecorder:
    def __init__(self, run: Run, dag: DagDraft, tasks: list[TaskDraft], modules: dict[str, str]) -> None:
        self.run, self.dag, self.tasks = run, dag, tasks
        self.keys = _keys(tasks)
        self.namer = Namer(run, run.context.entry, self.keys, modules)
        self.dag_id = dag.dag_id if is_text(dag.dag_id) else None
        self._shared: dict[tuple[Given, str], Value] = {}
        self.arguments: dict[str, Value] = {}

    def record(self) -> Dag:
        dag, source = self.dag, self.dag.site.source
        dates = {name: given for name in ("start_date", "end_date") if (given := dag.defaults.entries.get(name))}
        own = {name: given for name, given in dag.arguments.items() if given.value is not None or name not in dates}
        if "params" in dag.defaults.entries:
            layers = [each.value for each in (own.get("params"), dag.defaults.entries["params"]) if each]
            own["params"] = Given(merged := v.Map({}), own.get("params", dag.defaults.entries["params"]).site)
            for layer in layers:
                containers.merge(merged, containers.as_mapping(layer))
        if self.dag_id is None and dag.dag_id is not None:
            own["dag_id"] = Given(dag.dag_id, dag.site)
        describer = Describer(self.namer, source.path, set())
        self.arguments = {name: describer.describe(given) for name, given in (dates | own).items()}
        tasks = tuple(self.run.count(self._task(task)) for task in self.tasks)
        findings = list(dag.findings)
        for folder in () if dag.bare else self.run.folders_listed:
            message = f"The DAG file lists {folder}. Only the files there that are in the upload were counted."
            findings.append(source.finding("review", message, dag.site.node))
        if self.run.files_read and not dag.bare:
            listed = ", ".join(list(self.run.files_read)[:5])
            message = f"The DAG file reads {listed}. The flow holds what was read, and will not follow later changes."
            findings.append(source.finding("info", message, dag.site.node))
        if any(type(guard) is v.Loop for guard in dag.guards):
            message = "This DAG is made in a loop over values that are not in the upload. One flow stands for them all."
            findings.append(source.finding("review", message, dag.site.node))
        return Dag(
            key=self._key(),
            dag_id=self.dag_id,
            file=source.path,
            line=source.line(dag.site.node),
            tasks=tasks,
            arguments=self.run.count(self.arguments),
            definitions=self.run.count(self.namer.in_order()),
            unknowns=tuple(self.namer.unknowns),
            bare=dag.bare,
            findings=tuple(findings),
        )

    @cached_property
    def _environment(self) -> jinja.Environment:
        given = self.arguments
        return jinja.Environment(
            dag_id=self.dag_id,
            macros=given.get("user_defined_macros"),
            filters=given.get("user_defined_filters"),
            native="render_template_as_native_obj" in given and given["render_template_as_native_obj"].data is True,
            templates=Templates(self.run.project.texts, self.dag.site.source.path, given.get("template_searchpath")),
            timezone=("start_date" in given and given["start_date"].zone) or "UTC",
            settings=tuple(name for name in ("template_undefined", "jinja_environment_kwargs") if name in given),
        )

    def _key(self) -> str:
        if self.dag.bare:
            return f"{self.dag.site.source.path}:{next(self.keys[task] for task in self.tasks if task.is_sensor)}"
        return (self.dag.dag_id is not None and _label(self.dag.dag_id)) or self.dag.site.source.path

    def _task(self, task: TaskDraft) -> Task:
        source, node = task.site
        guards = [guard for guard in task.guards if guard not in self.dag.guards]
        loops = [guard for guard in guards if isinstance(guard, v.Loop)]
        task_id = task.task_id if is_text(task.task_id) else None
        in_scope = {name for loop in loops for name in loop.names}
        plain = Describer(self.namer, source.path, in_scope)

        @cache
        def environment() -> jinja.Environment:
            params = task.arguments.get("params")
            own = {
                "task_key": self.keys[task],
                "task_id": task_id,
                "params": plain.describe(params) if params else None,
            }
            return replace(self._environment, **own)  # type: ignore[arg-type]

        describer = Describer(self.namer, source.path, in_scope, environment)
        conditions = [guard for guard in guards if isinstance(guard, Condition)]
        extent = task.extent or node
        return Task(
            key=self.keys[task],
            task_id=task_id,
            class_name=task.class_name,
            base=task.base,
            base_module=task.base_module,
            is_sensor=task.is_sensor,
            file=source.path,
            line=source.line(node),
            end_line=source.end_line(extent),
            source=written(source, extent),
            arguments=self._arguments(describer, task, task.arguments),
            upstream=tuple(self.keys[each] for each in task.upstream if each in self.keys),
            groups=tuple(_label(group.group_id) for group in task.group.lineage())[::-1] if task.group else (),
            called_from=task.called_from,
            custom=self._custom(describer, task, task.instance.of) if task.instance else None,
            repeats=tuple(self._repeat(plain, loop) for loop in loops),
            only_if=plain.describe(Given(all_of(conditions))) if conditions else None,
            findings=tuple(task.findings),
        )

    def _arguments(self, describer: Describer, task: TaskDraft, arguments: dict[str, Given]) -> dict[str, Value]:
        described = {}
        for name, given in arguments.items():
            if (value := self._shared.get((given, describer.file))) is None:
                value = describer.describe(given)
                last = value.items[-1].data if value.kind == "text" else value.data
                endings = () if task.base == "BashSensor" else _TEMPLATE_FILES.get(name, ())
                if endings and isinstance(last, str) and last.endswith(endings):
                    value = describer.from_file(
                        value,
                        _label(given.value),
                        self._environment.templates.get(last) if value.kind == "constant" else None,
                    )
                if given.inherited and not (value.rendered or describer.loops or name in _TEMPLATE_FILES):
                    self._shared[given, describer.file] = value
            described[name] = value
        return described

    def _repeat(self, describer: Describer, loop: v.Loop) -> Repeat:
        target = self.namer.write(loop.target, Needs(set(loop.names)))
        target = target[1:-1] if target.startswith("(") else target
        over = describer.describe(loop.over)
        if not loop.mapped and has_jinja(to_code(loop.over.value)):
            message = "The values of this loop hold templates, which are not rendered."
            over = structs.replace(over, findings=(*over.findings, Finding("review", message, over.line, over.file)))
        return Repeat(target, tuple(map(self.namer.name_of, loop.names)), over, loop.mapped)

    def _custom(self, describer: Describer, task: TaskDraft, of: v.Class) -> CustomClass:
        own = classes.own_classes(of)
        methods = [node for each in own for node in each.node.body.body if type(node) is cst.FunctionDef]
        declared = (each.scope.names["template_fields"] for each in own if "template_fields" in each.scope.names)
        return CustomClass(
            name=self.namer.name_of(of),
            arguments=self._arguments(describer, task, task.given),
            template_fields=next((_strings(names.read(binding, self.run)) for binding in declared), ()),
            methods=tuple(dict.fromkeys(method.name.value for method in methods)),
            stateful=any(method.name.value != "__init__" and _changes_self(method) for method in methods),
            undecorated=_undecorated([method for method in methods if method.name.value == "__init__"]),
        )


def _strings(fields: Thing) -> tuple[str, ...]:
    """The names in `template_fields`, also where a base class's fields are added to them."""
    if type(fields) is str:
        return (fields,)
    code = "".join(part for part in to_code(fields).parts if type(part) is str)
    held = (part.held for part in to_code(fields).parts if type(part) is v.Binding and type(part.held) is v.Code)
    return (*re.findall(r"'(\w+)'", code), *(name for each in held for name in _strings(each)))


def _undecorated(initialisers: list[cst.FunctionDef]) -> tuple[str, ...]:
    """The nearest constructor that names a parameter decides."""
    found: dict[str, bool] = {}
    for each in initialisers:
        marked = any(dotted_name(decorator.decorator).endswith("apply_defaults") for decorator in each.decorators)
        for parameter in (*each.params.params, *each.params.kwonly_params):
            found.setdefault(parameter.name.value, bool(parameter.default) and not marked)
    return tuple(name for name, is_undecorated in found.items() if is_undecorated)


def _changes_self(method: cst.FunctionDef) -> bool:
    own = method.params.params[0].name.value if method.params.params else ""
    sets = (
        node for node in descendants(method) if type(node) is cst.Call and getattr(node.func, "value", "") == "setattr"
    )
    return own in effects.changed_names(method.body) or any(sets)
