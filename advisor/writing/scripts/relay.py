"""Turn a bucket notification into a Prefect event. It needs only the standard library.

On Prefect Cloud set PREFECT_WEBHOOK_URL. For your own server set PREFECT_API_URL, and
PREFECT_API_AUTH_STRING if it has one.
"""

import base64
import json
import os
import uuid
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote_plus
from urllib.request import Request, urlopen


def send(name: str, resource: str, version: str) -> None:
    """A notification that is delivered twice keeps its id, and Prefect acts on an id once."""
    event = {
        "id": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{resource}#{version}")),
        "occurred": datetime.now(UTC).isoformat(),
        "event": name,
        "resource": {"prefect.resource.id": resource},
    }
    headers = {"Content-Type": "application/json"}
    if webhook := os.environ.get("PREFECT_WEBHOOK_URL"):
        url, body = webhook, json.dumps(event)
    else:
        url, body = f"{os.environ['PREFECT_API_URL'].rstrip('/')}/events", json.dumps([event])
        if login := os.environ.get("PREFECT_API_AUTH_STRING"):
            headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
    urlopen(Request(url, body.encode(), headers), timeout=30).close()


def from_s3(notification: dict[str, Any], context: Any = None) -> None:
    """An AWS Lambda handler. S3's test message has no records."""
    for record in notification.get("Records", []):
        bucket, found = record["s3"]["bucket"]["name"], record["s3"]["object"]
        version = found.get("sequencer") or record["eventTime"]
        send("s3.object.created", f"s3://{bucket}/{unquote_plus(found['key'])}", version)


def from_gcs(found: dict[str, Any], context: Any = None) -> None:
    """A Cloud Run function for google.cloud.storage.object.v1.finalized, with the `event` signature."""
    send("gcs.object.created", f"gs://{found['bucket']}/{found['name']}", found["generation"])
