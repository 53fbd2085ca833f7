"""Run by an Airflow interpreter: renders the templates in one JSON file with a real task's context."""

import json
import sys
import uuid
from pathlib import Path

import airflow
import pendulum

from tests.conformance import jinja_world as world

START, END = pendulum.datetime(2024, 2, 28, 6, 30), pendulum.datetime(2024, 2, 29, 6, 30)


def tasks_of(dag_class, operator_class, native):
    dag = dag_class(
        "orders",
        schedule="30 6 * * *",
        start_date=pendulum.datetime(2024, 1, 1),
        params=world.DAG_PARAMS,
        user_defined_macros={name: eval(code) for name, code in world.MACROS.items()},
        user_defined_filters={name: eval(code) for name, code in world.FILTERS.items()},
        render_template_as_native_obj=native,
    )
    operator_class(task_id="extract", dag=dag)
    return operator_class(task_id="wait", dag=dag, params=world.TASK_PARAMS)


def on_airflow_2():
    from airflow.operators.empty import EmptyOperator
    from airflow.utils.db import initdb

    initdb(load_connections=False)
    plain, native = (tasks_of(airflow.DAG, EmptyOperator, native) for native in (False, True))
    run = plain.dag.create_dagrun(
        state="running", run_id="scheduled__1", execution_date=START, data_interval=(START, END), conf=world.CONF
    )
    for task_id, values in world.XCOMS.items():
        for key, value in values.items():
            run.get_task_instance(task_id).xcom_push(key, value)
    instance = run.get_task_instance("wait")
    instance.task = plain
    return plain, native, instance.get_template_context()


def on_airflow_3():
    from airflow.sdk import DAG, BaseOperator
    from airflow.sdk.api.datamodels._generated import DagRun, TIRunContext
    from airflow.sdk.exceptions import ErrorType
    from airflow.sdk.execution_time import comms, task_runner

    class Supervisor:
        def send(self, msg, **_):
            if isinstance(msg, comms.GetXCom):
                return comms.XComResult(key=msg.key, value=world.XCOMS.get(msg.task_id, {}).get(msg.key))
            if isinstance(msg, comms.GetXComSequenceSlice):
                pushed = world.XCOMS.get(msg.task_id, {})
                return comms.XComSequenceSliceResult(root=[pushed[msg.key]] if msg.key in pushed else [])
            return comms.ErrorResponse(error=ErrorType.VARIABLE_NOT_FOUND)

    task_runner.SUPERVISOR_COMMS = Supervisor()
    plain, native = (tasks_of(DAG, BaseOperator, native) for native in (False, True))
    dates = {"logical_date": START, "data_interval_start": START, "data_interval_end": END, "run_after": END}
    ids = {"dag_id": "orders", "run_id": "scheduled__1"}
    unused = {"end_date": None, "consumed_asset_events": [], "partition_key": None}
    run = DagRun(**ids, **dates, **unused, start_date=END, run_type="scheduled", state="running", conf=world.CONF)
    instance = task_runner.RuntimeTaskInstance.model_construct(
        **ids,
        id=uuid.uuid4(),
        task=plain,
        task_id="wait",
        try_number=1,
        start_date=END,
        bundle_instance=None,
        _ti_context_from_server=TIRunContext(dag_run=run, max_tries=0, should_retry=False),
    )
    return plain, native, instance.get_template_context()


def main(cases_file, results_file):
    plain, native, context = on_airflow_2() if airflow.__version__.startswith("2") else on_airflow_3()
    results = []
    for template, is_native in json.loads(Path(cases_file).read_text()):
        try:
            results.append(repr((native if is_native else plain).render_template(template, context)))
        except Exception:
            results.append("raises")
    Path(results_file).write_text(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
