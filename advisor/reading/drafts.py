"""DAGs, groups and tasks while their file is still being read, and the edges between them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from advisor.model import Finding, Place
from advisor.reading.syntax import Node
from advisor.reading.values import Given, Guards, Instance, Map, Site, Thing


@dataclass(slots=True, eq=False)
class DagDraft:
    dag_id: Thing
    site: Site
    entry: str  # the file whose top level made it
    arguments: dict[str, Given] = field(default_factory=dict)
    defaults: Map = field(default_factory=lambda: Map({}))
    guards: Guards = ()
    called_from: tuple[Place, ...] = ()
    bare: bool = False
    supposed: bool = False  # made by a function that nothing in the file calls
    findings: list[Finding] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class GroupDraft:
    group_id: Thing  # with its parents' prefix
    prefixes: bool
    parent: GroupDraft | None
    dag: DagDraft | None
    defaults: Map
    tasks: list[TaskDraft] = field(default_factory=list)  # at any depth
    before: list[TaskDraft] = field(default_factory=list)  # an empty group passes edges through

    def lineage(self) -> Iterator[GroupDraft]:
        group: GroupDraft | None = self
        while group:
            yield group
            group = group.parent

    def roots(self) -> list[TaskDraft]:
        inside = set(self.tasks)
        return [task for task in self.tasks if inside.isdisjoint(task.upstream)]

    def leaves(self) -> list[TaskDraft]:
        """As in Airflow, what follows a group does not wait for its teardowns."""
        inside = set(self.tasks)
        pending = [task for task in self.tasks if inside.isdisjoint(task.downstream)]
        found: dict[TaskDraft, None] = {}
        seen = set(pending)
        for task in pending:
            if task.role != "teardown":
                found[task] = None
                continue
            for parent in task.upstream:
                feeds_work = any(child in inside and child.role != "teardown" for child in parent.downstream)
                if parent in inside and parent not in seen and not feeds_work:
                    seen.add(parent)
                    if parent.role != "setup" or task not in parent.downstream:
                        pending.append(parent)
        return list(found)


@dataclass(slots=True, eq=False)
class TaskDraft:
    task_id: Thing
    class_name: str
    base: str
    base_module: str | None
    is_sensor: bool
    site: Site
    arguments: dict[str, Given]
    entry: str
    dag: DagDraft | None = None
    group: GroupDraft | None = None
    guards: Guards = ()
    called_from: tuple[Place, ...] = ()
    supposed: bool = False
    extent: Node = None  # the decorated function, where `site` is its decorator
    role: str = "work"  # or "setup", "teardown"
    instance: Instance | None = None
    given: dict[str, Given] = field(default_factory=dict)  # to a custom class
    upstream: dict[TaskDraft, bool] = field(default_factory=dict)  # False where the edge is only possible
    downstream: dict[TaskDraft, None] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Output:
    """An XComArg."""

    task: TaskDraft
    key: Thing = None


@dataclass(slots=True, eq=False)
class Label:
    """An edge label, which passes edges through."""

    before: list[TaskDraft] = field(default_factory=list)
    after: list[TaskDraft] = field(default_factory=list)


def connect(first: TaskDraft, second: TaskDraft, certain: bool = True) -> None:
    if first is second:
        return
    first.downstream[second] = None
    second.upstream[first] = certain or second.upstream.get(first, False)
    # A task with no DAG joins that of its neighbour.
    first.dag = first.dag or second.dag
    second.dag = second.dag or first.dag
