"""Prints what Airflow's DagBag makes of each folder, as JSON. Runs under an Airflow's own Python.

Arguments: the file to write, then folders. With no folder, those of the examples that Airflow and its providers ship.
"""

import json
import socket
import sys
from datetime import timedelta
from pathlib import Path


def refuse(*arguments, **keywords):
    raise OSError("an example DAG tried to use the network")


socket.socket.connect = socket.socket.connect_ex = socket.getaddrinfo = refuse

import airflow  # noqa: E402

if airflow.__version__.startswith("2."):
    from airflow.models.dagbag import DagBag
else:
    from airflow.dag_processing.dagbag import DagBag

SETTINGS = ("timeout", "poke_interval", "mode", "soft_fail", "retries", "retry_delay", "trigger_rule")


def plain(value):
    return value.total_seconds() if isinstance(value, timedelta) else getattr(value, "value", value)


def describe(task):
    operator = task.operator_class if hasattr(task, "partial_kwargs") else type(task)
    ancestors = {each.__name__ for each in operator.__mro__}
    settings = getattr(task, "partial_kwargs", None) or {name: getattr(task, name, None) for name in SETTINGS}
    return {
        "is_sensor": not ancestors.isdisjoint({"BaseSensorOperator", "HITLOperator"}),
        "upstream": sorted(task.upstream_task_ids),
        "settings": {name: plain(settings.get(name)) for name in SETTINGS},
    }


def load(folder):
    sys.path.insert(0, str(folder))
    options = {"include_examples": False} if airflow.__version__.startswith("2.") else {}
    bag = DagBag(str(folder), **options)
    return {dag_id: {task.task_id: describe(task) for task in dag.tasks} for dag_id, dag in bag.dags.items()}


if __name__ == "__main__":
    folders = sys.argv[2:] or sorted(Path(airflow.__file__).parent.rglob("example_dags"))
    Path(sys.argv[1]).write_text(json.dumps({str(folder): load(folder) for folder in folders}, default=repr))
