"""Edges: `>>`, `chain` and their relatives."""

from __future__ import annotations

from itertools import pairwise

from advisor.reading import containers, tasks
from advisor.reading import values as v
from advisor.reading.drafts import DagDraft, GroupDraft, Label, Output, TaskDraft, connect
from advisor.reading.residue import tasks_in
from advisor.reading.state import EDGES, Run, Scope, TooMuch
from advisor.reading.values import Arguments, Code, Seq, Thing


def ends(scope: Scope, thing: Thing, leaving: bool) -> list[TaskDraft]:
    """The tasks at which an edge leaves the thing, or enters it."""
    if type(thing) is TaskDraft:
        return [thing]
    if type(thing) is Seq and not thing.lost:
        for item in thing.items:
            tasks.adopt(scope, item)
    found: list[TaskDraft] = []
    for each in tasks_in(thing):
        if type(each) is GroupDraft:
            found += (each.leaves() or each.before) if leaving else each.roots()
        else:
            found.append(each.task if type(each) is Output else each)
    return found


def link(scope: Scope, first: Thing, second: Thing) -> None:
    if type(second) is Seq and any(type(item) is Label for item in second.items):
        for item in second.items:
            link(scope, first, item)
    elif type(first) is Seq and any(type(item) is Label for item in first.items):
        for item in first.items:
            link(scope, item, second)
    elif type(first) is Label and type(second) is not Label:
        first.after += ends(scope, tasks.adopt(scope, second), False)
        link(scope, Seq([*first.before]), second)
    elif type(second) is Label and type(first) is not Label:
        second.before += ends(scope, tasks.adopt(scope, first), True)
        link(scope, first, Seq([*second.after]))
    elif type(first) is DagDraft:
        for task in ends(scope, second, False):
            task.dag = first
    else:
        _link_tasks(scope, first, second)


def _is_unread(thing: Thing) -> bool:
    if type(thing) is Seq and not thing.lost:
        return any(type(item) is Code and not item.holds for item in thing.items)
    return type(thing) in (Code, Seq) and not any(tasks_in(thing))


def _link_tasks(scope: Scope, first: Thing, second: Thing) -> None:
    first, second = tasks.adopt(scope, first), tasks.adopt(scope, second)
    sources, targets = ends(scope, first, True), ends(scope, second, False)
    for task in (targets if _is_unread(first) else []) + (sources if _is_unread(second) else []):
        if not task.supposed:
            tasks.note(
                task, "review", "It is linked to tasks that could not be read, so those dependencies are missing."
            )
    if type(second) is GroupDraft:
        second.before += sources
    scope.run.edges += len(sources) * len(targets)
    if scope.run.edges > EDGES:
        raise TooMuch(f"It makes more than {EDGES:,} dependencies.")
    certain = not any(type(side) is Code and side.picks for side in (first, second))
    for source in sources:
        for target in targets:
            connect(source, target, certain)
    for task in () if certain else targets:
        tasks.note(
            task, "review", "The task before it is picked by a value that is not known. It waits for all that fit."
        )


def drop_guessed_cycles(run: Run) -> None:
    """Airflow allows no cycle, so an edge that is only possible and would close one is not there."""
    guessed = [(source, task) for task in run.tasks for source, certain in task.upstream.items() if not certain]
    for source, target in guessed:
        del source.downstream[target], target.upstream[source]
    order = {task: index for index, task in enumerate(run.tasks)} if guessed else {}
    for source, target in sorted(guessed, key=lambda edge: order[edge[0]] > order[edge[1]]):
        reached, seen = [target], {target}
        for task in reached:
            reached += (new := task.downstream.keys() - seen)
            seen |= new
        run.step(len(reached) // 20)
        if source not in seen:
            connect(source, target)


def chain(scope: Scope, arguments: Arguments) -> None:
    if arguments.starred:
        # Tasks that were gathered under conditions keep their order; a missing one is passed over.
        spread = [
            [*tasks_in(each)] if type(each) is Code and each.parts[0] == "*" else [each] for each in arguments.values
        ]
        arguments = Arguments(arguments.site, [v.Given(each) for part in spread for each in part])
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
    work = [task for task in inside if task.role == "work"]
    last = [task for task in work if own.isdisjoint(task.downstream)]
    first = [task for task in work if own.isdisjoint(task.upstream)]
    link(scope, Seq([task for task in related if task.role == "setup" and task not in own]), Seq(list(first)))
    link(scope, Seq(list(last)), Seq([task for task in related if task.role == "teardown" and task not in own]))


def follow_outputs(scope: Scope, task: TaskDraft, value: Thing) -> None:
    """A task comes after those whose output it is given."""
    if type(value) in (Output, Code, Seq, v.Map, v.Choice):
        for each in tasks_in(value):
            if type(each) is Output:
                connect(each.task, task)
