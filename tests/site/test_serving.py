"""The first start, and the settings that a company runs with."""

import json
import re
import stat
import subprocess
import sys

import pytest
import requests
from django.core.management import call_command
from django.db import OperationalError

from migrations_app.models import Project
from tests.site.browsing import PASSWORD
from tests.site.samples import repository, zip_of
from tests.site.served import environment, serve_command, served, wait_for


def post(session, url, files=None, **data):
    session.get(url)
    return session.post(url, {"csrfmiddlewaretoken": session.cookies["csrftoken"], **data}, files=files)


def manage(folder, *arguments, **settings):
    command = [sys.executable, "-m", "migrations_app", *arguments]
    return subprocess.run(command, env=environment(folder, **settings), capture_output=True, text=True)


def test_serve_sets_everything_up_and_keeps_it_over_a_restart(tmp_path):
    session = requests.Session()
    (tmp_path / "huey.py").write_text("raise SystemExit('imported from the current folder')")
    with served(tmp_path) as (url, output):
        home = session.get(url)
        assert "default-src 'none'" in home.headers["Content-Security-Policy"]
        assets = re.findall(r'(?:href|src)="(/static/[^"]+)"', home.text)
        assert len(assets) >= 4 and all(session.get(url + path).ok for path in assets)
        assert "Nothing to show here" in session.get(f"{url}/missing/").text  # not Django's debug page

        signup = session.get(re.search(r"http\S+/join/\S+", output.read_text())[0]).url
        assert post(session, signup, email="first@example.com", password1=PASSWORD).url == f"{url}/projects/"

        job = post(session, url, {"files": ("repo.zip", zip_of(repository(50)))})
        assert "/uploads/" in job.history[0].headers["Location"]
        wait_for(lambda: "100 sensors" in session.get(job.url).text)

        second = subprocess.run(serve_command(url.rpartition(":")[2]), capture_output=True, text=True, timeout=60)
        assert second.returncode == 1 and "Cannot listen" in second.stderr
    assert stat.S_IMODE((tmp_path / "data" / "secret-key").stat().st_mode) == 0o600
    assert "Traceback" not in output.read_text()

    with served(tmp_path) as (url, output):
        assert "/join/" not in output.read_text()
        assert session.get(f"{url}/projects/").url == f"{url}/projects/"


def test_behind_a_proxy_cookies_are_secure_and_logs_are_json_without_tokens(tmp_path):
    settings = {"URL": "https://advisor.example.com", "WORKER": "false"}
    proxy = {"Host": "advisor.example.com", "X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.1"}
    with served(tmp_path, **settings) as (url, output):
        assert requests.get(url, allow_redirects=False).status_code == 301
        assert requests.get(url, headers={**proxy, "Host": "other.example.com"}).status_code == 400
        path = re.search(r"https://advisor.example.com(/join/\S+)", output.read_text())[1]
        joined = requests.get(url + path, headers=proxy, allow_redirects=False)
        assert "Secure" in joined.headers["Set-Cookie"] and "Strict-Transport-Security" in joined.headers
    logged = [line for line in output.read_text().splitlines() if line.startswith("{")]
    assert ("/join/<slug:token>/", 302) in {(line.get("route"), line.get("status")) for line in map(json.loads, logged)}
    assert path not in "".join(logged)


@pytest.mark.parametrize("setting", [{"DEBUG": "maybe"}, {"PROXIES": "-1"}, {"URL": "advisor.example.com"}])
def test_a_malformed_setting_stops_the_start_and_is_named(tmp_path, setting):
    result = manage(tmp_path, "check", **setting)
    assert result.returncode == 1 and f"SENSOR_ADVISOR_{next(iter(setting))} must" in result.stderr


def test_health_follows_the_database(client, db, monkeypatch):
    def unreachable():
        raise OperationalError

    assert client.get("/health", headers={"Host": "10.0.0.7"}).json() == {"status": "ok"}
    monkeypatch.setattr(Project.objects, "exists", unreachable)
    assert client.get("/health").status_code == 503


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")
