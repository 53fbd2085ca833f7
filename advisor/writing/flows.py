"""The flow function that runs some or all of a DAG's tasks."""

from __future__ import annotations

import keyword
from dataclasses import dataclass
from itertools import pairwise

from advisor.caching import cached_property
from advisor.durations import in_code
from advisor.model import Value
from advisor.naming import identifier, unused_name
from advisor.sensors.call import Call, called
from advisor.sensors.context import as_dict
from advisor.values import known, seconds_of
from advisor.writing.dates import LATEST_TICK, STARTED, date_statements, default_date
from advisor.writing.functions import DATE_NAMES, TaskFunction, free_names, indented, names_in
from advisor.writing.plan import Plan, PlannedSensor
from advisor.writing.settings import hook_options
from advisor.writing.slas import tasks_by_sla

ANNOTATIONS = {str: "str", int: "int", float: "float", bool: "bool"}


@dataclass
class Flow:
    plan: Plan
    keys: list[str]
    whole: bool  # the DAG itself, which others may wait for, rather than one sensor's snippet

    @cached_property
    def functions(self) -> list[TaskFunction]:
        return [self.plan.function(key) for key in self.keys]

    @cached_property
    def sensors(self) -> list[PlannedSensor]:
        return [self.plan.sensors[key] for key in self.keys if key in self.plan.sensors]

    @cached_property
    def calls(self) -> list[Call]:
        """Each task's, and the DAG's own."""
        return [*(each.call for each in self.functions), *([self.plan.own.call] if self.whole else ())]

    def in_form(self, form: str) -> list[PlannedSensor]:
        return [sensor for sensor in self.sensors if sensor.decision.event_form == form]

    @property
    def new_cron(self) -> str | None:
        return next((each.new_cron for each in self.sensors if each.decision.pattern == "schedule"), None)

    @property
    def lags(self) -> bool:
        """Whether a trigger gives the upstream's date, which then has to be moved."""
        return any(sensor.event.lag for sensor in self.in_form("start"))

    @property
    def leaves_process(self) -> bool:
        return any(each.parks or "asks" in each.settings for each in self.functions)

    @property
    def run_limit(self) -> int | None:
        limit = known(given) if (given := self.plan.dag.arguments.get("max_active_runs")) else None
        return limit if isinstance(limit, int) and limit > 0 else None

    @cached_property
    def text(self) -> str:
        parameters, values = self.parameters(self.used)
        body = [*values, *self.opening(self.used), *self.steps]
        options = [f"name={self.plan.name!r}"]
        limit = seconds_of(given) if (given := self.plan.dag.arguments.get("dagrun_timeout")) else None
        options += [f"timeout_seconds={limit:.15g}"] if limit and not self.leaves_process else []
        options += ["log_prints=True"] * self.may_print
        options += hook_options(self.plan.own.hooks) if self.whole else []
        lines = [
            f"@{called('flow', *options)}",
            f"def {self.plan.flow_function}({', '.join(parameters)}):",
            *indented(body),
        ]
        if self.in_form("wake"):
            lines += [f"@flow(name={self.wake_name!r})", f"def {self.plan.wake_function}():"]
            lines += [f"    wake_parked_runs({self.plan.name!r})"]
        return "\n".join(lines)

    @property
    def may_print(self) -> bool:
        """Airflow put what a task printed in its log."""
        names = {name for each in self.functions for name in each.names}
        has_operators = any(not each.call.task.is_sensor for each in self.functions)
        return has_operators or "print" in names or any("print(" in d.code for d in self.plan.around.closure(names))

    @property
    def required_parameters(self) -> list[str]:
        return [name for name in self.plan.dag.unknowns if name in self.used]

    @cached_property
    def steps(self) -> list[str]:
        return self.straight() if self.is_straight() else self.graph()

    @cached_property
    def used(self) -> set[str]:
        return names_in(self.steps)

    @property
    def wake_name(self) -> str:
        return f"{self.plan.name}.wake"

    @cached_property
    def names(self) -> set[str]:
        return free_names(self.text).union(*(each.names for each in self.functions))

    def parameters(self, used: set[str]) -> tuple[list[str], list[str]]:
        """The flow's parameters, and the statements that gather them into `params` and `conf`."""
        required = [f"{name}: Any" for name in self.required_parameters]
        optional, values = ["logical_date: datetime | None = None"], []
        if self.lags:
            optional += ["upstream_date: datetime | None = None", "lag_seconds: float = 0"]
        if "params" in used:
            given = self.plan.dag.arguments.get("params") or Value("{}", "dict")
            taken = self.plan.taken - set(self.plan.naming.results.values())
            names = {key: unused_name(parameter_name(key), taken, "value") for key in given.keys}
            for name, default in zip(names.values(), given.items, strict=False):
                optional.append(f"{name}: {ANNOTATIONS.get(type(known(default)), 'Any')} = {default.code}")
            declared = as_dict(names) if given.kind == "dict" else f"dict({given.code})"
            values.append(f"params = {declared} | (conf or {{}})")
        if used & {"params", "conf"}:
            optional.append("conf: dict[str, Any] | None = None")
            values += ["conf = conf or {}"] * ("conf" in used)
        return [*required, *optional], values

    def opening(self, used: set[str]) -> list[str]:
        """Settle the run's dates, and whether it should go ahead at all."""
        schedule, starters = self.plan.schedule, self.in_form("start")
        by_upstream = any(sensor.event.kind == "upstream" for sensor in starters)
        per_period = bool(starters and (by_upstream or schedule.ticks or used & DATE_NAMES))
        default = default_date(schedule, off_tick=bool(starters or self.new_cron))
        if per_period and not (by_upstream or schedule.ticks):
            default = f'in_utc({STARTED}).start_of("day")'
        if self.lags:
            default = f"(upstream_date + timedelta(seconds=lag_seconds) if upstream_date else {default})"
        # Other flows, and a callback's hook, read the date from the server.
        recorded = self.whole or per_period or any("task_callback" in each.names for each in self.functions)
        slas = tasks_by_sla(self.calls)
        dated = recorded or schedule.end or used & DATE_NAMES or (slas and self.new_cron)
        lines = date_statements(schedule, default, used) if dated else []
        if schedule.end:
            lines.append(f"if logical_date > datetime.fromisoformat({schedule.end.isoformat()!r}):")
            lines.append("""    return Completed(name="Ended", message="This date is after the DAG's end_date")""")
        if recorded:
            lines.append("record_logical_date(logical_date)")
        due = LATEST_TICK if self.new_cron else STARTED
        lines += [called("start_sla", in_code(seconds), f"due={due}") for seconds in slas]
        if self.whole and (groups := self.groups()):
            lines.append(f"record_groups({groups!r})")
        if starters:
            lines.append("if earlier_run_has(logical_date):" if per_period else "if earlier_run_waits():")
            lines.append('    return Completed(name="Duplicate", message="An earlier run has this in hand")')
        if self.run_limit and self.leaves_process:
            lines.append(f"wait_for_turn({self.run_limit})")
        return lines

    def groups(self) -> dict[str, list[str]]:
        members: dict[str, list[str]] = {}
        for task in self.plan.dag.tasks:
            for group in task.groups:
                members.setdefault(group, []).append(task.key)
        return members

    def upstream_of(self, function: TaskFunction) -> list[str]:
        if self.whole:
            return [key for key in function.call.task.upstream if key in self.plan.tasks]
        earlier = self.keys[: self.keys.index(function.key)]
        if any("rule" in each.settings for each in self.functions):
            return [key for key in earlier if key in function.call.pulls]
        return earlier[-1:]  # a snippet's few tasks take turns, in the DAG's order

    def is_straight(self) -> bool:
        """Whether plain calls, one after the other, do all that the graph would."""
        rest = self.functions[1:]
        for position, function in enumerate(self.functions):
            task = function.call.task
            only_first = function.parks or "asks" in function.settings
            steers = set(function.settings) - {"asks", "on_event"} - ({"rule"} if not position else set())
            if task.repeats or task.only_if or (rest and (steers or "xcom" in function.parameters)):
                return False
            if "graph." in function.settings.get("asks", ""):
                return False
            if (only_first and position) or (function.can_skip and rest):
                return False
            if function.results and not set(function.results) <= set(self.keys[:position]):
                return False
        return all(before.key in self.upstream_of(after) for before, after in pairwise(self.functions))

    def straight(self) -> list[str]:
        lines = ["xcom = XComs()"] * any("xcom" in function.parameters for function in self.functions)
        read = {key for function in self.functions for key in function.results}
        for function in self.functions:
            arguments = [*function.parameters, *(self.plan.naming.results[key] for key in function.results)]
            if asks := function.settings.get("asks"):
                arguments.append(asks.replace("partial(ask, ", "ask(", 1))
            step = (
                called("park_until_done", function.name, *arguments)
                if function.parks
                else called(function.name, *arguments)
            )
            alone = len(self.functions) == 1
            if function.can_skip:
                lines += [f"poked = {step}", 'return Completed(name="Skipped") if was_skipped(poked) else poked']
            elif function.key in read:
                lines.append(f"{self.plan.naming.results[function.key]} = {step}")
            else:
                lines.append(f"return {step}" if alone and function.returns else step)
        return lines or ["pass"]

    def graph(self) -> list[str]:
        steps = (line for function in self.functions for line in self.step(function))
        return [f"graph = {'ResumableGraph' if self.leaves_process else 'Graph'}()", *steps, "return graph.run()"]

    def step(self, function: TaskFunction) -> list[str]:
        task = function.call.task
        arguments = ["graph.xcom" if name == "xcom" else name for name in function.parameters]
        arguments += [f"ResultOf({key!r})" for key in function.results]
        settings = dict(function.settings)
        if after := self.upstream_of(function):
            settings = {"after": f"[{', '.join(self.plan.naming.functions[key] for key in after)}]", **settings}
        repeats = () if function.placeholder else task.repeats
        headers = [f"for {repeat.target} in {repeat.over.code}:" for repeat in repeats if not repeat.mapped]
        looped = [name for repeat in repeats if not repeat.mapped for name in repeat.names]
        if looped:  # each round has its own name, and follows only its own round of another task
            settings["loop"] = as_dict({name: name for name in looped})
            if (task_id := task.arguments.get("task_id")) and task.task_id is None:
                settings["name"] = task_id.code
        if mapped := [repeat for repeat in repeats if repeat.mapped]:
            bound = [f"{name}={name}" for name in looped]
            bound += ["xcom=graph.xcom"] * any("xcom" in repeat.over.names for repeat in mapped)
            clauses = " ".join(f"for {repeat.target} in each_of({repeat.over.code})" for repeat in mapped)
            each = f"({', '.join(arguments)},)" if arguments else "()"
            settings["expand"], arguments = f"lambda {', '.join(bound)}: [{each} {clauses}]", []
        headers += [f"if {task.only_if.code}:"] if task.only_if and not function.placeholder else []
        added = called("graph.add", function.name, *arguments, *(f"{name}={code}" for name, code in settings.items()))
        return ["    " * depth + line for depth, line in enumerate([*headers, added])]


def parameter_name(key: str) -> str:
    return (
        key
        if key.isidentifier() and key.isascii() and not keyword.iskeyword(key) and key[0] != "_"
        else identifier(key, "param")
    )
