"""Says in plain words why a file does not parse."""

from __future__ import annotations

import ast
import warnings

from advisor.model import ReadError


def explain(path: str, text: str, error: Exception) -> ReadError:
    """libcst lists the tokens that it expected, often a line late. Python's own parser names the cause."""
    line = getattr(error, "raw_line", None)
    cause = "invalid syntax"
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except SyntaxError as python_error:
        # An older Python stops at newer syntax that libcst has read past.
        if not python_error.msg.startswith("f-string") or line in (None, 1, python_error.lineno):
            line, cause = python_error.lineno or line, python_error.msg
    except (ValueError, RecursionError, MemoryError):
        pass
    return ReadError(path, f"This is not valid Python: {cause.rstrip('.')}{'' if cause.endswith('?') else '.'}", line)
