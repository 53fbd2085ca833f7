"""One Airflow task as the source of one Prefect task."""

from __future__ import annotations

import re
import symtable
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from advisor.model import RUN_NAMES, pull_code
from advisor.sensors.call import Call
from advisor.writing.standins import findings_about

FLOW_VALUES = {
    **dict.fromkeys(RUN_NAMES, "pendulum.DateTime"),
    **dict.fromkeys(("ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz", "run_id"), "str"),
    **dict.fromkeys(("params", "conf"), "dict[str, Any]"),
    "xcom": "XComs",
}
STRING = r"""(?:'{3}(?:\\.|[^\\])*?'{3}|"{3}(?:\\.|[^\\])*?"{3}|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")"""
STRING_OR_COMMENT = re.compile(rf"(?P<kept>#[^\n]*|\b(?:[fF][rR]?|[rR][fF]){STRING})|{STRING}", re.DOTALL)
DATE_NAMES = RUN_NAMES - {"params", "conf", "xcom"}


@dataclass(frozen=True)
class Naming:
    """The Python names of a DAG's tasks, and of the results that pass between them."""

    functions: dict[str, str]
    results: dict[str, str]


@dataclass
class TaskFunction:
    call: Call
    name: str
    text: str = ""
    parameters: list[str] = field(default_factory=list)  # values of the flow, by name
    results: list[str] = field(default_factory=list)  # keys of the tasks whose results follow them
    names: set[str] = field(default_factory=set)  # globals that it needs
    settings: dict[str, str] = field(default_factory=dict)  # for Graph.add
    can_skip: bool = False
    parks: bool = False
    returns: bool = False
    placeholder: bool = False

    @property
    def key(self) -> str:
        return self.call.task.key


def free_names(source: str) -> set[str]:
    """The globals that this source reads, its own top-level definitions apart."""
    # Without their strings most of an estate's tasks are the same code, which is then looked at once.
    return set(globals_of(STRING_OR_COMMENT.sub(lambda found: found[0] if found["kept"] else "'' ", source)))


@lru_cache(maxsize=2048)
def globals_of(source: str) -> set[str]:
    top = symtable.symtable(source, "flow", "exec")
    names, tables = set(), [top]
    while tables:
        table = tables.pop()
        tables += table.get_children()
        names |= {each.get_name() for each in table.get_symbols() if each.is_referenced() and each.is_global()}
    return names - {each.get_name() for each in top.get_symbols() if each.is_assigned()}


def indented(lines: Iterable[str]) -> list[str]:
    """Only a statement's first line moves: the rest may be inside a string."""
    return [f"    {line}" for line in lines]


def names_in(statements: Sequence[str]) -> set[str]:
    return free_names("\n".join(["def _():", *indented(statements), "    pass"]))


def run_time_names(call: Call, names: set[str]) -> list[str]:
    """Those of these names that have a value only inside a run."""
    looped = [name for repeat in call.task.repeats for name in repeat.names]
    return [name for name in dict.fromkeys([*looped, *call.around.dag.unknowns, *sorted(RUN_NAMES)]) if name in names]


def examine(call: Call, names: set[str]) -> bool:
    """Take on the findings of all that this code needs. True if it can raise a skip."""
    definitions = call.around.closure(names)
    call.findings += [finding for definition in definitions for finding in definition.findings]
    findings_about(call, definitions)
    if names & DATE_NAMES:
        schedule = call.around.schedule
        if schedule.ticks and schedule.data_intervals is None:
            call.ask_for_version("This uses the run's date, which Airflow 2 puts one schedule tick behind Airflow 3.")
        elif call.around.dag.bare:
            call.info(
                "There is no DAG here, so dates come from the `logical_date` parameter or else the run's start. "
                "Paste the DAG too, to get its schedule and Airflow's dates for it."
            )
    if "run_id" in names:
        call.review("`run_id` is rebuilt from the logical date. An id that was chosen by hand is not kept.")
    return any((each.imports or "").endswith(".AirflowSkipException") for each in definitions)


def define(
    function: TaskFunction, naming: Naming, decorators: Sequence[str], body: Sequence[str], *extra: str
) -> TaskFunction:
    """Fill in the function's text, with a parameter for each value of the run that its body reads."""
    call = function.call
    text = "\n".join(indented(body))
    for key in sorted(call.pulls & naming.results.keys()):
        for spelling in (pull_code(key), pull_code(key).replace("'", '"')):
            if spelling in text:
                text = text.replace(spelling, naming.results[key])
                function.results += [] if key in function.results else [key]
    function.names = free_names(f"def _():\n{text}")
    function.parameters = run_time_names(call, function.names)
    parameters = [f"{name}: {FLOW_VALUES.get(name, 'Any')}" for name in function.parameters]
    parameters += [*(f"{naming.results[key]}: Any" for key in function.results), *extra]
    header = [*(f"@{each}" for each in decorators), f"def {function.name}({', '.join(parameters)}):"]
    function.names -= {*function.parameters, *(naming.results[key] for key in function.results)}
    function.names |= free_names("\n".join([*header[:-1], f"def _({', '.join(parameters)}): pass"]))
    function.text = "\n".join([*header, text])
    return function


def refusal(call: Call) -> list[str]:
    """A statement that raises, where a person has to step in."""
    return [f"left_to_do({finding.message!r})" for finding in call.findings if finding.level == "manual"][:1]
