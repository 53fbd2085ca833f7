"""Runs a case's converted flows on real Prefect, against the suite's server."""

import asyncio
import contextvars
import os
import re
import runpy
import sqlite3
import sys
import time
import types
from collections import defaultdict
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

from tests.conformance.sides.clock import ClockQueue, clock
from tests.conformance.sides.serving import moment, prepare_process, serve

prepare_process()

import google.auth.credentials  # noqa: E402
import yaml  # noqa: E402
from prefect import Flow, get_client  # noqa: E402
from prefect.context import FlowRunContext, TaskRunContext  # noqa: E402
from prefect.flow_engine import run_flow  # noqa: E402
from prefect.server.schemas.schedules import CronSchedule, IntervalSchedule, RRuleSchedule  # noqa: E402
from prefect.states import Scheduled  # noqa: E402
from prefect.task_engine import AsyncTaskRunEngine, SyncTaskRunEngine  # noqa: E402
from prefect.variables import Variable  # noqa: E402

FIRINGS = 8
STATES = {"Skipped": "skipped", "UpstreamFailed": "upstream_failed", "NotReady": "upstream_failed"}

google.auth.default = lambda *_, **__: (google.auth.credentials.AnonymousCredentials(), "test")
client = get_client(sync_client=True).__enter__()
flow_runs = {}  # by id: the FlowRun that watches it
saved_blocks = None


@contextmanager
def load(job):
    folder = Path(job["folder"])
    with ExitStack() as stack:
        stack.enter_context(mock.patch.object(sys, "path", [str(folder), str(folder / "flows"), *sys.path]))
        _save_blocks(folder / "create_blocks.py", job["environment"])
        for name, value in job["variables"].items():
            Variable.set(name, value, overwrite=True)
            stack.callback(Variable.unset, name)
        stack.enter_context(mock.patch.object(clock, "on_wake", _on_wake))
        flows = {dag_id: _import_flow(folder / flow["file"], dag_id) for dag_id, flow in job["flows"].items()}
        recorded = any("read_task_runs" in (folder / flow["file"]).read_text() for flow in job["flows"].values())
        if not recorded:
            # Recording task runs is most of the server's work, and nothing here would read them.
            stack.enter_context(mock.patch("prefect.task_engine.emit_task_run_state_change_event", return_value=None))
        stack.callback(_forget, str(folder), shared=recorded)

        def make_run(run, checks):
            flow_run = FlowRun(flows[run["dag_id"]], job["flows"][run["dag_id"]]["prefect_yaml"], run, checks)
            # A run that starts in the middle of another's check must not become its subflow.
            return contextvars.Context().run(flow_run.finish, recorded and run is not job["runs"][-1])

        yield make_run


def _save_blocks(script, environment):
    global saved_blocks
    wanted = (script.read_text(), environment) if script.exists() else None
    if wanted is None or wanted == saved_blocks:
        return
    for block in client.request("POST", "/block_documents/filter").json():
        client.request("DELETE", f"/block_documents/{block['id']}")
    saved_blocks = None
    try:
        with mock.patch.object(sys, "argv", [str(script)]):
            runpy.run_path(str(script), run_name="__main__")
    except SystemExit as stop:  # a case may leave a connection out on purpose
        print("create_blocks.py exited:", stop.code)
    saved_blocks = wanted


def _import_flow(path, name):
    module = sys.modules[path.stem] = types.ModuleType(path.stem)
    module.__file__ = str(path)
    with mock.patch("queue.SimpleQueue", ClockQueue):
        exec(compile(path.read_text(), path, "exec"), vars(module))
    (flow,) = {value for value in vars(module).values() if isinstance(value, Flow) and value.name == name}
    return flow


def _forget(folder, shared):
    """Flows that look for each other must not find the runs of an earlier case."""
    if shared:
        for flow_run_id in flow_runs:
            client.delete_flow_run(flow_run_id)
    flow_runs.clear()
    for name, module in sys.modules.copy().items():
        if (vars(module).get("__file__") or "").startswith(folder):
            del sys.modules[name]


def _task_id(task):
    """The parts of a mapped task are named task[0], task[1] and so on."""
    return re.sub(r"\[\d+\]$", "", task.name)


def _on_wake(caller):
    """A task that sleeps in the generated loop checks again when it wakes."""
    if (task_run := TaskRunContext.get()) and caller.f_code.co_name == "poll":
        flow_runs[task_run.task_run.flow_run_id].checks.begin(_task_id(task_run.task))


