"""Resource ids for event triggers, which match by wildcard."""

import re
from os.path import commonprefix
from typing import Literal

from advisor.model import Value
from advisor.sensors.family import EventSource
from advisor.values import known_start


def literal_start(value: Value, special: str = r"[\[*?{]") -> tuple[str, bool]:
    """The text before anything computed or special, and whether that is all of it."""
    text, whole = known_start(value)
    start = re.split(special, text, maxsplit=1)[0]
    return start, whole and start == text


def object_pattern(scheme: str, bucket: Value | None, key: Value, special: str = r"[\[*?{]") -> str:
    """An id that matches every object that the sensor could be waiting for, and few others."""
    path, exact = literal_start(key, special)
    if bucket is None:
        start = f"{scheme}://{path.partition('://')[2]}"
    else:
        name, named = literal_start(bucket)
        start, exact = (f"{scheme}://{name}/{path}", exact) if named else (f"{scheme}://{name}", False)
    return start if exact else f"{start}*"


def bucket_and_prefix(patterns: list[str]) -> tuple[str | None, str]:
    """What a bucket notification can filter on."""
    bucket, slash, prefix = commonprefix(patterns).rstrip("*").partition("://")[2].partition("/")  # noqa: RUF071
    return (bucket, prefix) if slash else (None, "")


def object_created(kind: Literal["s3", "gcs"], patterns: list[str]) -> EventSource:
    bucket, prefix = bucket_and_prefix(patterns)
    match = {"prefect.resource.id": patterns}
    return EventSource(kind, (f"{kind}.object.created",), match, bucket=bucket, prefix=prefix)


def under_prefix(scheme: str, bucket: Value | None, prefix: Value) -> str:
    return object_pattern(scheme, bucket, prefix).removesuffix("*") + "*"


def file_arrived(scheme: str, path: Value | None) -> EventSource | None:
    """For a store with no notifications of its own. Never exact: the path may be a folder."""
    if path is None:
        return None
    return EventSource("custom", ("file.arrived",), {"prefect.resource.id": [f"{scheme}:{literal_start(path)[0]}*"]})
