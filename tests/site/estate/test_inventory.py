import csv
import io

import pytest
from django.urls import reverse

from advisor.model import Answers
from advisor.reading import intake
from migrations_app.estate import operations
from migrations_app.estate.views import pages
from migrations_app.models import Stage
from migrations_app.operations import answers, projects, review, teams, uploads
from tests.site.estate.conftest import PAGES, sent
from tests.site.estate.generated import dag_file, history, repository


def listed(response):
    return [(entry.dag_id, entry.task_id) for entry in response.context["selection"].entries]


def group_query(visit, title):
    return next(
        f"?group={group.likeness.id}" for group in visit("groups").context["rows"] if group.likeness.title == title
    )


def files_sensor(plan, dag_id):
    return plan.sensors.get(dag_id=dag_id, task_id="wait_for_files")


def patterns(plan):
    return dict(plan.sensors.filter(task_id="wait_for_files").values_list("dag_id", "pattern"))


@pytest.mark.parametrize(
    ("query", "count", "first"),
    [
        ("", 24, ("billing_0002", "wait_for_upstream")),
        ("?q=PARTNERS+0007", 1, ("support_0007", "wait_for_files")),
        ("?class=SqlSensor&sort=-dag", 8, ("support_0007", "wait_for_rows")),
        ("?dag=stock_0001&sort=-rank", 3, ("stock_0001", "wait_for_rows")),
        ("?upstream=stock_0001&pattern=event", 4, ("billing_0006", "wait_for_upstream")),
        ("?wave=2&only=needless", 4, ("billing_0006", "wait_for_upstream")),
        ("?sort=nonsense&only=nonsense&page=x", 24, ("billing_0002", "wait_for_upstream")),
    ],
)
def test_the_address_holds_the_view(estate, visit, query, count, first):
    found = listed(visit(query=query))
    assert (len(found), found[0]) == (count, first)


def test_similar_sensors_are_grouped_with_the_longest_waits_first(estate, visit):
    assert [(group.likeness.title, len(group.members)) for group in visit("groups").context["rows"]] == [
        ("ExternalTaskSensor on a DAG outside this project", 4),
        ("ExternalTaskSensor on a DAG in this project", 4),
        ("S3KeySensor on landing", 6),
        ("S3KeySensor on partners", 2),
        ("SqlSensor on warehouse", 8),
    ]


def test_one_set_of_answers_settles_a_group_but_for_its_exceptions(estate, visit, owner):
    own, approved, unticked = (files_sensor(estate, dag) for dag in ("sales_0000", "stock_0001", "billing_0002"))
    answers.answer(own, Answers(freed=True), owner)
    review.review(approved, owner, stage=Stage.APPROVED, assignee=None, rationale="")
    query = group_query(visit, "S3KeySensor on landing")
    page = visit("answer_together", query, {"push": "yes", "wait": "keep", "shown": unticked.pk.hex})
    assert "Answered 3 sensors: S3KeySensor on landing." in page.text
    assert {dag: pattern for dag, pattern in patterns(estate).items() if pattern != "poll"} == {
        "sales_0000": "reschedule",
        **dict.fromkeys(["sales_0004", "stock_0005", "billing_0006"], "event"),
    }
    assert len(listed(visit(query=f"{query}&only=exceptions"))) == 3
    visit("answer_together", query, {"human": "yes"})
    assert list(patterns(estate).values()).count("suspend") == 3
    visit("answer_together", query, {"human": "yes", "everyone": "on"})
    assert list(patterns(estate).values()).count("suspend") == 6


def test_undo_spares_later_answers_and_outlasts_a_history_upload(estate, visit, project, owner):
    visit("answer_together", "?class=S3KeySensor", {"push": "yes"})
    answers.answer(files_sensor(estate, "sales_0000"), Answers(human=True), owner)
    operations.take_history(project, io.BytesIO(history(8, 1).encode()), "runs.csv", owner)
    url = reverse("undo_together", args=[project.pk, project.bulk_answers.get().pk])
    assert "Undone for 7 sensors" in visit.client.post(url, follow=True).text
    assert sorted(patterns(estate).values()) == ["poll"] * 7 + ["suspend"]
    assert files_sensor(estate, "stock_0001").answers == Answers(typical_wait=1253)
    assert visit.client.post(url).status_code == 409


def test_a_bulk_answer_does_not_overwrite_what_it_has_not_seen(estate, visit, owner):
    seen = visit().context["selection"].fingerprint
    answers.answer(files_sensor(estate, "sales_0000"), Answers(freed=True), owner)
    assert visit("answer_together", form={"seen": seen, "human": "yes"}).status_code == 409
    assert "suspend" not in patterns(estate).values()


