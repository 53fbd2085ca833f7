"""What becomes of the Airflow imports in a user's own code: a stand-in, the real thing as a library, or a person."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache

from advisor.lifting import lift, stand_in
from advisor.model import Definition, Finding, Level, Task, Value
from advisor.sensors.call import Block, Call, Surroundings, called
from advisor.sensors.library_paths import RENAMED, import_statement, packages_for, todays_path
from advisor.writing.fitting import Fit, runtime_lineage, runtime_members

NAMED_CONNECTION = re.compile(r"""load_connection\(\s*["']([\w.-]+)["']""")
# These read Airflow's own database, which a flow does not have.
METADATA = re.compile(
    r"\.(DagRun|TaskInstance|DagModel|DagBag|DagTag|XCom|Pool|TaskFail|TaskReschedule|SerializedDagModel|Log"
    r"|provide_session|create_session|NEW_SESSION|Session|settings|clear_task_instances|trigger_dag)$"
)
OLD_SSH = r"\bSSH(ExecuteOperator|TempFileContent)\b|(?<!subprocess)\.(Popen|check_output)\("
OTHER_NAMES = RENAMED | {"State": "AirflowStates"}
DRIVERS = {
    "PostgresHook": "psycopg2-binary",
    "MySqlHook": "pymysql",
    "MsSqlHook": "pymssql",
    "SnowflakeHook": "snowflake-sqlalchemy",
}
NEED_AIRFLOW = ("airflow", "truthound_airflow", "astronomer", "cosmos")
ENDINGS = ("AirflowSkipException", "AirflowFailException", "AirflowSensorTimeout")


def from_airflow(definition: Definition) -> bool:
    """From Airflow, or from a known package that imports it."""
    return (definition.imports or "").partition(".")[0] in NEED_AIRFLOW and not definition.project_files


def candidate(definition: Definition) -> str | None:
    """The stand-in that goes by this import's name, whether or not it is enough."""
    module, _, name = (definition.imports or "").rpartition(".")
    name = f"timezone_{name}" if module.endswith(".timezone") else OTHER_NAMES.get(name, name)
    return name if from_airflow(definition) and stand_in(name) else None


def replacement(around: Surroundings, definition: Definition) -> str | None:
    """The runtime's name that stands in for this import."""
    name = candidate(definition)
    return None if name is None or shortfall(around, definition) else name


def todays_import(definition: Definition) -> str | None:
    """For what is still taken from Airflow."""
    path = todays_path(definition.imports or "") if from_airflow(definition) else None
    return import_statement(path, definition.name) if path and path != definition.imports else None


def shortfall(around: Surroundings, definition: Definition) -> str | None:
    """Why the stand-in is not enough. One file has one meaning for a name, so this holds for the whole DAG."""
    name = candidate(definition) or ""
    if name == "Variable":  # common, and simple enough to spare the tracing
        uses = re.findall(rf"\b{definition.name}\.(\w+)", "\n".join(sources_of(around).values()))
        return next((f"`.{use}`" for use in uses if use not in runtime_members(name)), None)
    if not is_traced(name):
        return None
    fit = fit_of(around)
    needed = (reason for other, reason in fit.lacks.items() if other in needs_of(name))
    return fit.lacks.get(definition.name) or next(needed, None)


@cache
def is_traced(name: str) -> bool:
    return name == "AirflowStates" or any(each.name == "LoggingMixin" for each in runtime_lineage(name))


@cache
def needs_of(name: str) -> frozenset[str]:
    return frozenset(lift([name]).definitions)


def fit_of(around: Surroundings) -> Fit:
    if "fit" not in around.worked_out:
        names = {each.name: candidate(each) or "" for each in around.dag.definitions}
        classes = tuple((own, it) for own, it in names.items() if is_traced(it))
        around.worked_out["fit"] = remembered_fit(tuple(sources_of(around).items()), classes)
    fit: Fit = around.worked_out["fit"]
    return fit


@lru_cache(maxsize=16)  # a page converts its DAG again for each answer
def remembered_fit(sources: tuple[tuple[str, str], ...], classes: tuple[tuple[str, str], ...]) -> Fit:
    return Fit(dict(sources), dict(classes))


def sources_of(around: Surroundings) -> Mapping[str, str]:
    """The code that reaches the flow: by name for a definition, and what each task evaluates under its key."""
    if "sources" not in around.worked_out:
        found, names = {}, set[str]()
        for task in around.dag.tasks:
            if task.is_sensor or not task.custom:
                values = list(evaluated(task))
                found[f"task {task.key}"] = "\n".join(f"({value.code})" for value in values)
                names.update(*(value.names for value in values))
        found |= {each.name: each.code for each in around.closure(names) if not each.imports}
        around.worked_out["sources"] = found
    sources: Mapping[str, str] = around.worked_out["sources"]
    return sources


def evaluated(task: Task) -> Iterator[Value]:
    """The task's arguments that name something, with the calls that Airflow made spelled out."""
    given = task.custom.arguments if task.custom else task.arguments
    arguments = {name: each.rendered or each for name, each in given.items() if not name.endswith("_callback")}
    names = tuple(name for each in arguments.values() for name in each.names)
    yield from (*(repeat.over for repeat in task.repeats), *filter(None, [task.only_if]))
    if task.custom:
        keywords = (f"{name}={each.code}" for name, each in arguments.items() if is_keyword(name))
        yield Value(called(task.custom.name, *keywords), names=(task.custom.name, *names))
    elif function := arguments.pop("python_callable", None):
        listed, named = arguments.get("op_args", Value("", "list")), arguments.get("op_kwargs", Value("", "dict"))
        passed = [each.code for each in listed.items] if listed.kind == "list" else [f"*({listed.code})"]
        passed += [f"{key}={each.code}" for key, each in zip(named.keys, named.items, strict=False) if is_keyword(key)]
        yield Value(called(f"({function.code})", *passed, *[f"**({named.code})"] * (named.kind != "dict")), names=names)
    elif task.is_sensor or "bash_command" in arguments:
        yield from (each for each in arguments.values() if each.names)


def is_keyword(name: str) -> bool:
    """Whether it can stand before `=` in a call."""
    return name.isidentifier() and not keyword.iskeyword(name)


def findings_about(call: Call, definitions: Sequence[Definition]) -> None:
    call.blocks |= {Block("connection", name) for each in definitions for name in NAMED_CONNECTION.findall(each.code)}
    imports = list(filter(from_airflow, definitions))
    for definition in imports:
        if name := replacement(call.around, definition):
            stood_in(call, definition, name, definitions)
        else:
            still_airflow(call, definition, definitions)
    if call.task.is_sensor and any(each.imports == "logging" for each in definitions):
        call.info(
            "What your code writes with `logging` goes to the worker's console. `get_run_logger()` reaches Prefect."
        )
    general = next((each.name for each in imports if candidate(each) == "AirflowException"), None)
    others = any(candidate(each) in ENDINGS or not replacement(call.around, each) for each in imports)
    if general and others and (catch := first_use(rf"except\b.*\b{general}\b", definitions)):
        message = (
            "On Airflow this also caught skips, timeouts and the errors of Airflow's own classes. Here it does not"
        )
        report(call, "review", f"{message}: {catch[0]}.", catch[1])


def stood_in(call: Call, definition: Definition, name: str, definitions: Sequence[Definition]) -> None:
    if name.startswith("SSH") and (use := first_use(OLD_SSH, definitions)):
        message = (
            "Airflow 1.8's SSH classes are now small ones in the flow, which need the `ssh` program on the worker. "
            "They were not compared with Airflow 1.8, so try this on your host."
        )
        report(call, "review", message, use[1])
    if name == "Variable":
        call.info("Airflow Variables are read from Prefect variables of the same name, in lower case.")
    elif is_traced(name):
        blocks = fit_of(call.around).blocks
        for owner in (f"task {call.task.key}", *(each.name for each in definitions)):
            call.blocks |= blocks.get((owner, definition.name), set())
        call.packages |= {DRIVERS[name]} if name in DRIVERS else set()
        if name.endswith("Hook"):
            call.info(f"`{definition.name}` is now a small class in the flow, and takes its connection from a block.")


def still_airflow(call: Call, definition: Definition, definitions: Sequence[Definition]) -> None:
    dotted = definition.imports or ""
    line, user = first_use(rf"\b{definition.name}\b", definitions) or (f"`{definition.name}`", None)
    if METADATA.search(dotted):
        advice = "Ask Prefect for the same fact, with `get_client().read_flow_runs()` or `read_task_runs()`."
        report(call, "manual", f"{line} uses Airflow's own database, which a flow does not have. {advice}", user)
    elif dotted.endswith(".AirflowRescheduleException"):
        report(call, "manual", f"{line} asks Airflow's scheduler for a time. Return False there instead.", user)
    elif (path := todays_path(dotted)) is None:
        report(call, "manual", f"`{dotted}` is gone from today's Airflow, so it cannot be imported. Replace it.", user)
    else:
        packages = packages_for(path)
        call.packages.update(packages)
        lack = shortfall(call.around, definition) if candidate(definition) else None
        why = f", because the DAG's code uses {lack}" if lack else ""
        how = " Set AIRFLOW_CONN_<ID> on the worker for its connections." * path.endswith("Hook")
        home = packages[-1].partition("=")[0] if path.startswith("airflow") else path.partition(".")[0]
        message = f"`{dotted.rpartition('.')[2]}` still comes from {home}{why}, so the worker needs Airflow.{how}"
        report(call, "review", message, user)


def first_use(pattern: str, definitions: Sequence[Definition]) -> tuple[str, Definition] | None:
    """The line, quoted, and the definition that holds it."""
    for definition in (each for each in definitions if not each.imports):
        for line in definition.code.splitlines():
            if re.search(pattern, line.partition("#")[0]) and not line.lstrip().startswith(('"""', "'''")):
                return f"`{line.strip()[:80]}` in `{definition.name}`", definition
    return None


def report(call: Call, level: Level, message: str, where: Definition | None) -> None:
    line, file = (where.line, where.file) if where and where.line else (call.task.line, None)
    call.findings.append(Finding(level, message, line, file))
