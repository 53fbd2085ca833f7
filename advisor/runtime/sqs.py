"""Messages in SQS."""

import json
from collections.abc import Callable, Collection
from typing import Any

from jsonpath_ng.ext.parser import parse as parse_extended_jsonpath
from jsonpath_ng.parser import parse as parse_jsonpath

from advisor.runtime.xcoms import XComs


def sqs_take(
    sqs: Any,
    queue_url: str,
    *,
    max_messages: int = 5,
    num_batches: int = 1,
    wait_time_seconds: int = 1,
    visibility_timeout: int | None = None,
    keep: Callable[[str], bool] = lambda body: True,
    delete: bool = True,
) -> list[dict[str, Any]]:
    """Receive messages, and delete those that are kept. The rest return to the queue in time."""
    options = {"MaxNumberOfMessages": max_messages, "WaitTimeSeconds": wait_time_seconds}
    if visibility_timeout is not None:
        options["VisibilityTimeout"] = visibility_timeout
    taken = []
    for _ in range(num_batches):
        received = sqs.receive_message(QueueUrl=queue_url, **options).get("Messages", [])
        kept = [message for message in received if keep(message["Body"])]
        if kept and delete:
            entries = [{"Id": each["MessageId"], "ReceiptHandle": each["ReceiptHandle"]} for each in kept]
            if "Successful" not in (reply := sqs.delete_message_batch(QueueUrl=queue_url, Entries=entries)):
                raise RuntimeError(f"The messages were not deleted: {reply}")
        taken += kept
    return taken


def json_body_has(path: str, values: Collection[Any] | None = None, *, extended: bool = False) -> Callable[[str], bool]:
    """A test that a JSON body has something at the path, or one of these values there."""
    finder = parse_extended_jsonpath(path) if extended else parse_jsonpath(path)
    return lambda body: any(values is None or found.value in values for found in finder.find(json.loads(body)))


def push_messages(xcom: XComs, task_id: str, messages: list[dict[str, Any]]) -> bool:
    """Leave the messages, if there are any, where later tasks pull them from."""
    if messages:
        xcom.push(task_id, "messages", messages)
    return bool(messages)
