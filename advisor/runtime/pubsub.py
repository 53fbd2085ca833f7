"""Messages in Google Cloud Pub/Sub."""

from collections.abc import Callable, Sequence
from typing import Any

from google.cloud.pubsub_v1 import SubscriberClient

from advisor.runtime.google import gcp_identity
from advisor.runtime.standins.sensor import PokeReturnValue


def pubsub_as_dicts(messages: Any) -> list[dict[str, Any]]:
    return [type(message).to_dict(message) for message in messages]


def pubsub_pull(
    block: str,
    project: str | None,
    subscription: str,
    *,
    max_messages: int = 5,
    return_immediately: bool = True,
    ack_messages: bool = False,
    handle: Callable[[Any], Any] = pubsub_as_dicts,
    impersonation_chain: str | Sequence[str] | None = None,
) -> PokeReturnValue:
    """`handle` sees every pull, empty ones too. Messages are acknowledged only after it returns."""
    identity = gcp_identity(block, impersonation_chain)
    path = {"subscription": f"projects/{project or identity['project']}/subscriptions/{subscription}"}
    with SubscriberClient(credentials=identity["credentials"]) as client:
        request = path | {"max_messages": max_messages, "return_immediately": return_immediately}
        messages = client.pull(request=request, timeout=300).received_messages
        result = handle(messages)
        if messages and ack_messages:
            client.acknowledge(request=path | {"ack_ids": [each.ack_id for each in messages]}, timeout=300)
    return PokeReturnValue(bool(messages), result)
