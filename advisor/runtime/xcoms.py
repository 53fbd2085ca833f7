"""The values that tasks pass to each other."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any


class XComs:
    """What each task of this run returned or pushed."""

    def __init__(self) -> None:
        self.values: dict[str, dict[str, Any]] = {}

    def push(self, task_id: str, key: str, value: Any) -> None:
        self.values.setdefault(task_id, {})[key] = value

    def pull(self, task_ids: str | Iterable[str] | None = None, key: str = "return_value", default: Any = None) -> Any:
        """One task's value, a list for several, or with no task the latest under that key."""
        if isinstance(task_ids, str):
            if copies := [name for name in self.values if name.startswith(f"{task_ids}[")]:  # a mapped task
                return self.pull(sorted(copies, key=lambda name: (len(name), name)), key)
            return self.values.get(task_ids, {}).get(key, default)
        names = list(self.values) if task_ids is None else task_ids
        found = [self.values[name][key] for name in names if key in self.values.get(name, {})]
        return found if task_ids is not None else (found or [default])[-1]


@dataclass
class TaskInstance:
    """The part of Airflow's `ti` that passes values on."""

    xcoms: XComs
    dag_id: str
    task_id: str

    def xcom_push(self, key: str, value: Any) -> None:
        self.xcoms.push(self.task_id, key, value)

    def xcom_pull(self, task_ids: Any = None, key: str | None = None, default: Any = None) -> Any:
        return self.xcoms.pull(task_ids, key or "return_value", default)


def push_each(xcom: XComs, task_id: str, result: dict[str, Any] | None) -> dict[str, Any] | None:
    """multiple_outputs: each key of the result can be pulled alone."""
    for key, value in (result or {}).items():
        xcom.push(task_id, key, value)
    return result
