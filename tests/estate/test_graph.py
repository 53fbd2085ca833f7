from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from advisor.estate.graph import graph_of
from advisor.estate.grouping import usual_answers
from advisor.estate.survey import survey
from advisor.model import Answers, Target
from tests.converting import read


def test_waves_cycles_and_missing_upstreams():
    waits = ["ba", "cb", "ca", "de", "ed", "db", "fe", "gx", "aa"]
    graph = graph_of("abcdefgh", map(tuple, waits))
    assert graph.waves == [["a", "g", "h"], ["b"], ["c", "d", "e"], ["f"]]
    assert (graph.cycles, graph.missing) == ([["d", "e"]], ["x"])
    assert {dependant + upstream for upstream, dependant in graph.essential()} == set(waits) - {"ca", "aa"}


def test_a_long_chain_is_ordinary():
    dags = [f"{n:04}" for n in range(5000)]
    assert graph_of(dags, pairwise(dags)).waves == [[dag] for dag in reversed(dags)]


def closure(pairs):
    found = set(pairs)
    for via in "abcdefgx":
        found |= {(a, d) for a, b in found if b == via for c, d in found if c == via}
    return {(a, b) for a, b in found if a != b}


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abcdefg"), st.sampled_from("abcdefgx")), max_size=14))
def test_the_order_agrees_with_reachability(waits):
    graph, reach = graph_of("abcdefg", waits), closure(waits)
    wave = {dag: number for number, dags in enumerate(graph.waves) for dag in dags}
    mutual = {(a, b) for a, b in reach if (b, a) in reach}
    assert sorted(dag for dags in graph.waves for dag in dags) == list("abcdefg")
    assert {(a, b) for cycle in graph.cycles for a in cycle for b in cycle if a != b} == mutual
    for dag in wave:
        before = [wave[b] for a, b in reach - mutual if a == dag and b != "x"]
        assert wave[dag] == max(before, default=-1) + 1
    assert closure((dependant, upstream) for upstream, dependant in graph.essential()) == reach


def facts(body):
    source = f"""
from datetime import datetime, timedelta
from airflow import DAG
from airflow.operators.empty import EmptyOperator
from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor
from airflow.sensors.external_task import ExternalTaskSensor

def on(name, **more):
    return ExternalTaskSensor(task_id=name, external_dag_id=name, **more)

with DAG("report", schedule="@daily", start_date=datetime(2024, 1, 1)):
    {body}
"""
    return survey(read(source).dags[0], Target())


def starts(body):
    return [each.starts for each in facts(body)]


def test_a_wait_need_not_exist_only_if_nothing_runs_before_or_beside_it():
    work, drop = 'EmptyOperator(task_id="work")', 'S3KeySensor(task_id="drop", bucket_key="s3://landing/{{ ds }}")'
    assert starts(f'[on("a"), on("b", execution_delta=timedelta(hours=1))] >> {work}') == ["upstream", "upstream"]
    assert starts(f"{drop} >> {work}") == ["object"]
    assert starts(f'on("a") >> on("b") >> {work}') == ["upstream", ""]
    assert starts(f'{work} >> on("a")') == starts(f'{work}; on("a")') == [""]
    assert starts(f'[on("a"), {drop}] >> {work}') == ["", ""]
    assert starts('on("a", execution_date_fn=lambda at: at)') == starts('on("a", soft_fail=True)') == [""]


def test_the_system_is_the_bucket_before_the_connection():
    def system(arguments):
        return facts(f'S3KeySensor(task_id="drop", {arguments})')[0].system

    assert system('aws_conn_id="prod", bucket_key="s3://landing/{{ ds }}"') == "landing"
    assert system('aws_conn_id="prod", bucket_name="landing", bucket_key="a/b/c/d"') == "landing"
    assert system('aws_conn_id="prod", bucket_name="{{ var.value.bucket }}", bucket_key="a"') == "prod"


def test_a_groups_answers_are_those_of_most_of_its_sensors():
    own = Answers(push=True)
    assert usual_answers([own, Answers(), own]) == own
    assert usual_answers([own, Answers()]) == Answers()
