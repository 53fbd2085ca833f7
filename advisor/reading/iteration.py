"""The builtins and library functions that go through a sequence, whose items need not be known."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from advisor.reading import calls, containers, operations
from advisor.reading.state import SIZE, Scope
from advisor.reading.values import MISSING, Arguments, Given, Seq, Thing

_OPERATOR_FUNCTIONS = {"add": "+", "iadd": "+", "concat": "+", "or_": "|", "rshift": ">>", "lshift": "<<"}


def _collection(kind: str) -> Callable[[Scope, Arguments], Thing]:
    def make(scope: Scope, arguments: Arguments) -> Thing:
        items = containers.items_of(arguments.get("", 0, ""))
        return MISSING if items is None else containers.sequence(scope, items, kind)

    return make


def _rows(combine: Callable[..., Any], tuples: bool = True) -> Callable[[Scope, Arguments], Thing]:
    """A function of several sequences."""

    def make(scope: Scope, arguments: Arguments) -> Thing:
        columns = [containers.items_of(value) for value in arguments.values]
        if None in columns or arguments.keywords.keys() - {"strict"}:
            return MISSING
        rows = list(itertools.islice(combine(*columns), SIZE + 1))
        scope.run.step(len(rows) // 20)
        if len(rows) > SIZE:
            return MISSING
        return containers.sequence(scope, [Seq(list(row), "tuple") for row in rows] if tuples else rows)

    return make


def _enumerate(scope: Scope, arguments: Arguments) -> Thing:
    start = arguments.get("start", 1, 0)
    alone = Arguments(arguments.site, arguments.positional[:1])
    return _rows(lambda items: enumerate(items, start))(scope, alone) if type(start) is int else MISSING


def _applied(scope: Scope, function: Thing, items: list[Thing], arguments: Arguments) -> list[Thing]:
    if function is None:
        return items
    return [calls.call(scope, function, Arguments(arguments.site, [Given(item)])) for item in items]


def _sorted(scope: Scope, arguments: Arguments) -> Thing:
    if (items := containers.items_of(arguments.values[0])) is None:
        return MISSING
    keys = containers.to_python(Seq(_applied(scope, arguments.get("key"), items, arguments)))
    if keys is MISSING or type(reverse := arguments.get("reverse", None, False)) is not bool:
        return MISSING
    return containers.sequence(
        scope, [items[i] for i in sorted(range(len(items)), key=keys.__getitem__, reverse=reverse)]
    )


def _map(scope: Scope, arguments: Arguments) -> Thing:
    items = containers.items_of(arguments.values[1]) if len(arguments.positional) == 2 else None
    return (
        MISSING if items is None else containers.sequence(scope, _applied(scope, arguments.values[0], items, arguments))
    )


def _filter(scope: Scope, arguments: Arguments) -> Thing:
    if (items := containers.items_of(arguments.values[1])) is None:
        return MISSING
    kept = [operations.truth(scope, each) for each in _applied(scope, arguments.values[0], items, arguments)]
    return MISSING if None in kept else containers.sequence(scope, list(itertools.compress(items, kept)))


def _reduce(scope: Scope, arguments: Arguments) -> Thing:
    if (items := containers.items_of(arguments.values[1])) is None:
        return MISSING
    items = arguments.values[2:] + items
    result = items[0]
    for item in items[1:]:
        result = calls.call(scope, arguments.values[0], Arguments(arguments.site, [Given(result), Given(item)]))
    return result


def _operator(symbol: str) -> Callable[[Scope, Arguments], Thing]:
    return lambda scope, arguments: operations.binary(scope, symbol, arguments.values[0], arguments.values[1])


def _sum(scope: Scope, arguments: Arguments) -> Thing:
    if (items := containers.items_of(arguments.values[0])) is None:
        return MISSING
    total = arguments.get("start", 1, 0)
    for item in items:
        scope.run.step()
        total = operations.binary(scope, "+", total, item)
    return total


def _flatten(scope: Scope, arguments: Arguments) -> Thing:
    if (rows := containers.items_of(arguments.values[0])) is None:
        return MISSING
    return _rows(itertools.chain, tuples=False)(scope, Arguments(arguments.site, [*map(Given, rows)]))


def _length(scope: Scope, arguments: Arguments) -> Thing:
    items = containers.items_of(arguments.values[0])
    return MISSING if items is None else len(items)


FUNCTIONS: dict[str, Callable[[Scope, Arguments], Thing]] = {
    "builtins.enumerate": _enumerate,
    "builtins.filter": _filter,
    "builtins.frozenset": _collection("set"),
    "builtins.len": _length,
    "builtins.map": _map,
    "builtins.reversed": _rows(reversed, tuples=False),
    "builtins.sorted": _sorted,
    "builtins.sum": _sum,
    "builtins.zip": _rows(zip),
    "functools.reduce": _reduce,
    "itertools.chain": _rows(itertools.chain, tuples=False),
    "itertools.chain.from_iterable": _flatten,
    "itertools.pairwise": _rows(itertools.pairwise),
    "itertools.product": _rows(itertools.product),
    **{f"builtins.{kind}": _collection(kind) for kind in ("list", "tuple", "set")},
    **{f"operator.{name}": _operator(symbol) for name, symbol in _OPERATOR_FUNCTIONS.items()},
}
