"""Writes the test that sorts a state into done, failed or still waiting."""

import ast
import re

from advisor.sensors.call import Call, called
from advisor.sensors.states.row import Given, Row
from advisor.sensors.states.vocabulary import Member, setting
from advisor.values import UNKNOWN

States = list[str] | str  # the states themselves, or code for those that only the running flow knows


def verdict(row: Row, call: Call, state: str, reason: str | None) -> str:
    done, failed, waiting = (states_of(call, each) for each in (row.done, row.failed, row.waiting))
    reasons = [f"reason={reason}"] * bool(reason)
    settled = [each for each in (done, failed) if isinstance(each, list)]
    # `state_reached` tries done, failed and waiting in that order.
    if row.failure_wins and failed and len(settled) < 2:
        return f"({called('state_reached', state, f'failed={as_code(failed)}', *reasons)} or {among(state, done)})"
    if isinstance(done, list) and isinstance(failed, list):
        done = [each for each in done if not (row.failure_wins and each in failed)]
        failed = [each for each in failed if each not in done]
    waiting = [each for each in waiting if not any(each in states for states in settled)]
    if not failed and row.otherwise != "failed":
        return among(state, done) if row.otherwise == "waiting" else among(state, waiting, negated=True)
    listed = {"done": done, "failed": failed, "waiting": waiting}
    if len(settled) == 2 or row.otherwise == "waiting":
        del listed[row.otherwise]
    keywords = [f"{name}={as_code(states)}" for name, states in listed.items() if states]
    keywords += [f"otherwise={row.otherwise!r}"] * (row.otherwise != "waiting")
    return called("state_reached", state, *keywords, *reasons)


def among(state: str, states: States, *, negated: bool = False) -> str:
    if isinstance(states, list) and len(states) == 1:
        return f"{state} {'!=' if negated else '=='} {states[0]!r}"
    return f"{state} {'not in' if negated else 'in'} {as_code(states)}"


def as_code(states: States) -> str:
    if isinstance(states, str):
        return states
    return "{" + ", ".join(map(repr, dict.fromkeys(states))) + "}" if states else "set()"


def grouped(code: str) -> str:
    """In brackets, if an operator beside it would otherwise take only a part."""
    return f"({code})" if isinstance(ast.parse(f"({code})", mode="eval").body, ast.IfExp | ast.BoolOp) else code


def states_of(call: Call, given: str | Given) -> States:
    if isinstance(given, str):
        return given.split()
    name, usual = given.argument, (given.default or "").split()
    found = setting(call, name)
    if found is UNKNOWN:
        return at_run_time(call, given, usual)
    if found in (None, "", []):
        if given.default is None and found is None:
            call.required(name)
        return usual
    if type(found) is str and not given.single:  # Airflow looks for the state anywhere in such a text
        found = re.findall(r"[\w-]+", found)
    return [one_state(call, given, each) for each in (found if isinstance(found, list) else [found])]


def one_state(call: Call, given: Given, state: object) -> str:
    numbered = given.numbered.split()
    if isinstance(state, int) and 0 <= state < len(numbered):
        call.changed(given.argument, "The API names its states, so each number is now a name.")
        return numbered[state]
    text = str(state).upper() if given.upper else str(state)
    if not isinstance(state, str) or (numbered and text not in numbered):
        call.manual(f"{state!r} is not a state that {call.task.base} knows.", given.argument)
    elif numbered and not (given.upper or isinstance(state, Member)):
        call.review(f"Airflow compared {text!r} with a number, so it never matched. Here it does.", given.argument)
    return text


def at_run_time(call: Call, given: Given, usual: list[str]) -> str:
    name, value = given.argument, call.use(given.argument)
    assert value
    origins = [each.imports or "" for each in call.around.closure(value.names)]
    if given.numbered or any(origin.startswith(("airflow.providers.", "airflow.utils.state")) for origin in origins):
        call.manual(f"The source does not settle which states `{name}` holds. Write their names here.", name)
    if given.single:
        return f"[str({value.code}).upper()]" if given.upper else f"[{value.code}]"
    return value.code if value.kind in ("list", "text") else f"({grouped(value.code)} or {as_code(usual)})"
