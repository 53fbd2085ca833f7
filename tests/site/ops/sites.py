"""Real sites, each with its own data, and the steps that tests on SQLite and on PostgreSQL both take."""

import os
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import requests

from tests.site.browsing import PASSWORD
from tests.site.samples import ORDERS, unzipped
from tests.site.served import environment, free_port, serve_command, wait_for


class Site:
    def __init__(self, folder, database_url=None, **settings):
        folder.mkdir(exist_ok=True)
        self.folder, self.data = folder, folder / "data"
        self.env = environment(self.data, **settings) | ({"DATABASE_URL": database_url} if database_url else {})

    def manage(self, *arguments, expect=0):
        command = [sys.executable, "-m", "migrations_app", *arguments]
        result = subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True)
        assert result.returncode == expect and "Traceback" not in result.stderr, result.stderr
        return result.stdout + result.stderr

    @contextmanager
    def running(self, command):
        with (self.folder / "output.txt").open("w") as log:
            options = {"env": self.env, "cwd": self.folder, "stdout": log, "stderr": log, "start_new_session": True}
            self.process = subprocess.Popen(command, **options)
        try:
            yield self
        finally:
            self.kill()

    def kill(self):
        """With no chance to tidy up, as when a machine is lost."""
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def working(self):
        return self.running([sys.executable, "-m", "migrations_app", "run_huey"])

    def serving(self):
        self.url = f"http://127.0.0.1:{(port := free_port())}"
        self.env["SENSOR_ADVISOR_WORKER"] = "false"
        return self.running(serve_command(port))

    @property
    def output(self):
        return (self.folder / "output.txt").read_text()

    def wait(self):
        wait_for(lambda: self.process.poll() is not None or requests.get(f"{self.url}/health").ok, 300)
        assert self.process.poll() is None, self.output


class Person:
    """The first account of a site, with a browser session and a token."""

    def __init__(self, site):
        site.wait()
        self.browser = requests.Session()
        signup = self.browser.get(re.search(r"http\S+/join/\S+", site.output)[0]).url
        self.submit(signup, email="first@example.com", password1=PASSWORD)
        self.token = re.search(r"sadv_[\w-]+", self.submit(f"{site.url}/accounts/tokens/", name="CI", days=30).text)[0]

    def submit(self, url, **form):
        reply = self.browser.post(url, {"csrfmiddlewaretoken": self.browser.cookies["csrftoken"], **form})
        assert reply.ok, reply.text
        return reply

    def call(self, site, method, path, **options):
        headers = {"Authorization": f"Bearer {self.token}"}
        reply = requests.request(method, f"{site.url}/api{path}", headers=headers, timeout=300, **options)
        assert reply.ok, reply.text
        return reply

    def get(self, site, path):
        return self.call(site, "GET", path).json()

    def new_project(self, site, name):
        return "/projects/" + self.call(site, "POST", "/projects", json={"name": name}).json()["id"]

    def reviewed_project(self, site):
        project = self.new_project(site, "Warehouse")
        self.call(site, "POST", f"{project}/plans", json={"source": ORDERS})
        sensor = "/sensors/" + self.get(site, f"{project}/sensors")["sensors"][0]["id"]
        self.call(site, "PATCH", f"{sensor}/answers", json={"freed": True})
        self.submit(f"{site.url}{sensor}/review/", stage="approved", rationale="Tried on staging.")
        self.submit(f"{site.url}{sensor}/comments/", text="Fine by me.")
        return project

    def export(self, site, project):
        return unzipped(self.call(site, "GET", f"{project}/export.zip").content)

    def sees_the_review(self, site, project):
        [row] = self.get(site, f"{project}/sensors?stage=approved")["sensors"]
        sensor = self.get(site, f"/sensors/{row['id']}")
        assert (sensor["approved"], sensor["answers"]) == (True, {"freed": True})
        page = self.browser.get(sensor["page"]).text
        assert "Tried on staging." in page and "Fine by me." in page
        assert "What it did to the code" in self.browser.get(f"{sensor['page']}history/").text


def back_up_while_serving_and_restore(old, new):
    backup, made, stop = old.folder / "backup.zip", [], threading.Event()

    def keep_writing():
        while not stop.wait(0.1):
            made.append(person.new_project(old, "Meanwhile"))

    assert "no site here" in new.manage("backup", backup, expect=1)
    with old.serving(), ThreadPoolExecutor() as background:
        person = Person(old)
        project = person.reviewed_project(old)
        export = person.export(old, project)
        writer = background.submit(keep_writing)
        try:
            before = list(wait_for(lambda: made))
            old.manage("backup", backup)
        finally:
            stop.set()
        writer.result()
        assert len(made) > len(before)
    assert backup.stat().st_mode & 0o777 == 0o600
    assert "never overwrites" in old.manage("restore", backup, expect=1)
    (cut := old.folder / "cut.zip").write_bytes(backup.read_bytes()[:-100])
    assert "cut short" in new.manage("restore", cut, expect=1)

    new.manage("restore", backup)
    with new.serving():
        new.wait()
        assert set(before) <= {f"/projects/{each['id']}" for each in person.get(new, "/projects")}
        assert person.export(new, project) == export
        person.sees_the_review(new, project)  # still signed in, which takes the same secret key


def move_a_project_there_and_back(here, there):
    file = here.folder / "warehouse.sensor-advisor"
    with here.serving(), there.serving():
        sender, receiver = Person(here), Person(there)
        project = sender.reviewed_project(here)
        here.manage("export_project", "Warehouse", file)
        arrived = receiver.call(there, "POST", "/projects/import", files={"file": file.read_bytes()}).json()
        copy = f"/projects/{arrived['id']}"
        assert arrived["notes"] == [] and receiver.export(there, copy) == sender.export(here, project)

        file.write_bytes(receiver.call(there, "GET", f"{copy}/file").content)
        back = here.manage("import_project", file, "--owner", "first@example.com").strip().removesuffix("/")
        assert sender.export(here, back) == sender.export(here, project)
        receiver.sees_the_review(there, copy)
        sender.sees_the_review(here, back)
