"""What the names in Airflow's template context become."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from advisor.model import Level, Value, pull_code
from advisor.reading.jinja.code import (
    FALSE,
    TRUE,
    Code,
    Needs,
    Rank,
    Sort,
    build,
    call,
    from_value,
    left_to_do,
    literal,
)
from advisor.reading.jinja.environment import Environment

_DATES = ("logical_date", "data_interval_start", "data_interval_end")
_CURRENT = {
    **{name: build(f"${name}", sort="object") for name in _DATES},
    **{name: build(f"${name}", sort="str") for name in ("ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz")},
    "run_id": build("$run_id", sort="str"),
}
_DAYS = {
    "prev": "$previous_logical_date",
    "next": "$next_logical_date",
    "yesterday": "$logical_date.subtract(days=1)",
    "tomorrow": "$logical_date.add(days=1)",
}
_REMOVED = {
    "execution_date": _CURRENT["logical_date"],
    **{f"{day}_execution_date": build(_DAYS[day], sort="object") for day in ("prev", "next")},
    **{f"{day}_ds": build(f"{date}.strftime('%Y-%m-%d')", sort="str") for day, date in _DAYS.items()},
    **{f"{day}_ds_nodash": build(f"{date}.strftime('%Y%m%d')", sort="str") for day, date in _DAYS.items()},
    "test_mode": FALSE,
}
_OBJECTS = {"dag", "dag_run", "task", "ti", "task_instance", "var", "conn", "macros"}
_UNMATCHED = {
    *("conf", "inlets", "outlets", "inlet_events", "outlet_events", "map_index_template", "expanded_ti_count"),
    *("triggering_dataset_events", "triggering_asset_events", "task_reschedule_count", "partition_key"),
    *("partition_date", "task_state_store", "prev_execution_date_success", "prev_start_date_success"),
    *("prev_end_date_success", "prev_data_interval_start_success", "prev_data_interval_end_success"),
    *("namespace", "cycler", "joiner", "lipsum"),
}
_RUN_TYPE: tuple[Level, str] = ("review", "Any run that a schedule did not start counts as manual, backfills included.")
_PARTS = {
    **{f"dag_run.{name}": _CURRENT[name] for name in (*_DATES, "run_id")},
    **{f"{owner}.execution_date": _CURRENT["logical_date"] for owner in ("dag_run", "ti")},
    **{f"macros.{name}": build(f"${name}", sort="object") for name in ("datetime", "timedelta", "dateutil")},
    **{f"macros.{name}": build(f"${name}", sort="object") for name in ("time", "uuid")},
    "macros.json": build("$json"),
    "macros.random": build("$random.random", sort="object"),
    "dag_run.run_type": build("('scheduled' if $started_by_schedule() else 'manual')", sort="str").noting(*_RUN_TYPE),
    "dag_run.external_trigger": build("not $started_by_schedule()", rank=Rank.NOT).noting(*_RUN_TYPE),
    "ti.start_date": build("$pendulum.now('UTC')", sort="object").noting(
        "review", "ti.start_date becomes the time at which the flow works out this argument."
    ),
    "dag_run.conf": build("$conf", sort="dict"),
    "ti.run_id": _CURRENT["run_id"],
    "ti.logical_date": _CURRENT["logical_date"],
}
_PULL_PARAMETERS = ("task_ids", "dag_id", "key", "include_prior_dates")


def entries(mapping: Value | None) -> dict[str, Value]:
    return dict(zip(mapping.keys, mapping.items, strict=True)) if mapping and mapping.kind == "dict" else {}


def user_defined(mapping: Value | None, name: str) -> Code | None:
    """One of the user's macros or filters. Where their names cannot be read, it is looked up when the flow runs."""
    if mapping is None or mapping.kind == "constant":
        return None
    if mapping.kind == "dict":
        return from_value(found) if (found := entries(mapping).get(name)) else None
    whole = from_value(mapping)
    defined = build("{0} in {1:ATOM}", literal(name), whole, rank=Rank.COMPARISON)
    return replace(build("{0:ATOM}[{1}]", whole, literal(name)), defined=defined)


def named(name: str, environment: Environment) -> Code:
    if name in _CURRENT:
        return _CURRENT[name]
    if name in _OBJECTS:
        return airflow_object("ti" if name == "task_instance" else name)
    if name == "params":
        return _params(environment)
    if name == "task_instance_key_str" and environment.dag_id and environment.task_id:
        prefix = literal(f"{environment.dag_id}__{environment.task_id}__")
        return build("{0} + $ds_nodash", prefix, rank=Rank.SUM, sort="str")
    if own := entries(environment.macros).get(name):
        note = f"Your macro {name} is used, as on Airflow 3. Airflow 2 used its own value of that name."
        return from_value(own).noting("review", note) if name in _REMOVED else from_value(own)
    if name in _REMOVED:
        return _REMOVED[name]
    if name in ("range", "dict"):
        return Code(name)
    if name in _UNMATCHED or name == "task_instance_key_str":
        return airflow_object(name)
    why = f"The template uses {name}, which is neither one of Airflow's names nor a macro of this DAG."
    return user_defined(environment.macros, name) or replace(left_to_do(why), defined=FALSE)


