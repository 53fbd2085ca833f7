"""Writes the check for any row of the table."""

from dataclasses import replace

from advisor.sensors.call import Call, called
from advisor.sensors.context import task_name
from advisor.sensors.family import Check
from advisor.sensors.results import review_if_read
from advisor.sensors.states.filling import Filler
from advisor.sensors.states.row import SET, Row
from advisor.sensors.states.timing import is_deferred, timed
from advisor.sensors.states.verdicts import verdict
from advisor.sensors.states.vocabulary import setting
from advisor.values import UNKNOWN


def check(row: Row, call: Call) -> Check:
    row = as_called(row, call)
    fill = Filler(row, call)
    state = fill("$state")
    # In reschedule mode Airflow starts the sensor afresh for every check.
    restarts = call.known("mode", row.mode) == "reschedule"
    first = fill.statements(() if restarts else row.first)
    setup = fill.statements([*(row.first if restarts else ()), *row.guard, *lookup(row)])
    setup += (f"# {row.note}",) if row.note else ()
    reason = fill(follow("$reply", row.reason, optional=True)) if row.reason else None
    tests = [verdict(row, call, state, reason), *(fill(each) for each in [row.then] if each), *pushing(row, fill)]
    result = row.deferred.result if row.deferred and is_deferred(row, call) else None
    if result and result != "True":
        tests.append(fill(result))
    report(row, call, gives_result=bool(result))
    written = Check(
        " and ".join(tests),
        f'f"The {row.subject} is {{{state}}}"',
        setup,
        first,
        gives="result" if result else "nothing",
    )
    return timed(written, row, call)


def as_called(row: Row, call: Call) -> Row:
    """The row, with the variants that this call's arguments choose."""
    for variant in row.variants:
        value = setting(call, variant.argument, row.defaults.get(variant.argument))
        if SET in variant.values:
            chosen = bool(value)
        elif not (chosen := value in variant.values) and value is UNKNOWN:
            name = variant.argument
            call.manual(f"`{name}` decides which code is written, and the source does not settle its value.", name)
        row = replace(row, **variant.changes) if chosen else row
    if row.deferred and is_deferred(row, call):
        return replace(row, patient=row.patient or bool(row.deferred.attempts), **row.deferred.changes)
    return row


def lookup(row: Row) -> list[str]:
    request = row.request if "$client" in row.request else f"$client.{row.request}"
    request = f"despite_throttling(lambda: {request})" if row.patient else request
    lines = [f"$reply = {request}", f"$state = {follow('$reply', row.state)}"] if row.state else [f"$state = {request}"]
    return ["try:", *(f"    {line}" for line in lines), *row.rescue] if row.rescue else lines


def follow(code: str, path: str, *, optional: bool = False) -> str:
    """Code for a path into a reply. With `optional`, its last step may be missing."""
    if "$" in path:
        return path
    steps = (path + "?" * optional).split(".")
    for number, step in enumerate(steps, 1):
        if step.endswith("?"):
            code += f".get({step[:-1]!r}{', {}' * (number < len(steps))})"
        else:
            code += f".{step}" if step.endswith("()") else f"[{step if step.isdigit() else repr(step)}]"
    return code


def pushing(row: Row, fill: Filler) -> list[str]:
    call = fill.call
    if not row.pushes:
        return []
    key, value = row.pushes
    if len(call.around.dag.tasks) == 1:
        call.info(f"Airflow pushed the XCom `{key}`. No other task is here to read it, so it is left out.")
        return []
    return [called("push_and_finish", "xcom", task_name(call), repr(key), fill(value))]


def report(row: Row, call: Call, *, gives_result: bool) -> None:
    call.packages.update(row.packages)
    call.imports.update(row.imports)
    for name, why in row.ignored.items():
        call.dropped(name, why)
    if row.note:
        call.info(row.note)
    if row.differs:
        call.review(row.differs)
    if gives_result:
        review_if_read(call, "Airflow may pass nothing on if it never had to defer. This always has a result.")
