"""Writes what could not be worked out as code, and keeps track of values that depend on a condition."""

from __future__ import annotations

import datetime as dt
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any
from zoneinfo import ZoneInfo

from advisor.limits import SOURCE_BYTES
from advisor.model import Finding
from advisor.reading import values as v
from advisor.reading.drafts import DagDraft, GroupDraft, Output, TaskDraft
from advisor.reading.values import MISSING, PLAIN, Choice, Code, Condition, Guards, Map, Seq, Text, Thing

JINJA = re.compile(r"\{[{%#]")
_PARTS = 20_000
_CHOICES = 50
_BRACKETS = {"list": ("[", "]"), "tuple": ("(", ")"), "set": ("{", "}")}


def imported(dotted: str) -> Code:
    """A name from outside the upload, as `from ... import name` binds it."""
    name = dotted.rpartition(".")[2]
    return Code((v.Import(name, dotted, None if "." in dotted else dotted),), dotted=dotted)


def unwritable(message: str, site: v.Site | None = None) -> Code:
    finding = site.source.finding("manual", message, site.node) if site else Finding("manual", message)
    return Code(("None", finding))


def join(*pieces: Any, atomic: bool = True) -> Code:
    parts: list[Any] = []
    holds: list[Thing] = []
    for piece in pieces:
        if type(piece) is Code:
            parts += piece.parts
            holds += piece.holds
        else:
            parts.append(piece)
        if len(parts) > _PARTS:
            return _too_large()
    return Code(tuple(parts), atomic, holds=tuple(dict.fromkeys(holds)) if holds else ())


def _too_large() -> Code:
    return unwritable("This value is too large, or holds itself, so it cannot be written out.")


def separated(codes: Iterable[Any], separator: str = ", ") -> Code:
    return join(*[piece for code in codes for piece in (separator, code)][1:])


def operand(thing: Thing) -> Code:
    code = to_code(thing)
    return code if code.atomic else join("(", code, ")")


def call_code(callee: Thing, arguments: v.Arguments) -> Code:
    listed = [to_code(given.value) for given in arguments.positional]
    for name, given in arguments.keywords.items():
        if name.isidentifier() and not may_be_missing(given.value):
            listed.append(join(f"{name}=", to_code(given.value)))
        else:
            listed.append(join("**", to_code(Map({name: given}))))
    listed += [join("**", operand(code)) for code in arguments.unread]
    return join(operand(callee), "(", separated(listed), ")")


def to_code(thing: Thing, budget: list[int] | None = None) -> Code:
    kind = type(thing)
    if kind is Code:
        return thing  # type: ignore[no-any-return]
    if kind is str and JINJA.search(thing):
        return Code((Text((thing,)),))  # kept apart, to be translated if the code fills a template field
    if kind in PLAIN:
        return _plain_code(thing)
    if kind in (Seq, Map, Choice):
        budget = budget or [_PARTS, 0]  # items left, depth
        budget[0] -= 1 + (len(thing.items) if kind is Seq else len(thing.entries) if kind is Map else 0)
        if budget[0] < 0 or budget[1] > 60:
            return _too_large()
        budget[1] += 1
        code = {Seq: _seq_code, Map: _map_code, Choice: _choice_code}[kind](thing, budget)  # type: ignore[operator]
        budget[1] -= 1
        return code  # type: ignore[no-any-return]
    if kind is v.Instance and thing.core is None:
        parts_changed = any(getattr(each, "changed_at", -1) > thing.built_at for each in thing.attributes.values())
        if not (thing.changed or parts_changed):
            return thing.code  # type: ignore[no-any-return]
        return join(thing.code, Finding("review", f"This {thing.of.name} is changed after it is made; check it."))
    if kind is v.Method:
        return join(operand(thing.receiver), f".{thing.function.name}")
    if kind is v.Partial:
        return call_code(imported("functools.partial"), thing.arguments.after(thing.function))
    if kind is v.Native and thing.code:
        return thing.code  # type: ignore[no-any-return]
    if kind is Output:
        return Code((thing,), holds=(thing,))
    if kind in (Text, v.Function, v.Class, v.Module):
        return Code((thing,), atomic=kind is not v.Function or thing.name != "<lambda>")
    if thing is MISSING:
        return Code(("None", Finding("review", "This is set only under a condition; None stands for unset.")))
    core = thing.core if kind is v.Instance else thing
    what = {DagDraft: "DAG object", TaskDraft: "task object", GroupDraft: "task group"}.get(type(core), "object")
    code = unwritable(f"This code uses an Airflow {what}, which has no counterpart in a flow.")
    code.holds = (core,) if type(core) in (TaskDraft, GroupDraft) else ()
    return code


