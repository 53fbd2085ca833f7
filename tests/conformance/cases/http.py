"""HttpSensor. Each request's method, path, query, body and headers are compared too."""

from tests.conformance.case import Case, dag, met_late_never
from tests.services.web import HANG_UP, Reply

IMPORTS = """
from airflow.providers.http.sensors.http import HttpSensor
from airflow.sensors.base import PokeReturnValue

def is_for_this_day(response, ds):
    return response.json()["day"] == ds

def is_for_the_run(response, **context):
    return response.json()["day"] == context["logical_date"].strftime("%Y-%m-%d")

def batch_of(response):
    return PokeReturnValue(response.json()["published"], response.json()["batch"])
"""
PUBLISHED = 'response_check=lambda reply: reply.json()["published"]'
DEFERRED = {"uncounted": "deferred", "status": "review"}
NOT_YET, DONE = (Reply(200, {"published": published, "batch": [7, published]}) for published in (False, True))


def case(name, arguments, replies, expect, checks=None, connection=None, endpoint="state", path="/state", **fields):
    def given(world):
        world.web.reply(path, *replies)
        world.web.reply("/moved", 200)
        if connection:
            world.connections["http_default"] = connection(world.web)

    arguments = ", ".join(filter(None, [f"endpoint={endpoint!r}", arguments, "poke_interval=60, timeout=120"]))
    source = dag(f'HttpSensor(task_id="wait", {arguments})', IMPORTS)
    return Case(name, source, expect, given, proves=("HttpSensor",), expect_checks=checks, **fields)


def having(**fields):
    return lambda web: web.connection(**fields)


def hosted_at(path):
    return lambda web: {"conn_type": "http", "host": web.url + path}


def as_uri(web):
    return web.url.replace("//", "//ann:p%40ss@") + "?X-Team=data"


CASES = [
    *met_late_never("HttpSensor", IMPORTS, 'endpoint="state"', lambda world: world.web.reply("/state", 200)),
    case("no-content", "", [204], "success", 1),
    case("not-modified", "", [304], "success", 1),
    case("redirect", "", [Reply(302, headers={"Location": "/moved"})], "success", 1),
    *(case(f"status-{status}", "", [status], "failed", 1) for status in (400, 401, 403, 429, 500, 503)),
    case("hang-up", "", [HANG_UP], "failed", 1),
    case("deferrable-late", "deferrable=True", [404, 404, 200], "success", **DEFERRED),
    case("deferrable-never", "deferrable=True", [404], "failed", **DEFERRED),
    case("deferrable-error", "deferrable=True", [404, 500, 200], "success", differs="every HTTP error", **DEFERRED),
    case("unauthorised-is-no-skip", "soft_fail=True", [401], "failed", 1),
    case("error-is-retried", "retries=2, retry_delay=timedelta(seconds=45)", [404, 500, 404, 200], "success", 4),
    case("allowlist", 'response_error_codes_allowlist=["503"]', [503, 503, 200], "success", 3),
    case("allowlist-replaces-404", 'response_error_codes_allowlist=["503"]', [404], "failed", 1),
    case("allowlist-by-prefix", 'response_error_codes_allowlist=["5"]', [500, 502, 200], "success", 3),
    case("allowlist-empty", "response_error_codes_allowlist=[]", [404], "failed", 1),
    case("check-late", PUBLISHED, [NOT_YET, DONE], "success", 2),
    case("check-never", PUBLISHED, [NOT_YET], "failed", 3),
    case("check-never-sees-404", PUBLISHED, [404, DONE], "success", 2),
    case("check-raises", PUBLISHED, [Reply(200, {})], "failed", 1),
    case("check-uses-requests-api", "response_check=lambda r: r.ok and r.reason == 'OK'", [200], "success", 1),
    case("check-returns-the-response", "response_check=lambda response: response", [200], "success", 1),
    case("check-names-context", "response_check=is_for_this_day", [Reply(200, {"day": "2024-03-10"})], "success", 1),
    case("check-takes-context", "response_check=is_for_the_run", [Reply(200, {"day": "2024-03-10"})], "success", 1),
    case("check-passes-a-value", "response_check=batch_of", [NOT_YET, DONE], "success", 2),
    case("check-switches-deferral-off", f"{PUBLISHED}, deferrable=True", [NOT_YET, DONE], "success", 2),
    case("status-unchecked", 'extra_options={"check_response": False}', [500], "success", 1),
    case(
        "status-left-to-the-check",
        'extra_options={"check_response": False}, response_check=lambda r: r.status_code == 200',
        [404, 500, 200],
        "success",
        3,
    ),
    case("options", 'extra_options={"timeout": 30, "verify": False}', [200], "success", 1),
    case("query", 'request_params={"day": "{{ ds }}", "kind": "a b&c"}', [200], "success", 1),
    case("post-sends-a-form", 'method="POST", request_params={"day": "{{ ds }}"}', [200], "success", 1),
    case("post-sends-json", 'method="POST", request_kwargs={"json": {"n": 1}}', [200], "success", 1),
    case("head", 'method="HEAD"', [404, 200], "success", 2),
    case("headers", 'headers={"X-Day": "{{ ds }}"}', [200], "success", 1),
    case("templated-endpoint", "", [200], "success", 1, endpoint="d/{{ ds }}?full=1", path="/d/2024-03-10"),
    case("endpoint-with-a-slash", "", [200], "success", 1, endpoint="/state"),
    case("login-is-basic-auth", "", [200], "success", 1, having(login="ann", password="secret")),
    case("extras-are-headers", "", [200], "success", 1, having(extra={"X-Api-Key": "k", "timeout": 20})),
    case("own-header-wins", 'headers={"X-Team": "own"}', [200], "success", 1, having(extra={"X-Team": "data"})),
    case("host-is-a-url", "", [200], "success", 1, hosted_at("/api/v1"), path="/api/v1/state"),
    case("host-ends-in-a-slash", "", [200], "success", 1, hosted_at("/api/"), path="/api/state"),
    case("connection-as-a-uri", "", [200], "success", 1, as_uri),
]
