"""Dynamic task mapping."""

from advisor.model import Answers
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
SENSOR = 'FileSensor.partial(task_id="wait", timeout=120, mode="{mode}").expand(filepath=["a.csv", "b.csv"])'

CASES = [
    Case("over-a-result", dag(TASKS.format(names=list("abcdefghijk")), IMPORTS), {"joined": "success"}),
    *(
        Case(
            f"sensor-{mode}",
            dag(SENSOR.format(mode=mode), IMPORTS),
            "failed,success",
            lambda world: world.folder.put("a.csv"),
            answers=Answers(pattern=pattern),
        )
        for mode, pattern in [("poke", "poll"), ("reschedule", "reschedule")]
    ),
    Case("over-nothing", dag(TASKS.format(names=[]), IMPORTS), {"joined": "skipped"}),
]
