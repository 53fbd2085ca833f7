import re
from functools import cache
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import advisor
from advisor.convert import Conversion
from advisor.estate.forecast import forecast, foreseen, packed, unpacked, verdict_of
from advisor.guide import TITLES
from advisor.model import Answers, Target
from advisor.sensors import families
from tests.converting import SAMPLES, read

CROWDED = """\
from datetime import datetime, timedelta
from airflow import DAG

with DAG("crowded", schedule="@daily", start_date=datetime(2024, 1, 1), dagrun_timeout=timedelta(hours=9)):
    ExternalTaskSensor(task_id="a", external_dag_id="noon", retries=2, mode="reschedule")
    S3KeySensor(task_id="b", bucket_key="s3://in/{{ ds }}", execution_timeout=timedelta(hours=1), mode="reschedule")
    ExternalTaskSensor(task_id="c", external_dag_id="elsewhere", check_existence=True)
    FileSensor(task_id="d", filepath="/d", timeout=60) >> FileSensor(task_id="e", filepath="/e", soft_fail=True)

with DAG("noon", start_date=datetime(2024, 1, 1), schedule="0 12 * * *"):
    TimeDeltaSensor(task_id="f", delta=timedelta(hours=2))

with DAG("by_hand", schedule=None):
    FileSensor(task_id="g", filepath="/{{ ds }}")
    GCSObjectExistenceSensor(task_id="h", bucket="in", object="h")
    ApprovalOperator(task_id="i", subject="Go on?")
"""
TARGETS = [Target(), Target(airflow="2.9"), Target(airflow="3")]
maybe = st.none() | st.booleans()
any_answers = st.builds(
    Answers,
    wait=st.sampled_from([None, "short", "long"]),
    push=maybe,
    human=maybe,
    freed=maybe,
    pattern=st.sampled_from([None, None, *TITLES]),
    event_form=st.sampled_from([None, "start", "wake"]),
    upstream_on_airflow=st.booleans(),
    typical_wait=st.sampled_from([None, 5.0, 9000.0]),
)


@cache
def dags_in(corpus):
    sources = {
        "crowded": CROWDED,
        "sample": (SAMPLES / "seven_sensors.py").read_text(),
        "examples": {f"{family.name}.py": family.example for family in families()},
    }
    return {dag.dag_id or dag.key: dag for dag in read(sources[corpus]).dags}


@cache
def stored(corpus, name, target):
    dags = dags_in(corpus)
    return unpacked(packed({name: forecast(dags[name], target, dags)}))[name]


@pytest.mark.parametrize(("corpus", "rounds"), [("crowded", 120), ("sample", 30), ("examples", 8)])
def test_a_forecast_says_what_the_engine_says(corpus, rounds):
    dags, known = dags_in(corpus), []

    @settings(derandomize=True, deadline=None, max_examples=rounds)
    @given(st.sampled_from(TARGETS), st.lists(any_answers, min_size=12, max_size=12))
    def compare(target, drawn):
        for number, (name, dag) in enumerate(dags.items()):
            answers = {}
            for place, sensor in enumerate(dag.sensors, number):
                own = drawn[place % len(drawn)]
                on_airflow = own.upstream_on_airflow and sensor.base == "ExternalTaskSensor"
                answers[sensor.key] = msgspec.structs.replace(own, upstream_on_airflow=on_airflow)
            verdicts = foreseen(stored(corpus, name, target), list(answers.values()))
            known.append(verdicts is not None)
            if verdicts is not None:
                conversion = Conversion(dag, answers, target, dags)
                assert verdicts == [verdict_of(conversion.assess(key)) for key in answers]

    compare()
    assert sum(known) > 0.9 * len(known)


def test_what_was_not_foreseen_is_left_to_the_engine():
    assert foreseen(stored("crowded", "noon", Target()), [Answers(upstream_on_airflow=True)]) is None
    [dag] = read('TimeSensor(task_id="t", target_time=time(23))').dags
    assert foreseen(forecast(dag, Target(), {}), [Answers()]) is None


def test_no_other_rule_reads_an_answer_past_the_guide():
    """One that does must be named in READ_ANSWERS."""
    root = Path(advisor.__file__).parent
    read_in = {
        path.stem
        for path in (*root.glob("sensors/**/*.py"), *root.glob("writing/*.py"))
        if re.search(r"\.answers\b(?!\.upstream_on_airflow)|\banswers\.(?!get|upstream_on_airflow)\w", path.read_text())
    }
    assert read_in == {"time_of_day"}
