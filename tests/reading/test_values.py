"""Each value is checked against Python itself: the test runs its own source, and then what the reader made of it."""

from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.reading.source import argument, evaluate, levels, only_dag, only_sensor

IMPORTS = "import os\nfrom datetime import datetime, timedelta\n"


def in_python(setup, expression):
    namespace = {"__name__": "main"}
    exec(IMPORTS + dedent(setup), namespace)
    return eval(expression, namespace)


KNOWN = [
    ("", "60 * 60 * 2 - 1"),
    ("A, (B, *C) = 1, (2, 3, 4)", "[A, B, C]"),
    ("T = 'orders'", "f'{T!r:>10}/{3:03d}/{T=}' 'x{{'"),
    ("", "'{}/{name}/{0}'.replace('{0}', '').format('a', name='b')"),
    ("", "'%s-%03d%%' % ('a', 7) + '%(k)s' % {'k': 1}"),
    ("", "'/'.join(p.upper() for p in ['a', 'b', ''] if p)"),
    ("", "os.path.join('a', 'b.csv')"),
    ("", "(timedelta(hours=1) * 2 + timedelta(minutes=-5)).total_seconds()"),
    ("D = {'a': 1}\nD.update(b=2)\nD['c'] = D.pop('a')\nD.setdefault('b', 9)", "{**D, 'z': D.get('q', 0)}"),
    ("L = [3, 1]\nM = L\nM += [2]\nM.sort(reverse=True)", "L[:2]"),
    ("import copy\nA = {'x': [1]}\nB = copy.deepcopy(A)\nB['x'].append(2)", "[A, B]"),
    ("def f(a, b=2, *r, c, **k):\n    return [a, b, list(r), c, k]", "f(1, 3, 4, c=5, d=6)"),
    ("N = 0\ndef bump():\n    global N\n    N += 1\nbump(); bump()", "N"),
    ("def g():\n    yield 1\n    yield from [2, 3]", "list(g())"),
    ("n = 0\nwhile n < 5:\n    n += 2", "n"),
    ("for i in range(9):\n    if i % 2: continue\n    if i > 4: break\nelse:\n    i = 0", "i"),
    ("match 'b':\n    case 'a': R = 1\n    case 'b' | 'c': R = 2\n    case _: R = 3", "R"),
    ("", "dict(zip('ab', enumerate(sorted(['y', 'x'], key=str.upper if 0 else None), 1)))"),
    ("from functools import reduce\nimport operator", "reduce(operator.iadd, [[1], [2]], []) + sum([[3]], [])"),
    (
        "class C:\n    base = 'b'\n    def __init__(s, n): s.n = n\n    @property\n    def p(s): return s.base + s.n",
        "C('x').p",
    ),
    (
        "from dataclasses import dataclass, field\n"
        "@dataclass\nclass C:\n    a: int\n    b: list = field(default_factory=list)",
        "[C(1).a, C(2).b]",
    ),
    ("import enum\nclass E(enum.Enum):\n    A = 'a'\n    B = 'b'", "[e.value for e in E if e != E.A] + [E('a').name]"),
    ("try:\n    X = 1\nexcept ImportError:\n    X = 2", "X"),
    ("from collections import namedtuple\nP = namedtuple('P', 'a, b')\nx, y = P(1, 2)", "[P(3, b=4).b, x, y]"),
    ("from collections import defaultdict\nD = defaultdict(list)\nD['a'].append(1)", "[D['a'], D['b'], len(D)]"),
    ("import pydantic\nclass C(pydantic.BaseModel):\n    a: str\n    b: int = 2", "[C(a='x').a, C(a='x').b]"),
    ("class C:\n    a = 1", "[getattr(C, 'a', 2), getattr(C(), 'b', 2), hasattr(C, 'b')]"),
    ("import re", "re.sub(r'[^a-z]+', '_', 'a.-b')"),
    ("name = 'a'", "'{name}'.format(**locals())"),
    ("if __name__ == '__main__':\n    X = 1\nelse:\n    X = 2", "X"),
]


@pytest.mark.parametrize(("setup", "expression"), KNOWN)
def test_a_value_that_the_source_settles_is_worked_out(setup, expression):
    dag, value = argument(setup, expression)

    assert value.kind in ("constant", "list", "dict")
    assert value.names == ()
    assert evaluate(dag, value) == in_python(setup, expression)


