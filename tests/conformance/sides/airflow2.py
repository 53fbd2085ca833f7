"""The private calls that drive Airflow 2.11."""

import asyncio
from unittest import mock

from airflow.jobs.scheduler_job_runner import SchedulerJobRunner
from airflow.models.dagbag import DagBag
from airflow.models.taskreschedule import TaskReschedule
from airflow.models.trigger import Trigger
from airflow.models.xcom import XCom
from airflow.utils.module_loading import import_string
from airflow.utils.timezone import coerce_datetime as in_utc
from airflow.utils.types import DagRunType

__all__ = ["Trigger", "in_utc"]


def outside_the_task():
    return mock.patch("airflow.utils.task_instance_session.__current_task_instance_session", None)


def parse(folder):
    bag = DagBag(folder, include_examples=False)
    if bag.import_errors:
        raise ImportError("\n".join(bag.import_errors.values()))
    if len(bag.dags) > 1:  # slow, and only a DAG that looks for another needs it
        bag.sync_to_db()
    return {dag_id: (dag, dag) for dag_id, dag in bag.dags.items()}


def create_run(dag, kind, logical_date, interval, _at, conf, session):
    return dag.create_dagrun(
        state="running",
        run_type=DagRunType(kind),
        execution_date=logical_date,
        data_interval=interval,
        external_trigger=kind == "manual",
        conf=conf,
        session=session,
    )


def index_of(instance):
    return instance.map_index


def current(run, task_id, index, session):
    session.expire_all()
    return run.get_task_instance(task_id, map_index=index, session=session)


def reschedules_of(instance):
    return [getattr(TaskReschedule, key) == getattr(instance, key) for key in ("dag_id", "run_id", "task_id")]


def run_task(instance, task, session):
    """Returns the error, if there was one."""
    instance.refresh_from_task(task)
    instance.state = "queued"
    session.commit()
    try:
        instance.run(session=session)
    except BaseException as error:  # AirflowTaskTimeout is not an Exception
        return error
    return None


def first_event(instance, session):
    row = session.get(Trigger, instance.trigger_id)
    trigger = import_string(row.classpath)(**row.kwargs)

    async def first():
        return await anext(trigger.run())

    return asyncio.run(first())


def as_trigger_failure(error):
    return error


def time_out_triggers(session):
    session.expire_all()  # SQLite gave the loaded rows a deadline with no zone, which cannot be compared
    SchedulerJobRunner.check_trigger_timeouts(SchedulerJobRunner.__new__(SchedulerJobRunner), session=session)


def loses_choice(_task):
    return False


def return_value(instance, session):
    return XCom.get_value(ti_key=instance.key, key="return_value", session=session)
