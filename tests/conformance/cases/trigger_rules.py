"""Every trigger rule, after every pair of upstream outcomes."""

from itertools import combinations_with_replacement

from tests.conformance.case import Case, dag

IMPORTS = """
from airflow.operators.python import PythonOperator
from airflow.providers.http.sensors.http import HttpSensor

def work():
    return "worked"
"""
RULES = ["all_success", "all_failed", "all_done", "all_skipped", "one_success", "one_failed", "one_done"]
RULES += ["none_failed", "none_failed_min_one_success", "none_skipped", "always"]
# Each upstream ends at its own moment, since Airflow's verdict can depend on which it hears of first.
ENDINGS = {
    "success": 'HttpSensor(task_id="{0}", endpoint="{0}/late", poke_interval={1}, timeout=1)',
    "failed": 'HttpSensor(task_id="{0}", endpoint="never", poke_interval={1}, timeout=1)',
    "skipped": 'HttpSensor(task_id="{0}", endpoint="never", poke_interval={1}, timeout=1, soft_fail=True)',
    "upstream_failed": 'HttpSensor(task_id="before_{0}", endpoint="never", poke_interval={1}, timeout=1)'
    ' >> PythonOperator(task_id="{0}", python_callable=work)',
}


def given(world):
    for task in "ab":
        world.web.reply(f"/{task}/late", 404, 200)


def case(first, second, rules=RULES, name=None, **fields):
    lines = [f"a = {ENDINGS[first].format('a', 60)}", f"b = {ENDINGS[second].format('b', 120)}"]
    lines += [
        f'[a, b] >> PythonOperator(task_id="{rule}", python_callable=work, trigger_rule="{rule}")' for rule in rules
    ]
    name = "-".join(filter(None, [name, first, second]))
    return Case(name, dag("\n".join(lines), IMPORTS), {"a": first, "b": second}, given, **fields)


PAIRS = list(combinations_with_replacement(ENDINGS, 2))
CASES = [
    *(case(*pair) for pair in PAIRS),
    *(case(second, first) for first, second in PAIRS if first != second),
    *(case(*pair, ["all_done_min_one_success"], "only-on-3", versions=("3",)) for pair in PAIRS),
]
