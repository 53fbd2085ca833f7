"""Runs each wait on a temporary Prefect server, with scripted answers in place of its check.

So the tests show each wait's deadline and how it ends, and need no credentials. They do not call the outside system.
"""

import ast
import importlib
import sys
import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pytest
from prefect import State, flow
from prefect.testing.utilities import prefect_test_harness

PROJECT = Path(__file__).parent.parent
sys.path[:0] = [str(PROJECT / "flows"), str(PROJECT)]


@pytest.fixture(scope="session")
def server() -> Iterator[None]:
    with prefect_test_harness(server_startup_timeout=300):
        yield


def with_scripted_check(module: Any, name: str, answer: Callable[[], bool]) -> Any:
    """The task as its file defines it, but asking `answer`, and without pauses."""
    tree = ast.parse(Path(module.__file__).read_bytes())
    task = next(node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == name)
    calls = {ast.unparse(node.func): node for node in ast.walk(task) if isinstance(node, ast.Call)}
    if "poll" in calls:
        timeout = next(each.value for each in calls["poll"].keywords if each.arg == "timeout")
        body = f"return poll(answer, every=timedelta(0), timeout={ast.unparse(timeout)})"
    elif "rescheduled" in calls:
        next(each for each in calls["rescheduled"].keywords if each.arg == "every").value = ast.Name(
            "no_pause", ast.Load()
        )
        body = "return answer()"
    else:
        body = "if not answer(): raise NotReady()"
    task.args.args, task.body = [], ast.parse(body).body
    names = vars(module) | {"answer": answer, "no_pause": timedelta(0)}
    exec(ast.unparse(task), names)
    scripted = names[name].with_options(retry_delay_seconds=0)
    scripted.on_failure_hooks, scripted.on_completion_hooks = [], []  # a test must not alert anyone
    return scripted


@pytest.fixture
def wait(server: None, monkeypatch: pytest.MonkeyPatch) -> Callable[..., tuple[str, int]]:
    """wait(file, task, answers, first_check_takes) -> how the task ended, and its number of checks."""

    def run(file: str, name: str, answers: list[bool], first_check_takes: float = 0) -> tuple[str, int]:
        module = importlib.import_module(file)
        given: list[bool] = []

        def answer() -> bool:
            given.append(answers[min(len(given), len(answers) - 1)])
            return given[-1]

        def ahead() -> float:
            return first_check_takes if given else 0

        runtime = sys.modules["_shared"]
        now = SimpleNamespace(now=lambda zone: datetime.now(zone) + timedelta(seconds=ahead()))
        clock = SimpleNamespace(monotonic=lambda: time.monotonic() + ahead(), sleep=time.sleep)
        monkeypatch.setattr(runtime, "datetime", now, raising=False)
        monkeypatch.setattr(runtime, "time", clock, raising=False)
        task = with_scripted_check(module, name, answer)
        states: list[State[Any]] = []

        @flow
        def waiting() -> None:
            while not states or (states[-1].name == "Waiting" and len(states) < 5):
                states.append(task(return_state=True))

        waiting()
        return str(states[-1].name), len(given)

    return run
