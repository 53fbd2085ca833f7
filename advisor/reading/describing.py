"""Turns what an argument stands for into a `Value`."""

from __future__ import annotations

import datetime as dt
import math
import re
import textwrap
from collections.abc import Callable
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from advisor.model import Finding, Signature, Value
from advisor.reading import classes, containers, jinja
from advisor.reading import values as v
from advisor.reading.naming import Namer, Needs, words_in
from advisor.reading.residue import JINJA, has_jinja, to_code
from advisor.reading.syntax import Node, Source
from advisor.reading.values import PLAIN, Given, Map, Seq, Text, Thing

# Calls that leave a template as it is, so that it can be translated where it stands.
_KEEP_TEMPLATES = frozenset({"join", "get", "getenv", "dumps", "str", "list", "dict", "dedent", "strip"})
_LITERALS = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_TEMPLATE = re.compile(r"\{\{ ?[a-z]|\{%[- ]")
_ITEMS = 2_000


def written(source: Source, node: Node) -> str:
    """The node's text, with its later lines moved left as far as its first would be."""
    code = source.code(node)
    if "\n" not in code:
        return code
    first = source.lines(*[source.line(node)] * 2)
    return textwrap.dedent(first[: len(first) - len(first.lstrip())] + code).lstrip(" \t")


def is_text(value: Thing) -> bool:
    return type(value) is str and (value.isascii() or not any("\ud800" <= letter <= "\udfff" for letter in value))