STAGE = "STAGE = os.environ['STAGE']\n"
UNKNOWN = [
    ("", "f'{STAGE}/\"x\"/{{y}}\\n' + STAGE.upper()"),
    ("", "'{0:>6}|{0!r}|{1[k]}'.format(STAGE, {'k': STAGE}) + '%5s' % STAGE"),
    ("", "60 * (5 if STAGE == 'prod' else 1) - -1"),
    ("if STAGE == 'prod':\n    T = 1\nelif STAGE == 'dev':\n    T = 2\nelse:\n    T = 3", "T"),
    ("T = 1\nif STAGE == 'prod':\n    T += 1\n    T *= 5", "T"),
    ("if STAGE == 'prod':\n    T = os.environ['ONLY_IN_PROD']\nelse:\n    T = 'none'", "T"),
    ("D = {'a': 1}\nif STAGE == 'prod':\n    D['a'] = 2\n    D['b'] = 3", "[D, D.get('b', 0), 'b' in D]"),
    ("D = {'a': 1}\nif STAGE == 'prod':\n    D.pop('a')", "D"),
    ("D = {'a': 1} if STAGE == 'prod' else {'b': 2}\nD['c'] = 3", "D"),
    ("L = [1]\nif STAGE == 'prod':\n    L.append(2)", "[L, len(L)]"),
    ("L = []\nfor c in STAGE:\n    if c != 'o':\n        L.append(c * 2)", "L"),
    ("D = {'p': 0}\nD[STAGE[0]] = 1", "D['p']"),
    ("D = {'p': 0}\nfor c in STAGE:\n    D['p'] = c", "D['p']"),
    ("import json\nD = {'p': 0, **json.loads('{\"%s\": 1}' % STAGE[0])}", "D['p']"),
    ("n = 0\nfor c in STAGE:\n    n += 1", "n"),
    ("n = 0\nfor c in 'prd':\n    if c in STAGE:\n        continue\n    n += 1", "n"),
    ("for c in 'xod':\n    if c in STAGE:\n        break", "c"),
    ("try:\n    T = int(os.environ['ONLY_IN_PROD'])\nexcept KeyError:\n    T = 7", "T"),
    ("T = 7\ntry:\n    T = int(os.environ['ONLY_IN_PROD'])\nexcept KeyError:\n    pass", "T"),
    ("def f():\n    try:\n        return os.environ['ONLY_IN_PROD']\n    except KeyError:\n        return 'no'", "f()"),
    ("def f(s):\n    if s == 'prod':\n        return {'a': 1}\n    return {'a': 2}", "f(STAGE)['a']"),
    ("def f(s):\n    for c in s:\n        if c == 'o':\n            return 1\n    return 2", "f(STAGE)"),
    ("def twice(f):\n    return lambda: f() * 2\n@twice\ndef one():\n    return 1", "one()"),
    ("N = 2", "[c * N for c in STAGE if c != 'o']"),
    ("import pydantic\nclass C(pydantic.BaseModel):\n    a: int", "C(a='1').a"),
    ("a, *b = STAGE", "[a, b]"),
    ("import collections\nQ = collections.deque()\nQ.append(STAGE)", "list(Q)"),
    ("class C:\n    def __init__(s):\n        s.n = 1\n        if STAGE == 'prod':\n            s.n = 2", "C().n"),
    ("", "STAGE == 'prod' and 'a' or 'b'"),
]


@pytest.mark.parametrize("stage", ["prod", "dev"])
@pytest.mark.parametrize(("setup", "expression"), UNKNOWN)
def test_a_value_that_depends_on_the_environment_is_carried_as_equal_code(setup, expression, stage, monkeypatch):
    dag, value = argument(STAGE + setup, expression)
    monkeypatch.setenv("STAGE", stage)
    if stage == "prod":
        monkeypatch.setenv("ONLY_IN_PROD", "3")

    assert value.kind != "constant"
    assert "manual" not in levels(dag, value)
    assert evaluate(dag, value) == in_python(STAGE + setup, expression)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(), st.text())
def test_any_text_around_an_unknown_piece_stays_text(before, after):
    dag, value = argument("", f"{before!r} + os.sep + {after!r}")

    assert evaluate(dag, value) == f"{before}/{after}"


@pytest.mark.parametrize(
    ("expression", "kind", "code", "data"),
    [
        ("timedelta(seconds=7200)", "duration", "timedelta(hours=2)", 7200),
        ("-timedelta(days=1, minutes=30)", "duration", "timedelta(days=-1, minutes=-30)", -88200),
        ("pendulum.duration(minutes=5)", "duration", "timedelta(minutes=5)", 300),
        ("datetime(2024, 1, 2, 3)", "datetime", "datetime(2024, 1, 2, 3)", "2024-01-02T03:00:00"),
        ("State.SUCCESS", "constant", "'success'", "success"),
        ("TriggerRule.NONE_FAILED", "constant", "'none_failed'", "none_failed"),
        ("State.FAILED.value", "constant", "'failed'", "failed"),
        ("WeekDay.MONDAY", "constant", "'Monday'", "Monday"),
        ("(1,)", "list", "(1,)", None),
        ("os.path.basename(__file__).replace('.py', '')", "constant", "'main'", "main"),
        ("Path(__file__).resolve().parent.name", "constant", "'dags'", "dags"),
    ],
)
def test_known_values_have_one_spelling(expression, kind, code, data):
    _, value = argument("", expression)

    assert (value.kind, value.code, value.data, value.source) == (kind, code, data, expression)


