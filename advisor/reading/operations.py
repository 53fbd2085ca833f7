"""Operators and truth. Each result is bounded before it is computed."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from advisor.model import Finding
from advisor.reading import containers, paths, strings, wiring
from advisor.reading import values as v
from advisor.reading.residue import join, may_be_missing, operand, text, to_code
from advisor.reading.state import SIZE, Scope
from advisor.reading.values import MISSING, PLAIN, Choice, Code, Condition, Given, Map, Seq, Text, Thing

_OPERATORS: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "Add": ("+", operator.add),
    "Subtract": ("-", operator.sub),
    "Multiply": ("*", operator.mul),
    "Divide": ("/", operator.truediv),
    "FloorDivide": ("//", operator.floordiv),
    "Modulo": ("%", operator.mod),
    "Power": ("**", operator.pow),
    "LeftShift": ("<<", operator.lshift),
    "RightShift": (">>", operator.rshift),
    "BitOr": ("|", operator.or_),
    "BitAnd": ("&", operator.and_),
    "BitXor": ("^", operator.xor),
    "MatrixMultiply": ("@", operator.matmul),
    "Equal": ("==", operator.eq),
    "NotEqual": ("!=", operator.ne),
    "LessThan": ("<", operator.lt),
    "LessThanEqual": ("<=", operator.le),
    "GreaterThan": (">", operator.gt),
    "GreaterThanEqual": (">=", operator.ge),
    "In": ("in", lambda item, box: item in box),
    "NotIn": ("not in", lambda item, box: item not in box),
    "Is": ("is", operator.is_),
    "IsNot": ("is not", operator.is_not),
}
SYMBOLS = {name: symbol for name, (symbol, _) in _OPERATORS.items()}
_FUNCTIONS = dict(_OPERATORS.values())
_UNARY: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "Minus": ("-", operator.neg),
    "Plus": ("+", operator.pos),
    "BitInvert": ("~", operator.invert),
}
_BITS = 2_000
_UNSETTLED = (Code, Choice)
FAILURES = (ArithmeticError, LookupError, TypeError, ValueError, AttributeError, OSError)


def truth(scope: Scope, value: Thing) -> bool | None:
    kind = type(value)
    if kind in PLAIN:
        return bool(value)
    if kind is Seq:
        return None if value.lost else bool(value.items)
    if kind is Map:
        certain = not value.lost and any(not may_be_missing(given.value) for given in value.entries.values())
        return True if certain else None if value.unread or value.entries else False
    if kind is Text:
        return any(type(piece) is str for piece in value.pieces) or None
    if kind is Choice:
        sides = {truth(scope, value.then), truth(scope, value.otherwise)}
        if len(sides) == 1 and None not in sides:
            return sides.pop()
    if kind is Code and value.dotted == "typing.TYPE_CHECKING":
        return False
    if kind is Code or kind is Choice:
        code = to_code(value)
        return next((each.holds for each in scope.run.guards if type(each) is Condition and each.same_test(code)), None)
    if kind is v.Instance and value.core is None:
        own = [each.scope.names for each in value.of.ancestors if type(each) is v.Class]
        return None if any("__bool__" in names or "__len__" in names for names in own) else True
    return True


def unary(scope: Scope, name: str, value: Thing) -> Thing:
    if name == "Not":
        if (known := truth(scope, value)) is not None:
            return not known
        return Code(("not ", *operand(value).parts), atomic=False, opposite=to_code(value))
    symbol, function = _UNARY[name]
    try:
        return function(value)
    except FAILURES:
        return join(symbol, operand(value), atomic=False)


def _term(value: Thing) -> Code:
    return to_code(value) if type(value) in (int, float) and value >= 0 else operand(value)


def _too_large(symbol: str, left: Thing, right: Thing) -> bool:
    if type(left) is int and isinstance(right, int):
        bits = left.bit_length()
        return {"**": bits * right, "<<": bits + right, "*": bits + right.bit_length()}.get(symbol, 0) > _BITS
    if symbol == "*":
        sized, count = (left, right) if isinstance(right, int) else (right, left)
        size = len(sized.items) if type(sized) is Seq else len(sized) if type(sized) in (str, bytes) else 0
        return isinstance(count, int) and size * count > SIZE
    return type(left) is bytes and (symbol == "%" or len(left) > SIZE)


def binary(scope: Scope, symbol: str, left: Thing, right: Thing) -> Thing:
    kinds = type(left), type(right)
    if symbol in (">>", "<<") and kinds != (int, int):
        wiring.link(scope, *((left, right) if symbol == ">>" else (right, left)))
        return right
    result = MISSING
    if _too_large(symbol, left, right):
        return join(
            _term(left), f" {symbol} ", _term(right), Finding("review", "This value is very large."), atomic=False
        )
    if symbol == "+" and {str, Text} & set(kinds) and {str, Text, Code, Choice} >= set(kinds):
        result = text(left, right)
    elif symbol == "%" and kinds[0] is str:
        result = strings.percent(scope, left, right)
    elif kinds[0] in PLAIN and kinds[1] in PLAIN:
        result = _attempt(symbol, left, right)
    elif kinds == (Map, Map) and symbol == "|":
        result = containers.mapping(scope, [(MISSING, Given(left)), (MISSING, Given(right))])
    elif Seq in kinds and not any(getattr(side, "lost", None) for side in (left, right)):
        result = _combine(scope, symbol, left, right)
    if result is MISSING:
        scope.run.doubts += 1
        code = join(_term(left), f" {symbol} ", _term(right), atomic=False)
        return paths.divide(scope, code, left, right) if symbol == "/" else code
    return result


def _attempt(symbol: str, left: Thing, right: Thing) -> Thing:
    zoned = [side for side in (left, right) if type(side) is v.Pendulum and str(side.tzinfo) != "UTC"]
    if zoned:
        return MISSING  # pendulum counts across a change of clocks in its own way
    try:
        result = _FUNCTIONS[symbol](left, right)
    except FAILURES:
        return MISSING
    return result if type(result) in PLAIN else MISSING


def _combine(scope: Scope, symbol: str, left: Thing, right: Thing) -> Thing:
    seq, other = (left, right) if type(left) is Seq else (right, left)
    if symbol == "*" and type(other) is int and seq.kind != "set":
        scope.run.step(len(seq.items) * max(other, 0) // 100)
        return containers.sequence(scope, seq.items * other if seq.items and other > 0 else [], seq.kind)
    if type(other) is not Seq or len(left.items) + len(right.items) > SIZE:
        return MISSING
    scope.run.step((len(left.items) + len(right.items)) // 500)
    if symbol == ("|" if seq.kind == "set" else "+"):
        return containers.sequence(scope, left.items + right.items, seq.kind)
    plain = containers.to_python(left), containers.to_python(right)
    if seq.kind == other.kind == "set" and symbol in "-&^" and MISSING not in plain:
        return containers.from_python(scope, _FUNCTIONS[symbol](*plain))
    return MISSING


def compare(symbol: str, left: Thing, right: Thing) -> Thing:
    """True, False, or the comparison as code."""
    negated = symbol in ("!=", "is not", "not in")
    known = _settle(symbol, left, right)
    if known is None:
        return join(_term(left), f" {symbol} ", _term(right), atomic=False)
    return known is not negated


def _settle(symbol: str, left: Thing, right: Thing) -> bool | None:
    """The outcome, with `!=`, `is not` and `not in` taken as their opposites."""
    symbol = {"!=": "==", "is not": "is", "not in": "in"}.get(symbol, symbol)
    if type(left) is Choice:
        sides = {_settle(symbol, left.then, right), _settle(symbol, left.otherwise, right)}
        return sides.pop() if len(sides) == 1 else None
    if symbol == "in" and type(right) is Map and (key := containers.as_key(left)) is not MISSING:
        if key in right.entries:
            return None if right.lost or may_be_missing(right.entries[key].value) else True
        return None if right.unread else False
    if symbol == "in" and type(right) is Seq and not right.lost:
        found = {_settle("==", left, item) for item in right.items}
        return True if True in found else None if None in found else False
    if symbol in ("==", "is") and type(left) is type(right) is Code and left.dotted and left.dotted == right.dotted:
        return True
    if left is not None and right is not None and (containers.is_masked(left) or containers.is_masked(right)):
        return None
    if type(left) in _UNSETTLED or type(right) in _UNSETTLED:
        is_class = type(left) is Code and right is None and (left.dotted or "").startswith(("airflow.", "builtins."))
        return False if is_class and symbol == "is" else None
    if symbol == "is":
        return left is right or (type(left) is type(right) in (str, int) and left == right)
    plain = containers.to_python(left), containers.to_python(right)
    if plain[0] is not MISSING and plain[1] is not MISSING:
        try:
            return None if type(right) is range and type(left) is not int else bool(_FUNCTIONS[symbol](*plain))
        except FAILURES:
            return None
    if symbol == "==" and (left is right or left is None or right is None):
        return left is right
    members = [type(side) is v.Instance and side.of.members is not None for side in (left, right)]
    if symbol == "==" and (all(members) or not {type(left), type(right)} & {Text, Seq, Map, v.Instance}):
        return False
    return None
