"""PubSubPullSensor. Both sides get the same stubbed replies from Google's client."""

from tests.conformance.case import Case, dag, met_late_never

SENSOR = "PubSubPullSensor"
IMPORTS = f"from airflow.providers.google.cloud.sensors.pubsub import {SENSOR}"
PLACE = 'project_id="shop", subscription="orders"'
STUBS = """
from pathlib import Path
from google.api_core.exceptions import PermissionDenied
from google.cloud.pubsub_v1.types import PullResponse

def pull(self, request, **_):
    record(f"pull {sorted(request.items())}")
    if Path("<FOLDER>/refused").exists():
        raise PermissionDenied("refused")
    files = sorted(Path("<FOLDER>").iterdir())
    return PullResponse(received_messages=[{"ack_id": f.name, "message": {"data": f.read_bytes()}} for f in files])

client = "google.cloud.pubsub_v1.SubscriberClient"
patch(f"{client}.__init__", lambda self, **_: None)
patch(f"{client}.__enter__", lambda self: self)
patch(f"{client}.__exit__", lambda self, *_: None)
patch(f"{client}.pull", pull)
patch(f"{client}.acknowledge", lambda self, request, **_: record(f"acknowledge {sorted(request.items())}"))
"""


def published(*names):
    def given(world):
        world.gcs.reset()  # for its connection
        for name in names:
            world.folder.put(name)

    return given


def case(name, arguments, expect, message="first"):
    source = dag(f'{SENSOR}(task_id="wait", {arguments}, timeout=60)', IMPORTS)
    return Case(name, source, expect, published(message), (SENSOR,), expect_checks=1, stubs=STUBS)


READS = 'messages_callback=lambda messages, context: [context["ds"], messages[0].message.data.decode()]'
CASES = [
    *met_late_never(SENSOR, IMPORTS, f"{PLACE}, ack_messages=True", published("a", "b"), published(), stubs=STUBS),
    case("not-acknowledged", f"{PLACE}, max_messages=1", "success"),
    case("callback", f"{PLACE}, {READS}", "success"),
    case(
        "failed-callback-acknowledges-nothing",
        f"{PLACE}, ack_messages=True, messages_callback=lambda *_: 1 / 0",
        "failed",
    ),
    case("refused", f"{PLACE}, soft_fail=True", "failed", "refused"),
]
