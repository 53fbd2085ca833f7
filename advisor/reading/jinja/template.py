"""One template, from its text to the Value that stands for it."""

import ast
import dataclasses
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count

from jinja2 import TemplateSyntaxError, nodes
from msgspec.structs import replace

from advisor.limits import CHAINED_PARTS
from advisor.model import RUN_NAMES, Finding, Value
from advisor.reading.jinja.code import Code, TooLarge, build, concatenated, from_value, left_to_do
from advisor.reading.jinja.environment import Environment
from advisor.reading.jinja.expressions import Expressions
from advisor.reading.jinja.spelling import joined
from advisor.reading.jinja.statements import Statements, changes_a_value, output_tags, parse

# Every name that a translation can take from advisor.runtime.
RUNTIME_NAMES = frozenset(
    {
        *("datetime", "timedelta", "pendulum", "dateutil", "json", "time", "uuid", "random"),
        *("Variable", "load_connection", "left_to_do", "ds_add", "ds_format", "look_up", "to_int", "to_float"),
        *("to_json", "as_native", "as_literal", "jinja_filter", "jinja_test", "started_by_schedule"),
    }
)
_NATIVE_BLOCKS = (
    "With render_template_as_native_obj, Airflow keeps the type of what a block gives, and None for no output."
    " The flow makes text of it first, then reads that as a Python literal if it is one."
)
_ABOUT_THE_TASK = re.compile(r"dag|task|\bti\b|include")
_BLOCK_END = re.compile(r"\{%[-+]?\s*end")
_NO_LITERAL = re.compile(r"""[^'"#]*?\b(?!True|False|None|set)[A-Za-z]{3}""")


def translate_template(text: Value, environment: Environment) -> Value:
    written = "".join(str(part.data) for part in _flattened(text))
    # Estates repeat a few templates in many tasks. One that cannot tell which task it is in is translated once.
    if not _ABOUT_THE_TASK.search(written):
        environment = dataclasses.replace(environment, dag_id=None, task_key=None, task_id=None)
    bare = Value(text.code, text.kind, text.data, items=text.items, names=text.names)
    value = (_translated if "include" in written else _remembered)(bare, environment)
    return replace(
        value,
        items=tuple(replace(item, findings=_placed(item.findings, text)) for item in value.items),
        findings=tuple(dict.fromkeys((*text.findings, *_placed(value.findings, text)))),
        source=text.source,
        line=text.line,
        file=text.file,
        inherited=text.inherited,
    )


def _translated(text: Value, environment: Environment) -> Value:
    try:
        pieces = _pieces(text, environment)
        whole = concatenated(pieces)
        ast.parse(whole.text, mode="eval")  # Python allows fewer nested brackets than Jinja
    except TemplateSyntaxError as error:
        whole = left_to_do(f"The template is not valid Jinja, at its line {error.lineno}: {error.message}")
        pieces = [whole]
    except (TooLarge, RecursionError, MemoryError, SyntaxError, ValueError):
        whole = left_to_do("The template is too large or nests too deeply to translate.")
        pieces = [whole]
    for setting in environment.settings:
        whole = whole.noting("review", f"The DAG sets {setting}. Its templates are translated by Airflow's defaults.")
    if environment.native and not (pieces and _NO_LITERAL.match(pieces[0].string or "")):
        outputs = [piece for piece in pieces if piece.string != ""]
        native = build("$as_native({0})", outputs[0] if len(outputs) == 1 else whole).using(whole.needs)
        has_blocks = any(_BLOCK_END.search(str(part.data)) for part in _flattened(text))
        value = (native.noting("review", _NATIVE_BLOCKS) if has_blocks else native).value()
    elif (value := whole.value()).kind != "constant":
        value = replace(value, kind="text", items=joined(piece.value() for piece in pieces))
    return value


_remembered = lru_cache(maxsize=512)(_translated)


def _placed(findings: Sequence[Finding], text: Value) -> tuple[Finding, ...]:
    return tuple(one if one.line else replace(one, line=text.line, file=text.file) for one in findings)


def _flattened(text: Value) -> Iterator[Value]:
    if text.kind == "text":
        for item in text.items:
            yield from _flattened(item)
    else:
        yield text


def _pieces(text: Value, environment: Environment) -> list[Code]:
    parts = list(_flattened(text))
    written = "".join(str(part.data) for part in parts if part.kind == "constant")
    # A word stands in for each computed piece. It is valid wherever the piece may sit: text, a string or a name.
    stem = next(word for number in count() if (word := f"hole{number}x") not in written)
    holes = {f"{stem}{index}q": from_value(part) for index, part in enumerate(parts) if part.kind != "constant"}
    source = "".join(
        str(part.data) if part.kind == "constant" else f"{stem}{index}q" for index, part in enumerate(parts)
    )
    if source.count("{{") + source.count("{%") > CHAINED_PARTS:  # it becomes one expression
        return [left_to_do(f"The template has more than {CHAINED_PARTS:,} tags, which is the limit. Split it up.")]
    template, sources = _parsed(source)
    if changes_a_value(template):
        return [left_to_do("The template changes a list or a dict in place, which is not translated.")]
    given = (text, *parts, environment.macros, environment.filters, environment.params)
    taken = {*RUN_NAMES, *RUNTIME_NAMES, *(name for value in given if value for name in value.names), "each"}
    if holes:
        shown = re.compile(rf"{stem}\d+q")
        sources = {key: shown.sub(lambda hole: f"<{holes[hole[0]].source}>", tag) for key, tag in sources.items()}
    return Statements(Expressions(environment, holes), taken, sources).pieces(template.body, {})


def _parsed(source: str) -> tuple[nodes.Template, dict[int, str]]:
    template = parse(source)
    outputs = [
        node
        for output in template.find_all(nodes.Output)
        for node in output.nodes
        if not isinstance(node, nodes.TemplateData)
    ]
    tags = output_tags(source)
    return template, dict(zip(map(id, outputs), tags, strict=True)) if len(tags) == len(outputs) else {}
