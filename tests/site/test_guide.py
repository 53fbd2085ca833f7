"""Answering on a sensor's page."""

import html
import itertools
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st

from advisor.model import Answers
from advisor.reading import intake
from migrations_app.highlighting import highlight
from migrations_app.models import Sensor
from migrations_app.operations import answers, uploads
from tests.site.samples import BARE, REPORT, repository


@pytest.fixture
def post(signed_in, editor):
    client = signed_in(editor)

    def send(sensor, route="answer", **data):
        response = client.post(reverse(route, args=[sensor.pk]), data, follow=True)
        sensor.refresh_from_db()
        return response

    return send


def test_all_sixteen_answers_reach_their_pattern_and_the_picture_agrees(post, sensor):
    for wait, push, human, freed in itertools.product(("short", "long"), *[("yes", "no")] * 3):
        page = post(sensor, wait=wait, push=push, human=human, freed=freed)
        long, freed = wait == "long", freed == "yes"
        rows = {"suspend": human == "yes", "event": push == "yes" and (long or freed), "reschedule": long and freed}
        expected = next((pattern for pattern, fits in rows.items() if fits), "poll")
        assert sensor.pattern == expected
        assert re.findall(r'(?s)class="on end">.*?>(\w+)</text>\s*</g>', page.text) == [expected.title()]


def test_an_untouched_question_keeps_following_its_suggestion(post, sensor):
    post(sensor, wait="long", suggested_wait="long", freed="yes", suggested_freed="no")
    assert sensor.answers == Answers(freed=True)


def test_a_picked_pattern_lasts_until_an_answer_changes(post, sensor):
    assert "Your pick" in post(sensor, pattern="event").text
    post(sensor, event_form="start")
    assert (sensor.pattern, sensor.answers.event_form) == ("event", "start")
    post(sensor, human="yes")
    assert sensor.pattern == "suspend"
    post(sensor, reset="yes")
    assert sensor.answers == Answers()


@pytest.mark.parametrize("data", [{"wait": "yes"}, {"push": "maybe"}, {"pattern": "\0"}, {"event_form": ""}])
def test_an_impossible_answer_is_refused(post, sensor, data):
    assert post(sensor, **data).status_code == 400
    assert (sensor.answers, sensor.version) == (Answers(), 1)


def test_quick_clicks_on_one_page_are_no_conflict_and_another_page_is(post, sensor):
    assert post(sensor, push="yes", seen=1, page="a").status_code == 200
    assert post(sensor, freed="yes", seen=1, page="a").status_code == 200
    assert post(sensor, human="yes", seen=1, page="b").status_code == 409
    assert sensor.answers == Answers(push=True, freed=True)


def test_the_page_asks_for_the_version_when_the_result_depends_on_it(post, project, owner):
    source = REPORT.replace("ExternalTaskSensor(", "FileSensor(filepath='{{ ds }}', ").replace(
        'external_dag_id="orders", ', ""
    )
    source = source.replace("external_task import ExternalTaskSensor", "filesystem import FileSensor")
    sensor = uploads.start_plan(project, intake.from_paste(source), owner).plan.sensors.get()
    assert "Which Airflow does this run on?" in post(sensor).text and sensor.status == "manual"
    assert post(sensor, "sensor_settings", airflow="two").status_code == 400
    page = post(sensor, "sensor_settings", airflow="3")
    assert "Which Airflow" not in page.text and sensor.status != "manual"
    assert 'name="data_intervals"' in page.text


def test_a_dag_of_one_task_still_offers_its_whole_flow(project, owner, signed_in):
    source = "with DAG('d', schedule=None, on_failure_callback=print):\n    FileSensor(task_id='w', filepath='/a')"
    sensor = uploads.start_plan(project, intake.from_paste(source), owner).plan.sensors.get()
    assert "flow_callback" in signed_in(owner).get(f"{sensor.get_absolute_url()}?tab=flow").text


def test_an_inferred_version_is_shown(post, sensor):
    assert "Airflow 2 (inferred)" in post(sensor).text


def test_only_a_wait_for_a_dag_offers_to_leave_it_on_airflow(post, sensor, project, owner):
    dependant = uploads.start_plan(project, intake.from_paste(REPORT), owner).plan.sensors.get()
    assert "stays on Airflow" not in post(sensor).text
    assert "orders stays on Airflow" in post(dependant, upstream_on_airflow=["no", "yes"]).text
    assert dependant.answers.upstream_on_airflow
    post(dependant, upstream_on_airflow="no")
    assert not dependant.answers.upstream_on_airflow


def test_each_link_to_a_line_has_its_line_in_a_long_file(post, project, owner):
    source = "from airflow import DAG\nfrom airflow.providers.amazon.aws.sensors.s3 import S3KeySensor\n"
    source += 'ARGS = {"retries": 2}\n' + "x = 1\n" * 200 + f"with DAG('d', default_args=ARGS):\n    {BARE}"
    page = post(uploads.start_plan(project, intake.from_paste(source), owner).plan.sensors.get()).text
    linked, shown = (set(re.findall(pattern, page)) for pattern in (r'href="#L(\d+)"', r'id="L(\d+)"'))
    assert linked == {"3", "205"} and linked <= shown and len(shown) < 20


def test_evidence_from_another_file_links_to_that_file(post, project, owner):
    shared = intake.from_paste('import os\n\nARGS = {"timeout": 60}\n', "shared.py")
    source = "from airflow import DAG\nfrom shared import ARGS\nfrom airflow.sensors.filesystem import FileSensor\n"
    source += "with DAG('d', default_args=ARGS):\n    FileSensor(task_id='t', filepath='/a')\n"
    plan = uploads.start_plan(project, uploads.with_files(shared, intake.from_paste(source)), owner).plan
    assert re.search(r'The timeout is 1 minute. <a [^>]*path=shared.py#L3"', post(plan.sensors.get()).text)


def test_a_bulk_answer_takes_as_many_queries_for_many_as_for_few_and_can_be_undone(project, owner):
    def queries_for(dags):
        sent = intake.Upload(tuple(intake.SourceFile(*file) for file in repository(dags).items()))
        sensors = uploads.start_plan(project, sent, owner).plan.sensors.all()
        with CaptureQueriesContext(connection) as queries:
            batch = answers.answer_many(
                project, sensors, lambda row: answers.amended(row.answers, {"human": True}), owner
            )
        assert batch.changed == sensors.filter(pattern="suspend").count() == 2 * dags
        return len(queries), batch

    few, _ = queries_for(2)
    many, batch = queries_for(30)
    assert few == many
    exception = Sensor.objects.filter(changes__batch=batch.id).first()
    answers.answer(exception, Answers(human=True, freed=True), owner)
    assert answers.undo(project, batch.id, owner).changed == 59
    assert Sensor.objects.filter(pattern="suspend").count() == 4 + 1


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.sampled_from(['"""', "'", "\n", "\n\n", "<b>", "&amp;", "#", "f'{", "\\", "\t"]) | st.text(max_size=5)),
    st.sampled_from(["python", "yaml", "bash", "json", "diff", "text"]),
)
def test_highlighting_never_changes_the_text(pieces, language):
    code = "".join(pieces) + "\n"
    assert html.unescape(re.sub(r"</?span[^>]*>", "", highlight(code, language))) == code
