"""Jinja's statements as Python expressions: `if` is a conditional, `for` a join, and `set` is written out."""

import builtins
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count

import jinja2
from jinja2 import nodes

from advisor.reading.jinja.code import (
    FALSE,
    TRUE,
    Code,
    Rank,
    Sort,
    TooLarge,
    build,
    choice,
    concatenated,
    is_plain_name,
    left_to_do,
    listed,
    literal,
)
from advisor.reading.jinja.expressions import Expressions, Macro, Scope

_JINJA = jinja2.Environment(extensions=["jinja2.ext.do"])
_MOST_EXPANSIONS = 500  # macros and includes can call each other without end
_DEEPEST_EXPANSION = 20
_CHANGES_EACH_TIME = re.compile(r"uuid\.uuid[14]\(|random\.random\(|\.(?:utc)?now\(|time\.time\(")
_MUTATORS = {"append", "extend", "update", "pop", "insert", "remove", "clear", "setdefault", "sort", "popitem"}
_LOOP_PARTS = {
    "index0": ("{0}", Rank.ATOM),
    "index": ("{0} + 1", Rank.SUM),
    "first": ("{0} == 0", Rank.COMPARISON),
    "last": ("{0} == {1} - 1", Rank.COMPARISON),
    "length": ("{1}", Rank.ATOM),
    "revindex": ("{1} - {0}", Rank.SUM),
    "revindex0": ("{1} - {0} - 1", Rank.SUM),
}


def parse(text: str) -> nodes.Template:
    template = _JINJA.parse(text)
    for string in template.find_all(nodes.Const) if "\\" in text else ():
        if re.search("[\ud800-\udfff]", str(string.value)):  # such text cannot be stored
            raise jinja2.TemplateSyntaxError("an escape stands for half a character", string.lineno)
    return template


def output_tags(text: str) -> list[str]:
    """Each `{{ }}` as it is written, in order."""
    tags: list[list[str]] = []
    inside = False
    for _, kind, token in _JINJA.lex(text):
        if kind == "variable_begin":
            tags.append([])
        if inside := inside or kind == "variable_begin":
            tags[-1].append(token)
            inside = kind != "variable_end"
    return ["".join(tag).strip() for tag in tags]


