"""What code that is carried over, and not followed, may read and change."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from advisor.model import Finding
from advisor.reading import names, scoping
from advisor.reading import values as v
from advisor.reading.state import Scope
from advisor.reading.syntax import Node, descendants
from advisor.reading.values import CHANGING, Binding, Thing


def changed_names(node: Node) -> set[str]:
    """Names whose object some statement below the node changes in place."""
    found = set()
    for each in descendants(node):
        if type(each) in (cst.AssignTarget, cst.AugAssign, cst.Del) and type(each.target) is not cst.Name:
            root = each.target
        elif type(each) is cst.Call and type(each.func) is cst.Attribute and each.func.attr.value in CHANGING:
            root = each.func
        else:
            continue
        while type(root) in (cst.Attribute, cst.Subscript):
            root = root.value
        if type(root) is cst.Name:
            found.add(root.value)
    return found


def global_names(node: Node) -> list[str]:
    return [item.name.value for each in descendants(node) if type(each) is cst.Global for item in each.names]


def outer_bindings(scope: Scope, node: Node) -> list[Binding]:
    found = (scope.find(name) for name in scoping.free_names(node, scope.run.free_names))
    return [names.origin(each, scope.run) if type(each.value) is Binding else each for each in found if each]


def reached(scope: Scope, node: Node) -> Iterator[tuple[Scope, Node]]:
    """The node, and each function that it names, at any depth."""
    pending, seen = [(scope, node)], {id(node)}
    for scope, node in pending:
        yield scope, node
        for binding in outer_bindings(scope, node):
            if type(function := binding.value) is v.Function and id(function.node) not in seen:
                seen.add(id(function.node))
                pending.append((function.scope, function.node))


def _changed_since(value: Thing, step: int) -> bool:
    pending, seen = [value], set()
    for each in pending:
        if type(each) not in (v.Seq, v.Map, v.Choice) or id(each) in seen:
            continue
        seen.add(id(each))
        if type(each) is v.Choice:
            pending += (each.then, each.otherwise)
        elif each.changed_at >= step:
            return True
        else:
            pending += each.items if type(each) is v.Seq else [given.value for given in each.entries.values()]
    return False


def staleness(moment: v.Moment) -> Finding | None:
    """Definitions hold the last value of each name, which is not what code that ran earlier saw."""
    for scope, node in reached(moment.scope, moment.node):
        for binding in outer_bindings(scope, node):
            if binding.replaced_at >= moment.step or _changed_since(binding.value, moment.step):
                message = f"This code uses `{binding.name}`, which changes while the DAG file is read. Check its value."
                return moment.site.source.finding("review", message, moment.site.node)
    return None
