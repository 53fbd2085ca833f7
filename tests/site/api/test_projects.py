"""Keeping a project in step with its repository."""

import re
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from huey.contrib.djhuey import HUEY

from advisor.reading import intake
from migrations_app.models import Approval, Sensor, Stage
from migrations_app.operations import review, uploads
from tests.site.samples import ORDERS, REPORT, repository, unzipped, zip_of

JSON = "application/json"
MANUAL = Path(__file__).parents[3] / "docs/api.md"


def zipped(files):
    return {"files": SimpleUploadedFile("repo.zip", zip_of(files))}


def test_upload_answer_upload_again_and_export(api, owner, signed_in):
    project = api.post("/api/projects", {"name": "Warehouse", "work_pool": "etl"}, JSON).json()
    base = f"/api/projects/{project['id']}"
    first = api.post(f"{base}/plans", {**zipped({"dags/orders.py": ORDERS}), "name": "main"})
    assert (first.status_code, first.json()["state"], first.json()["sensors"]["same"]) == (201, "done", 2)
    assert api.get(first["Location"]).json() == first.json()
    [plan] = api.get(base).json()["plans"]
    assert (plan["name"], plan["id"]) == ("main", first.json()["plan"])

    top, _ = api.get(f"{base}/sensors").json()["sensors"]
    assert (top["rank"], top["class"], top["timeout"], top["pattern"]) == (1, "S3KeySensor", 7200, "poll")
    answered = api.patch(f"/api/sensors/{top['id']}/answers", {"human": True, "seen": top["version"]}, JSON).json()
    assert answered["pattern"] == "suspend" and "suspend_flow_run" in answered["code"]

    later = {"dags/orders.py": ORDERS.replace("wait_for_returns", "wait_for_refunds").replace("7200", "3600")}
    again = api.post(f"/api/plans/{plan['id']}/uploads", zipped(later)).json()
    assert (again["version"], again["sensors"]) == (2, {"same": 0, "new": 1, "changed": 1, "removed": 1})
    [changed] = api.get(f"{base}/sensors?since=changed").json()["sensors"]
    assert (changed["id"], changed["answers"], changed["timeout"]) == (top["id"], {"human": True}, 3600)
    [removed] = api.get(f"{base}/sensors?since=removed").json()["sensors"]
    assert api.get(f"/api/sensors/{removed['id']}").json()["code"] is None

    export = api.get(f"{base}/export.zip").content
    assert export == signed_in(owner).get(reverse("export_project", args=[project["id"]])).content
    assert export == api.get(f"/api/plans/{plan['id']}/export.zip").content
    assert "name: etl" in unzipped(export)["prefect.yaml"]


def test_the_same_source_again_makes_no_new_version(api, plan):
    url, same = f"/api/plans/{plan.pk}/uploads", {"source": ORDERS, "filename": "orders.py"}
    unchanged = api.post(url, same, JSON)
    assert (unchanged.status_code, unchanged.json()["version"]) == (200, 1)
    added = api.post(url, {"source": REPORT, "filename": "report.py", "keep": True}, JSON).json()
    assert added["sensors"] == {"same": 2, "new": 1, "changed": 0, "removed": 0}
    assert api.post(url, {**same, "seen": 1}, JSON).status_code == 409


@pytest.mark.django_db(transaction=True)
def test_a_large_upload_is_a_job_and_a_revert_behind_it_still_wins(api, plan, settings, monkeypatch):
    settings.INLINE_FILES, queue = 1, []
    monkeypatch.setattr(HUEY, "enqueue", queue.append)
    url = f"/api/plans/{plan.pk}/uploads"
    job = api.post(url, zipped(repository(2)))
    assert (job.status_code, job.json()["state"], job.json()["sensors"]) == (202, "queued", None)
    queue.pop().execute()
    assert api.get(job["Location"]).json()["sensors"]["new"] == 4

    job = api.post(url, zipped(repository(3)))
    assert api.post(url, zipped(repository(2))).status_code == 202
    queue.pop().execute()
    queue.pop().execute()
    assert "later upload" in api.get(job["Location"]).json()["failure"]
    assert plan.sensors.present().count() == 4