class Describer:
    """For one task, or for the DAG's own arguments."""

    def __init__(
        self,
        namer: Namer,
        file: str,
        loops: set[v.LoopName],
        environment: Callable[[], jinja.Environment] | None = None,
    ) -> None:
        self.namer, self.file, self.loops, self.environment = namer, file, loops, environment

    def describe(self, given: Given, depth: int = 0) -> Value:
        value, site = given.value, given.site
        source, line, file = "", None, None
        if site:
            source, line = written(site.source, site.node), site.source.line(site.node)
            file = None if site.source.path == self.file else site.source.path
        if value is None or type(value) is bool or (is_text(value) and "{" not in value):
            return Value(repr(value), "constant", value, source=source, line=line, file=file, inherited=given.inherited)
        made = replace(self._value(value, given, depth), source=source, line=line, file=file, inherited=given.inherited)
        if made.findings and site:
            where = line, site.source.path
            made = replace(
                made, findings=tuple(f if f.line else Finding(f.level, f.message, *where) for f in made.findings)
            )
        if self.environment and (rendered := self._rendered(value, made)):
            made = replace(made, rendered=rendered)
        return made

    def _code(self, value: Thing, translate: Callable[[Text], Value] | None = None) -> Value:
        needs = Needs(self.loops, translate=translate)
        code, words = self.namer.write(to_code(value), needs), ()
        if type(value) not in PLAIN and (needs.names or type(value) not in (Seq, Map) or "lambda" in code):
            code, words = words_in(code, needs, is_expression=True)  # type: ignore[assignment]
        return Value(
            code or "None",
            names=tuple(needs.names),
            words=words,
            pulls=tuple(needs.pulls),
            findings=tuple(needs.findings),
        )

    def _value(self, value: Thing, given: Given, depth: int) -> Value:
        kind = type(value)
        if kind is v.Instance and (plain := classes.plain_member(value)) is not value:
            return self._value(plain, given, depth)
        made = self._code(value)
        if is_text(value) or (kind is int and abs(value) < 2**63) or (kind is float and math.isfinite(value)):
            return replace(made, kind="constant", data=value)
        if kind is dt.timedelta:
            seconds = value.total_seconds()
            return replace(made, kind="duration", data=int(seconds) if seconds.is_integer() else seconds)
        if isinstance(value, dt.datetime | dt.time):
            zone = value.tzinfo.key if isinstance(value.tzinfo, ZoneInfo) else "UTC" if value.tzinfo == dt.UTC else None
            return replace(made, kind="time" if kind is dt.time else "datetime", data=value.isoformat(), zone=zone)
        if kind is Text:
            plain = Describer(self.namer, self.file, self.loops)
            return replace(made, kind="text", items=tuple(plain.describe(Given(piece)) for piece in value.pieces))
        if signature := _signature(value):
            return replace(made, kind="function", signature=signature)
        if depth > 20 or any(finding.level == "manual" and "too large" in finding.message for finding in made.findings):
            return made
        if kind is Seq and not value.lost and len(value.items) <= _ITEMS:
            return replace(
                made, kind="list", items=tuple(self._item(Given(item), given, depth) for item in value.items)
            )
        if kind is Map and containers.is_certain(value) and all(map(is_text, value.entries)):
            items = tuple(self._item(each, given, depth) for each in value.entries.values())
            return replace(made, kind="dict", items=items, keys=tuple(value.entries))
        return made

    def _item(self, given: Given, parent: Given, depth: int) -> Value:
        if given.site or not parent.site:
            return self.describe(given, depth + 1)
        # An element has no place of its own; findings about it point at its list.
        return replace(self.describe(Given(given.value, parent.site), depth + 1), source="")

    def _translate(self, text: Value) -> Value:
        assert self.environment
        return jinja.translate(text, self.environment())

    def _rendered(self, value: Thing, made: Value) -> Value | None:
        if made.kind in ("code", "text") and self._hides_template(made.names):
            message = "A template may come out of this code, and it would not be rendered. Check the result."
            shown = self._translate(made) if made.kind == "text" else made
            finding = Finding("review", message, made.line, made.file or self.file)
            return replace(shown, findings=(*shown.findings, finding))
        if made.kind in ("constant", "text") and jinja.holds_jinja(made):
            return self._translate(made)
        if made.kind == "function" or not (JINJA.search(made.code) and has_jinja(to_code(value))):
            return None
        if made.kind in ("list", "dict"):
            return _with_items(made, value) if any(item.rendered for item in made.items) else None
        plain = Describer(self.namer, self.file, self.loops)

        def translate(text: Text) -> Value:
            piece = plain.describe(Given(text.pieces[0] if len(text.pieces) == 1 else text))
            return self._translate(replace(piece, line=made.line, file=made.file))

        rendered = replace(self._code(value, translate), source=made.source, line=made.line, file=made.file)
        called = {name for name in re.findall(r"(\w+)\(", _LITERALS.sub("", made.code)) if not name[0].isupper()}
        if not _KEEP_TEMPLATES.issuperset(called):
            message = (
                "Code works on this template before Airflow renders it. Here it is rendered first; check the result."
            )
            rendered = replace(
                rendered, findings=(*rendered.findings, Finding("review", message, made.line, made.file or self.file))
            )
        return rendered

    def _hides_template(self, names: tuple[str, ...]) -> bool:
        reached = list(names)
        for name in reached:
            if definition := self.namer.definitions.get(name):
                if _TEMPLATE.search(definition.code):
                    return True
                reached += [each for each in definition.names if each not in reached]
        return False

    def from_file(self, made: Value, name: str, text: str | None) -> Value:
        """A template field that names a file holds that file's text."""
        if text is None:
            message = f"The template file {name} is not in the upload. Add this file."
            return replace(
                made, rendered=replace(made, findings=(Finding("manual", message, made.line, made.file or self.file),))
            )
        content = replace(made, code=repr(text), kind="constant", data=text, items=(), rendered=None)
        return replace(made, rendered=self._translate(content))


def _with_items(made: Value, value: Thing) -> Value:
    items = tuple(item.rendered or item for item in made.items)
    needs = Needs()
    for item in items:
        needs.take(item)
    if made.kind == "dict":
        code = "{" + ", ".join(f"{key!r}: {item.code}" for key, item in zip(made.keys, items, strict=True)) + "}"
    else:
        listed = ", ".join(item.code for item in items)
        code = {"list": f"[{listed}]", "tuple": f"({listed},)", "set": f"{{{listed}}}"}[value.kind]
    words = tuple(dict.fromkeys(word for item in items for word in item.words))
    found = {"names": tuple(needs.names), "pulls": tuple(needs.pulls), "findings": tuple(needs.findings)}
    return replace(made, code=code, items=items, words=words, **found)


def _signature(value: Thing, taken: int = 0) -> Signature | None:
    if type(value) is v.Method:
        return _signature(value.function, taken + value.bound)
    if type(value) is v.Partial:
        return _signature(value.function, taken + len(value.arguments.positional))
    if type(value) is not v.Function:
        return None
    params = value.node.params
    named = [*[*params.posonly_params, *params.params][taken:], *params.kwonly_params]
    is_async = bool(getattr(value.node, "asynchronous", None))
    return Signature(tuple(each.name.value for each in named), bool(params.star_kwarg), is_async)
