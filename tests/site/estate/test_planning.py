"""Run history, the graph, half-way states, the checklist and the exports."""

import subprocess

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from advisor.reading import intake
from migrations_app.estate import drawing
from migrations_app.estate.models import RunHistory
from migrations_app.models import Sensor, Stage
from migrations_app.operations import projects, review, uploads
from tests.estate.runs import SOURCE, csv_of
from tests.site.estate.conftest import sent
from tests.site.estate.generated import dag_file, repository
from tests.site.samples import unzipped


def history_form(text):
    return {"history": SimpleUploadedFile("runs.csv", text.encode())}


@pytest.fixture
def small(project, owner):
    return uploads.start_plan(project, intake.from_paste(SOURCE), owner).plan


def test_ranking_peak_and_hours_freed_equal_those_worked_out_on_paper(small, visit, owner):
    def figures():
        page = visit("waiting").context
        return page["chart"].before.peak, page["chart"].after.peak, page["estate"].totals.freed

    assert "upper bounds" in visit("waiting").text
    top = visit("waiting", form=history_form(csv_of())).context["top"]
    assert [(entry.task_id, entry.cost.daily) for entry in top] == [
        *[("parked", 13500), ("slow", 5100), ("often", 300), ("never_ran", 600)]
    ]
    assert small.sensors.get(task_id="often").answers.typical_wait == 150
    assert figures() == (2, 2, 0)
    visit("answer_together", "?q=slow", {"freed": "yes"})
    assert figures() == (2, 1, 5100)
    visit("answer_together", "?q=parked", {"pattern": "poll"})
    assert figures() == (2, 2, 5100 - 13500) and "Worker time added" in visit("waiting").text
    review.review(small.sensors.get(task_id="parked"), owner, stage=Stage.WONT_MIGRATE, assignee=None, rationale="")
    assert figures() == (2, 1, 5100)


def test_a_refused_history_leaves_the_earlier_one_and_removing_it_restores_the_bounds(small, visit):
    visit("waiting", form=history_form(csv_of()))
    refused = visit("waiting", form=history_form(csv_of(lambda at: f"03/04/2024 {at:%H:%M}")))
    assert refused.status_code == 400 and "day first or month first" in refused.text and refused.context["chart"]
    assert visit("remove_run_history", form={}).context["top"][0].task_id == "often"
    assert not [sensor for sensor in small.sensors.all() if sensor.answers_json]


def test_a_drafts_history_follows_it_into_a_project(client, project, owner):
    client.post("/", {"source": SOURCE})
    plan = Sensor.objects.first().plan
    client.post(reverse("waiting", args=[plan.project_id]), history_form(csv_of()))
    projects.save_into(plan, project, owner)
    assert RunHistory.objects.get().project == project


def test_the_order_shows_waves_cycles_and_missing_upstreams(project, owner, visit, monkeypatch):
    looped = {"dags/stock_0001.py": dag_file(1).replace("mainframe_export", "stock_0005")}
    uploads.start_plan(project, sent(repository(8) | looped), owner)
    page = visit("order").context
    assert [(dags, sensors) for _, dags, sensors, _ in page["waves"]] == [(5, 15), (3, 9)]
    assert page["estate"].graph.cycles == [["stock_0001", "stock_0005"]]
    assert page["missing"] == [("mainframe_export", 3)]
    assert {each["dag_id"] for each in page["needless"]} == {"sales_0004", "billing_0006", "support_0007"}
    nodes = page["drawing"].nodes
    assert len({(node.x, node.y) for node in nodes.values()}) == 9
    assert nodes["mainframe_export"].x < nodes["stock_0001"].x < nodes["sales_0004"].x
    monkeypatch.setattr(drawing, "MOST_DRAWN", 5)
    assert "too many linked DAGs" in visit("order").text
    assert list(visit("order", "?dag=sales_0004").context["drawing"].nodes) == ["stock_0001", "sales_0004"]
    assert "no DAG named nope" in visit("order", "?dag=nope").text


def test_sensors_wait_on_airflow_until_their_upstream_has_moved(estate, visit, owner):
    page = visit("answer_together", "?upstream=stock_0001", {"upstream_on_airflow": "yes", "halfway": ""})
    assert sum(sensor.answers.upstream_on_airflow for sensor in estate.sensors.all()) == 4
    assert page.context["estate"].totals.exceptions == page.context["estate"].totals.decided == 0
    assert ">switch back<" not in page.text and "Wait on Prefect" in page.text
    for sensor in estate.sensors.filter(dag_id="stock_0001"):
        review.review(sensor, owner, stage=Stage.MIGRATED, assignee=None, rationale="")
    assert ">switch back<" in visit("halfway").text


def test_a_dags_patch_applies_to_the_uploaded_folder(project, owner, visit, tmp_path):
    (tmp_path / "dags").mkdir()
    for path, text in repository(2).items():
        (tmp_path / path).write_bytes(text.replace("\n", "\r\n").encode())
    plan = uploads.start_plan(project, intake.from_paths([tmp_path]), owner).plan
    assert "two triggerers" in visit("halfway", "?dag=stock_0001").text
    diff = visit.client.get(reverse("airflow_patch", args=[plan.pk]), {"dag": "stock_0001"}).content
    subprocess.run(["git", "apply"], input=diff, cwd=tmp_path, check=True, capture_output=True)
    patched = (
        dag_file(1).replace("7200,\n", "7200,\n        deferrable=True,\n").replace("=600", '=600, mode="reschedule"')
    )
    assert (tmp_path / "dags/stock_0001.py").read_bytes() == patched.replace("\n", "\r\n").encode()
    assert (tmp_path / "dags/sales_0000.py").read_text() == dag_file(0)


def test_two_people_tick_without_undoing_each_other(sensor, owner, editor, signed_in):
    url = reverse("tick", args=[sensor.pk])
    for user, step, done in [(owner, "pinned", "yes"), (editor, "alert", "yes"), (editor, "pinned", "yes")]:
        signed_in(user).post(url, {"step": step, "done": done})
    assert dict(sensor.ticks.values_list("step", "by__username")) == {"pinned": "owner", "alert": "editor"}
    page = signed_in(owner).post(url, {"step": "alert", "done": "no"}, follow=True)
    assert page.text.count('aria-checked="true"') == 1 and "1 of 6" in page.text


def test_each_export_holds_its_scope_and_is_the_same_bytes_again(estate, project, visit):
    sensor = estate.sensors.get(dag_id="sales_0000", task_id="wait_for_files")
    files = {}
    for route, subject in (("export_sensor", sensor), ("export_dag", sensor), ("export_project", project)):
        first, second = (visit.client.get(reverse(route, args=[subject.pk])).content for _ in range(2))
        assert first == second
        files[route] = unzipped(first)
    alone = "".join(files["export_sensor"].values())
    assert "def wait_for_files" in alone and "wait_for_rows" not in alone
    assert {"prefect.yaml", "requirements.txt"} <= files["export_sensor"].keys()
    assert "def wait_for_rows" in files["export_dag"]["flows/sales_0000.py"]
    assert ["flows/stock_0001.py" in each for each in files.values()] == [False, False, True]
