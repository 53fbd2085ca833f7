"""Jinja templates as plain Python. They are parsed, never rendered."""

import re

from advisor.model import Value
from advisor.reading.jinja.environment import Environment

__all__ = ["Environment", "holds_jinja", "translate"]

_TAG = re.compile(r"\{[{%#]")


def holds_jinja(text: Value) -> bool:
    pieces = text.items if text.kind == "text" else (text,)
    return any(piece.kind == "constant" and isinstance(piece.data, str) and _TAG.search(piece.data) for piece in pieces)


def translate(text: Value, environment: Environment) -> Value:
    """What a string, constant or of kind "text", becomes in a template field. Without Jinja it is returned as it is.

    The result's `code` gives what Airflow renders. Its `items` are the constant pieces and the computed ones, the
    latter not yet turned into strings. A block such as `{% if %}` is one piece whose `source` starts with "{%".
    """
    if not holds_jinja(text):
        return text
    from advisor.reading.jinja.template import translate_template  # loads Jinja2

    return translate_template(text, environment)
