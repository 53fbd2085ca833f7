"""Judging the state of a job or a resource."""

from collections.abc import Container
from typing import Any

from advisor.runtime.xcoms import XComs


def state_reached(
    state: Any,
    *,
    done: Container[Any] = (),
    failed: Container[Any] = (),
    waiting: Container[Any] = (),
    otherwise: str = "waiting",
    reason: Any = None,
) -> bool:
    """True once done, and an error once failed. `otherwise` covers every state not listed."""
    listed = {"done": done, "failed": failed, "waiting": waiting}
    verdict = next((name for name, states in listed.items() if state in states), otherwise)
    if verdict == "failed":
        raise RuntimeError(f"The state is {state}" + (f": {reason}" if reason else ""))
    return verdict == "done"


def deciding_state(states: list[str], *, first: Container[str], then: Container[str] = ()) -> str | None:
    """The state that speaks for several parts: one in `first`, else one in `then`, else any."""
    ranked = sorted(states, key=lambda state: 0 if state in first else 1 if state in then else 2)
    return ranked[0] if ranked else None


def push_and_finish(xcom: XComs, task_id: str, key: str, value: Any) -> bool:
    xcom.push(task_id, key, value)
    return True
