"""A DAG's tasks as functions, each sensor with its decision."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from msgspec.structs import replace

from advisor import guide
from advisor.caching import cached_property
from advisor.lifting import reserved_names
from advisor.model import RUN_NAMES, Answers, Dag, Decision, EventForm, Finding, Pattern, Target, Task
from advisor.naming import identifier, prefect_name, unused_name
from advisor.schedules import schedule_of
from advisor.sensors import family_for
from advisor.sensors.call import Call, Surroundings
from advisor.sensors.family import EventSource
from advisor.sensors.moments import keep_relative_text
from advisor.writing import operators
from advisor.writing.callbacks import HOOKS, callback_hooks
from advisor.writing.dates import moved_cron
from advisor.writing.functions import Naming, TaskFunction
from advisor.writing.waits import Wait, read_wait, sensor_function


@dataclass(frozen=True)
class PlannedSensor:
    function: TaskFunction
    wait: Wait
    decision: Decision
    event: EventSource
    new_cron: str | None
    facts: guide.Facts


class Company(NamedTuple):
    """All that a sensor's findings may know of the patterns around it, so that they can be worked out ahead."""

    held_up: bool  # by a suspended run
    leaves: bool  # the run gives up its worker at some point


def company_of(patterns: Counter[Pattern], parks: bool) -> Company:
    held_up = "suspend" in patterns and (parks or patterns["suspend"] > 1)
    return Company(held_up, "suspend" in patterns or "reschedule" in patterns or "event" in patterns)


def clashes(kind: str, started_by: Collection[str]) -> bool:
    """Several events may start one flow only if each names the date, so that the work is done once."""
    return bool(started_by) and {kind, *started_by} != {"upstream"}


@dataclass(frozen=True)
class DagCallbacks:
    call: Call  # holds what they need, and their findings
    hooks: dict[str, list[str]]


