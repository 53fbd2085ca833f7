"""The private calls that drive Airflow 3.4. Tasks talk to the real execution API, in this process."""

import traceback
from pathlib import Path

from airflow.dag_processing.bundles.manager import DagBundlesManager
from airflow.dag_processing.dagbag import DagBag, sync_bag_to_db
from airflow.jobs.scheduler_job_runner import SchedulerJobRunner
from airflow.models.dagrun import DagRun
from airflow.models.serialized_dag import SerializedDagModel
from airflow.models.taskreschedule import TaskReschedule
from airflow.models.trigger import Trigger
from airflow.models.xcom import XComModel
from airflow.providers.standard.operators.python import BranchPythonOperator, ShortCircuitOperator
from airflow.sdk._shared.module_loading import import_string
from airflow.sdk.api.datamodels._generated import TaskInstance
from airflow.sdk.execution_time.supervisor import InProcessTestSupervisor, run_task_in_process, set_supervisor_comms
from airflow.sdk.serde import deserialize
from airflow.sdk.timezone import coerce_datetime as in_utc
from airflow.utils.types import DagRunTriggeredByType, DagRunType

__all__ = ["Trigger", "in_utc"]

BUNDLE = "dags-folder"


def outside_the_task():
    return set_supervisor_comms(None)


def parse(folder):
    bag = DagBag(folder, bundle_path=Path(folder), bundle_name=BUNDLE)
    if bag.import_errors:
        raise ImportError("\n".join(bag.import_errors.values()))
    DagBundlesManager().sync_bundles_to_db()
    sync_bag_to_db(bag, BUNDLE, None)
    return {dag_id: (dag, SerializedDagModel.get_dag(dag_id)) for dag_id, dag in bag.dags.items()}


def create_run(dag, kind, logical_date, interval, at, conf, session):
    return dag.create_dagrun(
        run_id=DagRun.generate_run_id(run_type=DagRunType(kind), logical_date=logical_date, run_after=at),
        state="running",
        run_type=DagRunType(kind),
        logical_date=logical_date,
        data_interval=interval,
        run_after=at,
        start_date=at,
        conf=conf,
        triggered_by=DagRunTriggeredByType.TEST,
        session=session,
    )


def index_of(instance):
    return instance.region_index


def current(run, task_id, index, session):
    session.expire_all()
    instances = run.get_task_instances(session=session)
    return next(each for each in instances if (each.task_id, index_of(each)) == (task_id, index))


def reschedules_of(instance):
    return [TaskReschedule.ti_id == instance.id]


def _as_the_worker_sees(instance, mapped=False):
    fields = ("id", "task_id", "dag_id", "run_id", "try_number", "region_id", "region_index", "dag_version_id")
    index = instance.region_index if mapped else -1
    return TaskInstance(map_index=index, **{field: getattr(instance, field) for field in fields})


def run_task(instance, task, session):
    """Returns the error, if there was one."""
    instance.state = "queued"
    session.commit()
    return run_task_in_process(ti=_as_the_worker_sees(instance, task.get_needs_expansion()), task=task).error


def first_event(instance, session):
    row = session.get(Trigger, instance.trigger_id)
    trigger = import_string(row.classpath)(**row.kwargs)
    trigger.task_instance = seen = _as_the_worker_sees(instance)
    return InProcessTestSupervisor.run_trigger_in_process(trigger=trigger, ti=seen)


def as_trigger_failure(error):
    return traceback.format_exception(error)


def time_out_triggers(session):
    SchedulerJobRunner.check_trigger_timeouts(SchedulerJobRunner.__new__(SchedulerJobRunner), session=session)


def loses_choice(task):
    return isinstance(task, BranchPythonOperator | ShortCircuitOperator)


def return_value(instance, session):
    ids = {"dag_ids": instance.dag_id, "task_ids": instance.task_id, "run_id": instance.run_id}
    rows = session.scalars(XComModel.get_many(key="return_value", map_indexes=instance.map_index, **ids))
    return next((deserialize(row.value) for row in rows), None)
