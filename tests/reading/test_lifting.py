"""Functions that are carried over are run here, with the definitions that the reader gave them."""

from textwrap import dedent

import pytest

from advisor.lifting import reserved_names
from advisor.model import RUN_NAMES
from tests.reading.source import argument, definitions, evaluate, levels, only_dag


def test_a_function_comes_with_what_it_needs_and_its_comments():
    dag, value = argument(
        """
        UNUSED = 1
        # Agreed with the vendor.
        LIMIT = 60 * 60  # an hour
        def _small(size):
            return size < LIMIT
        if True:
            # Checks the size.
            def ready(size, **context):
                text = '''a
              b'''
                return _small(size) and text  # both
        """,
        "ready",
    )

    assert definitions(dag) == dedent("""\
        # Agreed with the vendor.
        LIMIT = 60 * 60  # an hour
        def _small(size):
            return size < LIMIT
        # Checks the size.
        def ready(size, **context):
            text = '''a
              b'''
            return _small(size) and text  # both""")
    assert (value.kind, value.signature.parameters, value.signature.any_keywords) == ("function", ("size",), True)
    assert evaluate(dag, value)(1) == "a\n      b"


@pytest.mark.parametrize(
    ("setup", "result"),
    [
        ("def make(n):\n    return lambda: n\nf = make(2)", 2),
        ("for n in (1, 2):\n    if n == 1:\n        f = lambda n=n: n", 1),
        ("for n in (1, 2):\n    if n == 1:\n        f = lambda: n", 2),
        ("SEEN = []\ndef f():\n    return SEEN\nSEEN.append(1)", [1]),
        ("N = 1\ndef f():\n    global N\n    N += 1\n    return N", 2),
        (
            "def m(n):\n    def f():\n        nonlocal n\n        n += 1\n        return n\n    return f\nf = m(1)",
            2,
        ),
        ("def f(n=3):\n    return n and g(n - 1)\ndef g(n):\n    return f(n) + 1", 3),
        ("import datetime\ndef f():\n    dt = 1\n    return datetime.date(2024, 1, dt).year", 2024),
        ("ds = 'mine'\nparams = {'a': 1}\ndef f():\n    return f'{ds}{params[\"a\"]}'", "mine1"),
        ("K = {'a': 'b'}\ndef f():\n    return f\"{K[\"a\"]:>2}\" '{!}'", " b{!}"),
        ("from functools import partial\ndef g(a, b):\n    return a - b\nf = partial(g, 5, b=1)", 4),
        ("class C:\n    k = 2\n    def __init__(s, n): s.n = n\n    def m(s): return s.n * s.k\nf = C(3).m", 6),
        ("class C:\n    a = 1\n    b = f'{a}'\ndef f():\n    return C.b", "1"),
        ("size = 4\nclass C:\n    size = size\ndef f():\n    return C.size", 4),
        ("def plus(f):\n    return lambda: f() + 1\n@plus\ndef f():\n    return 1", 2),
        (
            "import os.path, xml.dom, xml.sax\ndef f():\n    return xml.dom.__name__ + xml.sax.__name__",
            "xml.domxml.sax",
        ),
        ("t = EmptyOperator(task_id='t')\ndef f():\n    return t.task_id.upper()", "T"),
        (
            "from airflow.utils.context import Context\ndef f(c: Context = None, n: int = 1) -> Context:\n    return n",
            1,
        ),
        ("def f():\n    from airflow.utils.state import State\n    return State.SUCCESS", "success"),
    ],
)
def test_a_lifted_function_gives_what_the_original_would(setup, result):
    dag, value = argument(setup, "f")

    assert levels(dag, value) == set()
    assert evaluate(dag, value)() == result
    taken = {*RUN_NAMES, *reserved_names()}
    assert [each.name for each in dag.definitions if each.name in taken and not each.imports] == []


def test_each_call_of_a_factory_binds_its_own_closure():
    dag = only_dag("""
        def wait_for(table, pool):
            def ready():
                return pool + table
            return PythonSensor(task_id=table, python_callable=ready)
        with DAG("d"):
            wait_for("a", "p"), wait_for("b", "p")
    """)

    assert [evaluate(dag, sensor.arguments["python_callable"])() for sensor in dag.sensors] == ["pa", "pb"]
    assert len({each.name for each in dag.definitions}) == len(dag.definitions) == 5


def test_airflows_services_are_left_for_the_writer_under_their_own_names():
    dag, _ = argument(
        """
        from airflow import models
        from airflow.exceptions import AirflowFailException as Fail
        def f(**context):
            from airflow.hooks.base import BaseHook
            if not models.Variable.get("x"):
                raise Fail(BaseHook.get_connection(context["ds"]).host)
        """,
        "f",
    )

    *imports, function = dag.definitions
    assert {each.name: each.imports for each in imports} == {
        "Variable": "airflow.models.Variable",
        "AirflowFailException": "airflow.exceptions.AirflowFailException",
        "BaseHook": "airflow.hooks.base.BaseHook",
    }
    assert "import" not in function.code
    assert set(function.words) >= {"get", "get_connection", "host", "ds"}


@pytest.mark.parametrize(
    "setup",
    [
        "t = EmptyOperator(task_id='t')\ndef f():\n    return t",
        "def f():\n    return helper()",
        "def f(k, **k): ...",
        "def f():\n    def g():\n        nonlocal n",
        "def f():\n    return UNDEFINED",
    ],
)
def test_what_a_definition_cannot_have_is_left_to_a_person(setup):
    assert "manual" in levels(*argument(setup, "f"))


def test_a_path_from_the_dag_file_and_a_changed_environment_are_flagged():
    assert levels(*argument("", "os.path.dirname(__file__)")) == {"review"}
    assert levels(*argument("os.environ['A'] = 'b'", "os.getenv('A')")) == {"review"}


def test_imports_that_a_function_does_not_use_are_dropped():
    dag, _ = argument("def f():\n    import csv\n    from math import pi, e as base\n    return base", "f")

    assert definitions(dag) == "def f():\n    from math import e as base\n    return base"


def test_a_function_made_for_each_round_of_an_unknown_loop_keeps_its_value():
    dag = only_dag("""
        def wait_for(table):
            def ready(size):
                return f"{table}:{size}"
            PythonSensor(task_id=table, python_callable=ready)
        for name in os.listdir("/tables"):
            wait_for(name)
    """)

    value = dag.sensors[0].arguments["python_callable"]
    assert (levels(dag, value), dag.unknowns, value.signature.parameters) == (set(), (), ("size",))
    assert evaluate(dag, value, name="sales")(1) == "sales:1"


def test_a_function_that_reads_the_loops_own_variable_is_flagged():
    dag = only_dag("for name in os.listdir('/'):\n    PythonSensor(task_id=name, python_callable=lambda: name)")

    assert levels(dag, dag.sensors[0].arguments["python_callable"]) == {"review"}