@pytest.mark.parametrize(
    "start",
    [
        "pendulum.datetime(2024, 7, 1, tz='Europe/Paris')",
        "datetime(2024, 7, 1, tzinfo=pendulum.timezone('Europe/Paris'))",
        "datetime(2024, 7, 1).replace(tzinfo=ZoneInfo('Europe/Paris'))",
        "pendulum.parse('2024-07-01', tz='Europe/Paris')",
    ],
)
def test_a_start_date_carries_its_zone(start):
    value = only_dag(f"DAG('d', default_args={{'start_date': {start}}})").arguments["start_date"]

    assert (value.data, value.zone) == ("2024-07-01T00:00:00+02:00", "Europe/Paris")


def test_default_args_merge_from_dag_to_group_to_task():
    sensor = only_sensor("""
        with DAG("d", default_args={"timeout": 1, "retries": 1, "mode": "poke", "poke_interval": 1}):
            with TaskGroup("g", default_args={"retries": 2, "mode": "reschedule", "poke_interval": 2}):
                FileSensor(task_id="wait", default_args={"retries": 3}, poke_interval=4)
    """)

    found = {name: (value.data, value.inherited) for name, value in sensor.arguments.items() if name != "task_id"}
    assert found == {
        "timeout": (1, True),
        "retries": (3, True),
        "mode": ("reschedule", True),
        "poke_interval": (4, False),
    }


def test_default_args_are_copied_when_the_dag_is_made():
    sensor = only_sensor("""
        defaults = {"timeout": 1}
        with DAG("d", default_args=defaults):
            defaults["timeout"] = 2
            FileSensor(task_id="wait")
    """)

    assert sensor.arguments["timeout"].data == 1


def test_an_attribute_set_later_replaces_the_argument():
    assert only_sensor("wait = FileSensor(task_id='w', timeout=1)\nwait.timeout = 2").arguments["timeout"].data == 2


@pytest.mark.parametrize(
    "source",
    [
        "with DAG('d', default_args=Variable.get('x', deserialize_json=True)): FileSensor(task_id='w')",
        "FileSensor(task_id='w', **Variable.get('x', deserialize_json=True))",
        "from ours import tune\nd = {'retries': 1}\ntune(d)\nwith DAG('d', default_args=d): FileSensor(task_id='w')",
        "from ours import dag\nFileSensor(task_id='w', dag=dag)",
    ],
)
def test_arguments_that_cannot_be_read_are_flagged(source):
    assert [finding.level for finding in only_sensor(source).findings] == ["review"]


def test_a_dict_handed_to_unread_code_is_no_longer_known():
    dag, value = argument("from ours import tune\nD = {'a': 1}\ntune(D)", "D['a']")

    assert value.kind == "code"
    assert levels(dag, value) == {"review"}


def test_a_shared_sensor_config_is_followed():
    _, value = argument(
        "from truthound_airflow import SensorConfig\nC = SensorConfig(poke_interval=5)", "C.poke_interval"
    )

    assert value.data == 5


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("'a/{{ ds }}'", "a/2024-01-02"),
        ("f'{os.sep}{{{{ ds }}}}'", "/2024-01-02"),
        ("{'k': ['{{ ds }}', 1]}", {"k": ["2024-01-02", 1]}),
        ("os.path.join(os.sep, '{{ ds }}')", "/2024-01-02"),
        ("'{{ ds }}' if os.sep else 'none'", "2024-01-02"),
    ],
)
def test_a_template_is_translated_wherever_it_stands(expression, expected):
    dag, value = argument(f"KEY = {expression}", "KEY")

    assert value.rendered.findings == ()
    assert evaluate(dag, value.rendered, ds="2024-01-02") == expected


def test_a_template_that_code_works_on_is_flagged():
    _, value = argument("", "(os.sep + '{{ ds }}').upper()")

    assert [finding.level for finding in value.rendered.findings] == ["review"]


def test_a_template_that_carried_code_returns_is_flagged():
    setup = "def key():\n    try:\n        return os.environ['KEY']\n    except KeyError:\n        return '{{ ds }}'"

    assert [finding.level for finding in argument(setup, "key()")[1].rendered.findings] == ["review"]


def test_a_carried_call_that_reads_a_name_which_changes_later_is_flagged():
    assert levels(*argument("N = 'A'\ndef f():\n    return os.getenv(N)\nfirst = f()\nN = 'B'", "first")) == {"review"}
