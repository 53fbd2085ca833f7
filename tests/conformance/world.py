"""The services that a case's sensors watch. Airflow and Prefect meet the same ones, arranged afresh for each."""

import json
from collections import Counter
from contextlib import ExitStack

from tests.services.disk import Database, Folder
from tests.services.web import web_server

# Client libraries choose these for themselves.
_CLIENT_HEADERS = {"host", "user-agent", "accept", "accept-encoding", "connection", "content-length"}


class World(ExitStack):
    def __init__(self, path):
        super().__init__()
        self.folder = Folder(path / "files")
        self.database = Database(path / "warehouse.db")
        self.web = self.enter_context(web_server())
        self._services = {}
        self.reset()

    def reset(self):
        for service in (self.folder, self.database, self.web):
            service.reset()
        self._in_use = []
        self._changes = []
        self.recorded = []
        self.variables = {}  # Airflow Variables, and Prefect's
        self.environment = {}
        # By connection id: the JSON form as a dict, or a URI.
        self.connections = {
            "fs_default": self.folder.connection(),
            "http_default": self.web.connection(),
            "warehouse": self.database.connection(),
        }

    def service(self, start):
        """A case's own service: `start()` is a context manager, entered once for the whole run.

        What it gives needs reset(). If it has `requests`, a list of strings, they are compared too.
        """
        if start not in self._services:
            self._services[start] = self.enter_context(start())
        service = self._services[start]
        if service not in self._in_use:
            service.reset()
            self._in_use.append(service)
        return service

    @property
    def aws(self):
        """Touch it while arranging, even if nothing is there yet: that defines aws_default."""
        from tests.services.aws import aws_server

        aws = self.service(aws_server)
        self.connections.setdefault("aws_default", aws.connection())
        return aws

    @property
    def gcs(self):
        from tests.services.gcs import gcs_server

        gcs = self.service(gcs_server)
        self.connections.setdefault("google_cloud_default", gcs.connection())
        self.environment["STORAGE_EMULATOR_HOST"] = gcs.url
        return gcs

    def after_check(self, number, change, task="wait"):
        """Calls change(world) between that check of the task and its next. After check 0 is at once."""
        if number == 0:
            change(self)
        else:
            self._changes.append((task, number + 1, change))

    def before_check(self, task, number):
        for changed_task, changed_number, change in self._changes:
            if (changed_task, changed_number) == (task, number):
                change(self)

    def fill(self, text):
        return text.replace("<FOLDER>", str(self.folder.path)).replace("<WEB>", self.web.url)

    def process_environment(self):
        return self.environment | {
            f"AIRFLOW_CONN_{name.upper()}": connection if isinstance(connection, str) else json.dumps(connection)
            for name, connection in self.connections.items()
        }

    def requests(self):
        """How often each distinct request reached a service."""
        seen = Counter(self.recorded)
        for request in self.web.requests:
            headers = sorted(item for item in request.headers.items() if item[0] not in _CLIENT_HEADERS)
            seen[f"{request.method} {request.path}?{request.query} {headers} {request.body}".strip()] += 1
        for service in self._in_use:
            seen.update(getattr(service, "requests", ()))
        return dict(seen)
