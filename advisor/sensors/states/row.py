"""What a row of the table says.

Code in a row is a template. `$name` is the sensor's argument of that name, also inside a string in double quotes.
`$client`, `$reply`, `$state` and `$deadline` are the check's own variables, and `$done` its done states.
`keyword=$name?` is left out when the argument is.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Final, Literal

from advisor.naming import identifier
from advisor.sensors.call import Call
from advisor.sensors.family import DEFAULT_POKE_INTERVAL

HOLE = re.compile(r"\$(\w+)")
VARIABLES = ("client", "reply", "state", "deadline")
SET: Final = object()  # as a variant's value: the argument is given, and is not None or zero


@dataclass(frozen=True)
class Service:
    """How the sensors of one API reach it."""

    client: Callable[[Call], str]  # code for `$client`; a name or a literal is used as it is
    templated: tuple[str, ...] = ()
    fallbacks: Mapping[str, str] = field(default_factory=dict)  # code for an argument that is absent or None
    lookups: Mapping[str, Callable[[Call], str]] = field(default_factory=dict)  # code for further variables


@dataclass(frozen=True)
class Given:
    """States that an argument names."""

    argument: str
    default: str | None = None  # None: the argument is required
    single: bool = False  # it is one state, never several
    upper: bool = False  # Airflow puts it in upper case
    numbered: str = ""  # the API's states in the order of their numbers, where Airflow takes those


@dataclass(frozen=True)
class Variant:
    """Fields of the row that differ when an argument has one of these values."""

    argument: str
    values: tuple[object, ...]
    changes: Mapping[str, Any]


def when(argument: str, *values: object, **changes: Any) -> Variant:
    return Variant(argument, values, changes)


@dataclass(frozen=True)
class Deferred:
    """How the wait changes with `deferrable=True`."""

    attempts: str | None = None  # the argument that bounds the number of checks, in place of `timeout`
    timeout: bool = False  # `timeout` still applies
    every: str | float | None = None  # an argument, or seconds, in place of `poke_interval`
    poke_interval: float | None = None  # its default, if that changes
    result: str | None = None  # what the task passes on after it has deferred
    own_states: bool = False  # the trigger ignores the states that arguments give
    differs: str | None = None  # how Airflow's trigger departs from the sensor's own check
    changes: Mapping[str, Any] = field(default_factory=dict)  # fields of the row that the trigger has otherwise


@dataclass(frozen=True)
class InnerLoop:
    """Airflow's check polls by itself, so it overruns `timeout`. Both fields name arguments."""

    every: str
    attempts: str
    usual_attempts: int | None  # None: it polls until the job ends


@dataclass(frozen=True)
class Row:
    name: str
    subject: str  # what has the state, in words
    service: Service
    request: str  # a method of the client, or else any expression that holds `$client`
    state: str  # the path to it in the reply. `?` marks a step that may be missing.
    example: str  # arguments, with semicolons between them
    done: str | Given = ""  # states have spaces between them
    failed: str | Given = ""
    waiting: str = ""
    otherwise: Literal["waiting", "failed", "done"] = "waiting"
    failure_wins: bool = False  # where a state is given as both done and failed
    reason: str | None = None  # the path to the reply's account of a failure
    first: tuple[str, ...] = ()  # statements before the first check
    guard: tuple[str, ...] = ()  # statements before each request
    rescue: tuple[str, ...] = ()  # `except` clauses around the request
    patient: bool = False  # Airflow asks AWS again while it is throttled, as every deferred waiter does
    then: str | None = None  # a further test, once the state is done
    pushes: tuple[str, str] | None = None  # an XCom's key and value
    defaults: Mapping[str, object] = field(default_factory=dict)
    variants: tuple[Variant, ...] = ()
    templated: str | None = None  # if not the arguments in the request
    ignored: Mapping[str, str] = field(default_factory=dict)  # argument -> why it has no meaning here
    differs: str | None = None  # from Airflow, always
    note: str | None = None  # a comment for the code, where it follows Airflow in something surprising
    example_import: str = ""
    packages: tuple[str, ...] = ()
    imports: Mapping[str, str] = field(default_factory=dict)
    poke_interval: float = DEFAULT_POKE_INTERVAL
    mode: str = "poke"
    deferred: Deferred | None = None
    inner_loop: InnerLoop | None = None

    @property
    def template_fields(self) -> tuple[str, ...]:
        own = HOLE.findall(self.request) if self.templated is None else self.templated.split()
        return (*(name for name in own if name not in VARIABLES), *self.service.templated)

    @property
    def task_id(self) -> str:
        return f"wait_for_{identifier(self.subject)}"