class Statements:
    def __init__(self, expressions: Expressions, taken: Iterable[str], sources: Mapping[int, str]) -> None:
        """`taken` are names that a loop variable must not hide. `sources` go by the id of an output's node."""
        self.expressions = expressions
        self.taken = {*taken, *dir(builtins)}
        self.sources = sources
        self.expansions = self.depth = 0

    def pieces(self, body: Sequence[nodes.Node], scope: Scope) -> list[Code]:
        return [piece for node in body for piece in self._statement(node, scope)]

    def _text(self, body: Sequence[nodes.Node], scope: Scope) -> Code:
        return concatenated(self.pieces(body, scope))

    def _statement(self, node: nodes.Node, scope: Scope) -> list[Code]:
        expressions = self.expressions
        match node:
            case nodes.Output():
                return [piece for part in node.nodes for piece in self._output(part, scope)]
            case nodes.If():
                return [replace(self._if([node, *node.elif_], node.else_, scope), source="{% if %}")]
            case nodes.For() if not node.recursive:
                return [replace(self._for(node, scope), source="{% for %}")]
            case nodes.Assign():
                return self._assign(node.target, expressions.of(node.node, scope), scope)
            case nodes.AssignBlock():
                text = self._text(node.body, dict(scope))
                return self._assign(
                    node.target, expressions.filter(node.filter, scope, text) if node.filter else text, scope
                )
            case nodes.With():
                inner = dict(scope)
                for target, value in zip(node.targets, node.values, strict=True):
                    self._assign(target, expressions.of(value, scope), inner)
                return self.pieces(node.body, inner)
            case nodes.FilterBlock():
                text = self._text(node.body, dict(scope))
                return [replace(expressions.filter(node.filter, scope, text), source="{% filter %}")]
            case nodes.Macro():
                scope[node.name] = self._macro(node, scope)
                return []
            case nodes.Include(template=nodes.Const(value=str(name))) if node.with_context:
                if (included := expressions.environment.templates.get(name)) is not None:
                    return self._expand(parse(included).body, dict(scope))
                why = f"The template includes {name}, which is not in the upload. Add this file."
            case _:
                word = {"ExprStmt": "do", "FromImport": "from", "For": "recursive for"}.get(type(node).__name__)
                why = f"The template uses {{% {word or type(node).__name__.lower()} %}}, which is not translated."
        return [replace(left_to_do(why), source="{% %}")]

    def _output(self, node: nodes.Node, scope: Scope) -> list[Code]:
        if isinstance(node, nodes.TemplateData):
            return self.expressions.pieces(node.data)
        code = self.expressions.of(node, scope)
        is_macro = isinstance(node, nodes.Call) and callable(scope.get(getattr(node.node, "name", "")))
        return [replace(code, source="{% macro %}" if is_macro else self.sources.get(id(node), "{{ }}"))]

    def _assign(self, target: nodes.Node, value: Code, scope: Scope) -> list[Code]:
        if _CHANGES_EACH_TIME.search(value.text):
            value = value.noting("review", "A value from {% set %} is worked out again at each use, and may differ.")
        if isinstance(target, nodes.Name):
            scope[target.name] = value
        elif isinstance(target, nodes.Tuple):
            for index, item in enumerate(target.items):
                self._assign(item, build(f"list({{0}})[{index}]", value), scope)
        else:
            return [
                replace(left_to_do("The template changes a namespace, which is not translated."), source="{% set %}")
            ]
        return []

    def _if(self, branches: Sequence[nodes.If], otherwise: Sequence[nodes.Node], scope: Scope) -> Code:
        if not branches:
            return self._text(otherwise, scope)
        test = self.expressions.condition(branches[0].test, scope)
        chosen, other = dict(scope), dict(scope)
        text = choice(test, self._text(branches[0].body, chosen), self._if(branches[1:], otherwise, other))
        for name in chosen.keys() | other.keys():
            if chosen.get(name) is not other.get(name):
                first, second = (self.expressions.of(nodes.Name(name, "load"), side) for side in (chosen, other))
                scope[name] = _either(test, name, first, second)
        return text

    def _for(self, node: nodes.For, scope: Scope) -> Code:
        inner = dict(scope)
        items = self.expressions.of(node.iter, scope)
        target = self._loop_target(node.target, inner, "data" if items.sort == "data" else "unknown")
        if node.test:
            test = self.expressions.condition(node.test, inner)
            items = build("[{0} for {0} in {1:OR} if {2:OR}]", target, items, test)
        index, length = Code(self._fresh("index")), build("len(list({0}))", items)
        inner["loop"] = left_to_do("The template uses a part of `loop` that is not translated.")
        inner |= {f"loop.{part}": build(form, index, length, rank=rank) for part, (form, rank) in _LOOP_PARTS.items()}
        body = self._text(node.body, inner)
        if any(name.name == "loop" for part in node.body for name in part.find_all(nodes.Name)):
            text = build("''.join({0} for {1}, {2} in enumerate({3}))", body, index, target, items, sort="str")
        else:
            text = build("''.join({0} for {1} in {2:OR})", body, target, items, sort="str")
        return choice(length, text, self._text(node.else_, dict(scope))) if node.else_ else text

    def _loop_target(self, target: nodes.Node, scope: Scope, sort: Sort) -> Code:
        if isinstance(target, nodes.Tuple):
            return build(
                "({0},)" if target.items else "()",
                listed([self._loop_target(item, scope, sort) for item in target.items]),
            )
        assert isinstance(target, nodes.Name)
        variable = scope[target.name] = Code(self._fresh(target.name), sort=sort)
        return variable

    def _fresh(self, name: str) -> str:
        name = name if is_plain_name(name) else "item"
        if name in self.taken:
            name = next(fresh for number in count(2) if (fresh := f"{name}_{number}") not in self.taken)
        self.taken.add(name)
        return name

    def _macro(self, node: nodes.Macro, scope: Scope) -> Macro:
        def expand(args: Sequence[Code], kwargs: Mapping[str, Code]) -> Code:
            names = [parameter.name for parameter in node.args]
            if len(args) > len(names) or kwargs.keys() - set(names):
                return left_to_do(f"The template calls its macro {node.name} with arguments that it does not name.")
            defaults = dict(zip(reversed(names), reversed(node.defaults), strict=False))
            given = {**dict(zip(names, args, strict=False)), **kwargs}
            inner = dict(scope)
            for name in names:
                missing = replace(left_to_do(f"The macro {node.name} is called without {name}."), defined=FALSE)
                inner[name] = given.get(name) or (
                    self.expressions.of(defaults[name], inner) if name in defaults else missing
                )
            return concatenated(self._expand(node.body, inner))

        return expand

    def _expand(self, body: Sequence[nodes.Node], scope: Scope) -> list[Code]:
        self.expansions += 1
        self.depth += 1
        if self.expansions > _MOST_EXPANSIONS or self.depth > _DEEPEST_EXPANSION:
            raise TooLarge
        pieces = self.pieces(body, scope)
        self.depth -= 1
        return pieces


def _either(test: Code, name: str, first: Code, second: Code) -> Code:
    """A name after an `if` that sets it. Where it was not set, using it raises, as on Airflow."""
    unset = build("{}[{0}]", literal(name))
    value = choice(test, *(unset if side.defined == FALSE else side for side in (first, second)))
    defined = choice(test, first.defined or TRUE, second.defined or TRUE)
    return replace(value, defined=None if defined == TRUE else defined)


def changes_a_value(template: nodes.Template) -> bool:
    """Writing `set` out is only right for values that stay as they are."""
    calls = (call.node for call in template.find_all(nodes.Call))
    return any(isinstance(callee, nodes.Getattr) and callee.attr in _MUTATORS for callee in calls)