def airflow_object(path: str) -> Code:
    return replace(left_to_do(f"The template uses {path}, which has no counterpart in a Prefect flow."), path=path)


def _params(environment: Environment) -> Code:
    own = environment.params
    if own is None or own.kind == "constant" or (own.kind == "dict" and not own.items):
        return build("$params", sort="dict")
    return replace(build("{**$params, **{0:ATOM}, **$conf}", from_value(own), sort="dict"), path="params")


def param(key: Code, environment: Environment) -> Code | None:
    """A run's configuration overrides the task's params, and those override the DAG's."""
    if key.string is None or environment.params is None or environment.params.kind != "dict":
        return None
    if own := entries(environment.params).get(key.string):
        return build("$conf.get({0}, {1})", key, from_value(own))
    return item_of(build("$params", sort="dict"), key)


def item_of(mapping: Code, key: Code) -> Code:
    defined = build("{0:SUM} in {1:SUM}", key, mapping, rank=Rank.COMPARISON)
    sort: Sort = "data" if mapping.text in ("params", "conf") else "unknown"
    found = build("{0:ATOM}[{1}]", mapping, key, sort=sort)
    return replace(found, defined=defined, lookup=(mapping, key))


def part(path: str, key: Code, environment: Environment) -> Code:
    """`path.key`, or `path[key]`."""
    whole = f"{path}.{key.string or key.text}"
    if whole in _PARTS:
        return _PARTS[whole]
    if path in ("var.value", "var.json") and key.string != "get":
        return _variable(path, key, None)
    if path == "conn" and key.string != "get":
        return build("$load_connection({0})", key, sort="object")
    known = {
        **{f"{owner}.dag_id": environment.dag_id for owner in ("dag", "dag_run", "task", "ti")},
        **{f"{owner}.task_id": environment.task_id for owner in ("task", "ti")},
    }
    if text := known.get(whole):
        return literal(text)
    if whole == "dag.timezone" and environment.timezone:
        return build("$pendulum.timezone({0})", literal(environment.timezone), sort="object")
    return airflow_object(whole)


def called(function: Code, args: Sequence[Code], kwargs: Mapping[str, Code], environment: Environment) -> Code:
    """A call of a method of one of Airflow's own objects."""

    def bound(*parameters: str) -> dict[str, Code]:
        return {**dict(zip(parameters, args, strict=False)), **kwargs}

    match function.path:
        case "macros.ds_add" | "macros.ds_format":
            return call(build(f"${function.path.partition('.')[2]}"), args, kwargs, sort="str")
        case "macros.datetime_diff_for_humans" if "dt" in (given := bound("dt", "since")):
            since = given.get("since", literal(None))
            return build("$pendulum.instance({0}).diff_for_humans({1})", given["dt"], since, sort="str")
        case "var.value.get" | "var.json.get" if "key" in (given := bound("key", "default")):
            return _variable(function.path.removesuffix(".get"), given["key"], given.get("default"))
        case "conn.get" if len(args) == 1 and not kwargs:
            return build("$load_connection({0})", args[0], sort="object")
        case "conn.get" if args:
            note = "The template falls back on a default connection. The flow needs the block, and raises without it."
            return build("$load_connection({0})", args[0], sort="object").noting("review", note)
        case "ti.xcom_pull":
            return _pull(bound(*_PULL_PARAMETERS), environment)
    return replace(function, path=None)


def _variable(path: str, key: Code, default: Code | None) -> Code:
    options = {"default_var": default} if default else {}
    if path == "var.json":
        return call(build("$Variable.get"), [key], {**options, "deserialize_json": TRUE}, sort="data")
    return call(build("$Variable.get"), [key], options, sort="str" if not default or default.sort == "str" else "data")


def _pull(arguments: Mapping[str, Code], environment: Environment) -> Code:
    given = {name: code for name, code in arguments.items() if code.text != "None" or name == "key"}
    if "dag_id" in given and given["dag_id"].string and given["dag_id"].string == environment.dag_id:
        del given["dag_id"]
    if given.get("include_prior_dates") == FALSE:
        del given["include_prior_dates"]
    if other := sorted(given.keys() - {"task_ids", "key", "default"}):
        return left_to_do(f"The template calls xcom_pull with {other[0]}. A flow only has its own run's results.")
    any_key = "key" in given and given["key"].text == "None"
    if any_key or ("key" in given and given["key"].string == "return_value"):
        del given["key"]
    tasks = given.pop("task_ids", None)
    if tasks and tasks.string is not None and not given:
        code = Code(pull_code(tasks.string), sort="data", needs=Needs(frozenset({"xcom"})))
    else:
        code = call(build("$xcom.pull"), [tasks] if tasks else [], given, sort="data")
    if any_key:
        code = code.noting(
            "review", "xcom_pull has key=None. The flow takes the task's return value, and no other key."
        )
    if tasks is None:
        note = (
            "xcom_pull names no task. The flow takes the latest value under that key from any task, as Airflow 2 did."
        )
        return code.noting("review", note)
    keys = (task.string for task in tasks.elements or (tasks,) if task.string is not None)
    return code.using(Needs(pulls=frozenset(keys)))
