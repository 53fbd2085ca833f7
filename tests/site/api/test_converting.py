import json
import subprocess
import sys

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from advisor import limits
from migrations_app.models import Project
from tests.site.samples import BARE, ORDERS, REPORT, repository, zip_of

JSON = "application/json"
pytestmark = pytest.mark.django_db


def test_it_returns_what_the_command_prints_and_stores_nothing(api, tmp_path):
    archive = tmp_path / "repo.zip"
    archive.write_bytes(
        zip_of({"dags/report.py": REPORT, "dags/orders.py": ORDERS, "dags/broken.py": "import airflow\ndef (:"})
    )
    options = ["--json", "--airflow", "2", "--answer", "wait=long", "--answer", "freed=yes", "--work-pool", "etl"]
    printed = subprocess.run(
        [sys.executable, "-m", "migrations_app.cli", "convert", archive, *options], capture_output=True
    )
    with archive.open("rb") as file:
        form = {"files": file, "airflow": "2", "wait": "long", "freed": "yes", "work_pool": "etl"}
        document = api.post("/api/convert", form).json()
    assert document == json.loads(printed.stdout)
    assert ([sensor["pattern"] for sensor in document["sensors"]].count("reschedule"), len(document["errors"])) == (
        2,
        1,
    )
    assert not Project.objects.exists()


def test_a_paste_needs_no_token_and_its_secret_is_masked(client):
    source = 'HttpSensor(task_id="up", endpoint="/", headers={"Authorization": "Bearer hunter2hunter2"})'
    reply = client.post("/api/convert", {"source": source, "filename": "up.py"}, JSON)
    assert [sensor["file"] for sensor in reply.json()["sensors"]] == ["up.py"]
    assert "hunter2" not in reply.text


def test_a_bad_token_is_not_taken_for_none(client):
    assert client.post("/api/convert", {"source": BARE}, headers={"Authorization": "Bearer old"}).status_code == 401


def test_the_anonymous_allowance_is_shared_with_the_pages(client, api, owner, signed_in, settings):
    settings.ANONYMOUS_CONVERSIONS = 2
    assert client.post("/", {"source": BARE}).status_code == 302
    assert client.post("/api/convert", {"source": BARE}).status_code == 200
    for caller in (client, signed_in(owner)):
        refused = caller.post("/api/convert", {"source": BARE})
        assert refused.status_code == 429 and "Too many" in refused.json()["error"]
    assert api.post("/api/convert", {"source": BARE}).status_code == 200


def test_a_large_source_needs_a_token(client, api, settings):
    settings.INLINE_FILES = 1
    replies = [
        caller.post("/api/convert", {"files": SimpleUploadedFile("repo.zip", zip_of(repository(2)))})
        for caller in (client, api)
    ]
    assert [reply.status_code for reply in replies] == [413, 200]
    assert "Without a token" in replies[0].json()["error"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{", "Invalid JSON"),
        ("[" * 100_000, "Invalid JSON"),
        (b"\xff", "Invalid JSON"),
        ("[]", "The body"),
        ({}, "Send `files` or `source`"),
        ({"source": BARE, "wiat": "long"}, "wiat"),
        ({"source": BARE, "wait": "forever"}, "'short' or 'long'"),
        ({"source": BARE, "airflow": "latest"}, "Airflow version"),
        ({"source": BARE, "filename": "../up.py"}, "filename"),
        ({"source": "#" * (limits.SOURCE_BYTES + 1)}, "2 MB"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_bad_input_is_named_and_never_echoed(api, body, cause):
    reply = api.post("/api/convert", body, JSON)
    assert reply.status_code == 400 and cause in reply.json()["error"]
    assert "s3://landing" not in reply.text


def test_an_option_in_the_wrong_place_is_not_ignored(api):
    assert "in the body" in api.post("/api/convert?airflow=2", {"source": BARE}).json()["error"]
    assert "`files`" in api.post("/api/convert", {"file": SimpleUploadedFile("a.py", b"")}).json()["error"]
    assert "application/json" in api.post("/api/convert", BARE, "text/plain").json()["error"]


def test_errors_from_outside_a_view_are_json_too(api, settings, monkeypatch):
    api.raise_request_exception = False
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 1_000
    monkeypatch.setattr("advisor.reading.pool.read", lambda sent: 1 / 0)
    replies = [
        api.post("/api/convert", b"--x--", "multipart/form-data"),
        api.get("/api/nothing"),
        api.get(f"/api/sensors/{'0' * 8}-0000-0000-0000-{'0' * 12}"),
        api.get("/api/convert"),
        api.post("/api/convert", {"source": BARE}, CONTENT_LENGTH=str(limits.UPLOAD_BYTES + 1)),
        api.post("/api/convert", {"source": BARE * 100}, JSON),
        api.post("/api/convert", {"source": BARE}),
    ]
    assert [reply.status_code for reply in replies] == [400, 404, 404, 405, 413, 413, 500]
    assert all(reply.json()["error"] and int(reply["Content-Length"]) == len(reply.content) for reply in replies)
