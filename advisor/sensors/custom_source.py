"""What the source of a user's sensor class says about how it has to be run."""

import ast
import math
import re
from collections.abc import Collection
from functools import lru_cache

from advisor.model import CustomClass, Definition, Value
from advisor.sensors.call import Call
from advisor.sensors.lifecycle import TASK_ARGUMENTS, is_rescheduled
from advisor.values import UNKNOWN
from advisor.writing.tracing import Trace, callee_name

# A constructor that calls only these gives the same object each time.
REPEATABLE = {"super", "__init__", "str", "int", "float", "bool", "isinstance", "timedelta", "format", "join", "get"}
NEVER_CALLED = ("on_kill", "render_template_fields", "prepare_template", "_get_next_poke_interval")


class ClassSource:
    def __init__(self, name: str, methods: tuple[str, ...], definitions: tuple[Definition, ...]) -> None:
        self.definitions = definitions
        sources = {each.name: each.code for each in definitions if not each.imports}
        trace = Trace(sources)
        cls = trace.classes.get(name)
        lineage, self.initialisers = (trace.lineage(cls), trace.initialisers(cls)) if cls else ([], [])
        self.text = "\n".join(sources.get(each.name, "") for each in lineage)
        self.changes_globals = any(isinstance(node, ast.Global) for node in trace.at)
        on_self = [
            node
            for each in lineage
            for node in ast.walk(each)
            if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self"
        ]
        stored = [node for node in on_self if isinstance(node.ctx, ast.Store)]
        self.read_from_self = {node.attr for node in on_self} - {node.attr for node in stored} - {*methods}
        self.changed_later = {
            node.attr for node in stored if not set(trace.at[node].functions).intersection(self.initialisers)
        }
        self.reads_its_result = any(
            isinstance(node, ast.Name) and node.id in [parameter.arg for parameter in method.args.args[2:3]]
            for each in lineage
            for method in each.body
            if isinstance(method, ast.FunctionDef) and method.name == "post_execute"
            for node in ast.walk(method)
        )
        self.set_up = [node for each in self.initialisers for part in each.body for node in ast.walk(part)]

    @property
    def may_keep_state(self) -> bool:
        """Whether a sensor made anew for each check could differ, as one that notes its start time would."""
        names = {callee_name(node) for node in self.set_up if isinstance(node, ast.Call)}
        return self.changes_globals or any(not name.endswith(("Error", "Exception")) for name in names - REPEATABLE)

    def default_of(self, name: str) -> float | None:
        """The nearest constructor's, if it is a number or a product of numbers."""
        for each in self.initialisers:
            pairs = zip(each.args.args[::-1], each.args.defaults[::-1], strict=False)
            for parameter, default in [*pairs, *zip(each.args.kwonlyargs, each.args.kw_defaults, strict=True)]:
                if parameter.arg == name:
                    factors = ast.unparse(default).split(" * ") if default else [""]
                    is_plain = all(re.fullmatch(r"\d+(\.\d+)?", factor) for factor in factors)
                    return math.prod(map(float, factors)) if is_plain else None
        return None

    def takes(self, name: str, value: Value, for_the_base: Collection[str] = ()) -> bool:
        """Whether the constructor is given this. What only the base class reads is the task's business."""
        named = [{each.arg for each in (*one.args.args, *one.args.kwonlyargs)} for one in self.initialisers]
        if name == "task_id" or (named and name in named[0]):
            return True
        if value.inherited and any(isinstance(node, ast.keyword) and node.arg == name for node in self.set_up):
            return False  # the class passes its own
        if any(name in each for each in named) or (name in TASK_ARGUMENTS and name in self.read_from_self):
            return True
        if name in for_the_base and all(each.args.kwarg for each in self.initialisers):
            return True
        if name == "mode" and "reschedule" in self.read_from_self:
            return True
        looked_up = any(isinstance(node, ast.Constant) and node.value == name for node in self.set_up)
        return not value.inherited and (looked_up or name not in TASK_ARGUMENTS)


# Many sensors share a class, and a page converts its DAG again for each answer.
class_source = lru_cache(maxsize=64)(ClassSource)


def review_differences(call: Call, custom: CustomClass, source: ClassSource) -> None:
    name = call.task.class_name
    for method in (each for each in NEVER_CALLED if each in custom.methods):
        call.review(f"Nothing calls `{name}.{method}` here.")
    if source.reads_its_result and not call.around.target.airflow_before(3):
        call.review(f"Airflow 3 called `{name}.post_execute` without the result. Here it gets it, as on Airflow 2.")
    if "execute" in custom.methods and "sleep" in source.text and call.value("execution_timeout"):
        call.review("`execution_timeout` cannot interrupt a sleep of the sensor's own.", "execution_timeout")


def review_the_wait(call: Call, custom: CustomClass, source: ClassSource) -> None:
    """Where the flow's wait takes the place of Airflow's."""
    name = call.task.class_name
    if changed := sorted(source.changed_later & {"poke_interval", "timeout", "soft_fail"}):
        call.review(f"{name} changes `self.{changed[0]}` as it runs. The wait keeps the value that it started with.")
    if custom.stateful and is_rescheduled(call):
        call.info(f"As in Airflow's reschedule mode, each check has a new {name}: what it keeps on `self` is lost.")
    elif custom.stateful and call.peek("mode") is UNKNOWN:
        call.review(f"{name} keeps state between checks here. If its mode was reschedule, Airflow forgot that state.")
    around_poke = {"execute", "pre_execute", "post_execute"}.intersection(custom.methods)
    flags = [each for each in ("soft_fail", "silent_fail", "never_fail") if call.peek(each)]
    if around_poke and flags:
        ends_itself = re.search(r"AirflowFailException|AirflowSensorTimeout|AirflowSkipException|except\b", source.text)
        if ends_itself or (is_rescheduled(call) and flags != ["soft_fail"]):
            call.review(f"Airflow applied `{flags[0]}` only inside `poke`. Here it covers `{min(around_poke)}` too.")
    if "defer" in source.read_from_self:
        call.review(f"There is no triggerer here. Where {name} defers, its `poke` does the checking.")