def test_an_unreadable_upload_names_the_line_and_changes_nothing(api, plan):
    reply = api.post(f"/api/plans/{plan.pk}/uploads", {"source": "from airflow import DAG\ndef (:"}, JSON)
    assert (reply.status_code, reply.json()["errors"][0]["line"]) == (400, 2)
    assert plan.uploads.count() == 1


def test_an_answer_keeps_the_others_and_a_stale_one_is_a_conflict(api, sensor):
    url = f"/api/sensors/{sensor.pk}/answers"
    api.patch(url, {"wait": "long", "push": False}, JSON)
    assert api.patch(url, {"freed": True, "push": None}, JSON).json()["answers"] == {"wait": "long", "freed": True}
    stale = api.patch(url, {"human": True, "seen": sensor.version}, JSON)
    assert stale.status_code == 409 and "owner changed this sensor" in stale.json()["error"]


def test_a_bulk_answer_is_all_or_nothing_and_stays_in_its_project(api, project, plan, outsider):
    foreign = uploads.start_plan(outsider.memberships.get().project, intake.from_paste(REPORT), outsider).plan
    url, ids = f"/api/projects/{project.pk}/answers", [row.pk for row in plan.sensors.all()]
    assert api.patch(url, {"human": True, "sensors": [*ids, foreign.sensors.get().pk]}, JSON).status_code == 400
    assert not Sensor.objects.filter(pattern="suspend").exists()
    assert api.patch(url, {"human": True, "sensors": ids}, JSON).json() == {"changed": 2}
    assert project.bulk_answers.count() == 1


def test_the_inventory_pages_and_refuses_a_filter_that_it_does_not_know(api, project, plan):
    url = f"/api/projects/{project.pk}/sensors"
    page = api.get(url, {"offset": 1, "limit": 1}).json()
    assert (page["count"], [row["task_id"] for row in page["sensors"]]) == (2, ["wait_for_returns"])
    assert api.get(url, {"q": "s3key"}).json()["count"] == 1
    for query in ({"status": "done"}, {"statsu": "manual"}, {"limit": 0}):
        assert next(iter(query)) in api.get(url, query).json()["error"]


def test_an_approved_sensor_comes_as_it_was_approved(api, sensor, owner):
    review.review(sensor, owner, stage=Stage.APPROVED, assignee=owner, rationale="")
    Approval.objects.update(json=bytes(Approval.objects.get().json).replace(b"retries=24", b"retries=23"))
    shown = api.get(f"/api/sensors/{sensor.pk}").json()
    assert (shown["approved"], shown["assignee"]) == (True, "owner") and "retries=23" in shown["code"]


def test_settings_change_one_at_a_time(api, project):
    url = f"/api/projects/{project.pk}/settings"
    api.patch(url, {"airflow": "2.9"}, JSON)
    changed = api.patch(url, {"prefect": "cloud"}, JSON).json()["settings"]
    assert (changed["airflow"], changed["prefect"]) == ("2.9", "cloud")
    assert api.patch(url, {"airflow": None, "seen": 1}, JSON).status_code == 409
    assert "credentials" in api.patch(url, {"repository": "https://me:pw@example.com/r"}, JSON).json()["error"]
    assert api.post("/api/projects", {"name": "a\0b"}, JSON).status_code == 400


def test_the_manual_lists_every_route(client):
    paths = client.get("/api/openapi.json").json()["paths"]
    routes = {f"{method.upper()} {re.sub(r'{.*}', '{id}', path)}" for path in paths for method in paths[path]}
    assert set(re.findall(r"(?m)^\| `(\w+ /api/\S+)`", MANUAL.read_text())) == routes
