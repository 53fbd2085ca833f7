"""The clients that rows share."""

from functools import partial

from advisor.sensors.call import Call, called
from advisor.sensors.clients import AWS_TEMPLATED, aws_client
from advisor.sensors.states.row import Deferred, Service

ONLY_LOGS = "It only copied details into Airflow's log. The service's console has them."
OWN_RETRIES = "The client retries a brief outage by itself."
DEADLINE = "$deadline = time.monotonic() +"
WAITER = Deferred(attempts="max_retries")
# These check once more when they resume, and pass on what that check returns.
RESUMED = Deferred(attempts="max_retries", result="True", changes={"otherwise": "waiting"})


def aws(service: str) -> Service:
    return Service(partial(aws_client, service=service), AWS_TEMPLATED)


def when_missing(exception: str, state: str = "NONEXISTENT") -> tuple[str, ...]:
    return f"except $client.exceptions.{exception}:", f"    $state = {state!r}"


def google_api(call: Call, *, impersonates: bool, takes_grpc_options: bool) -> str:
    block = call.block("gcp", "gcp_conn_id", "google_cloud_default")
    for name in ("retry", "metadata") if takes_grpc_options else ():
        if call.value(name) and call.peek(name) != []:
            call.review(f"`{name}` is an option of Google's gRPC clients, and is not applied. {OWN_RETRIES}", name)
        else:
            call.dropped(name, "It had no effect here.")
    return called("GoogleApi", block, *(call.keywords("impersonation_chain") if impersonates else ()))


def google(*, impersonates: bool = True, takes_grpc_options: bool = False) -> Service:
    """A sensor that does not take an argument must not pick it up from `default_args`."""
    client = partial(google_api, impersonates=impersonates, takes_grpc_options=takes_grpc_options)
    return Service(client, fallbacks={"project_id": "$client.project"})


def connection(argument: str, default: str) -> Service:
    """`$client` is the id of a saved connection."""
    return Service(lambda call: call.connection(argument, default))
