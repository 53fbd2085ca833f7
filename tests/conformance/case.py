"""What a case is: a DAG's source, the world that it runs in, and the runs to make."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from textwrap import dedent, indent

from advisor.model import Answers

VERSIONS = ("2", "3")
NOW = "2024-03-10T06:00:00+00:00"


@dataclass(frozen=True)
class Run:
    """One DAG run. Times are ISO 8601, in UTC unless they say otherwise."""

    at: str = NOW  # when it fires: a tick of the DAG's schedule, or the moment of a manual trigger
    dag_id: str = "case"
    manual: bool = False  # a DAG with no schedule is always run by hand
    logical_date: str | None = None  # given with a manual trigger; otherwise Prefect is told it, to backfill
    conf: Mapping = field(default_factory=dict)
    starts: str | None = None  # if later than `at`, as in a backfill
    after_check: int | None = None  # happens once the case's last run has checked this often


@dataclass(frozen=True)
class Case:
    """In `source` and `files`, <FOLDER> stands for the world's folder and <WEB> for its web server's URL."""

    name: str
    source: str
    # What Airflow must do for the case to test what its name says: the state of the task "wait", or states by
    # task id. Prefect is compared with Airflow's real result, never with this.
    expect: str | Mapping[str, str]
    given: Callable | None = None  # takes the World and arranges it; called afresh for each side
    proves: tuple[str, ...] = ()  # sensor classes
    versions: tuple[str, ...] = VERSIONS
    runs: tuple[Run, ...] = (Run(),)  # the last is the one under test
    expect_checks: int | None = None  # of "wait" on Airflow, where the count is the point
    status: str = "ready"  # the worst among the sensors
    differs: str | None = None  # a known difference from Airflow: words of the finding that must admit it
    says: str | None = None  # words that some finding must hold, of any level
    answers: Answers = field(default_factory=Answers)  # for every sensor
    data_intervals: bool = False
    files: Mapping[str, str] = field(default_factory=dict)  # beside the DAG's file
    # Python that runs first in Airflow's and in Prefect's process. It may use `side` ("airflow" or "prefect"),
    # `patch(target, new)`, which is undone afterwards, and `record(text)`, which counts as a request.
    stubs: str = ""
    # Why the checks cannot be expected to fall at the same moments (jitter, a deferred sensor, an event).
    # Counts, requests and times are then not compared; states and values still are.
    uncounted: str | None = None


def dag(body, imports="", dag_id="case", **arguments):
    """A DAG file with `body` inside its `with` block. Arguments of the DAG are source text."""
    arguments = {"schedule": "None", "start_date": "datetime(2024, 3, 1)", "catchup": "False", **arguments}
    written = ", ".join(f"{name}={value}" for name, value in arguments.items() if value is not None)
    return (
        f"from datetime import datetime, timedelta\n\nfrom airflow import DAG\n{dedent(imports).strip()}\n\n"
        f"with DAG({dag_id!r}, {written}):\n{indent(dedent(body).strip(), '    ')}\n"
    )


def met_late_never(sensor, imports, arguments, arrive, before=None, name=None, **fields):
    """The six cases that every sensor gets: met, late and never, in poke and in reschedule mode.

    `before(world)` arranges the world with the condition false, and `arrive(world)` makes it true.
    """

    def arranged(checks_first):
        def given(world):
            if before:
                before(world)
            if checks_first is not None:
                world.after_check(checks_first, arrive)

        return given

    timings = [("met", 0, "success", 1), ("late", 2, "success", 3), ("never", None, "failed", 4)]
    return [
        Case(
            "-".join(filter(None, [name, timing, mode])),
            dag(f'{sensor}(task_id="wait", {arguments}, poke_interval=60, timeout=180, mode="{mode}")', imports),
            expect=state,
            expect_checks=checks,
            given=arranged(checks_first),
            proves=(sensor,),
            **fields,
        )
        for mode in ("poke", "reschedule")
        for timing, checks_first, state, checks in timings
    ]
