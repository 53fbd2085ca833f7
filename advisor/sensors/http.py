"""HttpSensor: a 404 waits, and any other error is an error."""

from advisor.sensors.call import Call, called
from advisor.sensors.context import callback
from advisor.sensors.family import Check, Family


def check(call: Call) -> Check:
    endpoint = call.required("endpoint")
    options = call.keywords(
        "method",
        "headers",
        "extra_options",
        "auth_type",
        data="request_params",
        wait_on="response_error_codes_allowlist",
    )
    if response_check := callback(call, "response_check"):
        options.append(f"check={response_check}")
    if request := call.use("request_kwargs"):
        options.append(f"**({request.code})")
    for name in ("tcp_keep_alive", "tcp_keep_alive_idle", "tcp_keep_alive_count", "tcp_keep_alive_interval"):
        call.dropped(name, "Each check is one short request, with a timeout of its own.")
    if call.peek("deferrable") and not (response_check or call.value("auth_type")):
        call.review("Once deferred, Airflow waited through every HTTP error. Here only a 404 waits; the rest fail.")
    test = called("http_ready", call.connection("http_conn_id", "http_default"), endpoint, *options)
    return Check(test, endpoint)


HTTP = Family(
    "HttpSensor",
    check,
    templated=("endpoint", "request_params", "headers", "http_conn_id"),
    example="""HttpSensor(
    task_id="prices_published",
    http_conn_id="prices_api",
    endpoint="v1/state",
    response_check=lambda reply: reply.json()["published"],
    poke_interval=30,
    timeout=600,
)
""",
)
