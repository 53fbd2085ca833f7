"""The run's context, for code that asks for it rather than being given it."""

from contextvars import ContextVar
from typing import Any

CURRENT_CONTEXT: ContextVar[dict[str, Any]] = ContextVar("context")
Context = dict[str, Any]


def get_current_context() -> dict[str, Any]:
    return CURRENT_CONTEXT.get()
