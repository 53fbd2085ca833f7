"""Getting source in, and what bad input is told."""

import html
import re

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from advisor import limits
from advisor.convert import Conversion
from migrations_app.models import Plan, Project, Sensor
from migrations_app.operations import uploads
from tests.site.samples import BARE, ORDERS, REPORT, repository, zip_of

pytestmark = pytest.mark.django_db


def box_of(response):
    return html.unescape(re.search(r'(?s)<textarea id="source".*?">\n(.*)</textarea>', response.text)[1])


def upload(client, url="/", data=None, **files):
    sent = [SimpleUploadedFile(name.replace("_", "."), content) for name, content in files.items()]
    return client.post(url, {"files": sent, **(data or {})}, follow=True)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        pytest.param(" \n", "empty", id="empty"),
        pytest.param("\nprint('</textarea>')\n", "No sensor was found", id="no sensor"),
        pytest.param("import os\nx = = 1\n" + BARE, "line 2", id="syntax error"),
        pytest.param("PK\0\0\1", "binary", id="binary"),
        pytest.param("x = 1\n" * (limits.SOURCE_BYTES // 5), "2 MB", id="too large"),
        pytest.param("x = " + "(" * 5000 + ")" * 5000, "line 1", id="too deep"),
    ],
)
def test_bad_input_names_its_cause_and_stays_in_the_box(client, source, cause):
    response = client.post("/", {"source": source})
    assert response.status_code == 400
    assert cause in re.search(r'(?s)id="problem".*?</div>', response.text)[0]
    assert box_of(response) == source
    assert not Project.objects.exists()


def test_a_request_past_a_limit_is_refused_by_name(client, settings):
    sent = client.post("/", {"source": BARE}, CONTENT_LENGTH=str(limits.UPLOAD_BYTES + 1))
    assert (sent.status_code, "200 MB" in sent.text) == (413, True)
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE, settings.DATA_UPLOAD_MAX_NUMBER_FILES = 1000, 1
    strict = Client(enforce_csrf_checks=True)
    strict.get("/")
    pasted = strict.post("/", {"source": BARE * 20})
    assert (pasted.status_code, "2 MB" in pasted.text) == (413, True)
    assert "too many files" in upload(strict, a_py=b"a", b_py=b"b").text


def test_the_examples_under_the_box_convert(client):
    home = client.get("/").context
    assert len(home["examples"]) == 6
    for name in [*home["examples"], *home["more_examples"][::20]]:
        page = client.post("/", {"example": name}, follow=True)
        assert page.status_code == 200 and Plan.objects.latest("created_at").sensors.exists(), name


def test_one_unreadable_file_does_not_stop_the_rest(client):
    page = upload(client, orders_py=ORDERS.encode(), report_py=REPORT.encode(), noise_py=b"\xff\0")
    assert "3 sensors" in page.text
    assert "1 file could not be read" in page.text and "noise.py" in page.text


def test_a_fault_in_converting_one_dag_does_not_stop_the_rest(client, monkeypatch):
    def faulty(dag, *arguments):
        return {"orders": Conversion}[dag.dag_id](dag, *arguments)

    monkeypatch.setattr("migrations_app.operations.storing.Conversion", faulty)
    upload(client, orders_py=ORDERS.encode(), report_py=REPORT.encode())
    plan = Plan.objects.get()
    assert (plan.sensors.count(), [error.file for error in plan.upload.errors]) == (2, ["report.py"])


def test_a_zip_resolves_imports_and_shows_where_a_sensor_was_called_from(client):
    factory = "from airflow.sensors.filesystem import FileSensor\n\ndef waiting(name):\n"
    factory += "    return FileSensor(task_id=name, filepath=name, timeout=90)\n"
    dag = "from airflow import DAG\nfrom common.waits import waiting\n\nwith DAG('drops'):\n    waiting('a')\n"
    page = upload(client, repo_zip=zip_of({"dags/common/waits.py": factory, "dags/drops.py": dag}))
    assert "1 minute 30 seconds" in page.text
    link = re.search(r'Called from</dt><dd><a class="place" href="(.*?)#L5">dags/drops.py:5', page.text)[1]
    assert "waiting" in client.get(link).text


def test_a_repair_is_shown(client):
    page = client.post("/", {"source": f"Try this:\n```python\n{BARE.replace(chr(34), '”')}```\n"}, follow=True)
    repairs = Plan.objects.get().upload.findings
    assert repairs and all(html.escape(repair.message.split("`")[0]) in page.text for repair in repairs)


def test_a_secret_is_never_stored_or_shown(client):
    secret = "hunter2-correct-horse"
    source = f'HttpSensor(task_id="t", endpoint="ready", headers={{"Authorization": "Bearer {secret}"}})'
    page = client.post("/", {"source": source}, follow=True)
    sensor = Sensor.objects.get()
    assert sensor.status == "review" and "Secret" in page.text
    editor = client.get(reverse("edit_source", args=[sensor.plan_id]))
    rows = [list(model.objects.values()) for model in apps.get_app_config("migrations_app").get_models()]
    assert secret not in f"{page.text}{editor.text}{rows}{uploads.current_source(sensor.plan)}"

    # Reading the masked text again must not lose the block.
    client.post(editor.request["PATH_INFO"], {"source": box_of(editor)})
    assert list(Sensor.objects.values_list("status", "since")) == [("review", "")]


def test_text_from_the_source_stays_text(client):
    source = 'FileSensor(task_id="<img src=x onerror=1>\\0", filepath="</code><script>`<i>`")'
    page = upload(client, **{"<b onclick=1>_py": source.encode()})
    sensor = Sensor.objects.get()
    pages = [page, client.get(sensor.plan.get_absolute_url()), client.get(f"{sensor.get_absolute_url()}?tab=setup")]
    for each in pages:
        assert each.status_code == 200
        assert not re.search(r"<img src=x|<script>|<i>|<b onclick", each.text)


def test_a_file_can_be_added_without_losing_the_others(client):
    upload(client, repo_zip=zip_of(repository(2)))
    plan = Plan.objects.get()
    upload(client, reverse("upload_again", args=[plan.pk]), {"keep": "yes"}, report_py=REPORT.encode())
    assert sorted(plan.sensors.values_list("since", flat=True)) == ["", "", "", "", "new"]


def test_anonymous_conversion_is_limited_and_signed_in_is_not(client, settings, owner, signed_in):
    settings.ANONYMOUS_CONVERSIONS = 2
    replies = [client.post("/", {"source": BARE}) for _ in range(3)]
    assert [reply.status_code for reply in replies] == [302, 302, 429]
    assert box_of(replies[-1]) == BARE
    assert signed_in(owner).post("/", {"source": BARE}).status_code == 302
    assert client.post("/", {"source": BARE}, REMOTE_ADDR="192.0.2.7").status_code == 302
    settings.ANONYMOUS_CONVERSIONS = 0
    assert client.post("/", {"source": BARE}).status_code == 302
