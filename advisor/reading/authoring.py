"""Acts out the parts of Airflow that build a DAG."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable

from advisor.reading import classes, containers, recognition, taskflow, tasks, wiring
from advisor.reading.drafts import DagDraft, GroupDraft, Label, Output, TaskDraft
from advisor.reading.residue import call_code, each_side, imported, join, separated, tasks_in, to_code
from advisor.reading.state import TASKS, Scope, TooMuch
from advisor.reading.syntax import dotted_name
from advisor.reading.values import MISSING, Arguments, Code, Given, Map, Native, Seq, Site, Thing

_DECORATOR = re.compile(r"(airflow\..*?)\.(task(?:\.\w+)?|task_group|dag|setup|teardown|asset)")
_DECORATOR_HOMES = ("airflow.decorators", "airflow.sdk", "airflow.models.dag", "airflow.providers.common.compat")
_FUNCTIONS: dict[str, Callable[[Scope, Arguments], Thing]] = {
    "chain": lambda *call: wiring.chain(*call),
    "chain_linear": lambda *call: wiring.chain_linear(*call),
    "cross_downstream": lambda *call: wiring.cross_downstream(*call),
    "Label": lambda scope, arguments: Label(),
    "EdgeModifier": lambda scope, arguments: Label(),
    "Param": lambda scope, arguments: arguments.get("default", 0),
    "ParamsDict": lambda scope, arguments: arguments.get("dict_obj", 0),
    "XComArg": lambda scope, arguments: _output(arguments.get("operator", 0), arguments.get("key", 1)),
}


def call(scope: Scope, callee: Code, arguments: Arguments) -> Thing:
    """MISSING unless the call builds part of a DAG."""
    dotted = tasks.origin(callee)
    module, _, name = dotted.rpartition(".")
    if recognition.is_operator(dotted, arguments.keywords):
        return tasks.construct(scope, callee, arguments)
    if name == "partial" and recognition.is_operator(module, arguments.keywords):
        return tasks.partial(Code(callee.parts[:-1], dotted=module), arguments)
    if not recognition.is_airflow(dotted):
        return _unread_task(scope, callee, arguments)
    if name == "DAG":
        return make_dag(scope, arguments)
    if name == "TaskGroup":
        return make_group(scope, arguments)
    if name in _FUNCTIONS:
        return _FUNCTIONS[name](scope, arguments)
    if dotted.startswith(_DECORATOR_HOMES) and (match := _DECORATOR.fullmatch(dotted)):
        if name in ("run_if", "skip_if"):
            return taskflow.conditional(arguments)
        return taskflow.decorator(scope, match[2], match[1], arguments)
    if dotted.endswith(".asset.multi"):
        return taskflow.decorator(scope, "asset", module, arguments)
    if name in ("sensor_task", "python_task"):
        return taskflow.decorator(scope, "task.sensor" if name == "sensor_task" else "task", module, arguments)
    return MISSING


def _unread_task(scope: Scope, callee: Code, arguments: Arguments) -> Thing:
    """A function that the upload lacks, given a DAG, or a task id inside one."""
    takes_dag = any(type(given.value) is DagDraft for given in (*arguments.positional, *arguments.keywords.values()))
    if not takes_dag and ("task_id" not in arguments.keywords or not tasks.placement(scope, arguments)[0]):
        return MISSING
    dotted = tasks.origin(callee)
    if not dotted or dotted.partition(".")[0] in sys.stdlib_module_names:
        return MISSING
    return tasks.adopt(scope, Code((), made_by=[callee, arguments])).holds[0]


def _output(task: Thing, key: Thing = None) -> Thing:
    found = next(tasks_in(task), None)
    found = found.task if type(found) is Output else found
    return Output(found, None if key == "return_value" else key) if type(found) is TaskDraft else MISSING


def make_dag(scope: Scope, arguments: Arguments, site: Site | None = None) -> DagDraft:
    run = scope.run
    if len(run.dags) >= TASKS:
        raise TooMuch(f"It makes more than {TASKS:,} DAGs.")
    dag = DagDraft(classes.plain_member(arguments.get("dag_id", 0)), site or arguments.site, run.context.entry)
    dag.guards, dag.called_from, dag.supposed = run.guards, run.called_from(), run.context.supposed
    positional = dict(zip(("dag_id", "description", "schedule"), arguments.positional, strict=False))
    for name, given in (positional | arguments.keywords).items():
        if name != "dag_id":
            set_dag_argument(dag, name, given)
    if arguments.unread:
        message = "The DAG is given `**` arguments that could not be read. They might set its schedule or default_args."
        dag.findings.append(dag.site.source.finding("review", message, dag.site.node))
        if "default_args" not in arguments.keywords:
            dag.defaults = Map({}, arguments.unread)
    run.dags.append(dag)
    run.fruitful_step = run.steps
    return dag


def set_dag_argument(dag: DagDraft, name: str, given: Given) -> None:
    if name == "default_args":
        dag.defaults = tasks.inheritable(given.value)
    elif name in ("schedule_interval", "timetable"):
        if given.value is not None or "schedule" not in dag.arguments:
            dag.arguments["schedule"] = given
    else:
        dag.arguments["max_active_tasks" if name == "concurrency" else name] = given


def unread_dag(scope: Scope, manager: Code) -> DagDraft | None:
    """`with company_dag(...)`, where the upload lacks that function or class."""
    if not manager.made_by:
        return None
    arguments = manager.made_by[1]
    name = dotted_name(getattr(arguments.site.node, "func", None)).rpartition(".")[2]
    if "dag_id" not in arguments.keywords and not re.search(r"DAG|Dag|(^|_)dag($|_)", name):
        return None
    dag = make_dag(scope, arguments)
    dag.defaults.unread += (manager,)
    message = f"`{name}` is not in the upload, so it is read as a plain DAG. Add its file: it may set more."
    dag.findings.append(dag.site.source.finding("review", message, dag.site.node))
    return dag


def make_group(scope: Scope, arguments: Arguments) -> GroupDraft:
    dag, parent = tasks.placement(scope, arguments, "parent_group")
    own = classes.plain_member(arguments.get("group_id", 0, "group"))
    if arguments.get("add_suffix_on_collision") is True:
        own = tasks.unused_id(scope, dag, parent, own)
    defaults = Map({})
    for layer in (parent and parent.defaults, tasks.inheritable(arguments.get("default_args"))):
        containers.merge(defaults, layer or Map({}))
    prefixes = arguments.get("prefix_group_id", 1, True) is not False
    group = GroupDraft(tasks.full_id(parent, own), prefixes, parent, dag, defaults)
    tasks.claim_id(scope, dag, group.group_id)
    return group


def attribute(scope: Scope, thing: Thing, name: str) -> Thing:
    if name in ("set_upstream", "set_downstream"):

        def connect(scope: Scope, arguments: Arguments) -> None:
            other = arguments.get("task_or_task_list", 0)
            wiring.link(scope, *((other, thing) if name == "set_upstream" else (thing, other)))

        return Native(connect)
    if type(thing) is DagDraft:
        return _of_dag(scope, thing, name)
    if type(thing) is GroupDraft:
        return _of_group(thing, name)
    if name == "output":
        return _output(thing)
    task = thing.task if type(thing) is Output else thing
    if name in ("as_setup", "as_teardown"):

        def mark(scope: Scope, arguments: Arguments) -> Thing:
            if name == "as_setup":
                task.role = "setup"
            else:
                taskflow.as_teardown(scope, task, arguments)
            return thing

        return Native(mark)
    if type(thing) is Output:
        if name in ("map", "zip", "concat"):
            return Native(lambda scope, arguments: _derived(thing, name, arguments))
        return task if name == "operator" else MISSING
    known = {"task_id": task.task_id, "dag": task.dag, "dag_id": task.dag and task.dag.dag_id, "task_group": task.group}
    known |= {"upstream_list": Seq(list(task.upstream)), "downstream_list": Seq(list(task.downstream))}
    if known.get(name) is not None:
        return known[name]
    return task.arguments[name].value if name in task.arguments else MISSING


def _derived(output: Output, name: str, arguments: Arguments) -> Code:
    """`.map`, `.zip` and `.concat` of a task's output."""
    if name == "map":
        return join("list(map(", to_code(arguments.get("f", 0)), ", ", to_code(output), "))")
    outputs = [to_code(each) for each in (output, *arguments.values)]
    if name == "concat":
        return join("[", separated(join("*", each) for each in outputs), "]")
    if "fillvalue" not in arguments.keywords:
        return join("list(zip(", separated(outputs), "))")
    return join("list(", call_code(imported("itertools.zip_longest"), arguments.after(output)), ")")


