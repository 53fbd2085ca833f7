"""Source that asks for endless work ends in a result or in an error that says so."""

import pytest

from advisor.limits import LOOP_ROUNDS
from tests.reading.source import argument, only_dag, only_sensor, read


@pytest.mark.parametrize(
    ("setup", "expression"),
    [
        ("", "10**10**10"),
        ("", "1 << 10**12"),
        ("", "'a' * 10**12"),
        ("", "[0] * 10**12"),
        ("", "list(range(10**12))"),
        ("", "sum(range(10**12))"),
        ("", "max(range(10**12))"),
        ("", "'a'.zfill(10**12)"),
        ("", "f'{1:9999999999}' + '%9999999999d' % 1 + '{:9999999999}'.format(1)"),
        ("import re", "re.sub('(a+)+$', '', 'a' * 60 + 'b')"),
        ("", "1.5 in range(10**15)"),
        ("s = 'ab'\nfor _ in range(100): s = s + s", "s"),
        ("s = 'ab'\nfor _ in range(100): s = s.replace('a', s)", "s"),
        ("n = 3\nfor _ in range(100): n = n * n", "n"),
        ("x = [1]\nfor _ in range(100): x = [x, x]", "x"),
        ("x = [1]\nfor _ in range(100): x += x", "x"),
        ("x = []\nx.append(x)", "x"),
        ("x = {}\nx['x'] = x", "x"),
        ("x = os.sep\nfor _ in range(100): x = [x, x][os.name]", "x"),
        ("x = 0\nfor i in range(300):\n    if os.getenv(str(i)): x += 1", "x"),
        ("x = 0\nwhile True: x += 1", "x"),
        ("def f(): return f()", "f()"),
        ("def f(n): return n if n < 2 else f(n - 1) + f(n - 2)", "f(35)"),
    ],
)
def test_an_endless_value_stays_code(setup, expression):
    _, value = argument(setup, expression)

    assert value.kind in ("code", "text")


def test_a_chain_of_a_thousand_tasks_is_ordinary():
    chain = " >> ".join(f"EmptyOperator(task_id='t{number}')" for number in range(1000))

    assert only_dag(f"with DAG('d'):\n    {chain}").tasks[-1].upstream == ("t998",)


def test_a_loop_is_unrolled_up_to_the_limit_and_carried_past_it():
    loop = "with DAG('d'):\n    for n in range({}):\n        FileSensor(task_id=f'w{{n}}')"

    assert len(only_dag(loop.format(LOOP_ROUNDS)).tasks) == LOOP_ROUNDS
    assert only_sensor(loop.format(LOOP_ROUNDS + 1)).repeats[0].over.code == "range(0, 1001)"


def test_a_factory_that_never_ends_is_flagged():
    dag = only_dag("def make(n):\n    FileSensor(task_id=f'w{n}')\n    make(n + 1)\nwith DAG('d'):\n    make(0)")

    assert "could not be followed" in dag.findings[0].message


@pytest.mark.parametrize(
    "source",
    [
        "for a in range(999):\n  for b in range(999):\n    for c in range(999): pass",
        "def make():\n    FileSensor(task_id='w')\n    make()\n    make()\nmake()",
        "tasks = [EmptyOperator(task_id=f'{a}.{b}') for a in range(50) for b in range(50)]\ntasks >> tasks",
        "path = 'a' * 99_000\nfor n in range(1000): FileSensor(task_id=f'w{n}', filepath=path)",
        "notes = 'a' * 99_000\nfor n in range(1000): DAG(f'd{n}', doc_md=notes)",
    ],
)
def test_a_file_that_asks_too_much_is_refused(source):
    (error,) = read(source).errors

    assert "more than" in error.message


def test_modules_that_import_each_other_are_read():
    dag, value = argument("from a import X", "X", dags__a="from b import X, Y\nZ = Y", dags__b="from a import X\nY = 1")

    assert (value.kind, dag.unknowns) == ("code", ("X",))


def test_half_a_character_in_a_key_is_named():
    (error,) = read("with DAG('d', default_args={'a\\ud800': 1}):\n    FileSensor(task_id='w')").errors

    assert "'\\ud800', which is half a character" in error.message
