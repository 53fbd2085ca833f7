"""The decorators: `@task` and its kinds, `@task_group`, `@dag`, `@setup` and `@teardown`."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from advisor.reading import authoring, calls, containers, scoping, tasks, wiring
from advisor.reading import values as v
from advisor.reading.drafts import Output, TaskDraft
from advisor.reading.residue import call_code, imported, without_missing
from advisor.reading.state import Scope
from advisor.reading.values import MISSING, Arguments, Function, Given, Map, Native, Seq, Site, Thing

_BASES = {
    "": "PythonOperator",
    "python": "PythonOperator",
    "sensor": "PythonSensor",
    "branch": "BranchPythonOperator",
    "short_circuit": "ShortCircuitOperator",
}
_MAPPINGS = re.compile(r"""["']?(\w+\.)*(dict|Dict|Mapping|MutableMapping)\b[^|]*$""")


@dataclass(frozen=True, eq=False)
class Decorated:
    """A decorated function, before it is called."""

    kind: str  # "dag", "task_group", or "task" with what follows it
    function: Thing
    options: Arguments
    module: str | None
    role: str = "work"
    bound: dict[str, Given] = field(default_factory=dict)  # by `.partial`


def decorator(scope: Scope, kind: str, module: str | None, arguments: Arguments, dag: Thing = None) -> Thing:
    """`@kind`, or `@kind(...)`, which gives the decorator itself."""
    keywords = arguments.keywords | ({"dag": Given(dag)} if dag else {})
    function = arguments.get("python_callable", 0)
    if (
        function is None
        or type(function) in (str, v.Text)
        or (kind == "dag" and type(function) not in (Function, Native))
    ):

        def apply(scope: Scope, inner: Arguments) -> Thing:
            options = replace(arguments, keywords=keywords)
            return _decorate(scope, kind, module, options, inner.get("", 0))

        return Native(apply)
    keywords.pop("python_callable", None)
    return _decorate(scope, kind, module, replace(arguments, positional=[], keywords=keywords), function)


def _decorate(scope: Scope, kind: str, module: str | None, options: Arguments, function: Thing) -> Thing:
    inner = getattr(function, "origin", None)
    if kind in ("setup", "teardown"):
        task = inner or Decorated("task", function, replace(options, keywords={}), module)
        keywords = task.options.keywords | options.keywords
        return _callable(replace(task, role=kind, options=replace(task.options, keywords=keywords)))
    if kind == "asset":
        return _asset(scope, Decorated("task", function, replace(options, keywords={}), module), options)
    made = _callable(Decorated(kind, function, options, module))
    scope.run.decorated[options.site.node] = made
    return made


def _asset(scope: Scope, decorated: Decorated, options: Arguments) -> Thing:
    """`@asset` makes a DAG of one task, which updates the asset."""
    name = options.keywords.get("name") or Given(_name(decorated), options.site)
    asset = call_code(imported("airflow.sdk.Asset"), Arguments(options.site, [name]))
    own = {key: given for key, given in options.keywords.items() if key in ("dag_id", "schedule", "params")}
    dag = authoring.make_dag(scope, Arguments(options.site, [], {"dag_id": name} | own))
    keywords = {"dag": Given(dag), "outlets": Given(Seq([asset]), options.site)}
    _call_task(scope, replace(decorated, options=Arguments(options.site, [], keywords)), Arguments(options.site))
    return Native(lambda scope, arguments: None, asset)


def conditional(condition: Arguments) -> Native:
    """`@task.run_if(...)` and `@task.skip_if(...)` add a check before the task, as `pre_execute` does."""

    def apply(scope: Scope, arguments: Arguments) -> Thing:
        inner = getattr(arguments.get("", 0), "origin", None)
        if not inner or not condition.positional:
            return arguments.get("", 0)
        keywords = inner.options.keywords | {"pre_execute": condition.positional[0]}
        return _callable(replace(inner, options=replace(inner.options, keywords=keywords)))

    return Native(apply)


def _callable(decorated: Decorated) -> Native:
    action = {"dag": _call_dag, "task_group": _call_group}.get(decorated.kind, _call_task)

    def make(scope: Scope, arguments: Arguments) -> Thing:
        scope.run.entered.add(decorated.options.site.node)
        return action(scope, decorated, replace(arguments, keywords=decorated.bound | arguments.keywords))

    def override(scope: Scope, arguments: Arguments) -> Native:
        options = decorated.options
        merged = replace(
            options, keywords=options.keywords | arguments.keywords, unread=options.unread + arguments.unread
        )
        return _callable(replace(decorated, options=merged))

    def partial(scope: Scope, arguments: Arguments) -> Native:
        return _callable(replace(decorated, bound=decorated.bound | arguments.keywords))

    def loop(scope: Scope, arguments: Arguments) -> Thing:
        made = len(scope.run.tasks)
        result = make(scope, Arguments(arguments.site))
        message = "Its task group is run again and again by `.loop()`. Here it runs once."
        for task in scope.run.tasks[made:]:
            task.findings.append(arguments.site.source.finding("review", message, arguments.site.node))
        return result

    def attribute(name: str) -> Thing:
        methods: dict[str, Callable[[Scope, Arguments], Thing]] = {
            "override": override,
            "partial": partial,
            "loop": loop,
        }
        if name in methods:
            return Native(methods[name])
        if name in ("function", "__wrapped__"):
            return decorated.function
        if name == "__name__":
            return _name(decorated)
        return tasks.expansion(make, Arguments(decorated.options.site), own_site=True)(name)

    return Native(make, attribute=attribute, origin=decorated)


