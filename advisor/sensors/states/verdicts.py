"""Writes the test that sorts a state into done, failed or still waiting."""

from advisor.sensors.call import Call, called
from advisor.sensors.states.row import Given, Row
from advisor.sensors.states.vocabulary import Member, setting
from advisor.values import UNKNOWN

States = list[str] | str  # the states themselves, or code for those that only the running flow knows


def verdict(row: Row, call: Call, state: str, reason: str | None) -> str:
    done, failed, waiting = (states_of(call, each) for each in (row.done, row.failed, row.waiting))
    # `state_reached` tries done, failed and waiting in that order.
    done = without(done, failed) if row.failure_wins else done
    failed = without(failed, done) if isinstance(failed, list) and isinstance(done, list) else failed
    settled = [each for each in (done, failed) if isinstance(each, list)]
    waiting = [each for each in waiting if not any(each in states for states in settled)]
    if not failed and row.otherwise != "failed":
        return among(state, done) if row.otherwise == "waiting" else among(state, waiting, negated=True)
    listed = {"done": done, "failed": failed, "waiting": waiting}
    if len(settled) == 2 or row.otherwise == "waiting":
        del listed[row.otherwise]
    keywords = [f"{name}={as_code(states)}" for name, states in listed.items() if states]
    keywords += [f"otherwise={row.otherwise!r}"] * (row.otherwise != "waiting")
    return called("state_reached", state, *keywords, *[f"reason={reason}"] * bool(reason))


def among(state: str, states: States, *, negated: bool = False) -> str:
    if isinstance(states, list) and len(states) == 1:
        return f"{state} {'!=' if negated else '=='} {states[0]!r}"
    return f"{state} {'not in' if negated else 'in'} {as_code(states)}"


def as_code(states: States) -> str:
    if isinstance(states, str):
        return states
    return "{" + ", ".join(map(repr, dict.fromkeys(states))) + "}" if states else "set()"


def without(states: States, others: States) -> States:
    if isinstance(states, list) and isinstance(others, list):
        return [state for state in states if state not in others]
    return f"{as_set(states)} - {as_set(others)}" if others else states


def as_set(states: States) -> str:
    return as_code(states) if isinstance(states, list) else f"set({states})"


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
    if given.single or value.kind == "text":
        return f"[str({value.code}).upper()]" if given.upper else f"[{value.code}]"
    if value.kind == "list":
        return value.code
    return f"one_or_many(({value.code}) or {as_code(usual)})"
