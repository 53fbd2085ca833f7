"""Making and reading lists, tuples, sets and dicts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from advisor.reading import calls, changes, operations
from advisor.reading import values as v
from advisor.reading.drafts import Output
from advisor.reading.residue import (
    each_side,
    from_key,
    join,
    may_be_missing,
    operand,
    separated,
    tasks_in,
    to_code,
    under,
    without_missing,
)
from advisor.reading.state import SIZE, Scope
from advisor.reading.syntax import Node
from advisor.reading.values import MISSING, PLAIN, Choice, Code, Given, Map, Seq, Thing


def is_masked(value: Thing) -> bool:
    """A secret was taken out of this string, so it can be joined to others but not looked into."""
    return type(value) is str and "__secret_" in value


def as_key(value: Thing) -> Any:
    """What stands for the value in `Map.entries`, or MISSING if it is not known well enough."""
    if type(value) is Seq and value.kind == "tuple" and len(value.items) < 20:
        keys = tuple(item if type(item) in PLAIN else MISSING for item in value.items)
        return MISSING if any(key is MISSING for key in keys) else keys
    if type(value) is v.Instance:
        return value if value.of.members is not None or value.core else MISSING
    return MISSING if type(value) in (Code, Choice, v.Text, Seq, Map, slice) else value


def sequence(scope: Scope, items: list[Thing], kind: str = "list") -> Thing:
    if kind == "set":
        keys = [as_key(item) for item in items]
        if any(key is MISSING for key in keys):
            return to_code(Seq(items, kind))
        items = list(dict(zip(keys, items, strict=True)).values())
    return Seq(items, kind, scope.run.guards)


def mapping(scope: Scope, pairs: Iterable[tuple[Thing, Given]]) -> Map:
    """A key of MISSING stands for `**`."""
    result = Map({}, guards=scope.run.guards)
    for key, given in pairs:
        if key is MISSING:
            merge(result, as_mapping(given.value))
        elif (known := as_key(key)) is not MISSING:
            result.entries[known] = given
        else:
            merge(result, Map({}, (join("{", to_code(key), ": ", to_code(given.value), "}"),)))
            remember(result, key, given.value)
    return result


def merge(into: Map, other: Map) -> None:
    for code in other.unread:
        for key, given in into.entries.items():
            if key not in other.entries:
                value = join(operand(code), ".get(", to_code(from_key(key)), ", ", to_code(given.value), ")")
                into.entries[key] = Given(value, given.site, given.inherited)
    into.unread += other.unread
    for key, given in list(other.entries.items()):
        if may_be_missing(given.value) and key in into.entries:
            given = Given(or_else(given.value, into.entries[key].value), given.site, given.inherited)
        into.entries[key] = given


def or_else(value: Thing, default: Thing) -> Thing:
    return each_side(value, lambda side: default if side is MISSING else side)


def as_mapping(value: Thing) -> Map:
    """Never None: what cannot be read becomes a mapping of unknown content."""
    if type(value) is Map:
        return value
    if value is None:
        return Map({})
    if type(value) is Choice:
        sides = as_mapping(value.then), as_mapping(value.otherwise)
        if not (sides[0].unread or sides[1].unread):
            entries = {}
            for key, given in (sides[1].entries | sides[0].entries).items():
                then, otherwise = (side.entries[key].value if key in side.entries else MISSING for side in sides)
                entries[key] = Given(each_side(Choice(value.test, then, otherwise), lambda side: side), given.site)
            return Map(entries)
    return Map({}, (to_code(value),))


def is_certain(value: Map) -> bool:
    return not value.unread and not any(may_be_missing(given.value) for given in value.entries.values())


def items_of(value: Thing) -> list[Thing] | None:
    """What a loop over the value would meet, if that is known."""
    kind = type(value)
    if kind is Seq:
        return None if value.lost else list(value.items)
    if kind is Map:
        return [from_key(key) for key in value.entries] if is_certain(value) else None
    if kind in (str, range):
        return None if value[SIZE:] or is_masked(value) else list(value)
    if kind is Code and value.fields and value.made_by and value.made_by[1].positional == [*value.fields.values()]:
        return [given.value for given in value.fields.values()]  # a namedtuple
    if kind is v.Class and value.members is not None:
        return list(value.members.values())
    if kind is v.Instance and any(getattr(base, "dotted", "") == "typing.NamedTuple" for base in value.of.bases):
        return list(value.attributes.values())
    return None


def to_python(value: Thing, budget: list[int] | None = None) -> Any:
    """The real object, or MISSING unless all of it is known."""
    kind = type(value)
    if kind in PLAIN:
        return MISSING if is_masked(value) else value
    budget = budget or [SIZE]
    if kind is Seq and not value.lost:
        budget[0] -= len(value.items) + 200
        items = []
        for each in value.items:
            budget[0] -= len(each) // 20 if type(each) in (str, bytes) else 0
            if budget[0] < 0 or (plain := to_python(each, budget)) is MISSING:
                return MISSING
            items.append(plain)
        return {"list": list, "tuple": tuple, "set": set}[value.kind](items)
    if kind is Map and not value.unread and all(type(key) in PLAIN or type(key) is tuple for key in value.entries):
        items = to_python(Seq([given.value for given in value.entries.values()]), budget)
        return MISSING if items is MISSING else dict(zip(value.entries, items, strict=True))
    return MISSING


def from_python(scope: Scope, value: Any) -> Thing:
    """Raises TypeError for an object that the reader has no form for."""
    if type(value) in PLAIN:
        return value
    if type(value) is dict:
        scope.run.step()
        return Map({key: Given(from_python(scope, item)) for key, item in value.items()}, guards=scope.run.guards)
    if type(value) in (list, tuple, set):
        items = sorted(value, key=repr) if type(value) is set else value
        scope.run.step(1 + len(items) // 20)
        return Seq([from_python(scope, item) for item in items], type(value).__name__, scope.run.guards)
    raise TypeError(type(value))


def index_code(key: Thing) -> Code:
    if type(key) is not slice:
        return to_code(key)
    bounds = [key.start, key.stop] + ([] if key.step is None else [key.step])
    return separated(("" if bound is None else to_code(bound) for bound in bounds), ":")


def item(scope: Scope, box: Thing, key: Thing, node: Node = None) -> Thing:
    kind = type(box)
    if kind is Choice and type(key) in PLAIN and type(box.then) in (Map, Seq, Choice):
        return each_side(box, lambda side: item(scope, side, key, node))
    if kind is Map:
        if (known := as_key(key)) is not MISSING and known in box.entries:
            if (value := without_missing(under(scope.run.guards, box.entries[known].value))) is not MISSING:
                return value
        elif node and box.factory and known is not MISSING and not box.unread:
            box.entries[known] = Given(calls.call(scope, box.factory, v.Arguments(scope.site(node))))
            box.changed = True
            return box.entries[known].value
        elif node and box.factory and not box.lost:
            changes.lose(scope, box, scope.site(node))  # what is done to the item cannot be followed
        elif type(key) is not slice and box.stored and (parts := _identity(to_code(key))) in box.stored:
            return box.stored[parts]
    elif kind is Output and type(key) is str and box.key is None:
        return Output(box.task, key)
    elif kind is v.Class:
        return (box.members or {}).get(key, box) if type(key) is str or box.members is None else _lookup(box, key)
    elif (kind in (str, bytes, range) and not is_masked(box)) or (kind is Seq and not box.lost and box.kind != "set"):
        try:
            found = (box.items if kind is Seq else box)[key]
        except operations.FAILURES:
            pass
        else:
            return sequence(scope, found, box.kind) if kind is Seq and type(key) is slice else found
    elif kind is Code and box.dotted and box.dotted.endswith(("Sensor", "Operator")):
        return box  # a generic base class
    scope.run.doubts += 1
    return _lookup(box, key)


def _lookup(box: Thing, key: Thing) -> Code:
    code = join(operand(box), "[", index_code(key), "]")
    return Code(code.parts, holds=tuple(tasks_in(box)), picks=True)


def _identity(code: Code) -> tuple[Any, ...]:
    """Equal for two codes that are written alike."""
    return tuple(
        tuple(piece if isinstance(piece, str) else _identity(piece) for piece in part.pieces)
        if type(part) is v.Text
        else part
        for part in code.parts
        if type(part) is not v.Moment
    )


def remember(box: Map, key: Thing, value: Thing) -> None:
    """Lets `tasks[name]` find the task that was stored under the same unknown key."""
    if any(tasks_in(value)):
        box.stored[_identity(to_code(key))] = value
