"""A parsed file, and where each of its nodes stands in the text.

libcst's position metadata costs three times the parse. Here one pass visits only the nodes that mean something, in
source order, and finds each one's first and last token in the text.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import Any

import libcst as cst

from advisor.model import Finding, Level, Place

# Nodes are told apart by `type(node)`: isinstance on libcst's abstract classes is several times slower.
Node = Any

# For each node: its fields in source order, `'token` for fixed text, and `=field` for a field that holds text.
_LAYOUTS = {
    "Name Integer Float Imaginary SimpleString FormattedStringText TemplatedStringText": "=value",
    "Ellipsis": "'...",
    "FormattedString TemplatedString": "=start parts =end",
    "FormattedStringExpression TemplatedStringExpression": "'{ expression format_spec '}",
    "ConcatenatedString BinaryOperation BooleanOperation": "left right",
    "Attribute": "value attr",
    "Call": "func '( args ')",
    "Arg": "keyword value",
    "Subscript": "value '[ slice ']",
    "SubscriptElement": "slice",
    "Index Element Expr MatchValue MatchSingleton MatchSequenceElement": "value",
    "Slice": "lower upper step",
    "UnaryOperation": "operator expression",
    "Not": "'not",
    "Minus": "'-",
    "Plus": "'+",
    "BitInvert": "'~",
    "Comparison": "left comparisons",
    "ComparisonTarget": "comparator",
    "IfExp": "body test orelse",
    "Lambda": "'lambda params body",
    "NamedExpr AugAssign": "target value",
    "Await": "'await expression",
    "Yield": "'yield value",
    "From": "item",
    "Tuple": "elements",
    "List": "'[ elements ']",
    "Set Dict": "'{ elements '}",
    "StarredElement StarredDictElement": "'* value",
    "DictElement": "key value",
    "GeneratorExp": "elt for_in",
    "ListComp": "'[ elt for_in ']",
    "SetComp": "'{ elt for_in '}",
    "DictComp": "'{ key value for_in '}",
    "StarredDictComp": "'{ value for_in '}",
    "CompFor": "target iter ifs inner_for_in",
    "CompIf": "test",
    "Parameters": "posonly_params params star_arg kwonly_params star_kwarg",
    "Param": "name annotation default",
    "Annotation": "annotation",
    "Module IndentedBlock SimpleStatementLine SimpleStatementSuite": "body",
    "Assign": "targets value",
    "AssignTarget": "target",
    "AnnAssign": "target annotation value",
    "Return": "'return value",
    "Raise": "'raise exc cause",
    "Assert": "'assert test msg",
    "Del": "'del target",
    "Pass": "'pass",
    "Break": "'break",
    "Continue": "'continue",
    "Global": "'global names",
    "Nonlocal": "'nonlocal names",
    "NameItem AsName TypeVarTuple ParamSpec MatchStar": "name",
    "Import LazyImport": "'import names",
    "ImportFrom LazyImportFrom": "'from module 'import names",
    "ImportAlias": "name asname",
    "ImportStar": "'*",
    "If": "'if test body orelse",
    "Else": "'else body",
    "For": "asynchronous 'for target iter body orelse",
    "While": "'while test body orelse",
    "With": "asynchronous 'with items body",
    "WithItem": "item asname",
    "Try TryStar": "'try body handlers orelse finalbody",
    "ExceptHandler ExceptStarHandler": "'except type name body",
    "Finally": "'finally body",
    "Asynchronous": "'async",
    "Decorator": "'@ decorator",
    "FunctionDef": "decorators asynchronous 'def name type_parameters params returns body",
    "ClassDef": "decorators 'class name type_parameters bases keywords body",
    "TypeAlias": "'type name type_parameters value",
    "TypeParameters": "'[ params ']",
    "TypeParam": "param default",
    "TypeVar": "name bound",
    "Match": "'match subject cases",
    "MatchCase": "'case pattern guard body",
    "MatchList MatchTuple MatchOr": "patterns",
    "MatchOrElement": "pattern",
    "MatchMapping": "elements rest",
    "MatchMappingElement MatchKeywordElement": "key pattern",
    "MatchClass": "cls patterns kwds",
    "MatchAs": "pattern name",
}
_FIELD, _TOKEN, _TEXT = range(3)
_STEPS: dict[type, tuple[tuple[int, str], ...]] = {
    getattr(cst, name): tuple(
        ({"'": _TOKEN, "=": _TEXT}.get(step[0], _FIELD), step.lstrip("'=")) for step in layout.split()
    )
    for names, layout in _LAYOUTS.items()
    for name in names.split()
    if hasattr(cst, name)
}
_FIELDS = {kind: tuple(name for what, name in steps if what == _FIELD) for kind, steps in _STEPS.items()}
_BRACKETED = {kind for kind in _STEPS if issubclass(kind, cst.BaseExpression) or kind is cst.ImportFrom}
_BRACKETED.discard(cst.StarredElement)


def children(node: Node) -> list[Node]:
    found = []
    for name in _FIELDS[type(node)]:
        child = getattr(node, name)
        if type(child) in _STEPS:
            found.append(child)
        elif type(child) in (tuple, list):
            found += child
    return found


def descendants(node: Node, closed: tuple[type, ...] = ()) -> Iterator[Node]:
    """Every node below this one, in source order. Nodes of a `closed` type are given but not entered."""
    pending = children(node)[::-1]
    while pending:
        yield (node := pending.pop())
        if _FIELDS[kind := type(node)] and kind not in closed:
            pending += children(node)[::-1]


def dotted_name(node: Node) -> str:
    """`a.b.c` for a chain of attributes; the last names alone if the chain starts with something else."""
    if type(node) is cst.Attribute:
        return f"{dotted_name(node.value)}.{node.attr.value}".lstrip(".")
    return str(node.value) if type(node) is cst.Name else ""


def _locate(text: str, tree: cst.Module) -> dict[int, tuple[int, int]]:
    spans: dict[int, tuple[int, int]] = {}
    cursor = 0
    find = text.find
    name_type, string_type, argument_type = cst.Name, cst.SimpleString, cst.Arg

    def seek(token: str, word: bool = False) -> int:
        """Only punctuation, keywords and comments lie between the cursor and the next token."""
        nonlocal cursor
        origin = cursor
        while True:
            start = find(token, cursor)
            if start < 0:
                return origin
            if start > cursor and (comment := find("#", cursor, start)) >= 0:
                cursor = find("\n", comment) % (len(text) + 1)
                continue
            cursor = start + len(token)
            if word and (text[cursor : cursor + 1].isalpha() or (start > origin and text[start - 1].isalpha())):
                continue  # part of a keyword
            return start

    def visit(node: Node) -> int:
        kind = type(node)
        if (kind is name_type or kind is string_type) and not node.lpar:
            start = seek(node.value, kind is name_type)
        elif kind is argument_type:
            start = seek(node.keyword.value, True) if node.keyword else -1
            value = visit(node.value)
            return value if start < 0 else start
        else:
            start = -1
            brackets = 0
            if kind in _BRACKETED and node.lpar:
                brackets = 1 if kind is cst.ImportFrom else len(node.lpar)
                if kind is not cst.ImportFrom:
                    start = min([seek("(") for _ in range(brackets)])
            for what, name in _STEPS[kind]:
                if what == _TOKEN:
                    first = seek(name)
                elif what == _TEXT:
                    first = seek(getattr(node, name), kind is name_type)
                elif type(child := getattr(node, name)) in _STEPS:
                    first = visit(child)
                elif child and type(child) in (tuple, list):
                    first = next((each for each in [visit(item) for item in child] if each >= 0), -1)
                else:
                    continue
                if start < 0:
                    start = first
            if kind is cst.Tuple and not brackets and type(node.elements[-1].comma) is cst.Comma:
                seek(",")
            for _ in range(brackets):
                seek(")")
        spans[id(node)] = (start, cursor)
        return start

    visit(tree)
    return spans


def _parse(text: str) -> cst.Module:
    """libcst validates each node as it is built. For nodes from its own parser that is a third of the time, unused."""
    validate = cst.CSTNode.__post_init__
    cst.CSTNode.__post_init__ = tuple  # type: ignore[method-assign,assignment]
    try:
        return cst.parse_module(text)
    finally:
        cst.CSTNode.__post_init__ = validate  # type: ignore[method-assign]


class Source:
    """Raises libcst.ParserSyntaxError."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = re.sub(r"\r\n?", "\n", text).removeprefix("\ufeff")
        self.tree = _parse(self.text)
        self._spans = _locate(self.text, self.tree)
        self._line_starts = [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.text))

    def span(self, node: Node) -> tuple[int, int]:
        return self._spans[id(node)]

    def code(self, node: Node) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def line(self, node: Node) -> int:
        return bisect_right(self._line_starts, self.span(node.func if type(node) is cst.Call else node)[0]) or 1

    def end_line(self, node: Node) -> int:
        return bisect_right(self._line_starts, self.span(node)[1] - 1)

    def column(self, offset: int) -> int:
        return offset - self._line_starts[bisect_right(self._line_starts, offset) - 1]

    def lines(self, first: int, last: int) -> str:
        return self.text[self._line_starts[first - 1] : self._line_starts[last] - 1]

    def place(self, node: Node) -> Place:
        return Place(self.path, self.line(node))

    def finding(self, level: Level, message: str, node: Node) -> Finding:
        return Finding(level, message, self.line(node), self.path)
