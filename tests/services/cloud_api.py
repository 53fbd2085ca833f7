"""The scripted web server, for client libraries whose headers differ from one release to the next."""

from contextlib import contextmanager

from tests.services.web import web_server


class CloudApi:
    def __init__(self, web):
        self.url, self.reply, self.reset, self.connection = web.url, web.reply, web.reset, web.connection
        self._web, self.ignored = web, None  # a path whose requests are not compared

    @property
    def requests(self):
        return [f"{request.method} {request.path}" for request in self._web.requests if request.path != self.ignored]


@contextmanager
def cloud_api():
    with web_server() as web:
        yield CloudApi(web)