@pytest.mark.parametrize(
    ("query", "form"),
    [("", {"wait": "keep"}), ("", {"pattern": "x"}), ("?q=nothing", {"push": "yes"}), ("", {"step_done": "yes"})],
)
def test_a_bulk_answer_that_makes_no_sense_is_refused(estate, visit, query, form):
    assert visit("answer_together", query, form).status_code == 400
    assert not estate.sensors.exclude(version=1).exists()


def test_answers_ticks_and_history_stay_through_another_upload(estate, visit, project, owner):
    visit("answer_together", "?class=S3KeySensor", {"push": "yes"})
    visit("answer_together", form={"step": "pinned", "step_done": "yes"})
    operations.take_history(project, io.BytesIO(history(8, 1).encode()), "runs.csv", owner)
    files = repository(9) | {"dags/sales_0000.py": dag_file(0).replace("7200", "9000")}
    del files["dags/support_0007.py"]
    uploads.upload_again(estate, sent(files), owner)
    assert listed(visit(query="?since=changed")) == [("sales_0000", "wait_for_files")]
    assert {dag for dag, _ in listed(visit(query="?since=new"))} == {"sales_0008"}
    assert {dag for dag, _ in listed(visit(query="?since=removed"))} == {"support_0007"}
    assert "source changed since" in visit.client.get(files_sensor(estate, "sales_0000").get_absolute_url()).text

    uploads.upload_again(estate, sent(repository(8)), owner)
    entries = visit(query="?class=S3KeySensor").context["selection"].entries
    assert [(entry.pattern, entry.ticks, entry.cost.measured) for entry in entries] == [("event", 1, True)] * 8


def test_findings_are_listed_once_and_follow_an_answer(estate, visit):
    assert "nothing is left to review" in visit("findings").text
    visit("answer_together", "?only=needless", {"event_form": "start"})
    ((reason, entries),) = visit("findings").context["rows"]
    assert "in place of its schedule" in reason.message and len(entries) == 4
    visit("answer_together", f"?reason={reason.id}&dag=sales_0004", {"event_form": "", "human": "yes"})
    assert len(listed(visit(query=f"?reason={reason.id}"))) == 3


def test_a_failed_upload_does_not_hide_the_files_that_were_not_read(project, owner, visit):
    plan = uploads.start_plan(project, sent(repository(1) | {"dags/a.py": "import airflow\ndef (:"}), owner).plan
    plan.uploads.create(payload=b"", file_count=1, state="failed")
    page = visit().text
    assert "” failed." in page and "could not be read" in page


def test_the_next_page_keeps_the_view_even_after_a_refusal(estate, visit, project, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_SIZE", 5)
    refused = visit("answer_together", "?class=SqlSensor", {"wait": "keep"})
    assert f'href="{project.get_absolute_url()}?class=SqlSensor&amp;page=2"' in refused.text


def test_the_spreadsheet_and_the_report_hold_the_view(estate, visit):
    rows = list(csv.DictReader(io.StringIO(visit("spreadsheet", "?dag=sales_0004").content.decode("utf-8-sig"))))
    assert [(row["task_id"], row["waited_hours_per_day"], row["basis"], row["wave"]) for row in rows] == [
        ("wait_for_upstream", "6.0", "upper bound", "2"),
        ("wait_for_files", "2.0", "upper bound", "2"),
        ("wait_for_rows", "0.1667", "upper bound", "2"),
    ]
    assert visit("report", "?dag=sales_0004").text.count("<td>sales_0004</td>") == 3


def test_viewers_get_no_forms_and_link_holders_see_nothing_of_the_team(
    estate, project, owner, viewer, signed_in, client
):
    sensor = files_sensor(estate, "sales_0000")
    review.review(sensor, owner, stage=Stage.IN_REVIEW, assignee=viewer, rationale="")
    operations.tick(project, [sensor.pk], "pinned", True, viewer)
    client.get(teams.share(project, None, 1, owner))
    for route in PAGES:
        url = reverse(route, args=[project.pk])
        assert 'method="post"' not in signed_in(viewer).get(url).text.partition("<main")[2], route
        assert not [word for word in ("viewer", "In review", "in_review") if word in client.get(url).text], route
    assert len(listed(client.get(f"{project.get_absolute_url()}?assignee=viewer"))) == 24
    assert "viewer" not in client.get(sensor.get_absolute_url()).text


def test_every_page_opens_with_no_sensor_and_with_a_bare_one(project, owner, visit):
    assert {visit(route).status_code for route in PAGES} == {200}
    plan = uploads.start_plan(project, intake.from_paste('FileSensor(task_id="lone", filepath="/a")'), owner).plan
    assert {visit(route).status_code for route in PAGES} == {200}
    assert listed(visit()) == [("", "lone")]
    projects.set_plan_deleted(plan, True, owner)
    assert listed(visit()) == []
