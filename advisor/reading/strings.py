"""Strings that are built from other values, any of which may be unknown."""

from __future__ import annotations

import ast
import re
from string import Formatter

import libcst as cst

from advisor.reading import attributes, containers
from advisor.reading import values as v
from advisor.reading.residue import join, text, to_code
from advisor.reading.state import SIZE, Scope
from advisor.reading.syntax import Node, Source
from advisor.reading.values import MISSING, PLAIN, Map, Seq, Text, Thing

_PERCENT = re.compile(r"%(?:\((\w+)\))?([-+ #0]*\d*(?:\.\d+)?[a-zA-Z%])")
_WIDE = re.compile(r"\d{4}")


def literal_text(string: Node, part: Node) -> str:
    written = str(part.value).replace("{{", "{").replace("}}", "}")
    if "\\" not in written or "r" in string.start.lower():
        return written
    try:
        return str(ast.literal_eval(f"{string.end}{written} {string.end}"))[:-1]
    except (SyntaxError, ValueError):
        return written


def echo(source: Source, part: Node) -> str:
    """What `{name = }` prints before the value."""
    before = part.whitespace_before_expression, part.whitespace_after_expression, part.equal
    opening, closing, equal = (cst.Module([]).code_for_node(node) for node in before)
    return f"{opening}{source.code(part.expression)}{closing}{equal}"


def field(scope: Scope, value: Thing, conversion: str | None = None, spec: Thing = "") -> Thing:
    """One `{value!conversion:spec}`."""
    if type(value) is v.Instance and value.of.members is not None:
        return join("format(", to_code(value), ")")  # Python versions differ on how a member prints
    plain = containers.to_python(value)
    if plain is not MISSING and type(value) is not v.Pendulum and getattr(value, "kind", "") != "set":
        value = {"r": repr, "a": ascii, "s": str}[conversion](plain) if conversion in ("r", "a", "s") else plain
        if type(spec) is str and not _WIDE.search(spec):
            try:
                return format(value, spec)
            except (ValueError, TypeError):
                pass
        value = containers.from_python(scope, value)
    elif conversion in ("r", "a"):
        value = join("repr(" if conversion == "r" else "ascii(", to_code(value), ")")
    return value if spec == "" else join("format(", to_code(value), ", ", to_code(spec), ")")


def formatted(scope: Scope, template: Thing, arguments: v.Arguments) -> Thing:
    """`template.format(...)`, or MISSING where that has to stay code."""
    pieces: list[Thing] = []
    position = 0
    if arguments.starred or type(template) is not str:
        return MISSING
    try:
        fields = list(Formatter().parse(template))
    except ValueError:
        return MISSING
    for literal, name, spec, conversion in fields:
        pieces.append(literal)
        if name is None:
            continue
        if "{" in (spec or "") or not (match := re.fullmatch(r"(\w*)((?:\.\w+|\[\w+\])*)", name, re.ASCII)):
            return MISSING
        first = match[1] or str(position)
        position += not match[1]
        value = arguments.get(first, int(first[:9]) if first.isdigit() else None, MISSING)
        if value is MISSING and len(arguments.unread) == 1:
            value = containers.item(scope, arguments.unread[0], first)
        if value is MISSING:
            return MISSING
        for attribute, key in re.findall(r"\.(\w+)|\[(\w+)\]", match[2]):
            if attribute:
                value = attributes.read(scope, value, attribute, arguments.site.node)
            else:
                value = containers.item(scope, value, int(key[:9]) if key.isdigit() else key)
        pieces.append(field(scope, value, conversion, spec or ""))
    return text(*pieces)


def percent(scope: Scope, template: str, right: Thing) -> Thing:
    """`template % right`, or MISSING where that has to stay code."""
    pending = list(right.items) if type(right) is Seq and right.kind == "tuple" else [right]
    pieces: list[Thing] = []
    end = 0
    for match in _PERCENT.finditer(template):
        pieces.append(template[end : match.start()])
        end, (name, spec) = match.end(), match.groups()
        if spec == "%":
            pieces.append("%")
            continue
        if _WIDE.search(spec) or not (name or pending):
            return MISSING
        value = containers.item(scope, right, name) if name else pending.pop(0)
        if spec in ("s", "r"):
            pieces.append(field(scope, value, spec))
        elif type(value) not in PLAIN:
            pieces.append(join(f"'%{spec}' % (", to_code(value), ",)", atomic=False))
        else:
            try:
                pieces.append(f"%{spec}" % (value,))
            except (TypeError, ValueError, OverflowError):
                return MISSING
    return MISSING if pending and type(right) is not Map and "%(" not in template else text(*pieces, template[end:])


def joined(separator: Thing, items: list[Thing]) -> Thing:
    return text(*[piece for item in items for piece in (separator, item)][1:])


def text_method(value: Text, name: str, arguments: v.Arguments) -> Thing:
    """What the ends of a partly known string settle."""
    first, last = (piece if isinstance(piece, str) else "" for piece in (value.pieces[0], value.pieces[-1]))
    if name == "strip" and not arguments.positional and first.strip() and last.strip():
        return text(first.lstrip(), *value.pieces[1:-1], last.rstrip())
    return MISSING


def grows_too_much(value: Thing, name: str, given: list[Thing]) -> bool:
    if name == "replace" and len(given) > 1 and type(value) is type(given[0]) is type(given[1]) in (str, bytes):
        return bool(value.count(given[0]) * len(given[1]) > SIZE)
    return name in ("zfill", "ljust", "rjust", "center") and any(type(each) is int and each > SIZE for each in given)
