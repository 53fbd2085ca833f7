"""A task's arguments, handed out as code while a record is kept of what became of each."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from advisor.durations import in_code
from advisor.model import Answers, Dag, Definition, Fate, Finding, Level, Target, Task, Value
from advisor.naming import block_slug, unused_name
from advisor.schedules import Schedule
from advisor.values import UNKNOWN, known, seconds_of

BlockKind = Literal["aws", "gcp", "sql", "connection"]


class Block(NamedTuple):
    kind: BlockKind
    conn_id: str  # empty when only the running flow knows it


@dataclass(frozen=True)
class Surroundings:
    """What all the tasks of a DAG share."""

    dag: Dag
    target: Target
    schedule: Schedule
    others: Mapping[str, Dag]
    definitions: Mapping[str, Definition]
    worked_out: dict[str, Any] = field(default_factory=dict)  # what is costly, and the same for every task

    def closure(self, names: Iterable[str]) -> list[Definition]:
        """The user's definitions behind these names."""
        found: dict[str, Definition] = {}
        pending = sorted(names)
        while pending:
            if (name := pending.pop()) in self.definitions and name not in found:
                found[name] = self.definitions[name]
                pending += found[name].names
        return list(found.values())


@dataclass
class Call:
    task: Task
    around: Surroundings
    templated: tuple[str, ...] = ()
    answers: Answers = field(default_factory=Answers)
    findings: list[Finding] = field(default_factory=list)
    fates: dict[str, Fate] = field(default_factory=dict)
    blocks: set[Block] = field(default_factory=set)
    packages: set[str] = field(default_factory=set)  # beyond those that the code's imports imply
    imports: dict[str, str] = field(default_factory=dict)  # name -> statement, beyond the runtime's
    pulls: set[str] = field(default_factory=set)
    needs_version: bool = False

    def value(self, name: str) -> Value | None:
        """The argument, rendered if it is a template field; None if it is absent or None. This records nothing."""
        value = self.task.arguments.get(name)
        if value is None or (value.kind == "constant" and value.data is None):
            return None
        return value.rendered if value.rendered and name in self.templated else value

    def peek(self, name: str) -> Any:
        """The argument as a Python object, UNKNOWN or None. This records nothing."""
        return known(value) if (value := self.value(name)) else None

    def use(self, name: str) -> Value | None:
        """As `value`, for an argument that ends up in the code."""
        value = self.value(name)
        if name in self.task.arguments and name not in self.fates:
            self.account(name, "carried", "Carried over." if value else "None, which is the default.")
            if value:
                self.adopt(value, name)
                if value is not self.task.arguments[name]:
                    self.changed(name, "The template is now plain Python.")
        return value

    def adopt(self, value: Value, name: str | None = None) -> str:
        """The code of any value, with its findings taken on."""
        self.pulls.update(value.pulls)
        for finding in value.findings:
            self.findings.append(finding if finding.line else replace(finding, line=self.line_of(name)))
            if finding.level == "manual" and name:
                self.account(name, "manual", finding.message)
        return value.code

    def code(self, name: str, default: object = None) -> str:
        return value.code if (value := self.use(name)) else repr(default)

    def required(self, name: str) -> str:
        if not self.value(name):
            self.manual(f"`{name}` is missing, and {self.task.base} cannot do without it.")
        return self.code(name)

    def known(self, name: str, default: object = None) -> Any:
        """The argument as a Python object, or UNKNOWN."""
        return known(value) if (value := self.use(name)) else default

    def flag(self, name: str, default: bool = False) -> bool:
        """A switch that decides which code is written, and so has to be known."""
        setting = self.known(name, default)
        if setting is UNKNOWN:
            self.manual(f"`{name}` decides which code is written, and the source does not settle its value.", name)
        return setting is not UNKNOWN and bool(setting)

    def keywords(self, *names: str, **renamed: str) -> list[str]:
        """`keyword=code` for each of these arguments that is given."""
        pairs = {name: name for name in names} | renamed
        return [f"{keyword}={value.code}" for keyword, name in pairs.items() if (value := self.use(name))]

    def duration(self, name: str, default: float) -> tuple[str, float | None]:
        """Code for a timedelta, and its seconds if they are known."""
        value = self.use(name)
        seconds = seconds_of(value) if value else default
        if value and (seconds is None or not 0 <= seconds < 1e13):
            if known(value) is not UNKNOWN:
                self.manual(f"Airflow rejects `{name}={value.code}`: it must be seconds or a timedelta.", name)
            return f"as_duration({value.code})", None
        return in_code(seconds or 0), seconds

    def block(self, kind: BlockKind, name: str, default: str | None = None) -> str:
        """Code for the name of the block that replaces a connection."""
        conn_id = self.known(name, default)
        if conn_id is None:
            return self.required(name)
        if not isinstance(conn_id, str):
            self.blocks.add(Block(kind, ""))
            self.changed(name, "Names a block, which create_blocks.py saves from the connection.")
            return f"block_name({self.code(name)})"
        self.blocks.add(Block(kind, conn_id))
        self.changed(name, f"The block `{block_slug(conn_id)}`, which create_blocks.py saves from the connection.")
        return repr(block_slug(conn_id))

    def connection(self, name: str, default: str | None = None) -> str:
        """Code for a connection id, to give to `load_connection`."""
        self.block("connection", name, default)
        return self.code(name, default)

    def local(self, name: str) -> str:
        """A name for a variable of the check that hides none of the user's."""
        looped = (each for repeat in self.task.repeats for each in repeat.names)
        return unused_name(name, {*self.around.definitions, *self.around.dag.unknowns, *looped}, "here")

    def changed(self, name: str, how: str) -> None:
        self.account(name, "changed", how)

    def dropped(self, name: str, why: str) -> None:
        self.account(name, "dropped", why)

    def info(self, message: str, name: str | None = None) -> None:
        self.report("info", message, name)

    def review(self, message: str, name: str | None = None) -> None:
        self.report("review", message, name)
        if name:
            self.changed(name, message)

    def manual(self, message: str, name: str | None = None) -> None:
        self.report("manual", message, name)
        if name:
            self.account(name, "manual", message)

    def before_airflow_3(self, because: str) -> bool:
        """For code that differs between Airflow 2 and 3."""
        if self.around.target.airflow is None:
            self.ask_for_version(because)
        return self.around.target.airflow_before(3)

    def ask_for_version(self, because: str) -> None:
        self.needs_version = True
        self.manual(f"{because} Nothing in the source says which one this ran on: give the version (--airflow).")

    def report(self, level: Level, message: str, name: str | None) -> None:
        value = self.task.arguments.get(name or "")
        self.findings.append(Finding(level, message, self.line_of(name), value.file if value else None))

    def line_of(self, name: str | None) -> int:
        value = self.task.arguments.get(name or "")
        return (value.line if value else None) or self.task.line

    def account(self, name: str, outcome: Literal["carried", "changed", "dropped", "manual"], note: str) -> None:
        value, earlier = self.task.arguments.get(name), self.fates.get(name)
        if value and not (earlier and earlier.outcome == "manual"):
            self.fates[name] = Fate(name, value.source or value.code, outcome, note, self.line_of(name), value.file)


def called(function: str, *arguments: str) -> str:
    return f"{function}({', '.join(arguments)})"
