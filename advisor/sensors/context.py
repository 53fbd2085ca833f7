"""Calls to the user's own functions, with the parts of Airflow's context that they read."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable, Sequence

from advisor.model import Definition, Value
from advisor.sensors.call import Call, called
from advisor.writing.functions import STRING_OR_COMMENT

DAY = ".to_date_string()"
DAY_NODASH = '.strftime("%Y%m%d")'
SAME_NAME = (
    "ds ds_nodash ts ts_nodash ts_nodash_with_tz logical_date data_interval_start data_interval_end params run_id"
)
RUN_VALUES = {name: name for name in SAME_NAME.split()} | {
    "execution_date": "logical_date",
    "next_execution_date": "next_logical_date",
    "prev_execution_date": "previous_logical_date",
    "next_ds": f"next_logical_date{DAY}",
    "next_ds_nodash": f"next_logical_date{DAY_NODASH}",
    "prev_ds": f"previous_logical_date{DAY}",
    "prev_ds_nodash": f"previous_logical_date{DAY_NODASH}",
    "yesterday_ds": f"logical_date.subtract(days=1){DAY}",
    "yesterday_ds_nodash": f"logical_date.subtract(days=1){DAY_NODASH}",
    "tomorrow_ds": f"logical_date.add(days=1){DAY}",
    "tomorrow_ds_nodash": f"logical_date.add(days=1){DAY_NODASH}",
}
RUN_FIELDS = ("conf", "run_id", "logical_date", "execution_date", "data_interval_start", "data_interval_end")
TI_FIELDS = ("run_id", "logical_date", "execution_date")
OFFERED = {"ti": ("xcom_push", "xcom_pull", *TI_FIELDS), "dag_run": RUN_FIELDS, "dag": (), "task": ()}

# What Airflow's objects offer that nothing here stands in for.
BEYOND_US = {
    "ti": "try_number max_tries get_dagrun log_url map_index current_state set_state get_template_context "
    "previous_ti get_previous_ti xcom_clear hostname start_date dag_run task",
    "dag_run": "get_task_instance get_task_instances get_dag external_trigger run_type start_date run_after "
    "get_previous_dagrun queued_at",
    "dag": "get_task tasks task_ids task_dict following_schedule previous_schedule schedule_interval default_args "
    "get_last_dagrun get_dagrun timezone timetable",
    "task": "upstream_task_ids downstream_task_ids upstream_list downstream_list get_direct_relatives "
    "get_flat_relatives render_template dag owner retries",
}
# These count only when they are read straight from that object: many others have them too.
COMMON_WORDS = {
    *RUN_FIELDS,
    "hostname",
    "start_date",
    "dag_run",
    "task",
    "tasks",
    "dag",
    "timezone",
    "owner",
    "retries",
}
NOT_PROVIDED = (
    "macros var conn inlets outlets inlet_events outlet_events test_mode task_instance_key_str task_reschedule_count "
    "triggering_dataset_events triggering_asset_events prev_data_interval_start_success prev_data_interval_end_success "
    "prev_start_date_success prev_end_date_success prev_execution_date_success"
)
KEYS = frozenset([*RUN_VALUES, *BEYOND_US, *NOT_PROVIDED.split(), "task_instance", "templates_dict"])
LOOKED_UP = re.compile(r"""(\w*(?:\(\))?)(?:\[|\.(?:get|pop)\()\s*["'](\w+)["']""")
HANDED_ON = re.compile(r"(\w+)\((?:(?:[^()]|\([^()]*\))*[,=])?\s*\**(?:context|kwargs|ctx)\s*[,)]")


def looked_up(text: str) -> set[str]:
    """A key that any reply might have, such as "task", counts only when it is read from the context itself."""
    holders = {*re.findall(r"(?:\*\*|def (?:poke|\w*execute)\(\w+,\s*)(\w+)", text), "ctx"}
    everyday = {"task", "dag", "var", "conn", "macros"}
    pairs = LOOKED_UP.findall(STRING_OR_COMMENT.sub(lambda found: found[0] * (found[0][0] != "#"), text))
    return {key for holder, key in pairs if key not in everyday or holder in holders or "context" in holder}


def keys_read(call: Call, text: str, definitions: Sequence[Definition]) -> set[str]:
    """What code that is given the whole context looks up in it."""
    keys = looked_up(text)
    calls = re.sub(r"\b(def \w+|__init__)\([^()]*", "(", text)  # signatures and constructors hold no context
    if re.search(r"\b\w+\([^()]*\*\*\w+\)", calls):  # spread into another call or a format
        keys |= set(re.findall(r"[{(,]\s*(\w+)\s*[,:=)}]", text)) & {*RUN_VALUES, "ti", "task_instance", "dag_run"}
    given_to = set(HANDED_ON.findall(calls)) - {*re.findall(r"\bdef (\w+)", text), "execute", "poke"}
    if given_to and any(definition.project_files for definition in definitions):
        call.review("The context is handed to a module of yours. It holds only the keys that this file reads.")
    if re.search(r"""\b(context|ctx)(\[|\.get\()\s*(?!["'\s])|\bcontext\.(items|keys|values)\(""", text):
        call.review("The code works out which context keys it reads. The context holds only those written out.")
    return keys


def context_entries(
    call: Call, code: Value, named: Iterable[str] = (), *, whole: bool = True, but: Iterable[str] = ()
) -> dict[str, str]:
    """Code for each context key that is `named`, or that code given the `whole` context looks up."""
    definitions = call.around.closure(code.names)
    text = "\n".join([code.code, *(definition.code for definition in definitions)])
    words = {*code.words, *(word for definition in definitions for word in definition.words)}
    keys = {*named, *(keys_read(call, text, definitions) if whole else ())}
    return {key: entry(call, key, text, words) for key in sorted(keys & KEYS - {*but})}


def entries_for(call: Call, keys: Iterable[str]) -> dict[str, str]:
    """The context for code that is not in the upload."""
    return {key: entry(call, key, "", {"logical_date", "conf"} if key == "dag_run" else set()) for key in keys}


def entry(call: Call, key: str, text: str, words: set[str]) -> str:
    ids = {"dag_id": repr(call.around.dag.dag_id), "task_id": task_name(call)}
    kind = "ti" if key == "task_instance" else key
    reads = re.findall(rf"""(?<![\w.@])(?:{key}|{kind})\b(?:["'][\])])?\.(\w+)""", re.sub(r"#.*", "", text))
    anywhere = (words - COMMON_WORDS) & set(BEYOND_US.get(kind, "").split())
    if kind in OFFERED and (beyond := sorted({*reads, *anywhere} - {"dag_id", "task_id", *OFFERED[kind]})):
        call.manual(f"The code reads `{key}.{beyond[0]}`, which exists only inside Airflow. Rewrite that line.")
    match kind:
        case "ti":
            if other := re.search(r"xcom_pull\([^()]*\b(dag_id|include_prior_dates|map_indexes|run_id)\s*=", text):
                call.manual(f"The code pulls an XCom by `{other[1]}`, and a flow holds only its own run's results.")
            fields = [f"{name}={RUN_VALUES[name]}" for name in TI_FIELDS if name in reads]
            return called("TaskInstanceOfRun" if fields else "TaskInstance", "xcom", *ids.values(), *fields)
        case "dag_run":
            fields = [f"{name}={RUN_VALUES.get(name, name)}" for name in RUN_FIELDS if name in words]
            return called("SimpleNamespace", f"dag_id={ids['dag_id']}", *fields)
        case "dag" | "task":
            return called("SimpleNamespace", *(f"{name}={code}" for name, code in ids.items()))
        case "params" if call.value("params"):
            return f"params | dict({call.code('params')}) | conf"
        case "templates_dict":
            return call.code(key)
    if key not in RUN_VALUES:
        call.manual(f"The code reads `{key}` from the context, which exists only inside Airflow. Rewrite that line.")
    return RUN_VALUES.get(key, "None")


def task_name(call: Call) -> str:
    """Code for the name that this task's results are kept under."""
    return "task_run.task_name" if call.task.repeats else repr(call.task.key)


def as_dict(entries: dict[str, str]) -> str:
    return "{" + ", ".join(f"{key!r}: {code}" for key, code in entries.items()) + "}"


def context_for(
    call: Call, function: Value, given: int, *, by_name: bool = True, but: Iterable[str] = ()
) -> dict[str, str]:
    """The context that Airflow passes to a function after its `given` positional arguments."""
    if function.signature is None:
        if any(each.findings for each in call.around.closure(function.names)):
            call.review(f"`{function.code}` is not in the upload, so it is given none of the run's context.")
        return {}
    if not (by_name or function.signature.any_keywords):
        return {}
    named = function.signature.parameters[given:]
    entries = context_entries(call, function, named, whole=function.signature.any_keywords, but=but)
    return {key: code for key, code in entries.items() if key not in function.signature.parameters[:given]}


def callback(call: Call, name: str, *, by_name: bool = True) -> str | None:
    """Code for a function of one argument that also takes context, or None if it is not given."""
    if not (function := call.use(name)):
        return None
    keywords = [f"{key}={code}" for key, code in context_for(call, function, 1, by_name=by_name).items()]
    return called("partial", function.code, *keywords) if keywords else function.code


def invocation(call: Call) -> tuple[tuple[str, ...], str]:
    """Statements to run first, and the call to `python_callable` with its arguments and context."""
    name = call.required("python_callable")
    function, positional, keywords = (call.use(each) for each in ("python_callable", "op_args", "op_kwargs"))
    call.dropped("provide_context", "The context is passed wherever the function takes it.")
    if function is None:
        return (), "None"
    arguments = [item.code for item in positional.items] if positional else []
    passed = context_for(call, function, len(arguments), but=keywords.keys if keywords else ())
    if positional and positional.kind != "list":
        arguments = [f"*({positional.code})"]
    if keywords and keywords.kind == "dict":
        signature = function.signature
        takes_all = signature is None or signature.any_keywords
        pairs = zip(keywords.keys, keywords.items, strict=True)
        passed |= {key: item.code for key, item in pairs if takes_all or (signature and key in signature.parameters)}
    if keywords and keywords.kind != "dict":
        arguments.append(f"**({as_dict(passed)} | dict({keywords.code}))" if passed else f"**({keywords.code})")
    elif all(key.isidentifier() and not keyword.iskeyword(key) for key in passed):
        arguments += [f"{key}={code}" for key, code in passed.items()]
    else:
        arguments.append(f"**{as_dict(passed)}")
    if call.value("templates_dict") and "templates_dict" not in call.fates:
        call.dropped("templates_dict", "The function never reads it.")
    result = called(name if name.isidentifier() else f"({name})", *arguments)
    return current_context(call, function), f"asyncio.run({result})" if is_async(function) else result


def is_async(function: Value) -> bool:
    return bool(function.signature and function.signature.is_async)


def current_context(call: Call, code: Value) -> tuple[str, ...]:
    if any((each.imports or "").endswith(".get_current_context") for each in call.around.closure(code.names)):
        return (f"CURRENT_CONTEXT.set({as_dict(context_entries(call, code))})",)
    return ()
