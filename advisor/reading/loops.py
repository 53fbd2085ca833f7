"""Loops: unrolled where their rounds are known, and otherwise read once, as any round."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

import libcst as cst

from advisor.limits import LOOP_ROUNDS
from advisor.reading import containers, expressions, names, operations, scoping, statements
from advisor.reading import values as v
from advisor.reading.drafts import DagDraft
from advisor.reading.residue import all_of, join, separated, tasks_in, unwritable
from advisor.reading.state import Exit, Scope
from advisor.reading.syntax import Node, descendants
from advisor.reading.values import Code, Condition, Given

_DOUBTFUL_ROUNDS = 50


def loop_target(scope: Scope, target: Node, over: Given) -> v.Loop:
    """Binds the names of a loop whose rounds are not known."""
    bound: list[v.LoopName] = []
    scope.run.has_loops = True
    holds = tuple(tasks_in(over.value))

    def spell(node: Node) -> Code:
        if type(node) is cst.Name:
            bound.append(name := v.LoopName(node.value, scope.source.place(node)))
            scope.outer_names.get(node.value, scope).names[node.value] = v.Binding(
                node.value, Code((name,), holds=holds)
            )
            return Code((name,))
        if type(node) not in (cst.Tuple, cst.List):
            return Code(("_",))
        inner = [join("*" * (type(each) is cst.StarredElement), spell(each.value)) for each in node.elements]
        return join("(", separated(inner), ",)" if len(inner) == 1 else ")")

    return v.Loop(spell(target), tuple(bound), over)


def _not_left(outer: v.Guards, exits: list[tuple[str, v.Guards]]) -> v.Guards:
    """`outer`, and that none of these conditional exits was taken."""
    staying = []
    for _, guards in exits:
        tests = [guard for guard in guards if isinstance(guard, Condition) and guard not in outer]
        if tests:
            staying.append(
                Condition(tests[0].test, not tests[0].holds) if len(tests) == 1 else Condition(all_of(tests), False)
            )
    return (*outer, *staying)


def _rounds(scope: Scope, node: Node, begin: Callable[[], bool]) -> Exit:
    run, base, earlier = scope.run, scope.run.guards, len(scope.exits)
    way = None
    while way is None and begin():
        run.step(1 + len(run.guards))
        before, exits = run.guards, len(scope.exits)
        way = statements.run_block(scope, node.body.body)
        if way == "continue" or run.guards != before:
            way = None  # on some path the loop goes on
        run.guards = _not_left(before, scope.exits[exits:])
    broken = any(kind == "break" for kind, _ in scope.exits[earlier:])
    scope.exits[earlier:] = [each for each in scope.exits[earlier:] if each[0] == "return"]
    if way is None and node.orelse:
        way = statements.run_block(scope, node.orelse.body.body)
    run.guards = _not_left(base, scope.exits[earlier:])
    return None if broken else way


def run_for(scope: Scope, node: Node) -> Exit:
    over = expressions.evaluate(scope, node.iter)
    items = containers.items_of(over)
    if items is None or (len(items) > LOOP_ROUNDS and not any(tasks_in(over))):
        _once(scope, node, lambda: loop_target(scope, node.target, Given(over, scope.site(node.iter))))
        return None
    pending = items[::-1]

    def begin() -> bool:
        if not pending:
            return False
        statements.assign(scope, node.target, pending.pop())
        return True

    return _rounds(scope, node, begin)


def run_while(scope: Scope, node: Node) -> Exit:
    run, rounds = scope.run, 0
    guards, doubts = run.guards, run.doubts

    def begin() -> bool:
        nonlocal rounds
        rounds += 1
        truth = operations.truth(scope, expressions.evaluate(scope, node.test))
        # A loop that keeps going while it meets unknown values is waiting for one of them.
        endless = rounds > (LOOP_ROUNDS if run.doubts == doubts else _DOUBTFUL_ROUNDS)
        if truth is None or (truth and (endless or run.guards != guards)):
            over = unwritable("The rounds of this `while` loop cannot be worked out.", scope.site(node))
            _once(scope, node, lambda: v.Loop(Code(("_",)), (), Given(over, scope.site(node.test))))
            return False
        return truth

    return _rounds(scope, node, begin)


def snapshot(scope: Scope) -> Scope:
    return replace(scope, names=dict(scope.names), taken_at=scope.run.steps)


def _is_structure(scope: Scope, name: str) -> bool:
    value = names.read(scope.names[name], scope.run) if name in scope.names else None
    return type(value) in (DagDraft, v.Function, v.Class, v.Native, v.Module) or any(tasks_in(value))


def _once(scope: Scope, node: Node, start: Callable[[], v.Loop]) -> None:
    """Reads the body of a loop once, as any of its rounds."""
    run, base, before = scope.run, scope.run.guards, snapshot(scope)
    assigned = scoping.bound_names(node.body)
    for name in assigned:
        if name in scope.names and not _is_structure(scope, name):
            carried = unwritable(f"`{name}` changes from one round of this loop to the next.", scope.site(node))
            scope.names[name] = v.Binding(name, carried)
    run.guards, exits = (*base, start()), len(scope.exits)
    statements.run_block(scope, node.body.body)
    del scope.exits[exits:]
    run.guards = base
    closures = any(type(each) in (cst.FunctionDef, cst.Lambda) for each in descendants(node.body))
    recompute(scope, node, before, [name for name in assigned if name in before.names or not closures])


def recompute(scope: Scope, node: Node, before: Scope, variables: Iterable[str]) -> None:
    for name in variables:
        if name in scope.outer_names:
            names.doubt(scope, name, scope.site(node))
        elif not _is_structure(scope, name):
            function = v.Recomputed(f"compute_{name.strip('_').lower()}", name, node, before)
            names.bind(scope, name, Code((function, "()", v.Moment(before, node, before.taken_at, scope.site(node)))))
