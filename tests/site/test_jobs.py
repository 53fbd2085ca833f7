"""A large upload is a job, and ends done or visibly failed whatever happens to its worker."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from huey.contrib.djhuey import HUEY
from playwright.sync_api import expect

from advisor.reading import intake, pool
from migrations_app import tasks
from migrations_app.models import Plan, Upload
from migrations_app.operations import projects, uploads
from tests.site.samples import ORDERS, REPORT, repository, zip_of

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def queue(settings, monkeypatch):
    """Holds the messages, for each test to deliver or lose."""
    settings.INLINE_FILES = 0
    held = []
    monkeypatch.setattr(HUEY, "enqueue", held.append)
    return held


def work(queue):
    while queue:
        queue.pop(0).execute()


def go_silent(**fields):
    Upload.objects.update(heard_at=timezone.now() - timedelta(minutes=5), **fields)


@pytest.mark.parametrize("scripts", [True, False])
def test_the_progress_page_moves_on_by_itself(open_browser, queue, scripts):
    page = open_browser(java_script_enabled=scripts)
    page.goto("/")
    sent = {"name": "repo.zip", "mimeType": "application/zip", "buffer": zip_of(repository(8))}
    page.get_by_label("Files or a zip").set_input_files(sent)
    page.get_by_role("button", name="Convert").click()
    expect(page.locator("#job")).to_contain_text("Waiting for a worker")
    Upload.objects.update(state="reading", done=3, total=8)
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "3")
    Upload.objects.update(state="queued")
    assert [message.args for message in queue] == [(str(Upload.objects.get().pk),)]
    work(queue)
    expect(page.locator("main")).to_contain_text("16 sensors")


@pytest.mark.parametrize("left", [{"state": "queued"}, {"state": "reading", "attempts": 1}])
def test_a_lost_message_or_a_dead_worker_is_made_good(project, owner, queue, left):
    plan = uploads.start_plan(project, intake.from_paste(ORDERS), owner).plan
    queue.clear()
    tasks.catch_up.call_local()
    assert queue == []
    go_silent(**left)
    tasks.catch_up.call_local()
    queue *= 2  # a message may also come twice
    work(queue)
    assert (Upload.objects.get().state, plan.sensors.count(), Plan.objects.get().version) == ("done", 2, 1)


@pytest.mark.parametrize(
    ("left", "cause"),
    [
        ({"state": "reading", "attempts": 3}, "stopped 3 times"),
        ({"created_at": timezone.now() - timedelta(hours=2)}, "No worker"),
    ],
)
def test_a_job_that_cannot_end_fails_visibly_and_can_be_retried(client, queue, left, cause):
    url = client.post("/", {"source": ORDERS}).url
    go_silent(**left)
    client.get(url)
    assert cause in client.get(url).text
    retry = client.post(f"{url}restore/").url
    work(queue)
    assert "wait_for_orders" in client.get(retry, follow=True).text


def test_a_worker_that_was_given_up_on_stores_nothing(project, owner, queue, monkeypatch):
    def slow_read(sent, progress):
        Upload.objects.update(attempts=2)
        return read(sent, progress)

    read = pool.read
    monkeypatch.setattr(pool, "read", slow_read)
    plan = uploads.start_plan(project, intake.from_paste(ORDERS), owner).plan
    work(queue)
    assert (Upload.objects.get().state, plan.sensors.count()) == ("reading", 0)


def test_an_upload_with_nothing_to_convert_says_why(client, queue):
    url = client.post("/", {"files": SimpleUploadedFile("dag.py", b"from airflow import DAG\ndef (:")}).url
    work(queue)
    assert "dag.py, line 2" in client.get(url).text


def test_a_short_source_that_makes_many_tasks_is_left_to_a_worker(client, queue, settings):
    settings.INLINE_FILES, settings.INLINE_TASKS = 1, 5
    source = 'for number in range(6):\n    FileSensor(task_id=f"wait_{number}", filepath="/a")\n'
    assert client.post("/api/convert", {"source": source}, content_type="application/json").status_code == 413
    url = client.post("/", {"source": source}).url
    assert Upload.objects.get().state == "queued"
    work(queue)
    assert "wait_5" in client.get(url, follow=True).text


def test_the_later_of_two_uploads_wins_in_either_order(project, owner, queue):
    plan = uploads.start_plan(project, intake.from_paste(ORDERS), owner).plan
    uploads.upload_again(plan, intake.from_paste(REPORT), owner)
    queue.reverse()
    work(queue)
    assert [sensor.task_id for sensor in plan.sensors.all()] == ["wait_for_load"]


def test_a_plan_can_be_saved_while_it_is_being_read(project, owner, queue, monkeypatch):
    def slow_read(sent, progress):
        projects.save_into(plan, project, owner)
        return read(sent, progress)

    read = pool.read
    monkeypatch.setattr(pool, "read", slow_read)
    plan = uploads.start_plan(projects.new_draft("browser"), intake.from_paste(ORDERS), owner).plan
    work(queue)
    assert project.plans.get().sensors.count() == 2
