"""An HTTP server that gives scripted replies and remembers what it was asked."""

import json
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.services.loopback import HOST, serving


@dataclass(frozen=True)
class Reply:
    status: int = 200
    body: object = ""  # text and bytes go as they are, anything else as JSON
    headers: dict = field(default_factory=dict)


HANG_UP = Reply(status=0)  # closes the connection without an answer


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: str
    headers: dict  # names in lower case
    body: str


class Web:
    url: str

    def __init__(self):
        self.requests = []
        self._scripts = {}

    def reply(self, path, *replies):
        """Each request for `path` takes the next reply, and the last repeats. Other paths give 404.

        A reply is a status, a Reply, or a function from the Request to either.
        """
        self._scripts[path] = list(replies)

    def reset(self):
        self.requests.clear()
        self._scripts.clear()

    def connection(self, **fields):
        """As the JSON form of AIRFLOW_CONN_<ID>."""
        return {"conn_type": "http", "host": HOST, "port": urlsplit(self.url).port, "schema": "http", **fields}

    def answer(self, request):
        self.requests.append(request)
        script = self._scripts.get(request.path, [404])
        reply = script.pop(0) if len(script) > 1 else script[0]
        reply = reply(request) if callable(reply) else reply
        return Reply(reply) if isinstance(reply, int) else reply


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        path, _, query = self.path.partition("?")
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.web.answer(Request(self.command, path, query, headers, sent))
        if reply == HANG_UP:
            return
        is_text = isinstance(reply.body, str | bytes)
        body = reply.body if is_text else json.dumps(reply.body)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(reply.status)
        usual = {"Content-Type": "text/plain" if is_text else "application/json", "Content-Length": len(body)}
        for name, value in (usual | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def log_message(self, *_):
        pass


@contextmanager
def web_server():
    server = ThreadingHTTPServer((HOST, 0), _Handler)
    server.web = web = Web()
    with serving(server) as web.url:
        yield web