def _name(decorated: Decorated) -> Thing:
    function = getattr(decorated.function, "function", decorated.function)
    return getattr(function, "name", None) or (getattr(function, "dotted", None) or "task").rpartition(".")[2]


def _call_task(scope: Scope, decorated: Decorated, arguments: Arguments) -> Output:
    options, function = decorated.options, decorated.function
    flavour = decorated.kind.partition(".")[2]
    named = options.keywords.get("task_id") or Given(_name(decorated), options.site)
    task_id = tasks.unused_id(scope, *tasks.placement(scope, options), named.value)
    keywords = options.keywords | {
        "task_id": Given(task_id, named.site),
        "python_callable": Given(
            function, Site(function.scope.source, function.node.name) if _is_named(function) else options.site
        ),
    }
    if arguments.positional:
        keywords["op_args"] = Given(Seq(arguments.values), arguments.site)
    if arguments.keywords or arguments.unread:
        keywords["op_kwargs"] = Given(Map(dict(arguments.keywords), arguments.unread), arguments.site)
    if (
        "multiple_outputs" not in keywords
        and flavour != "sensor"
        and _is_named(function)
        and _returns_mapping(function)
    ):
        keywords["multiple_outputs"] = Given(True, Site(function.scope.source, function.node.returns))
    base = _BASES.get(flavour) or ("SFTPSensor" if flavour == "sftp_sensor" else decorated.kind)
    given = Arguments(options.site, [], keywords, options.unread)
    task = tasks.add(scope, given, decorated.kind, base, decorated.module, flavour.endswith("sensor"))
    task.called_from = (arguments.site.place, *task.called_from)
    if _is_named(function) and any(options.site.node in (each, each.decorator) for each in function.node.decorators):
        task.extent = function.node
    set_role(task, decorated.role, options.site)
    return Output(task)


def _is_named(function: Thing) -> bool:
    return type(function) is Function and function.name != "<lambda>"


def _returns_mapping(function: Function) -> bool:
    written = function.scope.source.code(function.node.returns) if function.node.returns else ""
    binding = function.scope.find(written)
    bases = binding.value.bases if binding and type(binding.value) is v.Class else ()
    return bool(_MAPPINGS.match(written)) or any("TypedDict" in (getattr(base, "dotted", "") or "") for base in bases)


def set_role(task: TaskDraft, role: str, site: Site) -> None:
    task.role = role
    if role == "teardown":
        task.arguments["trigger_rule"] = Given("all_done_setup_success", site)


def as_teardown(scope: Scope, task: TaskDraft, arguments: Arguments) -> None:
    set_role(task, "teardown", arguments.site)
    if "on_failure_fail_dagrun" in arguments.keywords:
        task.arguments["on_failure_fail_dagrun"] = arguments.keywords["on_failure_fail_dagrun"]
    for setup in wiring.ends(scope, arguments.get("setups"), True):
        setup.role = "setup"
        wiring.link(scope, setup, task)


def _call_group(scope: Scope, decorated: Decorated, arguments: Arguments) -> Thing:
    options = decorated.options
    keywords = {"add_suffix_on_collision": Given(True)} | options.keywords
    if not options.positional:
        keywords.setdefault("group_id", Given(_name(decorated)))
    group = authoring.make_group(scope, replace(options, keywords=keywords))
    scope.run.context.groups.append(group)
    try:
        result = _run_body(scope, decorated, arguments)
    finally:
        scope.run.context.groups.pop()
    return group if result is None or result is MISSING else result


def _call_dag(scope: Scope, decorated: Decorated, arguments: Arguments) -> Thing:
    options, function = decorated.options, decorated.function
    keywords = dict(options.keywords)
    if not options.get("dag_id", 0):
        keywords["dag_id"] = Given(_name(decorated))
    dag = authoring.make_dag(scope, replace(options, keywords=keywords))
    if type(function) is Function:
        # The function's parameters become the DAG's params, which a run may override.
        named = [each.name.value for each in scoping.parameters(function.node) if each.star not in ("*", "**")]
        given = function.defaults | dict(zip(named, arguments.positional, strict=False)) | arguments.keywords
        params = {name: each for name, each in given.items() if name in named}
        if params:
            earlier = dag.arguments.get("params")
            merged = containers.mapping(scope, [(MISSING, each) for each in (earlier, Given(Map(params))) if each])
            dag.arguments["params"] = Given(merged, earlier.site if earlier else options.site)
        stand_ins = {name: Given(v.Code((v.RunName("params"), f"[{name!r}]"))) for name in params}
        arguments = Arguments(arguments.site, [], arguments.keywords | stand_ins, arguments.unread)
    scope.run.context.dags.append(dag)
    try:
        _run_body(scope, decorated, arguments)
    finally:
        scope.run.context.dags.pop()
    return dag


def _run_body(scope: Scope, decorated: Decorated, arguments: Arguments) -> Thing:
    if type(decorated.function) is not Function:
        return calls.call(scope, decorated.function, arguments)
    inner = calls.run_function(scope, decorated.function, arguments)
    if inner is None:
        calls.give_up(scope, decorated.function, arguments)
    return inner and without_missing(inner.result)