def _of_dag(scope: Scope, dag: DagDraft, name: str) -> Thing:
    def own_tasks() -> list[TaskDraft]:
        scope.run.step(len(scope.run.tasks) // 100)
        return [task for task in scope.run.tasks if task.dag is dag]

    def add(scope: Scope, arguments: Arguments) -> None:
        for task in wiring.ends(
            scope, Seq([*arguments.values, *(each.value for each in arguments.keywords.values())]), False
        ):
            task.dag = dag

    def get(wanted: Thing) -> Thing:
        return each_side(wanted, lambda side: next((task for task in own_tasks() if task.task_id == side), None))

    def task_decorator(kind: str) -> Native:
        return Native(
            lambda scope, arguments: taskflow.decorator(scope, kind, "airflow.decorators", arguments, dag),
            attribute=lambda flavour: task_decorator(f"task.{flavour}"),
        )

    methods: dict[str, Callable[[Scope, Arguments], Thing]] = {
        "add_task": add,
        "add_tasks": add,
        "get_task": lambda scope, arguments: get(arguments.get("task_id", 0)),
        "set_dependency": lambda scope, arguments: wiring.link(
            scope, get(arguments.get("", 0)), get(arguments.get("", 1))
        ),
    }
    if name in methods:
        return Native(methods[name])
    if name == "task":
        return task_decorator("task")
    if name in ("dag_id", "default_args"):
        return dag.dag_id if name == "dag_id" else dag.defaults
    if name in ("tasks", "roots", "leaves"):
        edge = {"roots": "upstream", "leaves": "downstream"}.get(name)
        return Seq([task for task in own_tasks() if not (edge and getattr(task, edge))], guards=scope.run.guards)
    if name in ("task_dict", "task_ids"):
        by_id = {task.task_id: Given(task) for task in own_tasks()}
        return Map(by_id) if name == "task_dict" else Seq(list(by_id))
    given = dag.arguments.get("schedule" if name == "schedule_interval" else name) or dag.defaults.entries.get(name)
    return given.value if given else MISSING


def _of_group(group: GroupDraft, name: str) -> Thing:
    if name in ("roots", "leaves"):
        return Seq(list(group.roots() if name == "roots" else group.leaves()))
    if name == "child_id":
        return Native(lambda scope, arguments: tasks.full_id(group, arguments.get("label", 0)))
    return {"group_id": group.group_id, "dag": group.dag}.get(name) or MISSING
