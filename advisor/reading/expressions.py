"""Works out expressions as far as the source allows."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence

import libcst as cst

from advisor.limits import LOOP_ROUNDS
from advisor.reading import (
    attributes,
    calls,
    carrying,
    changes,
    containers,
    loops,
    names,
    operations,
    statements,
    strings,
)
from advisor.reading import values as v
from advisor.reading.residue import choose, join, operand, separated, tasks_in, text, to_code, unwritable
from advisor.reading.state import SIZE, Scope
from advisor.reading.syntax import Node
from advisor.reading.values import Code, Condition, Given, Map, Seq, Thing

_CONSTANTS = {"True": True, "False": False, "None": None}


def evaluate(scope: Scope, node: Node) -> Thing:
    if action := _EXPRESSIONS.get(type(node)):
        return action(scope, node)
    return carrying.as_it_stands(scope, node)


def _name(scope: Scope, node: Node) -> Thing:
    return _CONSTANTS[node.value] if node.value in _CONSTANTS else names.look_up(scope, node)


def _literal(scope: Scope, node: Node) -> Thing:
    written = node.value
    if written[0] in "'\"" and "\\" not in written:
        return written[3:-3] if written[:3] in ('"""', "'''") else written[1:-1]
    try:
        return ast.literal_eval(written)
    except (SyntaxError, ValueError):
        return unwritable("Python cannot read this literal.", scope.site(node))


def _formatted(scope: Scope, node: Node, parts: Sequence[Node] | None = None) -> Thing:
    pieces = []
    for part in node.parts if parts is None else parts:
        if type(part) is cst.FormattedStringText:
            pieces.append(strings.literal_text(node, part))
            continue
        spec = _formatted(scope, node, part.format_spec) if part.format_spec else ""
        conversion = part.conversion or ("r" if part.equal and not spec else None)
        if part.equal:
            pieces.append(strings.echo(scope.source, part))
        pieces.append(strings.field(scope, evaluate(scope, part.expression), conversion, spec))
    return text(*pieces)


def _concatenated(scope: Scope, node: Node) -> Thing:
    return operations.binary(scope, "+", evaluate(scope, node.left), evaluate(scope, node.right))


def _sequence(scope: Scope, node: Node) -> Thing:
    items: list[Thing] = []
    known = True
    for element in node.elements:
        value = evaluate(scope, element.value)
        if type(element) is not cst.StarredElement:
            items.append(value)
        elif (spread := containers.items_of(value)) is not None and len(items) < SIZE:
            items += spread
        else:
            known = False
            items.append(join("*", operand(value)))
    kind = type(node).__name__.lower()
    return containers.sequence(scope, items, kind) if known else to_code(Seq(items, kind))


def _dict(scope: Scope, node: Node) -> Thing:
    pairs = [
        (evaluate(scope, each.key) if type(each) is cst.DictElement else v.MISSING, _given(scope, each.value))
        for each in node.elements
    ]
    return containers.mapping(scope, pairs)


def _given(scope: Scope, node: Node) -> Given:
    return Given(evaluate(scope, node), v.Site(scope.source, node))


def _comprehension(scope: Scope, node: Node) -> Thing:
    inner, run = scope.child("comprehension"), scope.run
    results: list[Thing] = []
    base, known = run.guards, True

    def produce() -> None:
        nonlocal known
        known &= run.guards == base and len(results) < SIZE
        is_dict = type(node) is cst.DictComp
        results.append((evaluate(inner, node.key), _given(inner, node.value)) if is_dict else evaluate(inner, node.elt))

    def keep(clause: Node, tests: Sequence[Node]) -> None:
        if tests:
            statements.fork(inner, evaluate(inner, tests[0].test), lambda: keep(clause, tests[1:]), lambda: None)
        elif clause.inner_for_in:
            iterate(clause.inner_for_in)
        else:
            produce()

    def iterate(clause: Node) -> None:
        over = _given(inner, clause.iter)
        items, outer = containers.items_of(over.value), run.guards
        if items is None or (len(items) > LOOP_ROUNDS and not any(tasks_in(over.value))):
            run.guards = (*outer, loops.loop_target(inner, clause.target, over))
            keep(clause, clause.ifs)
            run.guards = outer
            return
        for item in items:
            run.step()
            inner.guards = outer
            statements.assign(inner, clause.target, item)
            keep(clause, clause.ifs)

    iterate(node.for_in)
    if not known:
        code = carrying.as_it_stands(scope, node)
        made = [result[1].value if type(node) is cst.DictComp else result for result in results]
        return Code(code.parts, holds=tuple(tasks_in(Seq(made))))
    if type(node) is cst.DictComp:
        return containers.mapping(scope, results)
    return containers.sequence(scope, results, "set" if type(node) is cst.SetComp else "list")


def index(scope: Scope, node: Node) -> Thing:
    """The subscript: a value, or a `slice` of them."""
    parts = []
    for element in node.slice:
        part = element.slice
        if type(part) is cst.Index:
            parts.append(evaluate(scope, part.value))
        else:
            parts.append(slice(*(each and evaluate(scope, each) for each in (part.lower, part.upper, part.step))))
    return parts[0] if len(parts) == 1 else separated(map(containers.index_code, parts))


