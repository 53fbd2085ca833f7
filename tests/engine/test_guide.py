from itertools import product

import pytest

from advisor.model import Answers
from tests.converting import SAMPLES, convert, only_sensor, read

# The design's table, written out: (wait, push, freed) -> pattern. A human gate always suspends.
TABLE = {
    ("short", False, False): "poll",
    ("short", False, True): "poll",
    ("short", True, False): "poll",
    ("short", True, True): "event",
    ("long", False, False): "poll",
    ("long", False, True): "reschedule",
    ("long", True, False): "event",
    ("long", True, True): "event",
}
MARKS = {"poll": "def wait_for", "event": "@rescheduled", "reschedule": "@rescheduled", "suspend": "suspend_flow_run"}
FILE = "FileSensor(task_id='landed', filepath='/in/a.csv', {})"


@pytest.fixture(scope="module")
def seven():
    return read((SAMPLES / "seven_sensors.py").read_text())


@pytest.mark.parametrize(("wait", "push", "human", "freed"), list(product(("short", "long"), *[(False, True)] * 3)))
def test_every_combination_of_answers_follows_the_table(seven, wait, push, human, freed):
    conversions = convert(seven, Answers(wait, push, human, freed))
    assert len(conversions) == 7
    for conversion in conversions:
        [key] = conversion.plan.sensors
        expected = "suspend" if human else TABLE[wait, push, freed]
        if key == "past_midday" and wait == "long" and not human:
            expected = "schedule"
        assessment, listing = conversion.assess(key), conversion.snippet(key)
        assert assessment.decision.pattern == expected
        assert assessment.status != "manual"
        assert MARKS.get(expected, "") in listing.code
        assert ("triggers:" in listing.prefect_yaml) == (expected == "event")
        compile(listing.code, listing.filename, "exec")


@pytest.mark.parametrize(
    ("arguments", "suggested"),
    [
        ("timeout=900", ["short", "no", "no", "no"]),
        ("timeout=901", ["long", "no", "no", "no"]),
        ("mode='reschedule'", ["long", "no", "no", "yes"]),
        ("deferrable=True, timeout=60", ["short", "no", "no", "yes"]),
        ("default_args={'mode': 'reschedule', 'timeout': 5}", ["short", "no", "no", "yes"]),
    ],
)
def test_the_source_suggests_the_answers(arguments, suggested):
    assessment, _ = only_sensor(FILE.format(arguments))
    assert [question.suggested for question in assessment.decision.questions] == suggested


def test_history_sets_the_suggested_length():
    assessment, _ = only_sensor(FILE.format(""), Answers(typical_wait=40))
    assert assessment.decision.questions[0].suggested == "short"


def test_a_pattern_that_does_not_fit_is_not_taken_and_says_why():
    assessment, _ = only_sensor(FILE.format(""), Answers(pattern="orchestrate"))
    assert assessment.decision.pattern == "poll"
    assert {option.pattern for option in assessment.decision.options if option.unavailable} == {
        "schedule",
        "orchestrate",
    }


@pytest.mark.parametrize(
    ("schedule", "before", "form"),
    [(None, "", "start"), ("@daily", "", "wake"), (None, "EmptyOperator(task_id='a') >> ", "wake")],
)
def test_an_event_starts_only_an_unscheduled_dag_from_its_first_task(schedule, before, form):
    source = f"with DAG('d', schedule={schedule!r}):\n    {before}{FILE.format('')}"
    assert only_sensor(source, Answers(push=True), airflow="3")[0].decision.event_form == form


def test_starting_in_place_of_a_schedule_is_for_review():
    source = f"with DAG('d', schedule='@daily'):\n    {FILE.format('')}"
    assessment, listing = only_sensor(source, Answers(push=True, event_form="start"), airflow="3")
    assert assessment.status == "review"
    assert "schedules" not in listing.prefect_yaml
