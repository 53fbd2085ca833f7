"""Follows statements. Each gives None, or the way in which it leaves its block."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import libcst as cst

from advisor.reading import (
    attributes,
    calls,
    changes,
    classes,
    containers,
    effects,
    expressions,
    loops,
    names,
    operations,
    scoping,
    tasks,
    wiring,
)
from advisor.reading import values as v
from advisor.reading.drafts import DagDraft, GroupDraft, Output, TaskDraft
from advisor.reading.residue import all_of, choose, join, operand, overlay, separated, to_code, unwritable
from advisor.reading.state import Exit, Scope
from advisor.reading.syntax import Node, descendants
from advisor.reading.values import Code, Condition, Given, Seq, Thing

_EXITS = ("continue", "break", "return", "raise")  # from the nearest to the farthest


def run_module(scope: Scope) -> None:
    for statement in scope.source.tree.body:
        run_block(scope, (statement,))  # a fragment may hold a stray `return`
        scope.run.guards = ()


def run_block(scope: Scope, body: Iterable[Node]) -> Exit:
    for statement in body:
        if type(statement) is cst.SimpleStatementLine:
            way = run_block(scope, statement.body)
        else:
            scope.run.step()
            action = _STATEMENTS.get(type(statement))
            way = action(scope, statement) if action else None
        if way:
            return way
    return None


def assign(scope: Scope, target: Node, value: Thing, statement: Node = None, written: Node = None) -> None:
    kind = type(target)
    if kind is cst.Name:
        names.bind(scope, target.value, value, statement)
    elif kind is cst.Attribute:
        given = Given(value, scope.site(written or target))
        attributes.store(scope, expressions.evaluate(scope, target.value), target.attr.value, given)
        changes.note_statement(scope, target)
    elif kind is cst.Subscript:
        box, key = expressions.evaluate(scope, target.value), expressions.index(scope, target)
        changes.store_item(scope, box, key, Given(value, scope.site(written or target)))
        changes.note_statement(scope, target)
    elif kind in (cst.Tuple, cst.List):
        _unpack(scope, target.elements, value)


def _unpack(scope: Scope, targets: Sequence[Node], value: Thing) -> None:
    star = next((index for index, each in enumerate(targets) if type(each) is cst.StarredElement), None)
    items = containers.items_of(value)
    spare = -1 if items is None else len(items) - len(targets) + 1
    if items is not None and star is not None and spare >= 0:
        items = [*items[:star], Seq(items[star : star + spare], guards=scope.run.guards), *items[star + spare :]]
    elif items is None or spare != 1:
        whole = join("list(", to_code(value), ")")
        after = len(targets) - 1 - (star or 0)
        places = [f"{i}" if star is None or i < star else f"{i - len(targets)}" for i in range(len(targets))]
        if star is not None:
            places[star] = f"{star}:{-after or ''}"
        items = [join(whole, f"[{place}]") for place in places]
    for target, item in zip(targets, items, strict=True):
        assign(scope, target.value, item)


def _assignment(scope: Scope, node: Node) -> None:
    if node.value is not None:
        value = expressions.evaluate(scope, node.value)
        for target in node.targets if type(node) is cst.Assign else (node,):
            assign(scope, target.target, value, node, node.value)


def _augmented(scope: Scope, node: Node) -> None:
    left, right = expressions.evaluate(scope, node.target), expressions.evaluate(scope, node.value)
    symbol = operations.SYMBOLS[type(node.operator).__name__.removesuffix("Assign")]
    in_place = {(Seq, "+"): "extend", (Seq, "|"): "update", (v.Map, "|"): "update"}.get((type(left), symbol))
    if in_place and getattr(left, "kind", "") != "tuple":
        changes.call_method(scope, left, in_place, v.Arguments(scope.site(node), [Given(right)]))
    else:
        assign(scope, node.target, operations.binary(scope, symbol, left, right), None, node.value)


def _expression(scope: Scope, node: Node) -> None:
    value = expressions.evaluate(scope, node.value)
    if type(value) is Code and type(node.value) is cst.Call:
        changes.note_call(scope, value, node.value)


def _delete(scope: Scope, node: Node) -> None:
    for target in (
        (node.target, *descendants(node.target, (cst.Subscript,))) if type(node.target) is cst.Tuple else (node.target,)
    ):
        if type(target) is cst.Subscript:
            key = Given(expressions.index(scope, target))
            changes.call_method(
                scope, expressions.evaluate(scope, target.value), "pop", v.Arguments(scope.site(node), [key])
            )


def _outer_names(scope: Scope, node: Node) -> None:
    for item in node.names:
        home = scope.top if type(node) is cst.Global else scope.parent
        while home and home.parent and item.name.value not in home.names:
            home = home.parent
        scope.outer_names[item.name.value] = home or scope


def give_back(scope: Scope, value: Thing) -> None:
    guards = scope.run.guards_since(scope.guards)
    scope.exact &= all(type(guard) is Condition for guard in guards)
    scope.result = overlay(guards, value, scope.result)


def _return(scope: Scope, node: Node) -> Exit:
    give_back(scope, node.value and expressions.evaluate(scope, node.value))
    scope.exits.append(("return", scope.run.guards))
    return "return"


def _break(scope: Scope, node: Node) -> Exit:
    scope.exits.append(("break", scope.run.guards))
    return "break"


def fork(scope: Scope, test: Thing, then: Callable[[], Exit], otherwise: Callable[[], Exit]) -> Exit:
    """Takes one branch, or both where the test is not known. What follows an early exit is then conditional too."""
    run = scope.run
    if (truth := operations.truth(scope, test)) is not None:
        return then() if truth else otherwise()
    code, base = to_code(test), run.guards
    if code.opposite:
        return fork(scope, code.opposite, otherwise, then)
    run.step(len(code.parts) // 20)
    outcomes = []
    for holds, branch in ((True, then), (False, otherwise)):
        run.guards = (*base, Condition(code, holds))
        way = branch()
        outcomes.append((way, [guard for guard in run.guards[len(base) + 1 :] if isinstance(guard, Condition)]))
    (first, first_rest), (second, second_rest) = outcomes
    run.guards = base
    if first and second:
        return min(first, second, key=_EXITS.index)
    if first or second:
        # A DAG file that raises is never scheduled, so nothing depends on that test.
        taken = () if "raise" in (first, second) else (Condition(code, not first),)
        run.guards = (*base, *taken, *(second_rest if first else first_rest))
    elif first_rest or second_rest:
        sides = [all_of(rest) if rest else True for rest in (first_rest, second_rest)]
        run.assume(Condition(to_code(choose(code, *sides)), True))
    return None


def _if(scope: Scope, node: Node) -> Exit:
    if type(node) is not cst.If:
        return run_block(scope, node.body.body) if node else None
    test = expressions.evaluate(scope, node.test)
    return fork(scope, test, lambda: run_block(scope, node.body.body), lambda: _if(scope, node.orelse))


def _match(scope: Scope, node: Node) -> Exit:
    subject = expressions.evaluate(scope, node.subject)

    def matches(pattern: Node) -> Thing:
        if type(pattern) in (cst.MatchValue, cst.MatchSingleton):
            return operations.compare("==", subject, expressions.evaluate(scope, pattern.value))
        if type(pattern) is cst.MatchOr:
            tests = [matches(each.pattern) for each in pattern.patterns]
            unsettled = [operand(test) for test in tests if type(test) is not bool]
            return True in tests or (bool(unsettled) and join(separated(unsettled, " or "), atomic=False))
        if type(pattern) is cst.MatchAs and pattern.pattern is None:
            if pattern.name:
                names.bind(scope, pattern.name.value, subject)
            return True
        return unwritable("This `case` pattern cannot be carried over.", scope.site(pattern))

    def from_case(index: int) -> Exit:
        if index == len(node.cases):
            return None
        case = node.cases[index]
        test = matches(case.pattern)
        if case.guard and test is not False:
            guard = expressions.evaluate(scope, case.guard)
            test = guard if test is True else join(operand(test), " and ", operand(guard), atomic=False)
        return fork(scope, test, lambda: run_block(scope, case.body.body), lambda: from_case(index + 1))

    return from_case(0)


def _try(scope: Scope, node: Node) -> Exit:
    run = scope.run
    before, doubts = loops.snapshot(scope), run.doubts
    way = run_block(scope, node.body.body)
    doubtful = run.doubts > doubts
    if way == "raise" and node.handlers:
        way = run_block(scope, node.handlers[0].body.body)
        doubtful |= len(node.handlers) > 1
    elif not way and node.orelse:
        way = run_block(scope, node.orelse.body.body)
    handlers = [handler for handler in node.handlers if not _ends_by_raising(handler)]
    if doubtful and handlers:
        scope.exact = False
        in_handlers = [name for handler in handlers for name in scoping.bound_names(handler.body)]
        reassigned = [name for name in scoping.bound_names(node.body, imports=False) if name in before.names]
        loops.recompute(scope, node, before, dict.fromkeys([*in_handlers, *reassigned]))
        for part in (*handlers, *([node.body] if effects.changed_names(node.body) else [])):
            changes.doubt_effects(scope, part, scope.site(node))
    return (node.finalbody and run_block(scope, node.finalbody.body.body)) or way


def _ends_by_raising(handler: Node) -> bool:
    last = handler.body.body[-1]
    return type(last.body[-1] if type(last) is cst.SimpleStatementLine else last) is cst.Raise


def _with(scope: Scope, node: Node) -> Exit:
    context = scope.run.context
    dags, groups, fixtures = len(context.dags), len(context.groups), []
    for item in node.items:
        value = expressions.evaluate(scope, item.item)
        if type(value) is Code:
            value = calls.entered(scope, value, item.item)
        if dag := tasks.core_of(value, DagDraft):
            context.dags.append(dag)
        elif group := tasks.core_of(value, GroupDraft):
            context.groups.append(group)
        elif type(value) in (TaskDraft, Output, Seq):
            fixtures += wiring.ends(scope, value, True)
        if item.asname:
            assign(scope, item.asname.name, value)
    made = len(scope.run.tasks)
    try:
        return run_block(scope, node.body.body)
    finally:
        del context.dags[dags:], context.groups[groups:]
        if fixtures:
            wiring.enclose(scope, fixtures, scope.run.tasks[made:])


def _function(scope: Scope, node: Node) -> None:
    names.bind(scope, node.name.value, calls.define(scope, node), node)


def _class(scope: Scope, node: Node) -> None:
    names.bind(scope, node.name.value, classes.define(scope, node), node)


_STATEMENTS: dict[type, Callable[[Scope, Node], Exit]] = {
    cst.Assign: _assignment,
    cst.AnnAssign: _assignment,
    cst.AugAssign: _augmented,
    cst.Expr: _expression,
    cst.Del: _delete,
    cst.Import: lambda scope, node: names.import_modules(scope, node),
    cst.ImportFrom: lambda scope, node: names.import_names(scope, node),
    cst.Global: _outer_names,
    cst.Nonlocal: _outer_names,
    cst.Return: _return,
    cst.Break: _break,
    cst.Continue: lambda scope, node: "continue",
    cst.Raise: lambda scope, node: "raise",
    cst.If: _if,
    cst.Match: _match,
    cst.For: lambda scope, node: loops.run_for(scope, node),
    cst.While: lambda scope, node: loops.run_while(scope, node),
    cst.Try: _try,
    cst.TryStar: _try,
    cst.With: _with,
    cst.FunctionDef: _function,
    cst.ClassDef: _class,
}
