"""What a sensor file declares."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from advisor.sensors.call import Call

DEFAULT_POKE_INTERVAL = 60
DEFAULT_TIMEOUT = 7 * 86400


@dataclass(frozen=True)
class Check:
    """One look at the condition, as Python source that may use any name from advisor.runtime."""

    test: str  # an expression: true when the wait is over
    what: str  # an expression: text that says what is awaited
    setup: tuple[str, ...] = ()  # statements before each test
    state: tuple[str, ...] = ()  # statements before the first test. Such a wait cannot leave its process.
    gives: Literal["nothing", "result", "poke_value"] = (
        "nothing"  # the task's result: none, the test's, or its xcom_value
    )
    skips: bool = False  # the test can raise Skip
    due: str | None = None  # an expression: the moment when the test turns true. No check is made before it.
    limit: str | None = "timeout"  # the argument that limits the wait; None where Airflow applies none
    interval: float | None = None  # seconds, where the sensor's own rules overrule `poke_interval`
    timeout: float | None = None  # likewise for `timeout`
    within: tuple[str, ...] = ()  # a function and its first arguments, which is given the whole wait to run
    waits_itself: bool = False  # the test is the whole wait: it runs once, and gives the result
    form: str | None = None  # for a human input: an expression for the RunInput class, whose `answer` the test reads
    after: str | None = None  # for a human input: a `Step.skips` function


@dataclass(frozen=True)
class EventSource:
    """The event that says that the condition may now hold."""

    kind: Literal["s3", "gcs", "upstream", "custom"]
    names: tuple[str, ...]
    match: dict[str, list[str]] = field(default_factory=dict)
    flow: str | None = None  # upstream: whose runs
    lag: float | None = 0  # upstream: our logical date less theirs, if that is fixed
    bucket: str | None = None
    prefix: str = ""


@dataclass(frozen=True)
class Family:
    """A sensor class. Any instance at the top level of a module in this package is found."""

    name: str
    check: Callable[[Call], Check]
    example: str  # Airflow source
    templated: tuple[str, ...] = ()
    event: Callable[[Call], EventSource | None] | None = None
    clock: Callable[[Call], ClockTime | None] | None = None  # for a wait that a cron line could replace
    orchestrate: Callable[[Call, str], str] | None = None  # given the timeout, a statement that runs the upstream
    human: bool = False
    deferrable: bool = False  # whatever its arguments say
    poke_interval: float = DEFAULT_POKE_INTERVAL
    timeout: float = DEFAULT_TIMEOUT
    interval_argument: str = "poke_interval"
    mode: str = "poke"


@dataclass(frozen=True)
class ClockTime:
    """A moment that follows from the run's dates: `base`, set to a time of day, and then moved."""

    base: Literal["logical_date", "data_interval_end"]
    hour: int | None = None
    minute: int | None = None
    later: float = 0
    local: bool = False  # the time of day is in the DAG's zone, not in UTC
