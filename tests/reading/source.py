"""Reads source that a test wrote, and runs the code that the reader gives back for it."""

import ast
from textwrap import dedent

from advisor.model import SourceFile
from advisor.reading.repository import Repository, merge

HEADER = """\
import os
from datetime import datetime, timedelta
from airflow import DAG
from airflow.decorators import dag, task, task_group
from airflow.models import Variable
from airflow.operators.empty import EmptyOperator
from airflow.sensors.base import BaseSensorOperator
from airflow.sensors.filesystem import FileSensor
from airflow.sensors.python import PythonSensor
from airflow.utils.task_group import TaskGroup
"""


def read_files(files):
    repository = Repository([SourceFile(path, dedent(text)) for path, text in files.items()])
    return merge([repository.read(path) for path in repository.entry_files()])


def read(source, **others):
    """`source` is dags/main.py, below HEADER. Each other file is named with `__` for `/`."""
    files = {f"{name.replace('__', '/')}.py": text for name, text in others.items()}
    return read_files({"dags/main.py": HEADER + dedent(source), **files})


def only_dag(source, **others):
    reading = read(source, **others)
    assert reading.errors == ()
    (dag,) = reading.dags
    return dag


def only_sensor(source, **others):
    (sensor,) = only_dag(source, **others).sensors
    return sensor


def argument(setup, expression, **others):
    """The DAG, and the value that a sensor gets from the expression."""
    dag = only_dag(f"{dedent(setup)}\nFileSensor(task_id='wait', filepath={expression})", **others)
    return dag, dag.sensors[0].arguments["filepath"]


def definitions(dag):
    return "\n".join(definition.code for definition in dag.definitions)


def evaluate(dag, value, **given):
    namespace = dict(given)
    exec(definitions(dag), namespace)
    ast.parse(value.code, feature_version=(3, 11))
    return eval(value.code, namespace)


def edges(dag):
    return {f"{before}>{task.key}" for task in dag.tasks for before in task.upstream}


def levels(dag, value):
    """Of the findings on the value and on the DAG's definitions."""
    return {finding.level for each in (value, *dag.definitions) for finding in each.findings}
