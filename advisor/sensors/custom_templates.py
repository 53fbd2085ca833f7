"""A user's `template_fields`. Airflow rendered attributes, so templates are followed back through the constructor."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from advisor.model import Value
from advisor.reading import jinja
from advisor.sensors.call import Call, called
from advisor.sensors.custom_source import ClassSource
from advisor.writing.standins import is_keyword
from advisor.writing.tracing import ATTRIBUTE, Trace, callee_name

ARGUMENT = "argument__"
# These pass a template on whole, so it does not matter whether it is rendered before them or after.
KEEPING = {"str", "list", "tuple", "set", "dict", "join", "format", "isinstance", "copy", "deepcopy", "get", "pop"}


class Templates(NamedTuple):
    arguments: frozenset[str]  # of the constructor, that end up in a template field
    written: tuple[str, ...]  # templates in the class's own code that do
    reworked: bool  # the constructor works on some of these


@lru_cache(maxsize=256)
def templates_of(
    source: ClassSource,
    class_name: str,
    arguments: tuple[str, ...],
    own_fields: tuple[str, ...],
    inherited_fields: tuple[str, ...],
) -> Templates:
    fields = {*own_fields, *inherited_fields}
    if not fields:
        return Templates(frozenset(), (), False)
    sources = {each.name: each.code for each in source.definitions if not each.imports}
    keywords = (f"{name}={ARGUMENT}{name}" for name in arguments if is_keyword(name))
    trace = Trace(sources | {"": called(class_name, *keywords)})
    roots = [value for name in fields for value in trace.given.get((ATTRIBUTE, name), ()) if is_set_up(trace, value)]
    passed_up = (node for node in trace.at if isinstance(node, ast.Call) and callee_name(node) == "__init__")
    roots += [each.value for node in passed_up for each in node.keywords if each.arg in inherited_fields]
    reached = list(feeding(trace, roots))
    names = {node.id for node in reached if isinstance(node, ast.Name) and node.id.startswith(ARGUMENT)}
    parameters = {node.arg for node in trace.at if isinstance(node, ast.arg)}
    return Templates(
        frozenset(name.removeprefix(ARGUMENT) for name in names) | (fields - parameters),
        tuple(sorted({tag for node in reached if isinstance(node, ast.Constant) for tag in tags_in(trace, node)})),
        any(isinstance(node, ast.Call) and callee_name(node) not in KEEPING for node in reached)
        or any(isinstance(node, ast.Slice) for node in reached),
    )


def is_set_up(trace: Trace, node: ast.AST) -> bool:
    """What a check assigns comes too late to be rendered."""
    functions = trace.at[node].functions
    return not functions or functions[0].name not in ("poke", "execute", "pre_execute")


def feeding(trace: Trace, roots: list[ast.AST]) -> Iterator[ast.AST]:
    seen, pending = set(roots), list(roots)
    while pending:
        yield (node := pending.pop())
        parts = () if isinstance(node, ast.ClassDef) else (*ast.iter_child_nodes(node), *trace.steps_back(node))
        for part in parts:
            if part in trace.at and part not in seen and is_set_up(trace, part):
                seen.add(part)
                pending.append(part)


def tags_in(trace: Trace, node: ast.Constant) -> list[str]:
    text = node.value if isinstance(node.value, str) else ""
    if getattr(trace.at[node].parent, "attr", "") == "format":
        text = text.replace("{{", "{").replace("}}", "}")
    tags = re.findall(r"\{\{.*?\}\}", text, re.DOTALL)
    return [text] if "{%" in text or text.count("{{") > len(tags) else tags


def filling(call: Call, sensor: str, written: tuple[str, ...]) -> list[str]:
    """A statement that renders the templates which the class itself holds."""
    dag, task = call.around.dag, call.task
    macros, filters = (dag.arguments.get(f"user_defined_{kind}") for kind in ("macros", "filters"))
    zone = dag.arguments["start_date"].zone if "start_date" in dag.arguments else None
    environment = jinja.Environment(
        dag.dag_id, task.key, task.task_id, macros, filters, task.arguments.get("params"), timezone=zone or "UTC"
    )
    rendered = {text: jinja.translate(Value(repr(text), "constant", text), environment) for text in written}
    if any("{%" in text for text in written):
        call.review(f"A `{{% ... %}}` block in {task.class_name} is rendered only if the constructor leaves it whole.")
    pairs = ", ".join(f"{text!r}: {call.adopt(value)}" for text, value in rendered.items())
    return [f"fill_templates({sensor}, {{{pairs}}})"] if written else []
