"""Runs a case's DAGs on real Airflow, in place of its scheduler's loop, its executor and its triggerer.

Which task may run, and the state that it ends in, are decided by Airflow's own code on its own database.
"""

import os
import sqlite3
import sys
from collections import defaultdict
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from functools import partial
from unittest import mock

from tests.conformance.sides.clock import clock
from tests.conformance.sides.serving import moment, prepare_process, serve

prepare_process()

import airflow  # noqa: E402
from airflow import settings  # noqa: E402
from airflow.models.taskreschedule import TaskReschedule  # noqa: E402
from airflow.timetables.base import TimeRestriction  # noqa: E402
from airflow.utils import db  # noqa: E402
from sqlalchemy import event, func  # noqa: E402
from sqlalchemy.engine import Engine  # noqa: E402

if airflow.__version__.startswith("2"):
    from tests.conformance.sides import airflow2 as release
else:
    from tests.conformance.sides import airflow3 as release

DATABASE = os.path.join(os.environ["AIRFLOW_HOME"], "airflow.db")
EMPTY = sqlite3.connect(":memory:")
FIRINGS = 8


class TriggerTimedOut(BaseException):
    pass


@event.listens_for(Engine, "connect")
def _skip_disk_syncs(connection, _):
    if "sqlite" in type(connection).__module__:
        connection.cursor().execute("PRAGMA synchronous = OFF")


@contextmanager
def load(job):
    settings.Session.remove()
    with closing(sqlite3.connect(DATABASE, timeout=60)) as database:
        EMPTY.backup(database)
    variables = {f"AIRFLOW_VAR_{name.upper()}": value for name, value in job["variables"].items()}
    if job["data_intervals"]:
        variables |= {f"AIRFLOW__SCHEDULER__CREATE_{kind}_DATA_INTERVALS": "true" for kind in ("CRON", "DELTA")}
    with mock.patch.dict(os.environ, variables), mock.patch.object(sys, "path", [job["folder"], *sys.path]):
        dags = release.parse(job["folder"])
        yield lambda run, checks: DagRun(*dags[run["dag_id"]], run, checks).finish()
    for name, module in sys.modules.copy().items():
        if (vars(module).get("__file__") or "").startswith(job["folder"]):
            del sys.modules[name]


def _firings(dag, at):
    """The runs that the DAG's timetable makes from `at` on."""
    earliest = release.in_utc(dag.start_date or min(task.start_date for task in dag.tasks))

    def after(info, catchup=True):
        interval, restriction = info and info.data_interval, TimeRestriction(earliest, None, catchup)
        return dag.timetable.next_dagrun_info(last_automated_data_interval=interval, restriction=restriction)

    # As if the DAG had been switched on just now, or else as if it had run since its start date.
    info = after(None, dag.catchup)
    info = info if info and info.run_after == at else after(None)
    while info:
        if info.run_after >= at:
            yield info
        info = after(info)


