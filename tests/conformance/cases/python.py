"""PythonSensor and @task.sensor."""

from textwrap import dedent

from tests.conformance.case import Case, dag, met_late_never

IMPORTS = """
import os
from airflow.decorators import task
from airflow.exceptions import AirflowFailException, AirflowSkipException
from airflow.sensors.base import PokeReturnValue
from airflow.sensors.python import PythonSensor
"""
PACE = "poke_interval=60, timeout=180"


def case(name, function, arguments, expect, checks):
    sensor = f'PythonSensor(task_id="wait", python_callable=probe, {PACE}, {arguments})'
    source = dag(sensor, f"{IMPORTS}\n{dedent(function)}")
    return Case(name, source, expect, proves=("PythonSensor",), expect_checks=checks)


def decorated(name, body, expect, checks=None, arrives_after=None):
    def given(world):
        if arrives_after is not None:
            world.after_check(arrives_after, lambda world: world.folder.put("rates.csv"))

    source = dag(body.replace("PACE", PACE), IMPORTS)
    return Case(f"decorated-{name}", source, expect, given, ("DecoratedSensorOperator",), expect_checks=checks)


LISTING = """
    @task.sensor(PACE)
    def wait(folder):
        names = os.listdir(folder)
        return PokeReturnValue(bool(names), names)

    @task
    def load(names):
        return names[0].upper()

    load(wait("<FOLDER>"))
"""
TWICE = """
    @task.sensor(PACE)
    def wait(day, ds=None):
        return day == ds

    wait("{{ ds }}") >> wait("never")
"""
COUNTS = "count = 0\ndef probe():\n    global count\n    count += 1\n    return count == 3"

CASES = [
    *met_late_never(
        "PythonSensor",
        f"{IMPORTS}\ndef probe(path):\n    return os.path.exists(path)",
        'python_callable=probe, op_args=["<FOLDER>/{{ ds }}.csv"]',
        arrive=lambda world: world.folder.put("2024-03-10.csv"),
    ),
    case("context-overrides-default", 'def probe(ds="x"): return ds == "2024-03-10"', "", "success", 1),
    case("op-kwargs-override-context", 'def probe(ds): return ds == "x"', 'op_kwargs={"ds": "x"}', "success", 1),
    case("surplus-op-kwargs", "def probe(a): return a", 'op_kwargs={"a": 1, "b": 2}', "success", 1),
    case("truthy-passes-nothing-on", 'def probe(): return ["rows"]', "", "success", 1),
    case("none-waits", "def probe(): pass", "", "failed", 4),
    case("poke-value", 'def probe(): return PokeReturnValue(True, {"rows": 3})', "", "success", 1),
    case(
        "templates-dict",
        'def probe(**context): return context["templates_dict"]["day"] == "20240310"',
        'templates_dict={"day": "{{ ds_nodash }}"}',
        "success",
        1,
    ),
    case("error-is-retried", "def probe(): raise ValueError", "retries=1, soft_fail=True", "failed", 2),
    case("fail-is-final", "def probe(): raise AirflowFailException", "retries=1", "failed", 1),
    case("skip", "def probe(): raise AirflowSkipException", "", "skipped", 1),
    case("keeps-a-global", COUNTS, "", "success", 3),
    case(
        "keeps-its-arguments",
        "def probe(seen):\n    seen.append(1)\n    return len(seen) == 3",
        'op_kwargs={"seen": []}',
        "success",
        3,
    ),
    case(
        "renders-once",
        "def probe(since): return datetime.now().timestamp() - float(since) > 90",
        'op_args=["{{ macros.datetime.now().timestamp() }}"]',
        "success",
        3,
    ),
    decorated("met", LISTING, {"wait": "success", "load": "success"}, 1, 0),
    decorated("late", LISTING, {"wait": "success", "load": "success"}, 3, 2),
    decorated("never", LISTING, {"wait": "failed", "load": "upstream_failed"}, 4),
    decorated("called-twice", TWICE, {"wait": "success", "wait__1": "failed"}),
]
