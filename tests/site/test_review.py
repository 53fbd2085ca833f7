"""Approval, history and conflicts."""

import pytest
from django.urls import reverse

from advisor import convert
from advisor.limits import Refused
from advisor.model import Answers
from advisor.reading import intake
from migrations_app import tasks
from migrations_app.models import Approval, Plan, Stage
from migrations_app.operations import answers, projects, review, uploads
from migrations_app.operations.exports import export_files
from tests.site.samples import ORDERS

NEWER = "# written by a newer engine"


def approve(sensor, by):
    review.review(sensor, by, stage=Stage.APPROVED, assignee=None, rationale="")


def stage_of(sensor):
    sensor.refresh_from_db()
    assert Approval.objects.filter(sensor=sensor).exists() == (sensor.stage == Stage.APPROVED)
    return sensor.stage


@pytest.fixture
def upgrade(monkeypatch):
    def install():
        formatted = convert.formatted
        monkeypatch.setattr(convert, "formatted", lambda codes: [f"{code}{NEWER}\n" for code in formatted(codes)])
        Plan.objects.update(engine="earlier")

    return install


@pytest.mark.parametrize("change", ["answers", "source", "settings"])
def test_a_change_withdraws_an_approval_and_history_says_so(change, sensor, plan, project, owner, editor):
    approve(sensor, owner)
    if change == "answers":
        answers.answer(sensor, Answers(wait="short"), editor)  # also one that leaves the code as it was
    elif change == "source":
        uploads.upload_again(plan, intake.from_paste(ORDERS.replace("7200", "60"), "orders.py"), editor)
    else:
        projects.change_settings(project, {"work_pool": "big"}, editor)
    assert stage_of(sensor) == Stage.IN_REVIEW
    assert sensor.changes.get(summary__startswith="Approval withdrawn").by == editor


def test_a_change_beside_an_approved_sensor_keeps_the_approval_and_reaches_the_export(sensor, plan, project, owner):
    approve(sensor, owner)
    uploads.upload_again(plan, intake.from_paste(ORDERS.replace("returns.csv", "refunds.csv"), "orders.py"), owner)
    answers.answer(sensor, Answers(typical_wait=5000), owner)
    assert stage_of(sensor) == Stage.APPROVED
    assert "refunds.csv" in export_files(project)["flows/orders.py"]


def test_an_approved_result_outlasts_an_upgrade_until_the_newer_is_taken(sensor, project, owner, upgrade, signed_in):
    client, url = signed_in(owner), sensor.get_absolute_url()
    approve(sensor, owner)
    approved = client.get(reverse("download", args=[sensor.pk, "flow"])).text
    assert "newer result" not in client.get(url).text

    upgrade()
    page = client.get(url).text
    assert "A newer result is on offer" in page and NEWER not in page
    assert export_files(project)["flows/orders.py"] == approved
    assert client.get(reverse("download", args=[sensor.pk, "flow"])).text == approved
    assert f"+{NEWER}" in client.get(reverse("history", args=[sensor.pk])).text

    uploads.upload_again(Plan.objects.get(), intake.from_paste(ORDERS, "orders.py"), owner)
    with pytest.raises(Refused, match="share one flow"):
        approve(sensor.plan.sensors.get(task_id="wait_for_returns"), owner)
    assert stage_of(sensor) == Stage.APPROVED

    assert NEWER in client.post(reverse("take_newer", args=[sensor.pk]), follow=True).text
    assert stage_of(sensor) == Stage.IN_REVIEW


def test_history_shows_who_and_the_diff_and_restores(sensor, plan, editor, owner, signed_in, upgrade):
    answers.answer(sensor, Answers(human=True), editor)
    uploads.upload_again(plan, intake.from_paste(ORDERS.replace("orders/", "sales/"), "orders.py"), owner)
    tasks.catch_up.call_local()
    upgrade()
    first, second = sensor.changes.order_by("at")
    assert (first.by, first.summary) == (editor, "Human approval: as suggested → yes.")
    assert "suspend_flow_run" in first.diff and "sales/" not in first.diff
    assert {line[0] for line in second.diff.splitlines() if "sales/" in line} == {"+"}

    client = signed_in(owner)
    assert "suspend_flow_run" in client.get(reverse("history", args=[sensor.pk])).text
    restore = reverse("restore_answers", args=[sensor.pk, first.pk])
    assert client.post(restore, {"seen": 1}).status_code == 409
    client.post(restore)
    sensor.refresh_from_db()
    assert (sensor.answers, sensor.pattern) == (Answers(), "poll")


def test_nobody_approves_what_they_have_not_seen_and_their_words_are_kept(sensor, owner, editor, signed_in):
    answers.answer(sensor, Answers(human=True), editor)
    data = {"stage": "approved", "rationale": "Polling is fine.", "seen": 1}
    page = signed_in(owner).post(reverse("review", args=[sensor.pk]), data)
    assert page.status_code == 409 and "Polling is fine." in page.text
    assert stage_of(sensor) == Stage.TO_DO


def test_only_a_member_can_be_assigned(sensor, owner, outsider, signed_in):
    page = signed_in(owner).post(reverse("review", args=[sensor.pk]), {"stage": "to_do", "assignee": outsider.pk})
    assert page.status_code == 400 and "outsider" not in page.text