def _watch(engine_class):
    call_task_fn, set_state = engine_class.call_task_fn, engine_class.set_state

    def counted(engine, *arguments, **keywords):
        if flow_run := flow_runs.get(engine.task_run.flow_run_id):
            flow_run.checks.begin(_task_id(engine.task))
        return call_task_fn(engine, *arguments, **keywords)

    def noted(engine, state, *arguments, **keywords):
        if flow_run := flow_runs.get(engine.task_run.flow_run_id):
            flow_run.task_runs[engine.task_run.id] = (_task_id(engine.task), state, clock.now())
        return set_state(engine, state, *arguments, **keywords)

    engine_class.call_task_fn, engine_class.set_state = counted, noted


def _firings(deployment, at):
    firings = set()
    for written in deployment.get("schedules") or ():
        kind = CronSchedule if "cron" in written else RRuleSchedule if "rrule" in written else IntervalSchedule
        schedule = kind(**{key: value for key, value in written.items() if key in kind.model_fields})
        firings.update(asyncio.run(schedule.get_dates(n=FIRINGS, start=at)))
    return [when.astimezone(UTC).isoformat() for when in sorted(firings)[:FIRINGS]]


def _amend(flow_run_id, **columns):
    """For what the API cannot set: that the scheduler made a run, and when it ended by the case's clock."""
    with closing(sqlite3.connect(os.environ["SERVER_DATABASE"], timeout=120)) as database, database:
        for column, value in columns.items():
            database.execute(f"UPDATE flow_run SET {column} = ? WHERE id = ?", (value, str(flow_run_id)))


def _result(state):
    return getattr(state.data, "result", state.data)


class FlowRun:
    def __init__(self, flow, prefect_yaml, run, checks):
        self.flow, self.run, self.checks = flow, run, checks
        self.task_runs = {}
        deployments = yaml.safe_load(prefect_yaml)["deployments"]
        self.deployment = next(each for each in deployments if each["entrypoint"].endswith(f":{flow.fn.__name__}"))

    def finish(self, recorded):
        assert FlowRunContext.get() is None
        began, at = clock.now(), moment(self.run["at"])
        scheduled = self.deployment.get("schedules") and not (self.run["manual"] or self.run["logical_date"])
        created = client.create_flow_run(
            self.flow,
            parameters=self._parameters(),
            state=Scheduled(scheduled_time=at),
        )
        flow_runs[created.id] = self
        if scheduled:
            _amend(created.id, auto_scheduled=True)
            created.auto_scheduled = True
        state = run_flow(self.flow, flow_run=created, return_type="state")
        if recorded:
            _amend(created.id, end_time=datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S.%f"))
            self._wait_until_recorded(created.id)
        by_name = defaultdict(list)
        for name, task_state, ended in self.task_runs.values():
            if task_state.name != "Waiting":
                by_name[name].append((task_state, ended - began))
        return {
            "state": "success" if state.is_completed() else "failed" if state.is_failed() else state.name,
            "error": None if state.is_completed() else state.message,
            "tasks": {name: self._outcome(name, endings) for name, endings in by_name.items()},
            "firings": _firings(self.deployment, at),
        }

    def _parameters(self):
        """As a person would fill in the form: what Airflow took as conf is a DAG param, or else goes in `conf`."""
        accepted, conf = self.flow.parameters.properties, self.run["conf"]
        parameters = {name: value for name, value in conf.items() if name in accepted}
        if conf and "conf" in accepted:
            parameters["conf"] = conf
        if self.run["logical_date"]:
            parameters["logical_date"] = moment(self.run["logical_date"]).isoformat()
        return parameters

    def _wait_until_recorded(self, flow_run_id):
        """Task runs reach the server a moment after they end, and on this clock a moment could be hours."""
        wanted = {str(task_run_id): state.name for task_run_id, (_, state, _) in self.task_runs.items()}
        query = {"flow_runs": {"id": {"any_": [str(flow_run_id)]}}}
        for _ in range(6000):
            found = client.request("POST", "/task_runs/filter", json=query).json()
            if wanted == {task_run["id"]: task_run["state_name"] for task_run in found}:
                return
            time.sleep(0.05)
        raise TimeoutError("The server never recorded the task runs")

    def _outcome(self, name, endings):
        states = [state for state, _ in endings]
        plain = [
            "success" if state.is_completed() else "failed" if state.is_failed() else state.name for state in states
        ]
        errors = [_result(state) for state in states if state.is_failed()]
        return {
            "states": sorted(STATES.get(state.name, word) for state, word in zip(states, plain, strict=True)),
            "values": [_result(state) if state.is_completed() else None for state in states],
            "checks": self.checks.counts[name],
            "seconds": max(seconds for _, seconds in endings),
            "error": next((f"{type(error).__name__}: {error}" for error in errors), None),
        }


if __name__ == "__main__":
    _watch(SyncTaskRunEngine)
    _watch(AsyncTaskRunEngine)
    serve("prefect", load)