class Plan:
    """Sensors are planned at once, since one's choice can limit another's. Other tasks wait to be asked for."""

    def __init__(
        self, dag: Dag, answers: Mapping[str, Answers], target: Target, others: Mapping[str, Dag], name: str
    ) -> None:
        self.dag, self.target, self.name = dag, target, name
        self.schedule = schedule_of(dag, target)
        self.around = Surroundings(dag, target, self.schedule, others, {each.name: each for each in dag.definitions})
        self.tasks = {task.key: task for task in dag.tasks}
        self.order, self.cyclic = in_order(dag)
        self.position = {key: position for position, key in enumerate(self.order)}
        self.roots = [task.key for task in dag.tasks if not task.upstream]
        self.taken = {*reserved_names(), *RUN_NAMES, *self.around.definitions, *dag.unknowns}
        self.taken.update(name for task in dag.tasks for repeat in task.repeats for name in repeat.names)
        functions = {task.key: unused_name(function_name(task), self.taken, "task") for task in dag.tasks}
        self.flow_function = unused_name(identifier(name, "flow"), self.taken, "flow")
        self.wake_function = unused_name(f"wake_{self.flow_function}", self.taken, "flow")
        pulled = {key: f"{function.removesuffix('_task')}_result" for key, function in functions.items()}
        single = {key: name for key, name in pulled.items() if not self.tasks[key].repeats}
        self.naming = Naming(functions, {key: unused_name(name, self.taken, "value") for key, name in single.items()})
        self.functions: dict[str, TaskFunction] = {}
        self.sensors: dict[str, PlannedSensor] = {}
        self.started_by: set[str] = set()  # the kinds of event that start the flow
        for sensor in dag.sensors:
            planned = self.sensors[sensor.key] = self.plan_sensor(sensor, answers.get(sensor.key) or Answers())
            self.functions[sensor.key] = planned.function
            if planned.decision.event_form == "start":
                self.started_by.add(planned.event.kind)
        patterns = Counter(planned.decision.pattern for planned in self.sensors.values())
        self.company = {key: company_of(patterns, planned.function.parks) for key, planned in self.sensors.items()}

    @cached_property
    def own(self) -> DagCallbacks:
        dag = self.dag
        given = {name: value for name, value in dag.arguments.items() if name in HOOKS}
        call = Call(Task("", None, "DAG", "DAG", None, False, dag.file, dag.line, dag.line, "", given), self.around)
        hooks = callback_hooks(call, "flow_callback")
        return DagCallbacks(call, hooks | {"on_crashed": hooks.get("on_failure", [])})

    def function(self, key: str) -> TaskFunction:
        if key not in self.functions:
            self.functions[key] = operators.operator_function(
                self.call(self.tasks[key], operators.TEMPLATED), self.naming
            )
        return self.functions[key]

    def call(self, task: Task, templated: tuple[str, ...], answers: Answers | None = None) -> Call:
        call = Call(task, self.around, templated, answers or Answers(), list(task.findings))
        for value in (*(repeat.over for repeat in task.repeats), *filter(None, [task.only_if])):
            call.adopt(value)
            call.findings += [finding for each in self.around.closure(value.names) for finding in each.findings]
        mapped = [repeat for repeat in task.repeats if repeat.mapped]
        if any(repeat in self.tasks[key].repeats for repeat in mapped for key in task.upstream if key in self.tasks):
            call.manual(
                "This task follows another in a mapped task group. Make the group a flow, and call it for each item."
            )
        return call

    def plan_sensor(self, sensor: Task, answers: Answers) -> PlannedSensor:
        family = family_for(sensor)
        call = self.call(sensor, family.templated, answers)
        call.findings += [
            replace(each, file=each.file or self.dag.file) for each in (*self.dag.findings, *self.schedule.findings)
        ]
        if self.schedule.default_unknown:
            call.ask_for_version("This DAG names no schedule: Airflow 2 ran it daily, and Airflow 3 never.")
        if self.cyclic:
            call.findings.append(
                Finding("manual", "The DAG's tasks form a cycle, which Airflow rejects.", self.dag.line)
            )
        if not family.human:
            keep_relative_text(call)
        check = family.check(call)
        wait = read_wait(call, family, check)
        on_prefect = not answers.upstream_on_airflow
        event = (family.event(call) if family.event and on_prefect else None) or self.own_event(sensor)
        alone = self.roots == [sensor.key] and not (sensor.repeats or sensor.only_if)
        clock = family.clock(call) if family.clock and alone else None
        new_cron = moved_cron(self.schedule, clock, bare=self.dag.bare, timeout=wait.timeout) if clock else None
        facts = guide.Facts(
            line=sensor.line,
            timeout=wait.timeout,
            timeout_line=call.line_of(check.limit) if check.limit and call.value(check.limit) else None,
            mode=wait.mode,
            mode_line=call.line_of(wait.mode_argument),
            human=family.human,
            upstream_flow=event.kind == "upstream",
            stateful=bool(check.state),
            event_forms=self.event_forms(sensor, event),
            new_cron=new_cron,
            waits_itself=check.waits_itself,
        )
        decision = guide.decide(facts, answers)
        if decision.event_form == "start" and self.schedule.exists:
            call.review("Events start this flow in place of its schedule, so runs follow arrivals and not dates.")
        if decision.pattern == "schedule" and self.dag.bare:
            call.review("There is no DAG here, so the schedule is taken to be daily. Paste the DAG to get its own.")
        function = sensor_function(call, family, check, wait, decision, self.naming)
        return PlannedSensor(function, wait, decision, event, new_cron, facts)

    def own_event(self, sensor: Task) -> EventSource:
        resource = f"sensor.{self.name}.{prefect_name(sensor.key)}"
        return EventSource("custom", ("sensor.ready",), {"prefect.resource.id": [resource]})

    def event_forms(self, sensor: Task, event: EventSource) -> tuple[EventForm, ...]:
        late = sensor.upstream or sensor.repeats or sensor.only_if
        if late or event.lag is None or clashes(event.kind, self.started_by):
            return ("wake",)
        return ("wake", "start") if self.schedule.exists else ("start", "wake")


def function_name(task: Task) -> str:
    name = identifier(task.key)
    waits_already = any(word in name for word in ("wait", "sensor", "sense", "check", "poll", "approv"))
    return f"wait_for_{name}" if task.is_sensor and not waits_already else name


def in_order(dag: Dag) -> tuple[list[str], bool]:
    """Task keys as written, but each after its upstreams; and whether a cycle made that impossible."""
    written = {task.key: position for position, task in enumerate(dag.tasks)}
    if all(written.get(key, -1) < written[task.key] for task in dag.tasks for key in task.upstream):
        return list(written), False
    try:
        ordered = TopologicalSorter({task.key: task.upstream for task in dag.tasks}).static_order()
        return [key for key in ordered if key in written], False
    except CycleError:
        return list(written), True
