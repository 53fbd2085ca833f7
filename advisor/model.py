"""What the reader found and what a person chose: frozen, serialisable data."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

import msgspec

Level = Literal["info", "review", "manual"]
Status = Literal["ready", "review", "manual"]
Pattern = Literal["poll", "event", "suspend", "reschedule", "schedule", "orchestrate"]
EventForm = Literal["start", "wake"]
ValueKind = Literal["constant", "duration", "datetime", "time", "list", "dict", "text", "function", "code"]

# Names that a value's code may use for the run that it is part of. The flow defines those in use.
RUN_NAMES = frozenset(
    {
        *("logical_date", "data_interval_start", "data_interval_end"),  # pendulum.DateTime in UTC
        *("previous_logical_date", "next_logical_date"),  # Airflow 2's prev_ and next_execution_date
        *("ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz", "run_id"),  # str
        *("params", "conf"),  # dict
        "xcom",  # xcom.pull(task_ids, key="return_value", default=None)
    }
)


def pull_code(task_key: str) -> str:
    """The one spelling of "that task's return value", which the writer turns into an argument."""
    return f"xcom.pull({task_key!r})"


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    pass


class SourceFile(Record, frozen=True):
    path: str  # relative, with forward slashes
    text: str
    # How the uploaded bytes differ from `text`; None if they cannot be rebuilt from it.
    saved_as: Literal["lf", "crlf", "bom lf", "bom crlf"] | None = None


class Finding(Record, frozen=True):
    level: Level
    message: str
    line: int | None = None
    file: str | None = None


class ReadError(Record, frozen=True):
    file: str
    message: str
    line: int | None = None


class Place(Record, frozen=True):
    file: str
    line: int


class Signature(Record, frozen=True):
    parameters: tuple[str, ...] = ()  # all that have a name, in order
    any_keywords: bool = False
    is_async: bool = False


class Value(Record, frozen=True):
    """An argument, as a Python expression that is valid in a generated flow.

    Each free name in `code` is one of the DAG's definitions or unknowns, a loop variable of the task,
    one of RUN_NAMES, or a name that `advisor.runtime` defines or imports.
    """

    code: str
    kind: ValueKind = "code"
    # constant: itself. duration: seconds. datetime and time: ISO 8601, with an offset if aware.
    data: str | int | float | bool | None = None
    zone: str | None = None  # an aware datetime's IANA zone
    items: tuple[Value, ...] = ()  # list: elements. dict: values. text: constant and computed pieces.
    keys: tuple[str, ...] = ()  # dict: one for each item. With other keys the kind is "code".
    signature: Signature | None = None  # function: `code` is its name, or a lambda
    names: tuple[str, ...] = ()  # free names, builtins apart
    words: tuple[str, ...] = ()  # attributes and string subscripts that the code reads
    pulls: tuple[str, ...] = ()  # keys of the tasks whose XComs it reads
    rendered: Value | None = None  # what it becomes in a template field, if it holds Jinja
    findings: tuple[Finding, ...] = ()  # these count only where the value is used
    source: str = ""  # as written
    line: int | None = None
    file: str | None = None  # if not the task's own
    inherited: bool = False  # from default_args


class Definition(Record, frozen=True):
    """One of the user's imports, assignments, functions or classes, with its comments."""

    name: str  # unique in its DAG, and clear of the runtime's names
    code: str
    imports: str | None = None  # for an import: the dotted name of what `name` is bound to
    names: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    project_files: tuple[str, ...] = ()  # for an import: the Airflow-free modules to copy, as keys of Reading.modules
    findings: tuple[Finding, ...] = ()
    file: str | None = None
    line: int | None = None


class Repeat(Record, frozen=True):
    """A loop that could not be unrolled, or `.expand()`: `for target in over`."""

    target: str
    names: tuple[str, ...]  # bound by the target
    over: Value
    mapped: bool = False


class CustomClass(Record, frozen=True):
    """A task's class, where the upload defines it."""

    name: str  # of its definition
    arguments: dict[str, Value]  # as given to its constructor, default_args included
    template_fields: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()  # that the user's classes define, at any depth
    stateful: bool = False  # a method other than __init__ changes `self`
    undecorated: tuple[str, ...] = ()  # optional parameters of constructors that lack `@apply_defaults`


class Task(Record, frozen=True):
    key: str  # unique in its DAG: the task id where that is known
    task_id: str | None  # with its groups' prefix
    class_name: str  # as defined, whatever the alias; "task" or "task.sensor" for a decorator
    base: str  # the nearest class from outside the upload, by today's name: "S3KeySensor", "PythonOperator"
    base_module: str | None  # where the source imports that class from
    is_sensor: bool
    file: str
    line: int
    end_line: int
    source: str
    arguments: dict[str, Value]  # what reaches `base`, without dag, task_group and default_args
    upstream: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()  # the full id of each task group around it
    called_from: tuple[Place, ...] = ()  # innermost call first
    custom: CustomClass | None = None
    repeats: tuple[Repeat, ...] = ()  # outermost first
    only_if: Value | None = None  # a condition that could not be settled
    findings: tuple[Finding, ...] = ()


