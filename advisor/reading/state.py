"""The reader's state for one entry file: scopes, open `with` blocks, and what has been made so far."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

import msgspec

from advisor.limits import FILE_READING_BYTES, MEGABYTE
from advisor.model import Place, ReadError
from advisor.reading.drafts import DagDraft, GroupDraft, TaskDraft
from advisor.reading.syntax import Node, Source
from advisor.reading.values import MISSING, Binding, Condition, Function, Guards, Module, Seq, Site, Thing

if TYPE_CHECKING:
    from advisor.reading.project import Project

Exit = str | None  # how a statement leaves its block: "continue", "break", "return" or "raise"
Counted = TypeVar("Counted")

CALL_DEPTH = 40
IDLE_STEPS = 40_000  # with no task to show for them, a call is carried over as code
TOTAL_STEPS = 400_000
TASKS = 20_000
EDGES = 1_000_000
SIZE = 100_000  # items in a list, characters in a computed string


class TooMuch(Exception):
    """The file asks for more work than any real DAG does."""


class Fruitless(Exception):
    """The call under way has run long and made nothing."""


@dataclass(slots=True, eq=False)
class Scope:
    run: Run
    source: Source
    module: Module
    parent: Scope | None = None
    kind: str = "module"  # or "function", "class", "comprehension"
    guards: Guards = ()
    names: dict[str, Binding] = field(default_factory=dict)
    outer_names: dict[str, Scope] = field(default_factory=dict)  # global and nonlocal
    stars: list[Module | str] = field(default_factory=list)  # from ... import *
    function: Function | None = None
    receiver: Thing = None  # a function's first argument
    result: Thing = MISSING
    yielded: Seq | None = None
    exits: list[tuple[str, Guards]] = field(default_factory=list)  # each break and return so far, and when
    open_at_yield: Thing = None  # the innermost group or DAG, at a generator's first yield
    taken_at: int = 0  # the step, if this is a snapshot
    exact: bool = True  # `result` is what the function would return

    def child(self, kind: str) -> Scope:
        parent = self.parent if self.kind == "class" and kind != "comprehension" else self
        return Scope(self.run, self.source, self.module, parent, kind, self.run.guards)

    def find(self, name: str) -> Binding | None:
        scope: Scope | None = self.outer_names.get(name, self)
        while scope:
            if binding := scope.names.get(name):
                return binding
            scope = scope.parent
        return None

    @property
    def top(self) -> Scope:
        return self.parent.top if self.parent else self

    def site(self, node: Node) -> Site:
        return Site(self.source, node)


@dataclass(slots=True, eq=False)
class Context:
    """What an import starts afresh."""

    entry: str
    dags: list[DagDraft] = field(default_factory=list)
    groups: list[GroupDraft] = field(default_factory=list)
    calls: list[Site] = field(default_factory=list)
    supposed: bool = False


@dataclass(slots=True, eq=False)
class Run:
    project: Project
    context: Context
    guards: Guards = ()  # the unsettled conditions and loops around the statement being read
    modules: dict[str, Scope] = field(default_factory=dict)
    errors: dict[str, ReadError] = field(default_factory=dict)
    dags: list[DagDraft] = field(default_factory=list)
    tasks: list[TaskDraft] = field(default_factory=list)
    ids: dict[DagDraft | None, dict[str, int]] = field(default_factory=dict)
    functions: dict[Node, Function] = field(default_factory=dict)
    decorated: dict[Node, Thing] = field(default_factory=dict)  # by decorator
    free_names: dict[Node, tuple[str, ...]] = field(default_factory=dict)  # a cache
    entered: set[Node] = field(default_factory=set)
    files_read: dict[str, None] = field(default_factory=dict)  # by the DAG, as it is parsed
    folders_listed: dict[str, None] = field(default_factory=dict)
    environment_changes: list[Site] = field(default_factory=list)
    absent: dict[Thing, TaskDraft] = field(default_factory=dict)  # for names that are used as tasks and never defined
    has_loops: bool = False  # of unknown rounds
    steps: int = 0
    fruitful_step: int = 0
    edges: int = 0
    recorded: int = 0  # bytes
    doubts: int = 0  # operations so far whose outcome is not known, and that might raise

    def step(self, count: int = 1) -> None:
        self.steps += count
        if self.steps > TOTAL_STEPS:
            raise TooMuch(f"Its loops and calls take more than {TOTAL_STEPS:,} steps to follow.")
        if self.steps - self.fruitful_step > IDLE_STEPS and self.context.calls:
            raise Fruitless

    def count(self, record: Counted) -> Counted:
        try:
            self.recorded += len(msgspec.json.encode(record))
        except UnicodeEncodeError as error:
            half = ascii(error.object[error.start])
            raise TooMuch(f"A key in it holds {half}, which is half a character. Remove that.") from error
        if self.recorded > FILE_READING_BYTES:
            megabytes = FILE_READING_BYTES // MEGABYTE
            raise TooMuch(f"With their arguments written out, its DAGs and tasks take more than {megabytes} MB.")
        return record

    @property
    def now(self) -> int:
        """Modules are read when first used, but Python ran them before anything else."""
        return self.steps if self.context.entry == next(iter(self.modules)) else -1

    @property
    def made(self) -> int:
        return len(self.tasks) + len(self.dags) + self.edges

    def called_from(self) -> tuple[Place, ...]:
        return tuple(site.place for site in reversed(self.context.calls))

    def guards_since(self, earlier: Guards) -> Guards:
        return tuple(guard for guard in self.guards if guard not in earlier) if self.guards else ()

    def assume(self, condition: Condition) -> None:
        self.guards = (*self.guards, condition)
