"""Runs tasks in a DAG's order. Prefect has no skip that spreads, and no trigger rules."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import wraps
from queue import SimpleQueue
from typing import Any

from prefect import State, Task
from prefect.cache_policies import NO_CACHE
from prefect.states import Completed, Failed

from advisor.runtime.rules import FAILURES, Outcomes, Verdict, all_success
from advisor.runtime.xcoms import XComs


@dataclass(eq=False)
class Step:
    source: Any  # the task as others name it in `after`
    task: Any
    arguments: tuple[Any, ...]
    after: Sequence[Any] = ()
    rule: Callable[[Outcomes], Verdict] = all_success
    skips: Callable[["Step", Any], Any] | None = None  # given its result, the steps that it rules out
    loop: dict[str, Any] = field(default_factory=dict)  # the loop variables that it was made with
    asks: Callable[[], Any] | None = None  # holds the run for a person's answer, which the task is given
    expand: Callable[[], list[tuple[Any, ...]]] | None = None  # a mapped task: the arguments of each copy
    teardown: bool = False  # it has no say in how the run ends
    on_event: bool = False  # checks whenever the run wakes
    parents: list["Step"] = field(default_factory=list)
    children: list["Step"] = field(default_factory=list)
    outcome: str | None = None
    running: bool = False


@dataclass(eq=False)
class ResultOf:
    """An argument that is filled in when the step starts."""

    task_id: str


class Graph:
    """Starts each task as soon as its trigger rule allows, side by side with the others."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.xcom = XComs()
        self.finished: SimpleQueue[tuple[Step, Any]] = SimpleQueue()

    def add(self, task: Any, *arguments: Any, name: str | None = None, **settings: Any) -> None:
        named = task.with_options(name=name) if name else task
        self.steps.append(Step(task, named, arguments, **settings))

    def run(self) -> State[Any]:
        for step in self.steps:
            for other in (other for other in self.steps if other.source in step.after):
                if all(step.loop.get(name, value) == value for name, value in other.loop.items()):
                    step.parents.append(other)
                    other.children.append(step)
        while True:
            settled = [step for step in [*self.steps] if not (step.outcome or step.running) and self.advance(step)]
            if not settled and not self.wait():
                break
        ends = {s.outcome for s in self.steps if not s.teardown and all(child.teardown for child in s.children)}
        if ends & FAILURES:
            return Failed(message=", ".join(f"{s.task.name} failed" for s in self.steps if s.outcome == "failed"))
        return Completed(name="Skipped") if ends == {"skipped"} else Completed()

    def advance(self, step: Step) -> bool:
        """Start the step or settle it, if its upstreams allow. True if that settled it."""
        verdict = step.rule({parent.outcome for parent in step.parents}) if step.parents else "run"
        if verdict == "run" and step.expand:
            self.fan_out(step, step.expand())
            return True
        if verdict == "run":
            self.start(step)
        elif verdict:
            self.pass_over(step, verdict)
        return step.outcome is not None

    def fan_out(self, step: Step, calls: list[tuple[Any, ...]]) -> None:
        """Put numbered copies in a mapped step's place. With nothing to map over, it is skipped."""
        if not calls:
            self.pass_over(step, "skipped")
            return
        named = (step.task.with_options(name=f"{step.task.name}[{number}]") for number in range(len(calls)))
        copies = [replace(step, task=next(named), arguments=arguments, expand=None) for arguments in calls]
        for steps in (self.steps, *(s.children for s in step.parents), *(s.parents for s in step.children)):
            if step in steps:
                steps[steps.index(step) : steps.index(step) + 1] = copies

    def start(self, step: Step, *extra: Any) -> None:
        arguments = [self.xcom.pull(a.task_id) if isinstance(a, ResultOf) else a for a in step.arguments]
        step.running = True
        task = deciding(step, step.skips) if step.skips else step.task
        task.submit(*arguments, *extra).add_done_callback(lambda future: self.finished.put((step, future)))

    def wait(self) -> bool:
        """Wait until something changes. False when nothing will."""
        if busy := any(step.running for step in self.steps):
            self.finish(*self.finished.get())
        return busy

    def finish(self, step: Step, future: Any) -> None:
        state, step.running = future.state, False
        if not state.is_completed() or state.name == "Skipped":
            step.outcome = "skipped" if state.is_completed() else "failed"
            return
        step.outcome = "success"
        if (result := state.result()) is not None:
            self.xcom.push(step.task.name, "return_value", result)
        for other in step.skips(step, result) if step.skips else []:
            if not (other.outcome or other.running):
                self.pass_over(other, "skipped")

    def pass_over(self, step: Step, outcome: str) -> None:
        """Leave a task run that says why, for people and for flows that wait on it."""

        def verdict() -> Any:  # made inside the task: the server keeps the state with the latest time
            return Completed(name="Skipped") if outcome == "skipped" else Failed(name="UpstreamFailed")

        hooks = step.task.on_completion_hooks or None  # a skip meets an SLA
        Task(verdict, name=step.task.name, on_completion=hooks, cache_policy=NO_CACHE)(return_state=True)
        step.outcome = outcome


def deciding(step: Step, skips: Callable[[Step, Any], Any]) -> Any:
    """The step's task, made to fail if it chooses something that does not follow it."""

    @wraps(step.task.fn)
    def decide(*arguments: Any, **keywords: Any) -> Any:
        if not isinstance(result := step.task.fn(*arguments, **keywords), State):
            skips(step, result)
        return result

    task = copy(step.task)
    task.fn = decide
    return task


def descendants(*steps: Step) -> set[Step]:
    found: set[Step] = set()
    pending = [child for step in steps for child in step.children]
    while pending:
        if (step := pending.pop()) not in found:
            found.add(step)
            pending += step.children
    return found


def other_branches(step: Step, chosen: Any) -> list[Step]:
    """A branch's children, but for the chosen tasks or groups and what follows from them."""
    names = [chosen] if isinstance(chosen, str) else list(chosen or ())
    kept = []
    for name in names:
        matches = [s for s in descendants(step) if s.task.name == name or s.task.name.startswith(f"{name}.")]
        if not matches:
            raise LookupError(f"{step.task.name} chose {name!r}, which does not follow it")
        kept += matches
    followed = {*kept, *descendants(*kept)}
    return [child for child in step.children if child not in followed]


def all_below_if_false(step: Step, result: Any) -> set[Step]:
    return set() if result else descendants(step)


def children_if_false(step: Step, result: Any) -> list[Step]:
    return [] if result else step.children


def each_of(values: Any) -> list[Any]:
    """What a task is mapped over: a list's items or a dict's pairs."""
    return list(values.items() if isinstance(values, dict) else values or ())
