"""Jinja's expressions as Python's."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from jinja2 import nodes

from advisor.reading.jinja import context, filters
from advisor.reading.jinja.code import (
    TRUE,
    Code,
    Needs,
    Rank,
    Sort,
    build,
    call,
    choice,
    concatenated,
    is_plain_name,
    left_to_do,
    listed,
    literal,
)
from advisor.reading.jinja.environment import Environment

Macro = Callable[[Sequence[Code], Mapping[str, Code]], Code]
Scope = dict[str, Code | Macro]

_OPERATORS = {
    "or": Rank.OR,
    "and": Rank.AND,
    **dict.fromkeys(("+", "-"), Rank.SUM),
    **dict.fromkeys(("*", "/", "//", "%"), Rank.PRODUCT),
}
_COMPARISONS = {"eq": "==", "ne": "!=", "gt": ">", "gteq": ">=", "lt": "<", "lteq": "<=", "in": "in", "notin": "not in"}
# On data, a dot before one of these may mean the attribute and not the key.
_ATTRIBUTES = frozenset().union(*map(dir, (dict, list, str, float, datetime, timedelta))) | {
    *("int_timestamp", "day_of_week", "day_of_year", "week_of_year", "quarter", "timezone_name", "days_in_month"),
}
_STRING_RESULTS = {"strftime", "isoformat", "to_date_string", "to_datetime_string", "to_iso8601_string", "format"}
_STRING_TO_STRING = {"replace", "upper", "lower", "strip", "lstrip", "rstrip", "zfill", "join", "format", "title"}


class Expressions:
    def __init__(self, environment: Environment, holes: Mapping[str, Code]) -> None:
        """`holes` are the values that Python put into the template's text, by the word that stands in for each."""
        self.environment = environment
        self.holes = holes
        stem = re.escape(next(iter(holes)).rstrip("0123456789q")) if holes else "(?!)"
        self._hole = re.compile(rf"({stem}\d+q)")

    def pieces(self, text: str) -> list[Code]:
        return [self.holes.get(part) or literal(part) for part in self._hole.split(text) if part]

    def text(self, text: str) -> Code:
        return concatenated(self.pieces(text))

    def condition(self, node: nodes.Node, scope: Scope) -> Code:
        code = (
            self._operation(node, scope, self.condition)
            if isinstance(node, nodes.And | nodes.Or)
            else self.of(node, scope)
        )
        return TRUE if code.path in ("dag_run", "ti", "dag", "task") else code

    def of(self, node: nodes.Node, scope: Scope) -> Code:
        match node:
            case nodes.Const(value=value):
                return self.text(value) if isinstance(value, str) else literal(value)
            case nodes.Name(name=name):
                return self._name(name, scope)
            case nodes.Getattr(node=nodes.Name(name=name), attr=attr) if f"{name}.{attr}" in scope:
                return self._name(f"{name}.{attr}", scope)
            case nodes.Getattr():
                return self._part(self.of(node.node, scope), self.text(node.attr), dotted=True)
            case nodes.Getitem(arg=nodes.Slice() as span):
                return self._slice(self.of(node.node, scope), span, scope)
            case nodes.Getitem():
                return self._part(self.of(node.node, scope), self.of(node.arg, scope), dotted=False)
            case nodes.Call() | nodes.Filter() | nodes.Test() if node.dyn_args or node.dyn_kwargs:
                return self._spread_call(node, scope)
            case nodes.Call():
                return self._call(node, scope)
            case nodes.Filter():
                return self.filter(node, scope, literal(""))
            case nodes.Test() if not node.kwargs:
                return filters.tested(node.name, self.of(node.node, scope), self._arguments(node, scope)[0])
            case nodes.CondExpr():
                otherwise = self.of(node.expr2, scope) if node.expr2 else literal("")
                return choice(self.condition(node.test, scope), self.of(node.expr1, scope), otherwise)
            case nodes.Concat():
                return concatenated([self.of(part, scope) for part in node.nodes])
            case nodes.List() | nodes.Tuple():
                elements = tuple(self.of(item, scope) for item in node.items)
                form = "[{0}]" if isinstance(node, nodes.List) else "({0},)" if len(elements) == 1 else "({0})"
                return replace(build(form, listed(elements)), elements=elements)
            case nodes.Dict():
                pairs = [build("{0}: {1}", self.of(pair.key, scope), self.of(pair.value, scope)) for pair in node.items]
                return build("{{0}}", listed(pairs), sort="dict")
            case nodes.BinExpr() | nodes.UnaryExpr() | nodes.Compare():
                return self._operation(node, scope, self.of)
        return left_to_do(f"The template uses Jinja's {type(node).__name__} expression, which is not translated.")

    def _name(self, name: str, scope: Scope) -> Code:
        if name in scope:
            found = scope[name]
            return found if isinstance(found, Code) else left_to_do(f"The template passes its macro {name} around.")
        if name in self.holes:
            hole = self.holes[name]
            note = f"{hole.source or hole.text} is pasted into a Jinja expression. It is taken to be a plain literal."
            return build("$as_literal({0})", hole).noting("review", note)
        if self._hole.search(name):
            return left_to_do("A name in the template is put together by Python, so it is only known at run time.")
        return context.named(name, self.environment)

    def _part(self, whole: Code, key: Code, dotted: bool) -> Code:
        name = key.string
        if name and name.startswith("__") and not name.startswith("__secret_") and (dotted or name.endswith("__")):
            return left_to_do(f"The template reads {name}, which Airflow's sandbox forbids.")
        if whole.path and whole.path != "params":
            return context.part(whole.path, key, self.environment)
        words = Needs(words=frozenset([name] if name else []))
        is_attribute = dotted and name is not None and is_plain_name(name)
        if whole.sort == "dict" and not (dotted and name in dir(dict)):
            own = context.param(key, self.environment) if whole.path else None
            return (own or context.item_of(whole, key)).using(words)
        if is_attribute and whole.sort in ("object", "str", "dict"):
            sort: Sort = "data" if name == "extra_dejson" else "object"
            defined = build("hasattr({0}, {1})", whole, key)
            return replace(build(f"{{0:ATOM}}.{name}", whole, sort=sort), defined=defined).using(words)
        is_index = key.rank in (Rank.NUMBER, Rank.SIGN)
        if is_index or (whole.sort == "data" and name not in _ATTRIBUTES):
            sort = whole.sort if whole.sort in ("data", "str") else "unknown"
            found = build("{0:ATOM}[{1}]", whole, key, sort=sort)
        else:
            form = "$look_up({0}, {1}, dotted=True)" if dotted else "$look_up({0}, {1})"
            found = build(form, whole, key, sort="data" if whole.sort == "data" else "unknown")
        defined = build("$look_up({0}, {1}, NotImplemented) is not NotImplemented", whole, key, rank=Rank.COMPARISON)
        return replace(found, defined=defined).using(words)

    def _slice(self, whole: Code, span: nodes.Slice, scope: Scope) -> Code:
        bounds = [self.of(bound, scope) if bound else Code("") for bound in (span.start, span.stop, span.step)]
        sort = whole.sort if whole.sort in ("str", "data") else "unknown"
        return build("{0:ATOM}[{1}]", whole, listed(bounds if span.step else bounds[:2], ":"), sort=sort)

    def _arguments(
        self, node: nodes.Call | nodes.Filter | nodes.Test, scope: Scope
    ) -> tuple[list[Code], dict[str, Code]]:
        keywords = {keyword.key: self.of(keyword.value, scope) for keyword in node.kwargs}
        if any(self._hole.search(str(name)) for name in keywords):
            return [left_to_do("An argument's name in the template is put together by Python.")], {}
        return [self.of(argument, scope) for argument in node.args], {str(name): keywords[name] for name in keywords}

    def _call(self, node: nodes.Call, scope: Scope, spread: Sequence[Code] = ()) -> Code:
        args, kwargs = self._arguments(node, scope)
        args += spread
        callee = node.node
        if isinstance(callee, nodes.Name) and callable(macro := scope.get(callee.name)) and not spread:
            return macro(args, kwargs)
        whole = self.of(callee.node, scope) if isinstance(callee, nodes.Getattr) else None
        if whole and isinstance(callee, nodes.Getattr):
            is_airflow_s = whole.path not in (None, "params")
            if not is_airflow_s and is_plain_name(callee.attr) and not self._hole.search(callee.attr):
                method = build(f"{{0:ATOM}}.{callee.attr}", whole).using(Needs(words=frozenset({callee.attr})))
                return call(method, args, kwargs, _result_sort(whole, callee.attr))
            function = self._part(whole, self.text(callee.attr), dotted=True)
        else:
            function = self.of(callee, scope)
        if function.path:
            return function if spread else context.called(function, args, kwargs, self.environment)
        return call(function, args, kwargs, "object" if function.sort == "object" else "unknown")

    def _spread_call(self, node: nodes.Call | nodes.Filter | nodes.Test, scope: Scope) -> Code:
        if not isinstance(node, nodes.Call):
            return left_to_do("The template spreads arguments into a filter or a test.")
        spread = (("*{0:ATOM}", node.dyn_args), ("**{0:ATOM}", node.dyn_kwargs))
        return self._call(node, scope, [build(form, self.of(part, scope)) for form, part in spread if part])

    def filter(self, node: nodes.Filter, scope: Scope, body: Code) -> Code:
        """In a block, the innermost filter has no value of its own and takes the body."""
        if isinstance(node.node, nodes.Filter) and not (node.node.dyn_args or node.node.dyn_kwargs):
            value = self.filter(node.node, scope, body)
        else:
            value = self.of(node.node, scope) if node.node else body
        return filters.filtered(node.name, value, *self._arguments(node, scope), self.environment)

    def _operation(
        self,
        node: nodes.BinExpr | nodes.UnaryExpr | nodes.Compare,
        scope: Scope,
        operand: Callable[[nodes.Node, Scope], Code],
    ) -> Code:
        if isinstance(node, nodes.Not):
            return filters.negated(self.condition(node.node, scope))
        if isinstance(node, nodes.UnaryExpr):
            return build(f"{node.operator}{{0:POWER}}", self.of(node.node, scope), rank=Rank.SIGN)
        if isinstance(node, nodes.Compare):
            first = build("{0:SUM}", self.of(node.expr, scope))
            rest = [build(f"{_COMPARISONS[each.op]} {{0:SUM}}", self.of(each.expr, scope)) for each in node.ops]
            return replace(listed([first, *rest], " "), rank=Rank.COMPARISON)
        left = self.condition(node.left, scope) if node.operator == "and" else operand(node.left, scope)
        if left == TRUE and node.operator == "and":
            return operand(node.right, scope)
        right = operand(node.right, scope)
        if node.operator == "**":
            return build("{0:NUMBER} ** {1:NUMBER}", left, right, rank=Rank.POWER)
        rank = _OPERATORS[node.operator]
        sort = left.sort if left.sort == right.sort and left.sort != "dict" else "unknown"
        return build(
            f"{{0:{rank.name}}} {node.operator} {{1:{Rank(rank + 1).name}}}", left, right, rank=rank, sort=sort
        )


def _result_sort(whole: Code, method: str) -> Sort:
    if whole.sort == "object":
        return "str" if method in _STRING_RESULTS else "object"
    if whole.sort == "str":
        return "str" if method in _STRING_TO_STRING else "data"
    return "data" if whole.text in ("conf", "params", "json") or whole.sort == "data" else "unknown"