def _subscript(scope: Scope, node: Node) -> Thing:
    return containers.item(scope, evaluate(scope, node.value), index(scope, node), node)


def _attribute(scope: Scope, node: Node) -> Thing:
    return attributes.read(scope, evaluate(scope, node.value), node.attr.value, node)


def _call(scope: Scope, node: Node) -> Thing:
    callee = evaluate(scope, node.func)
    arguments = v.Arguments(v.Site(scope.source, node))
    for argument in node.args:
        given = Given(evaluate(scope, argument.value), v.Site(scope.source, argument.value))
        if argument.keyword:
            arguments.keywords[argument.keyword.value] = given
        elif not argument.star:
            arguments.positional.append(given)
        elif argument.star == "**":
            spread = containers.as_mapping(given.value)
            arguments.keywords |= {key: each for key, each in spread.entries.items() if type(key) is str}
            arguments.unread += spread.unread
        elif (items := containers.items_of(given.value)) is not None:
            arguments.positional += [Given(item, given.site) for item in items]
        else:
            arguments.starred = True
            arguments.positional.append(Given(join("*", operand(given.value)), given.site))
    return calls.call(scope, callee, arguments)


def _binary(scope: Scope, node: Node) -> Thing:
    symbol = operations.SYMBOLS[type(node.operator).__name__]
    return operations.binary(scope, symbol, evaluate(scope, node.left), evaluate(scope, node.right))


def _unary(scope: Scope, node: Node) -> Thing:
    return operations.unary(scope, type(node.operator).__name__, evaluate(scope, node.expression))


def _assuming(scope: Scope, condition: Condition, node: Node) -> Thing:
    outer = scope.run.guards
    scope.run.assume(condition)
    value = evaluate(scope, node)
    scope.run.guards = outer
    return value


def _boolean(scope: Scope, node: Node) -> Thing:
    left, is_and = evaluate(scope, node.left), type(node.operator) is cst.And
    if (truth := operations.truth(scope, left)) is not None:
        return evaluate(scope, node.right) if truth is is_and else left
    right = _assuming(scope, Condition(to_code(left), is_and), node.right)
    if type(right) in (Map, Seq) and not is_and and type(left) is v.Choice:
        return choose(to_code(left), left, right)
    return join(operand(left), " and " if is_and else " or ", operand(right), atomic=False)


def _comparison(scope: Scope, node: Node) -> Thing:
    left, unsettled = evaluate(scope, node.left), []
    for target in node.comparisons:
        right = evaluate(scope, target.comparator)
        result = operations.compare(operations.SYMBOLS[type(target.operator).__name__], left, right)
        if result is False:
            return False
        if result is not True:
            unsettled.append(result)
        left = right
    return join(separated(unsettled, " and "), atomic=False) if unsettled else True


def _conditional(scope: Scope, node: Node) -> Thing:
    test = evaluate(scope, node.test)
    if (truth := operations.truth(scope, test)) is not None:
        return evaluate(scope, node.body if truth else node.orelse)
    code = to_code(test)
    then = _assuming(scope, Condition(code, True), node.body)
    return choose(code, then, _assuming(scope, Condition(code, False), node.orelse))


def _named(scope: Scope, node: Node) -> Thing:
    value, home = evaluate(scope, node.value), scope
    while home.kind == "comprehension" and home.parent:
        home = home.parent
    statements.assign(home, node.target, value)
    return value


def _yield(scope: Scope, node: Node) -> None:
    if scope.yielded is None:
        scope.yielded = Seq([], guards=scope.guards)
        scope.open_at_yield = next(reversed(scope.run.context.groups or scope.run.context.dags), None)
    spreads = type(node.value) is cst.From
    given = _given(scope, node.value.item if spreads else node.value) if node.value else Given(None)
    changes.call_method(scope, scope.yielded, "extend" if spreads else "append", v.Arguments(scope.site(node), [given]))


_EXPRESSIONS: dict[type, Callable[[Scope, Node], Thing]] = {
    cst.Name: _name,
    cst.SimpleString: _literal,
    cst.Integer: _literal,
    cst.Float: _literal,
    cst.FormattedString: _formatted,
    cst.ConcatenatedString: _concatenated,
    cst.List: _sequence,
    cst.Tuple: _sequence,
    cst.Set: _sequence,
    cst.Dict: _dict,
    cst.ListComp: _comprehension,
    cst.SetComp: _comprehension,
    cst.DictComp: _comprehension,
    cst.GeneratorExp: _comprehension,
    cst.Subscript: _subscript,
    cst.Attribute: _attribute,
    cst.Call: _call,
    cst.BinaryOperation: _binary,
    cst.UnaryOperation: _unary,
    cst.BooleanOperation: _boolean,
    cst.Comparison: _comparison,
    cst.IfExp: _conditional,
    cst.NamedExpr: _named,
    cst.Yield: _yield,
    cst.Lambda: lambda scope, node: calls.define(scope, node),
}
