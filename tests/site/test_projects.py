"""Saving, settings, renaming, exporting and deleting."""

from datetime import timedelta

import pytest
import yaml
from django.urls import reverse
from django.utils import timezone

from advisor.convert import conversions
from advisor.model import Target
from advisor.reading import intake, pool
from advisor.writing.export import export
from migrations_app import tasks
from migrations_app.models import Plan, Project, Sensor, Stage
from migrations_app.operations import projects, review, uploads
from migrations_app.operations.exports import export_files
from tests.site.samples import BARE, ORDERS, REPORT, unzipped


def test_saving_into_a_project_keeps_the_address_and_answers(project, plan, editor, signed_in):
    client = signed_in(editor)
    url = client.post("/", {"source": BARE}).url
    client.post(f"{url}answer/", {"human": "yes"})
    draft = Plan.objects.exclude(project=project).get()
    saved = client.post(f"{draft.get_absolute_url()}save/?from=0", {"name": "Orders", "project": project.pk})
    assert saved.url == url
    assert "Suspend for approval" in signed_in(editor).get(url).text
    assert list(Project.objects.all()) == [project]


def test_a_viewer_cannot_save_into_the_project(project, viewer, signed_in):
    client = signed_in(viewer)
    client.post("/", {"source": BARE})
    client.post(reverse("save_plan", args=[Plan.objects.get().pk]), {"name": "Mine", "project": project.pk})
    assert not project.plans.exists()


def test_the_download_is_the_engines_export_and_the_same_each_time(project, owner, signed_in):
    sent = uploads.with_files(intake.from_paste(ORDERS, "orders.py"), intake.from_paste(REPORT, "report.py"))
    plan = uploads.start_plan(project, sent, owner).plan
    first, second = (signed_in(owner).get(reverse("export_plan", args=[plan.pk])).content for _ in range(2))
    reading = pool.read(sent)
    assert first == second
    assert unzipped(first) == export(conversions(reading, {}, Target()), reading.modules)


def test_two_plans_with_one_dag_id_both_reach_the_export_also_when_approved(project, plan, owner):
    copy = uploads.start_plan(
        project, intake.from_paste(ORDERS.replace("returns.csv", "b.csv"), "orders.py"), owner
    ).plan
    for sensor in Sensor.objects.filter(task_id="wait_for_returns"):
        review.review(sensor, owner, stage=Stage.APPROVED, assignee=None, rationale="")
    files = export_files(project)
    first, second = (each["entrypoint"].split(":")[0] for each in yaml.safe_load(files["prefect.yaml"])["deployments"])
    assert "returns.csv" in files[first] and "b.csv" in files[second]

    projects.set_plan_deleted(plan, True, owner)
    assert "b.csv" in export_files(project)["flows/orders.py"]
    assert not copy.sensors.filter(stage=Stage.APPROVED).exists()


@pytest.mark.parametrize(
    "bad",
    [{"airflow": "2.x"}, {"work_pool": "a/b"}, {"repository": "https://me:token@example.com/r"}, {"branch": "{{ x }}"}],
)
def test_a_bad_setting_is_refused(project, owner, signed_in, bad):
    data = {"prefect": "cloud", "work_pool": "pool", **bad}
    assert signed_in(owner).post(reverse("project_settings", args=[project.pk]), data).status_code == 400
    assert Project.objects.get().target == Target()


def test_settings_and_names_conflict_instead_of_overwriting(project, plan, owner, signed_in):
    client, url = signed_in(owner), reverse("project_settings", args=[project.pk])
    replies = [client.post(url, {"prefect": "cloud", "work_pool": name, "seen": 1}) for name in ("one", "two")]
    replies += [client.post(reverse("rename_plan", args=[plan.pk]), {"name": n, "was": plan.name}) for n in "ab"]
    assert [reply.status_code for reply in replies] == [302, 409, 302, 409]
    assert (Project.objects.get().target.work_pool, Plan.objects.get().name) == ("one", "a")


@pytest.mark.parametrize("kind", ["plan", "project"])
def test_deletion_can_be_undone_for_thirty_days(kind, request, sensor, owner, signed_in):
    client, doomed = signed_in(owner), request.getfixturevalue(kind)

    def delete(days_ago):
        listing = client.post(reverse(f"delete_{kind}", args=[doomed.pk]), follow=True)
        assert reverse(f"restore_{kind}", args=[doomed.pk]) in listing.text
        assert client.get(sensor.get_absolute_url()).status_code == 404
        type(doomed).objects.update(deleted_at=timezone.now() - timedelta(days=days_ago))
        tasks.purge.call_local()

    delete(29)
    client.post(reverse(f"restore_{kind}", args=[doomed.pk]))
    assert client.get(sensor.get_absolute_url()).status_code == 200
    delete(31)
    assert not Sensor.objects.exists()


def test_expired_drafts_are_purged_and_saved_work_is_not(client, plan):
    client.post("/", {"source": BARE})
    tasks.purge.call_local()
    assert Plan.objects.count() == 2
    Project.objects.exclude(expires_at=None).update(expires_at=timezone.now())
    tasks.purge.call_local()
    assert list(Plan.objects.all()) == [plan]
