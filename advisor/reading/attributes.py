"""Reading and setting attributes."""

from __future__ import annotations

import datetime as dt

from advisor.reading import authoring, changes, classes, library, names, paths, recognition, tasks
from advisor.reading import values as v
from advisor.reading.drafts import DagDraft, GroupDraft, Output, TaskDraft
from advisor.reading.residue import each_side, imported, join, operand, to_code
from advisor.reading.state import Scope
from advisor.reading.syntax import Node
from advisor.reading.values import CHANGING, MISSING, PLAIN, Choice, Code, Given, Map, Native, Seq, Thing

_DRAFTS = (DagDraft, GroupDraft, TaskDraft, Output)
_AIRFLOW_OBJECTS = frozenset({"conf", "task", "dag", "task_group", "asset"})  # lower case, and yet not modules
_STATE_SETS = {"success_states": "success skipped", "failed_states": "failed upstream_failed"}
_CONSTANTS = {
    **dict.fromkeys(("datetime.timezone.utc", "datetime.UTC", "pendulum.UTC", "pytz.utc", "pytz.UTC"), dt.UTC),
    **dict.fromkeys(("airflow.utils.timezone.utc", "dateutil.tz.UTC"), dt.UTC),
}


def read(scope: Scope, value: Thing, name: str, node: Node) -> Thing:
    kind = type(value)
    found = MISSING
    if kind is Code:
        return _of_code(scope, value, name)
    if kind in _DRAFTS:
        found = authoring.attribute(scope, value, name)
    elif kind is v.Module:
        found = names.member(scope.run, value, name, scope.site(node))
        return names.read(found, scope.run) if type(found) is v.Binding else found
    elif kind in (v.Instance, v.Class, v.Super):
        found = classes.attribute(scope, value, name, node)
    elif kind is Native and value.attribute:
        found = value.attribute(name)
    elif kind is v.Function and name == "__name__":
        found = value.name
    elif kind is Choice and name not in CHANGING and type(value.then) not in (*PLAIN, Code, v.Text):
        return each_side(value, lambda side: read(scope, side, name, node))
    elif kind in (Seq, Map) or (kind is Choice and name in CHANGING):
        if name in ("set_upstream", "set_downstream"):
            return authoring.attribute(scope, value, name)
        return Native(lambda scope, arguments: changes.call_method(scope, value, name, arguments))
    elif kind in PLAIN or kind is v.Text:
        found = library.plain_attribute(value, name)
    return join(operand(value), f".{name}") if found is MISSING else found


def _of_code(scope: Scope, value: Code, name: str) -> Thing:
    if value.fields and name in value.fields:
        return value.fields[name].value
    if value.path and (found := paths.attribute(scope, value, name)) is not MISSING:
        return found
    if name in ("set_upstream", "set_downstream") or (name == "output" and value.holds):
        return authoring.attribute(scope, value, name)
    dotted = value.dotted and f"{value.dotted}.{name}"
    if value.dotted and dotted:
        if (known := _CONSTANTS.get(dotted) or recognition.enum_member(value.dotted, name)) is not None:
            return known
        if value.dotted.endswith(".State") and recognition.is_airflow(dotted) and name in _STATE_SETS:
            return Seq(_STATE_SETS[name].split(), "set")
        if name == "XCOM_RETURN_KEY":
            return "return_value"
        last = value.dotted.rpartition(".")[2]
        is_module = last.islower() and (last not in _AIRFLOW_OBJECTS or name[0].isupper() or name == last)
        if recognition.is_airflow(dotted) and is_module and len(value.parts) == 1:
            return imported(dotted)
    code = join(operand(value), f".{name}")
    code.dotted = dotted
    return code


def store(scope: Scope, target: Thing, name: str, given: Given) -> None:
    assert given.site
    if type(target) is v.Instance:
        classes.store(scope, target, name, given)
        target = target.core
    if type(target) is TaskDraft:
        tasks.set_argument(scope, target, name, given)
    elif type(target) is DagDraft:
        authoring.set_dag_argument(target, name, given)
    elif type(target) is Choice:
        for side in (target.then, target.otherwise):
            store(scope, side, name, given)
    elif type(target) in (v.Class, v.Module):
        home = target.scope if type(target) is v.Class else names.load(scope.run, target)
        if home:
            names.bind(home, name, given.value)
            message = f"`{name}` is set here, outside its class, and that is not carried over."
            if type(target) is v.Class:
                target.findings.append(given.site.source.finding("review", message, given.site.node))
    elif type(target) is Code:
        if target.fields:
            target.fields.pop(name, None)
        changes.note_change(scope, target, join(operand(target), f".{name} = ", to_code(given.value)), given.site)
