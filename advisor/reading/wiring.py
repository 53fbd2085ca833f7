"""Edges: `>>`, `chain` and their relatives."""

from __future__ import annotations

from itertools import pairwise

from advisor.reading import containers, tasks
from advisor.reading import values as v
from advisor.reading.drafts import DagDraft, GroupDraft, Label, Output, TaskDraft, connect
from advisor.reading.residue import tasks_in
from advisor.reading.state import EDGES, Scope, TooMuch
from advisor.reading.values import Arguments, Code, Seq, Thing


def ends(scope: Scope, thing: Thing, leaving: bool) -> list[TaskDraft]:
    """The tasks at which an edge leaves the thing, or enters it."""
    if type(thing) is TaskDraft:
        return [thing]
    if type(thing) is Seq and not thing.lost:
        for item in thing.items:
            tasks.adopt(scope, item)
    found: list[TaskDraft] = []
    for each in tasks_in(tasks.adopt(scope, thing)):
        if type(each) is GroupDraft:
            found += (each.leaves() or each.before) if leaving else each.roots()
        else:
            found.append(each.task if type(each) is Output else each)
    return found


def link(scope: Scope, first: Thing, second: Thing) -> None:
    if type(first) is Label or type(second) is Label:
        if type(first) is Label:
            first.after.append(second)
        else:
            second.before.append(first)
        for other in list(first.before if type(first) is Label else second.after):
            if type(other) is not Label and Label in {type(first)} ^ {type(second)}:
                link(scope, *((other, second) if type(first) is Label else (first, other)))
        return
    if type(first) is DagDraft:
        for task in ends(scope, second, False):
            task.dag = first
        return
    sources, targets = ends(scope, first, True), ends(scope, second, False)
    if type(second) is GroupDraft:
        second.before += sources
    scope.run.edges += len(sources) * len(targets)
    if scope.run.edges > EDGES:
        raise TooMuch(f"It makes more than {EDGES:,} dependencies.")
    for source in sources:
        for target in targets:
            connect(source, target)


def chain(scope: Scope, arguments: Arguments) -> None:
    for first, second in pairwise(arguments.values):
        rows = containers.items_of(first), containers.items_of(second)
        if type(first) is type(second) is Seq and rows[0] is not None and rows[1] is not None:
            for pair in zip(rows[0], rows[1], strict=False):
                link(scope, *pair)
        else:
            link(scope, first, second)


def chain_linear(scope: Scope, arguments: Arguments) -> None:
    for first, second in pairwise(arguments.values):
        link(scope, first, second)


def cross_downstream(scope: Scope, arguments: Arguments) -> None:
    link(scope, arguments.get("from_tasks", 0), arguments.get("to_tasks", 1))


def enclose(scope: Scope, fixtures: list[TaskDraft], inside: list[TaskDraft]) -> None:
    """`with setup >> teardown:` puts the tasks of its body between the two."""
    related = [*fixtures, *(each for task in fixtures for each in (*task.upstream, *task.downstream))]
    own = set(inside)
    last = [task for task in inside if own.isdisjoint(task.downstream)]
    first = [task for task in inside if own.isdisjoint(task.upstream)]
    link(scope, Seq([task for task in related if task.role == "setup" and task not in own]), Seq(list(first)))
    link(scope, Seq(list(last)), Seq([task for task in related if task.role == "teardown" and task not in own]))


def follow_outputs(scope: Scope, task: TaskDraft, value: Thing) -> None:
    """A task comes after those whose output it is given."""
    if type(value) in (Output, Code, Seq, v.Map, v.Choice):
        for each in tasks_in(value):
            if type(each) is Output:
                connect(each.task, task)