class Dag(Record, frozen=True):
    """A DAG, whole. Tasks that belong to no DAG stand in one that is `bare`."""

    key: str  # unique in the reading, and stable when lines move
    dag_id: str | None
    file: str
    line: int
    tasks: tuple[Task, ...]
    arguments: dict[str, Value] = {}  # `schedule` for all its spellings; dates also from default_args
    definitions: tuple[Definition, ...] = ()  # each after those that it needs
    unknowns: tuple[str, ...] = ()  # names with no value in the upload: they become flow parameters
    bare: bool = False
    findings: tuple[Finding, ...] = ()

    @property
    def sensors(self) -> tuple[Task, ...]:
        return tuple(task for task in self.tasks if task.is_sensor)

    def sensor_key(self, sensor: Task) -> str:
        return f"{self.key}::{sensor.key}"


class VersionEvidence(Record, frozen=True):
    version: str  # "1.10", "2", "2.9", "3"
    reason: str
    file: str
    line: int | None = None


class Reading(Record, frozen=True):
    format: int  # READING_FORMAT when it was made
    dags: tuple[Dag, ...] = ()
    errors: tuple[ReadError, ...] = ()
    findings: tuple[Finding, ...] = ()  # repairs, each with its file
    repaired: tuple[SourceFile, ...] = ()  # the text that line numbers refer to, where it was repaired
    modules: dict[str, str] = {}  # project modules to copy into an export: path from its import root -> text
    airflow: VersionEvidence | None = None

    def sensors(self) -> Iterator[tuple[Dag, Task]]:
        return ((dag, sensor) for dag in self.dags for sensor in dag.sensors)


READING_FORMAT = 1


class Answers(Record, frozen=True):
    """A person's choices for one sensor. None takes the suggestion."""

    wait: Literal["short", "long"] | None = None
    push: bool | None = None
    human: bool | None = None
    freed: bool | None = None
    pattern: Pattern | None = None
    event_form: EventForm | None = None
    upstream_on_airflow: bool = False  # an ExternalTaskSensor whose upstream DAG has not moved yet
    typical_wait: float | None = None  # seconds, from run history


class Target(Record, frozen=True):
    """What holds for a whole project."""

    prefect: Literal["server", "cloud"] = "server"
    airflow: str | None = None  # "2", "2.9", "3"; None while nothing settles it
    data_intervals: bool = False
    work_pool: str = "default"
    repository: str | None = None  # a git URL for workers to pull from
    branch: str | None = None

    def airflow_before(self, major: int, minor: int = 0) -> bool:
        """False for an unknown version. A bare major means its last release."""
        if self.airflow is None:
            return False
        own_major, own_minor, *_ = [*map(int, self.airflow.split(".")), 99]
        return (own_major, own_minor) < (major, minor)


class Question(Record, frozen=True):
    key: Literal["wait", "push", "human", "freed"]
    answer: str  # "short" or "long"; "yes" or "no"
    suggested: str
    evidence: str
    line: int | None = None


class Option(Record, frozen=True):
    pattern: Pattern
    title: str
    cost: str
    unavailable: str | None = None  # why it cannot serve this sensor


class Decision(Record, frozen=True):
    questions: tuple[Question, ...]
    recommended: Pattern
    reason: str
    pattern: Pattern  # the person's pick, or else the recommendation
    options: tuple[Option, ...]
    event_form: EventForm | None = None  # set when the pattern is "event"
    event_forms: tuple[EventForm, ...] = ()  # those that fit


class Fate(Record, frozen=True):
    """What became of one argument."""

    argument: str
    source: str
    outcome: Literal["carried", "changed", "dropped", "manual"]
    note: str
    line: int | None = None
    file: str | None = None


class Assessment(Record, frozen=True):
    """A sensor's pattern and status, without its code."""

    key: str
    poke_interval: float | None
    timeout: float | None
    mode: Literal["poke", "reschedule", "deferrable"]
    decision: Decision
    status: Status
    findings: tuple[Finding, ...]
    fates: tuple[Fate, ...]
    needs_version: bool = False  # the result depends on an Airflow version that nothing settles


class SetupStep(Record, frozen=True):
    title: str
    explanation: str
    code: str
    language: Literal["bash", "python", "json", "text"]
    filename: str | None = None  # where it is a file to download


class Listing(Record, frozen=True):
    """A flow that runs alone in an empty file, with what deploys it."""

    filename: str
    code: str
    prefect_yaml: str
    setup: tuple[SetupStep, ...]
    placeholders: tuple[str, ...] = ()  # tasks that raise until someone fills them in
