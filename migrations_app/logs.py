"""One JSON object a line. A request is logged by its route, since some addresses hold a secret."""

import json
import logging
import time
from collections.abc import Callable
from datetime import UTC, datetime

from django.db import connection
from django.http import HttpRequest, HttpResponse

Handler = Callable[[HttpRequest], HttpResponse]
logger = logging.getLogger("migrations_app.requests")


def route_of(request: HttpRequest) -> str:
    return f"/{request.resolver_match.route}" if request.resolver_match else "(no route)"


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        if isinstance(request := getattr(record, "request", None), HttpRequest) and request.path != "/":
            message = message.replace(request.path, route_of(request))
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": message,
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def log_requests(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        queries = 0

        def counted(execute: Callable[..., object], *statement: object) -> object:
            nonlocal queries
            queries += 1
            return execute(*statement)

        with connection.execute_wrapper(counted):
            response = get_response(request)
        milliseconds = round((time.perf_counter() - started) * 1000, 1)
        response["Server-Timing"] = f"app;dur={milliseconds}, queries;desc={queries}"
        if logger.isEnabledFor(logging.INFO):
            fields = {"method": request.method, "route": route_of(request), "status": response.status_code}
            logger.info("request", extra={"fields": {**fields, "ms": milliseconds}})
        return response

    return middleware
