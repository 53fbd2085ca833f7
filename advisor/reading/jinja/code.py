"""A piece of Python, with what it needs and how tightly it binds."""

from __future__ import annotations

import ast
import keyword
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Literal

from advisor.model import Finding, Level, Value
from advisor.reading.jinja.spelling import constant, joined, text_code

LONGEST_CODE = 4_000_000  # `{% set %}` is written out at each use, so a short template can ask for any length

# "data" came through JSON or an XCom, so a dot means a key. On an "object" a dot means an attribute.
Sort = Literal["str", "dict", "data", "object", "unknown"]


class TooLarge(Exception):
    pass


class Rank(IntEnum):
    CONDITIONAL = 1
    OR = 2
    AND = 3
    NOT = 4
    COMPARISON = 5
    SUM = 6
    PRODUCT = 7
    SIGN = 8
    POWER = 9
    NUMBER = 10  # needs brackets before a dot
    ATOM = 11


@dataclass(frozen=True)
class Needs:
    names: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()
    pulls: frozenset[str] = frozenset()
    findings: frozenset[Finding] = frozenset()

    def __or__(self, other: Needs) -> Needs:
        return Needs(
            self.names | other.names, self.words | other.words, self.pulls | other.pulls, self.findings | other.findings
        )


@dataclass(frozen=True)
class Code:
    text: str
    rank: Rank = Rank.ATOM
    sort: Sort = "unknown"
    needs: Needs = Needs()
    string: str | None = None  # the value, if it is a constant string
    elements: tuple[Code, ...] | None = None  # of a list or tuple that is written out
    path: str | None = None  # for one of Airflow's own objects, which only has parts: "ti", "var.value"
    defined: Code | None = None  # for what may be undefined: the test that it is not
    lookup: tuple[Code, Code] | None = None  # the dict and the key, where it is `mapping[key]`
    source: str = field(default="", compare=False)

    def at(self, rank: Rank) -> str:
        return self.text if self.rank >= rank else f"({self.text})"

    def using(self, needs: Needs) -> Code:
        return replace(self, needs=self.needs | needs)

    def noting(self, level: Level, message: str) -> Code:
        return self.using(Needs(findings=frozenset({Finding(level, message)})))

    def value(self) -> Value:
        if self.string is not None and not self.needs.findings:
            return constant(self.string)
        needs = self.needs
        return Value(
            self.text,
            names=tuple(sorted(needs.names)),
            words=tuple(sorted(needs.words)),
            pulls=tuple(sorted(needs.pulls)),
            findings=tuple(sorted(needs.findings, key=lambda finding: finding.message)),
            source=self.source,
        )


TRUE, FALSE = Code("True"), Code("False")
_SLOT = re.compile(r"\{(\d+)(?::(\w+))?\}|\$(\w+)")


def build(form: str, *parts: Code, rank: Rank = Rank.ATOM, sort: Sort = "unknown") -> Code:
    """In `form`, {0} is a part, {0:ATOM} a part that must bind so tightly, and $name a free name."""
    if sum(len(part.text) for part in parts) > LONGEST_CODE:
        raise TooLarge
    names = set()

    def fill(slot: re.Match[str]) -> str:
        if slot[3]:
            names.add(slot[3])
            return slot[3]
        return parts[int(slot[1])].at(Rank[slot[2] or "CONDITIONAL"])

    text = _SLOT.sub(fill, form)
    return Code(text, rank, sort, all_needs(parts) | Needs(frozenset(names)))


def all_needs(parts: Iterable[Code]) -> Needs:
    needs = Needs()
    for own in {part.needs for part in parts}:
        needs |= own
    return needs


def listed(parts: Sequence[Code], separator: str = ", ") -> Code:
    return build(separator.join(f"{{{index}}}" for index in range(len(parts))), *parts)


def literal(value: object) -> Code:
    if isinstance(value, str):
        return Code(repr(value), sort="str", string=value)
    if isinstance(value, bool) or value is None:
        return Code(repr(value))
    return Code(repr(value).replace("inf", "1e999"), Rank.NUMBER)


def from_value(value: Value) -> Code:
    """The user's own code, which is taken as it is."""
    if value.kind == "constant" and isinstance(value.data, str) and not value.findings:
        return literal(value.data)
    try:
        tree = ast.parse(value.code, mode="eval").body
        is_atom = isinstance(tree, ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.List | ast.Dict)
    except (SyntaxError, ValueError):
        is_atom = False
    needs = Needs(frozenset(value.names), frozenset(value.words), frozenset(value.pulls), frozenset(value.findings))
    sorts: dict[str, Sort] = {"text": "str", "dict": "dict", "datetime": "object", "duration": "object"}
    text = value.code if is_atom or value.code.isalnum() else f"({value.code})"
    return Code(
        text,
        Rank.NUMBER if text.isdigit() else Rank.ATOM,
        sort=sorts.get(value.kind, "unknown"),
        needs=needs,
        source=value.source,
    )


def left_to_do(why: str) -> Code:
    return build("$left_to_do({0})", literal(why)).noting("manual", why)


def choice(test: Code, chosen: Code, otherwise: Code) -> Code:
    if test in (TRUE, FALSE):
        return chosen if test == TRUE else otherwise
    if chosen == otherwise:
        return chosen
    sort = chosen.sort if chosen.sort == otherwise.sort else "unknown"
    return build("{0:OR} if {1:OR} else {2}", chosen, test, otherwise, rank=Rank.CONDITIONAL, sort=sort)


def is_plain_name(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not keyword.iskeyword(name) and not name.startswith("__")


def call(function: Code, args: Sequence[Code], kwargs: Mapping[str, Code], sort: Sort = "unknown") -> Code:
    keywords = [
        build(f"{name}={{0}}", value) if is_plain_name(name) else build("**{{0}: {1}}", literal(name), value)
        for name, value in kwargs.items()
    ]
    return build("{0:ATOM}({1})", function, listed([*args, *keywords]), sort=sort)


def as_text(code: Code) -> Code:
    return code if code.sort == "str" else build("str({0})", code, sort="str")


def concatenated(parts: Sequence[Code]) -> Code:
    """All the parts, as one string."""
    if sum(len(part.text) for part in parts) > LONGEST_CODE:
        raise TooLarge
    parts = [part for part in parts if part.string != "" or part.needs.findings]
    if all(part.string is not None for part in parts):
        return literal("".join(part.string or "" for part in parts)).using(all_needs(parts))
    if len(parts) == 1:
        return replace(as_text(parts[0]), defined=None, lookup=None, path=None)
    pieces = joined(Value(part.text) if part.string is None else constant(part.string) for part in parts)
    return Code(text_code(pieces), sort="str", needs=all_needs(parts))
