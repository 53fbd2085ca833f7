"""Google Cloud Storage as gcp-storage-emulator plays it. Clients find it through STORAGE_EMULATOR_HOST."""

from contextlib import contextmanager
from functools import partial
from http.server import ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import httpx
from gcp_storage_emulator.server import RequestHandler
from gcp_storage_emulator.storage import Storage

from tests.services.loopback import HOST, serving

# The GcpCredentials block looks for credentials as soon as it is built. Run this first in the flow's process.
ANONYMOUS_GOOGLE = """\
import google.auth, google.auth.credentials
google.auth.default = lambda *_, **__: (google.auth.credentials.AnonymousCredentials(), "test")
"""


class Gcs:
    url: str

    def __init__(self):
        self.requests = []  # reads of objects and listings: "GET /storage/v1/b/landing/o/stock.csv"
        self.refusal = None  # a status that every read gets
        self.storage = Storage(use_memory_fs=True)
        self._http = httpx.Client(trust_env=False, timeout=60)

    def bucket(self, name):
        self._http.post(f"{self.url}/storage/v1/b", json={"name": name})

    def put(self, bucket, name, body="data"):
        self.bucket(bucket)
        self._http.post(
            f"{self.url}/upload/storage/v1/b/{bucket}/o",
            params={"uploadType": "media", "name": name},
            content=body,
            headers={"Content-Type": "text/plain"},
        ).raise_for_status()

    def reset(self):
        self.requests.clear()
        self.refusal = None
        self.storage.wipe()

    def connection(self):
        """As the JSON form of AIRFLOW_CONN_<ID>."""
        return {"conn_type": "google_cloud_platform", "extra": {"is_anonymous": True, "project": "test"}}


class _Handler(RequestHandler):
    def do_GET(self):
        gcs, path = self.server.gcs, urlsplit(self.path).path
        # The client also reads a bucket's own metadata, in the background and when it likes.
        if "o" in path.split("/"):
            gcs.requests.append(f"GET {unquote(path)}")
        if gcs.refusal:
            self.send_error(gcs.refusal)
        else:
            super().do_GET()


@contextmanager
def gcs_server():
    gcs = Gcs()
    server = ThreadingHTTPServer((HOST, 0), partial(_Handler, gcs.storage))
    server.gcs = gcs
    with serving(server) as gcs.url:
        yield gcs
