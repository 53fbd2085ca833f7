"""What Airflow's templates offer that has no one-line form in Python."""

import ast
import json
from datetime import datetime, timedelta
from typing import Any

import dateutil  # noqa: F401 (translated templates use it as `macros.dateutil`)
import jinja2


def ds_add(ds: Any, days: float) -> str:
    """ds_add("2024-01-31", 1) is "2024-02-01"."""
    if not days:
        return str(ds)
    return (datetime.strptime(str(ds), "%Y-%m-%d") + timedelta(days=days)).strftime("%Y-%m-%d")


def ds_format(ds: Any, input_format: str, output_format: str) -> str:
    return datetime.strptime(str(ds), input_format).strftime(output_format)


def look_up(container: Any, key: Any, default: Any = ..., *, dotted: bool = False) -> Any:
    """An item or else an attribute, as in a template. With `dotted`, the attribute comes first."""
    has_attribute = isinstance(key, str) and hasattr(container, key)
    if dotted and has_attribute:
        return getattr(container, key)
    try:
        return container[key]
    except (TypeError, LookupError):
        if has_attribute:
            return getattr(container, key)
        if default is ...:
            raise
        return default


def to_int(value: Any, default: Any = 0) -> Any:
    """Like a template's `int` filter: "4.2" is 4, and what is no number is the default."""
    for convert in (int, float):
        try:
            return int(convert(value))
        except (TypeError, ValueError, OverflowError):
            continue
    return default


def to_float(value: Any, default: Any = 0.0) -> Any:
    try:
        return float(value)
    except (TypeError, ValueError):
        return default


def to_json(value: Any, indent: int | None = None) -> str:
    """Like a template's `tojson` filter, which sorts keys and escapes what HTML would read."""
    text = json.dumps(value, sort_keys=True, indent=indent)
    return text.translate({ord(letter): f"\\u{ord(letter):04x}" for letter in "<>&'"})


def as_native(value: Any) -> Any:
    """render_template_as_native_obj: text that spells a Python literal becomes that value."""
    try:
        return ast.literal_eval(ast.parse(value, mode="eval")) if isinstance(value, str) else value
    except (ValueError, SyntaxError):
        return value


def as_literal(value: Any) -> Any:
    """A value that was pasted into a template's expression, as the template read it."""
    return ast.literal_eval(str(value))


def jinja_filter(name: str, value: Any, /, *args: Any, **kwargs: Any) -> Any:
    """One of Jinja's less common filters. Prefect installs Jinja."""
    jinja = jinja2.Environment(undefined=jinja2.StrictUndefined)
    return jinja.call_filter(name, value, args, kwargs, context=jinja.from_string("").new_context())


def jinja_test(name: str, value: Any, /, *args: Any) -> Any:
    return jinja2.Environment().call_test(name, value, args)
