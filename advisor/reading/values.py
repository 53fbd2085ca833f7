"""What an expression can stand for while a file is read.

Numbers, strings, dates and durations stand for themselves. Whatever cannot be known is `Code`.
"""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple
from zoneinfo import ZoneInfo

from advisor.model import Finding, Place
from advisor.reading.syntax import Node, Source

if TYPE_CHECKING:
    from advisor.reading.state import Scope

Thing = Any
MISSING: Thing = type("Missing", (), {})()


class Pendulum(dt.datetime):
    """A datetime that was made by pendulum, and is written back as one."""


PLAIN = frozenset(
    {type(None), bool, int, float, str, bytes, range}
    | {dt.timedelta, dt.datetime, Pendulum, dt.date, dt.time, dt.timezone, ZoneInfo}
)
# The methods that change a list, a set or a dict.
CHANGING = frozenset(
    {"append", "extend", "insert", "add", "update", "pop", "popitem", "remove", "discard", "clear", "sort", "reverse"}
    | {"setdefault", "difference_update", "intersection_update", "symmetric_difference_update"}
)


class Site(NamedTuple):
    source: Source
    node: Node

    @property
    def place(self) -> Place:
        return self.source.place(self.node)


@dataclass(slots=True, eq=False)
class Given:
    """A value, and where it was written."""

    value: Thing
    site: Site | None = None
    inherited: bool = False


@dataclass(slots=True, eq=False)
class Code:
    """An expression to carry over. Its parts are text, findings, and things that get their names in each DAG."""

    parts: tuple[Any, ...]
    atomic: bool = True  # needs no brackets as an operand
    dotted: str | None = None  # where it comes from, if it is a builtin or imported from outside the upload
    holds: tuple[Thing, ...] = ()  # tasks that it may be or contain
    fields: dict[str, Given] | None = None  # attributes that are known all the same
    made_by: Any = None  # the call that gave it, in case it turns out to be a task
    path: str | None = None  # in the upload, if it is built from `__file__`
    picks: bool = False  # it is one of `holds`, and which is not known
    opposite: Code | None = None  # where this is `not` that


@dataclass(frozen=True, slots=True)
class Import:
    name: str
    dotted: str
    module: str | None = None  # `import module`, rather than `from ... import`
    finding: Finding | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Unknown:
    """A name that the upload gives no value."""

    name: str
    reason: str = field(compare=False)
    site: Site | None = field(default=None, compare=False)


@dataclass(slots=True, eq=False)
class LoopName:
    name: str
    place: Place


@dataclass(frozen=True, slots=True)
class RunName:
    """One of RUN_NAMES."""

    name: str


class Condition(NamedTuple):
    test: Code
    holds: bool

    def same_test(self, test: Code) -> bool:
        return self.test is test or self.test.parts == test.parts


@dataclass(slots=True, eq=False)
class Loop:
    """A loop whose rounds are not known."""

    target: Code
    names: tuple[LoopName, ...]
    over: Given
    mapped: bool = False


Guards = tuple[Condition | Loop, ...]


@dataclass(slots=True, eq=False)
class Binding:
    """One assignment to a name. As a part of some code it becomes a definition."""

    name: str
    value: Thing  # what reading the name gives
    held: Thing = MISSING  # what the definition assigns, where `value` only names this binding
    scope: Scope | None = None
    statement: Node = None
    changes: list[Code] = field(default_factory=list)  # later statements that change the object
    reads: int = 0
    replaced_at: int = -1  # Run.now, if the name had a value before


@dataclass(slots=True, eq=False)
class Recomputed:
    """A function that runs a statement which could not be followed, and returns what it leaves in one name."""

    name: str
    variable: str
    statement: Node
    before: Scope


@dataclass(slots=True, eq=False)
class Maker:
    """A function that makes one of the user's from the loop variables that it closes over."""

    name: str
    site: Site
    parameters: tuple[LoopName, ...]
    body: Code = field(default_factory=lambda: Code(()))


@dataclass(slots=True, eq=False)
class Moment:
    """When some carried code would have run. As a part of some code it adds no text."""

    scope: Scope
    node: Node
    step: int
    site: Site


@dataclass(slots=True, eq=False)
class Text:
    """A string with pieces that are not known."""

    pieces: tuple[str | Code, ...]