class DagRun:
    """Tasks run one at a time, each from the moment that it would have started with a slot of its own."""

    def __init__(self, dag, scheduler_dag, run, checks):
        self.dag, self.checks = dag, checks
        self.session = settings.Session.session_factory()
        self.began = clock.now()
        self.ended, self.errors = {}, {}
        self.events = []  # when, and the task that reaches a state then, if any
        self.firings = None
        at = release.in_utc(moment(run["at"]))
        if run["manual"] or not scheduler_dag.timetable.can_be_scheduled:
            date = release.in_utc(moment(run["logical_date"] or run["at"]))
            dates = ("manual", date, scheduler_dag.timetable.infer_manual_data_interval(run_after=date))
        else:
            firings = _firings(scheduler_dag, at)
            first = next(firings)
            assert first.run_after == at, f"The schedule does not fire at {at}, but at {first.run_after}"
            dates = ("scheduled", first.logical_date, first.data_interval)
            later = [info.run_after for _, info in zip(range(FIRINGS - 1), firings, strict=False)]
            self.firings = [when.astimezone(UTC).isoformat() for when in [at, *later]]
        self.run = release.create_run(scheduler_dag, *dates, at, run["conf"], self.session)
        self.run.dag = scheduler_dag
        self.session.commit()

    def finish(self):
        now = self.began
        while True:
            for key in self._ready(now):
                clock.set(now)
                self._execute(key)
            if not self.events:  # done, or parked for a person's answer
                break
            self.events.sort(key=lambda event: event[0])
            now, key, state = self.events.pop(0)
            if key:
                self._reveal(key, state)
        instances = defaultdict(list)
        for instance in self.run.get_task_instances(session=self.session):
            instances[instance.task_id].append(instance)
        tasks = {task_id: self._outcome(task_id, group) for task_id, group in instances.items()}
        outcome = {"state": str(self.run.state), "tasks": tasks, "firings": self.firings}
        self.session.close()
        return outcome

    def _ready(self, now):
        """Lets the scheduler look until nothing changes: a skip travels one task further in each pass."""
        clock.set(now)
        before, states = None, self._states()
        while states != before:
            schedulable, _ = self.run.update_state(session=self.session)
            self.run.schedule_tis(schedulable, session=self.session)
            self.session.commit()
            before, states = states, self._states()
            if ready := sorted(key for key, state in states.items() if state in ("scheduled", "deferred")):
                if len(states) > 1:  # there may be more to settle at this moment
                    self.events.append((now, None, None))
                return ready
        return []

    def _states(self):
        self.session.expire_all()
        instances = self.run.get_task_instances(session=self.session)
        return {(instance.task_id, release.index_of(instance)): instance.state for instance in instances}

    def _execute(self, key):
        """Runs the task to its end, and keeps that from the scheduler until the run's time gets there."""
        instance, task = release.current(self.run, *key, self.session), self.dag.get_task(key[0])
        if instance.state == "deferred":
            self._run_trigger(instance)
        else:
            with self._counting(task):
                if error := release.run_task(instance, task, self.session):
                    self.errors.setdefault(task.task_id, f"{type(error).__name__}: {error}")
        self.session.commit()
        self.ended[task.task_id] = max(clock.now(), self.ended.get(task.task_id, 0))
        instance = release.current(self.run, *key, self.session)
        self.events.append((clock.now(), key, instance.state))
        instance.state = "running"
        self.session.commit()

    def _reveal(self, key, state):
        instance = release.current(self.run, *key, self.session)
        instance.state = state
        self.session.commit()
        if state == "up_for_retry":
            instance.task = self.run.dag.get_task(instance.task_id)
            due = instance.next_retry_datetime()
        elif state == "up_for_reschedule":
            latest = self.session.query(func.max(TaskReschedule.reschedule_date))
            due = latest.filter(*release.reschedules_of(instance)).scalar()
        else:
            return
        self.events.append((due.timestamp() + 0.001, None, None))

    @contextmanager
    def _counting(self, task):
        """A sensor's check is a call of poke. Any other task's is a try."""
        operator = getattr(task, "operator_class", None)
        operator = operator if isinstance(operator, type) else type(task)
        if not hasattr(operator, "poke"):
            self.checks.begin(task.task_id)
            yield
            return
        poke, results = operator.poke, []

        def counted(sensor, *arguments, **keywords):
            # Airflow 2.11's FileSensor looks once more after it has found its file, which is no part of the wait.
            if (sensor.dag_id, sensor.task_id) != (task.dag_id, task.task_id) or any(results):
                return poke(sensor, *arguments, **keywords)
            with release.outside_the_task():
                self.checks.begin(task.task_id)
            result = poke(sensor, *arguments, **keywords)
            results.append(result is True)
            return result

        with mock.patch.object(operator, "poke", counted):
            yield

    def _run_trigger(self, instance):
        deadline = release.in_utc(instance.trigger_timeout)

        def on_wake(_):
            if deadline and datetime.now(UTC) > deadline:
                clock.set(deadline.timestamp() + 0.001)
                raise TriggerTimedOut
            with release.outside_the_task():
                self.checks.begin(instance.task_id)

        with ExitStack() as stack:
            stack.enter_context(mock.patch.object(clock, "on_wake", on_wake))
            trigger_id = instance.trigger_id
            try:
                fired = release.first_event(instance, self.session)
                settle = partial(release.Trigger.submit_event, trigger_id, fired)
            except TriggerTimedOut:
                settle = release.time_out_triggers
            except Exception as error:
                self.errors[instance.task_id] = f"{type(error).__name__}: {error}"
                settle = partial(release.Trigger.submit_failure, trigger_id, release.as_trigger_failure(error))
            settle(session=self.session)

    def _outcome(self, task_id, instances):
        ran = task_id in self.ended
        values = [release.return_value(instance, self.session) for instance in instances]
        # Airflow 3 loses the result of a branch or a short circuit that skips something. Prefect keeps it.
        lost = values == [None] and release.loses_choice(self.dag.get_task(task_id))
        return {
            "states": sorted(str(instance.state) for instance in instances),
            "values": None if lost else values,
            "checks": self.checks.counts[task_id] if ran else None,
            "seconds": self.ended[task_id] - self.began if ran else None,
            "error": self.errors.get(task_id),
        }


if __name__ == "__main__":
    db.initdb()
    with closing(sqlite3.connect(DATABASE)) as created:
        created.backup(EMPTY)
    serve("airflow", load)
