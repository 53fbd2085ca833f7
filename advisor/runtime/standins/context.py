"""The run's context, for code that asks for it rather than being given it."""

from contextvars import ContextVar
from typing import Any

from advisor.runtime.xcoms import TaskInstance

CURRENT_CONTEXT: ContextVar[dict[str, Any]] = ContextVar("context")
Context = dict[str, Any]


def get_current_context() -> dict[str, Any]:
    return CURRENT_CONTEXT.get()


class TaskInstanceOfRun(TaskInstance):
    """A `ti` that also knows its run's id or date."""

    def __init__(self, *identity: Any, **of_the_run: Any) -> None:
        super().__init__(*identity)
        vars(self).update(of_the_run)