@dataclass(slots=True, eq=False)
class Choice:
    """`then if test else otherwise`. A side that is MISSING was never assigned."""

    test: Code
    then: Thing
    otherwise: Thing
    size: int = 1
    binding: Binding | None = None
    code: Code | None = None  # kept once written, unless a side can still change


@dataclass(slots=True, eq=False)
class Seq:
    items: list[Thing]
    kind: str = "list"  # or "tuple", "set"
    guards: Guards = ()  # in force when it was made
    name: str = "items"
    changed: bool = False
    changed_at: int = -1  # Run.now
    lost: Binding | None = None  # set once its content is no longer known; `items` then serves only for edges


@dataclass(slots=True, eq=False)
class Map:
    entries: dict[Any, Given]
    unread: tuple[Code, ...] = ()  # mappings of unknown content, beneath the entries
    guards: Guards = ()
    name: str = "settings"
    changed: bool = False
    changed_at: int = -1  # Run.now
    lost: Binding | None = None
    stored: dict[Any, Thing] = field(default_factory=dict)  # since it was lost, by the key's code
    factory: Thing = None  # of a defaultdict
    mirrors: Scope | None = None  # of `globals()`


@dataclass(slots=True, eq=False)
class Arguments:
    site: Site
    positional: list[Given] = field(default_factory=list)
    keywords: dict[str, Given] = field(default_factory=dict)
    unread: tuple[Code, ...] = ()  # `**` of unknown content
    starred: bool = False  # some positional argument is `*` of unknown content

    @property
    def values(self) -> list[Thing]:
        return [given.value for given in self.positional]

    def get(self, name: str, position: int | None = None, default: Thing = None) -> Thing:
        if name in self.keywords:
            return self.keywords[name].value
        return self.positional[position].value if position is not None and position < len(self.positional) else default

    def after(self, *values: Thing) -> Arguments:
        return Arguments(self.site, [*map(Given, values), *self.positional], self.keywords, self.unread, self.starred)


@dataclass(slots=True, eq=False)
class Function:
    name: str
    node: Node  # FunctionDef or Lambda
    scope: Scope
    defaults: dict[str, Given]
    decorators: tuple[Node, ...] = ()  # those that stay when it is carried over
    role: str = "function"  # or "staticmethod", "classmethod", "property"
    wrapped: bool = False  # a decorator may change what it returns
    owner: Class | None = None


@dataclass(slots=True, eq=False)
class Class:
    name: str
    node: Node
    scope: Scope  # of its body
    bases: list[Thing]
    ancestors: list[Thing] = field(default_factory=list)  # itself first, in the order of method resolution
    is_record: bool = False  # a dataclass or a NamedTuple
    members: dict[str, Instance] | None = None  # of an Enum
    findings: list[Finding] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Instance:
    of: Class
    code: Code  # makes an equal object
    guards: Guards = ()
    attributes: dict[str, Thing] = field(default_factory=dict)
    core: Any = None  # the DAG, group or task that it is
    built: bool = False
    built_at: int = 0  # the step
    changed: bool = False  # since it was built
    defaults: Map | None = None  # default_args, if it is an operator
    given: Arguments | None = None
    site: Site | None = None


@dataclass(slots=True, eq=False)
class Method:
    function: Function
    receiver: Thing
    bound: bool = True  # the receiver is passed as the first argument


@dataclass(slots=True, eq=False)
class Partial:
    function: Thing
    arguments: Arguments


@dataclass(slots=True, eq=False)
class Native:
    """Something of Python's or Airflow's that the reader itself acts out when it is called."""

    call: Callable[[Scope, Arguments], Thing]
    code: Code | None = None
    attribute: Callable[[str], Thing] | None = None  # gives MISSING for a name that it lacks
    origin: Any = None  # the decorated function that it stands for


@dataclass(slots=True, eq=False)
class Module:
    """A module or package of the upload."""

    path: str  # of its file, or of a folder with no __init__.py
    root: str  # the folder that its dotted name starts from


@dataclass(slots=True, eq=False)
class Deferred:
    """An imported name that is looked up when first read, so that unused modules are never parsed."""

    load: Callable[[], Thing]


@dataclass(slots=True, eq=False)
class Super:
    instance: Thing
    after: Class


@dataclass(frozen=True, slots=True)
class AlsoImport:
    """A second `import package.module` that binds the same name. As a part of some code it adds no text."""

    statement: Import
