"""A repository moves on, and nothing that a person entered is lost."""

import pytest
from django.urls import reverse

from advisor.limits import Refused
from advisor.model import Answers
from advisor.reading import intake
from migrations_app.models import Plan, Stage, StoredDag
from migrations_app.operations import answers, review, uploads
from migrations_app.operations.writes import Conflict
from tests.site.samples import ORDERS, REPORT


@pytest.fixture
def again(plan, owner):
    def upload(source, **options):
        uploads.upload_again(plan, intake.from_paste(source, "orders.py"), owner, **options)
        return dict(plan.sensors.values_list("task_id", "since"))

    return upload


def test_moved_lines_change_nothing(again, sensor, owner):
    review.review(sensor, owner, stage=Stage.APPROVED, assignee=None, rationale="")
    assert set(again("# A heading\n\n" + ORDERS).values()) == {""}
    line = sensor.line
    sensor.refresh_from_db()
    assert (sensor.stage, sensor.line) == (Stage.APPROVED, line + 2)


def test_new_changed_and_removed_are_marked_and_entries_stay(again, sensor, owner, plan, signed_in):
    gone = plan.sensors.get(task_id="wait_for_returns")
    for row in (sensor, gone):
        answers.answer(row, Answers(human=True), owner)
        review.review(row, owner, stage=Stage.IN_REVIEW, assignee=owner, rationale="Agreed.")
        review.comment(row, owner, "A remark.")

    marks = again(ORDERS.replace("7200", "60").replace("wait_for_returns", "wait_for_refunds"))
    assert marks == {"wait_for_orders": "changed", "wait_for_returns": "removed", "wait_for_refunds": "new"}
    assert plan.sensors.get(pk=sensor.pk).timeout == 60
    assert "A remark." in signed_in(owner).get(gone.get_absolute_url()).text

    first = plan.uploads.get(version=1)
    signed_in(owner).post(reverse("restore_upload", args=[first.pk]))
    for row in (sensor, gone):
        row.refresh_from_db()
        assert (row.pattern, row.assignee, row.rationale, row.comments.count()) == ("suspend", owner, "Agreed.", 1)
    assert (sensor.timeout, gone.since) == (7200, "new")


def test_a_change_in_a_function_that_a_sensor_calls_is_a_change(again):
    source = "import os\ndef folder():\n    return os.environ['A']\ndef path():\n    return folder()\n"
    source += "from airflow.sensors.python import PythonSensor\n"
    source += ORDERS + "    PythonSensor(task_id='check', python_callable=path)\n"
    again(source)
    assert again(source.replace("'A'", "'B'")) == {"wait_for_orders": "", "wait_for_returns": "", "check": "changed"}


def test_a_broken_or_conflicting_upload_leaves_the_plan_as_it_was(again, plan):
    with pytest.raises(Refused):
        again("def (:")
    again(ORDERS + "\n", seen=1)
    with pytest.raises(Conflict):
        again(REPORT, seen=1)
    assert (Plan.objects.get().version, plan.uploads.count(), plan.sensors.present().count()) == (2, 2, 2)


def test_a_typo_in_a_stale_edit_does_not_hide_the_conflict(again, plan, editor, signed_in):
    again(ORDERS + "\n")
    page = signed_in(editor).post(reverse("edit_source", args=[plan.pk]), {"source": "def (:", "seen": 1})
    assert page.status_code == 400 and 'name="seen" value="1"' in page.text


def test_a_reading_in_an_old_format_is_made_again_from_the_sources(sensor, owner, signed_in):
    answers.answer(sensor, Answers(human=True), owner)
    StoredDag.objects.update(json=b'{"an old": "format"}', digest="old")
    Plan.objects.update(reading_format=0)
    page = signed_in(owner).get(sensor.get_absolute_url())
    assert "Suspend for approval" in page.text
    assert list(Plan.objects.values_list("version", "sensors__since").distinct()) == [(1, "")]
    assert signed_in(owner).get(reverse("history", args=[sensor.pk])).status_code == 200


def test_a_new_engine_refills_the_columns(project, plan, owner, signed_in):
    plan.sensors.update(status="manual", pattern="event")
    Plan.objects.update(engine="earlier")
    signed_in(owner).get(project.get_absolute_url())
    assert set(plan.sensors.values_list("pattern", flat=True)) == {"poll"}