def _plain_code(value: Thing) -> Code:
    kind = type(value)
    if kind is dt.timedelta:
        size = abs(value)
        units = {"days": size.days, "hours": size.seconds // 3600, "minutes": size.seconds // 60 % 60}
        units |= {"seconds": size.seconds % 60, "microseconds": size.microseconds}
        sign = "-" if value.days < 0 else ""
        listed = ", ".join(f"{unit}={sign}{count}" for unit, count in units.items() if count)
        return join(imported("datetime.timedelta"), f"({listed or 0})")
    if kind is ZoneInfo:
        return join(imported("zoneinfo.ZoneInfo"), f"({value.key!r})")
    if kind is dt.timezone:
        offset = value.utcoffset(None)
        return join(imported("datetime.timezone"), join("(", _plain_code(offset), ")") if offset else ".utc")
    if isinstance(value, dt.date | dt.time):
        return _moment_code(value)
    if kind is float and not math.isfinite(value):
        return Code((f"float('{value}')",))
    return Code((repr(value),), atomic=kind not in (int, float))


def _moment_code(value: Thing) -> Code:
    kind = type(value)
    numbers = [] if kind is dt.time else [value.year, value.month, value.day]
    if kind is not dt.date:
        numbers += [value.hour, value.minute, value.second, value.microsecond]
    while len(numbers) > (2 if kind is dt.time else 3) and not numbers[-1]:
        numbers.pop()
    listed = ", ".join(map(str, numbers))
    zone = getattr(value, "tzinfo", None)
    if kind is v.Pendulum:
        return join(imported("pendulum"), f".datetime({listed}, tz={zone and str(zone)!r})")
    aware = join(", tzinfo=", _plain_code(zone)) if zone else ""
    return join(imported(f"datetime.{kind.__name__}"), f"({listed}", aware, ")")


def _seq_code(seq: Seq, budget: list[int]) -> Code:
    if seq.lost:
        return Code((seq.lost,), holds=tuple(tasks_in(seq)))
    if seq.kind == "set" and not seq.items:
        return Code(("set()",))
    opening, closing = _BRACKETS[seq.kind]
    comma = "," if seq.kind == "tuple" and len(seq.items) == 1 else ""
    return join(opening, separated(to_code(item, budget) for item in seq.items), comma + closing)


def _map_code(mapping: Map, budget: list[int]) -> Code:
    if mapping.lost:
        return Code((mapping.lost,), holds=tuple(tasks_in(mapping)))
    listed = [join("**", operand(code)) for code in mapping.unread]
    for key, given in mapping.entries.items():
        if may_be_missing(given.value):
            alone = each_side(given.value, lambda side, key=key: Map({} if side is MISSING else {key: v.Given(side)}))
            listed.append(join("**", operand(alone)))
        else:
            listed.append(join(to_code(from_key(key)), ": ", to_code(given.value, budget)))
    code = join("{", separated(listed), "}")
    if mapping.factory:
        return join(imported("collections.defaultdict"), "(", to_code(mapping.factory), ", ", code, ")")
    return code


def _choice_code(choice: Choice, budget: list[int]) -> Code:
    if choice.binding:
        return Code((choice.binding,), holds=tuple(tasks_in(choice)))
    if choice.code:
        return choice.code
    then = to_code(choice.then, budget)
    then = then if then.atomic or type(choice.then) in PLAIN else join("(", then, ")")
    code = join(then, " if ", as_test(choice.test), " else ", to_code(choice.otherwise, budget), atomic=False)
    sides = choice.then, choice.otherwise
    if all(type(side) in (*PLAIN, Code, Text) or (type(side) is Choice and side.code) for side in sides):
        choice.code = code
    return code


def as_test(code: Code) -> Code:
    loose = any(part in (" if ", " else ") or type(part) is v.Function for part in code.parts)
    return operand(code) if loose else code


def from_key(key: Thing) -> Thing:
    return Seq([from_key(item) for item in key], "tuple") if type(key) is tuple else key


def tasks_in(thing: Thing) -> Iterator[Thing]:
    """The tasks, groups and task outputs that a value may be or contain."""
    pending, seen = [thing], set()
    while pending:
        thing = pending.pop()
        kind = type(thing)
        if kind in PLAIN or id(thing) in seen:
            continue
        seen.add(id(thing))
        if kind in (TaskDraft, GroupDraft, Output):
            yield thing
        elif kind is Seq:
            pending += reversed(thing.items)
        elif kind is Map:
            pending += [*(given.value for given in thing.entries.values()), *thing.stored.values()][::-1]
        elif kind is Choice:
            pending += (thing.otherwise, thing.then)
        elif kind is Code:
            pending += reversed(thing.holds)
        elif kind is v.Instance:
            pending.append(thing.core)


def is_local(code: Code) -> bool:
    """Whether it has a value only inside a run or a loop, so that no definition can hold it."""
    return any(
        type(part) in (v.LoopName, v.Unknown, v.RunName, Output)
        or (type(part) is Text and any(type(piece) is Code and is_local(piece) for piece in part.pieces))
        for part in code.parts
    )


def loop_names(code: Code) -> Iterator[v.LoopName]:
    for part in code.parts:
        if type(part) is v.LoopName:
            yield part
        elif type(part) is Text:
            yield from (name for piece in part.pieces if isinstance(piece, Code) for name in loop_names(piece))


def has_jinja(code: Code) -> bool:
    texts = (piece for part in code.parts if type(part) is Text for piece in part.pieces)
    return any(JINJA.search(piece) if isinstance(piece, str) else has_jinja(piece) for piece in texts)


def text(*things: Thing) -> Thing:
    """The things side by side, as an f-string would put them."""
    pieces: list[str | Code] = []
    for thing in things:
        for piece in thing.pieces if type(thing) is Text else (thing,):
            if type(piece) in PLAIN and type(piece) is not v.Pendulum:
                if pieces and isinstance(pieces[-1], str):
                    pieces[-1] += str(piece)
                elif piece != "":
                    pieces.append(str(piece))
            elif type(piece) is Output and type(piece.task.task_id) is str and type(piece.key) in (str, type(None)):
                # Airflow prints an XComArg as the template that pulls it.
                key = piece.key or "return_value"
                template = f"{{{{ ti.xcom_pull(task_ids={piece.task.task_id!r}, key={key!r}) }}}}"
                pieces.append(f"{pieces.pop()}{template}" if pieces and type(pieces[-1]) is str else template)
            else:
                pieces.append(to_code(piece))
        if len(pieces) > _PARTS or (pieces and isinstance(pieces[-1], str) and len(pieces[-1]) > SOURCE_BYTES):
            return _too_large()
    if len(pieces) > 1 and sum(len(piece) for piece in pieces if isinstance(piece, str)) > SOURCE_BYTES:
        return _too_large()
    if all(type(piece) is str for piece in pieces):
        return pieces[0] if pieces else ""
    return Text(tuple(pieces))


def choose(test: Code, then: Thing, otherwise: Thing) -> Thing:
    if then is otherwise or (type(then) is type(otherwise) and type(then) in PLAIN and then == otherwise):
        return then
    size = 1 + sum(side.size for side in (then, otherwise) if type(side) is Choice)
    choice = Choice(test, then, otherwise, size)
    return choice if size < _CHOICES else to_code(without_missing(choice))


def each_side(thing: Thing, change: Any) -> Thing:
    if type(thing) is Choice:
        return choose(thing.test, each_side(thing.then, change), each_side(thing.otherwise, change))
    return change(thing)


def may_be_missing(thing: Thing) -> bool:
    if type(thing) is Choice:
        return may_be_missing(thing.then) or may_be_missing(thing.otherwise)
    return thing is MISSING


def without_missing(thing: Thing) -> Thing:
    """A name that is read was assigned, so the sides that leave it unassigned were not taken."""
    if type(thing) is not Choice or not may_be_missing(thing):
        return thing
    then, otherwise = without_missing(thing.then), without_missing(thing.otherwise)
    return otherwise if then is MISSING else then if otherwise is MISSING else choose(thing.test, then, otherwise)


def under(guards: Guards, thing: Thing) -> Thing:
    """The value, given that these conditions hold."""
    if type(thing) is not Choice or not guards:
        return thing
    for guard in guards:
        if type(guard) is Condition and guard.same_test(thing.test):
            return under(guards, thing.then if guard.holds else thing.otherwise)
    then, otherwise = under(guards, thing.then), under(guards, thing.otherwise)
    return thing if then is thing.then and otherwise is thing.otherwise else choose(thing.test, then, otherwise)


def overlay(guards: Guards, new: Thing, old: Thing) -> Thing:
    """`new` where all the conditions hold, and `old` elsewhere."""
    if not guards:
        return new
    guard, rest = guards[0], guards[1:]
    if not isinstance(guard, Condition):
        return overlay(rest, new, old)
    taken = overlay(rest, new, under((guard,), old))
    other = under((Condition(guard.test, not guard.holds),), old)
    return choose(guard.test, *((taken, other) if guard.holds else (other, taken)))


def all_of(conditions: Iterable[Condition]) -> Code:
    conditions = list(conditions)
    if len(conditions) == 1 and conditions[0].holds:
        return conditions[0].test
    tests = [operand(test) if holds else join("not ", operand(test)) for test, holds in conditions]
    return join(separated(tests, " and "), atomic=False)
