"""Dynamic task mapping."""

from tests.conformance.case import Case, dag

IMPORTS = """
from airflow.decorators import task
from airflow.sensors.filesystem import FileSensor
"""
TASKS = """
@task
def names():
    return {names}

@task
def double(x):
    return x * 2

@task
def joined(values):
    return "+".join(values)

joined(double.expand(x=names()))
"""

CASES = [
    Case("over-a-result", dag(TASKS.format(names=list("abcdefghijk")), IMPORTS), {"joined": "success"}),
    Case("over-nothing", dag(TASKS.format(names=[]), IMPORTS), {"joined": "skipped"}),
]
