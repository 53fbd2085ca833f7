"""Keys in S3."""

import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import urlsplit

from botocore.exceptions import ClientError


def s3_location(bucket: str | None, key: str) -> tuple[str, str]:
    """A bucket and a key, or a URL alone. As on Airflow, a `?` ends a URL's key."""
    url = urlsplit(key, allow_fragments=False)
    if bucket is not None:
        if url.scheme or url.netloc:
            raise TypeError(f"With a bucket name, the key cannot be a URL: {key}")
        return bucket, key
    if re.fullmatch("s3[na]?", url.scheme) and url.netloc:
        return url.netloc, url.path.lstrip("/")
    if url.scheme == "https" and url.netloc.startswith(("s3.", "s3-")):
        bucket, _, key = url.path.lstrip("/").partition("/")
        return bucket, key
    if url.scheme == "https" and ".s3" in url.netloc:
        return url.netloc.partition(".")[0], url.path.lstrip("/")
    raise ValueError(f"With no bucket name, the key must be an S3 URL: {key}")


def s3_head(s3: Any, bucket: str, key: str) -> Any:
    """None if there is no such key. Any other error, such as a 403, raises."""
    try:
        return s3.head_object(Bucket=bucket, Key=key)
    except ClientError as error:
        if error.response["ResponseMetadata"]["HTTPStatusCode"] == 404:
            return None
        raise


def s3_key_exists(s3: Any, bucket: str, key: str) -> bool:
    return s3_head(s3, bucket, key) is not None


def s3_objects(s3: Any, bucket: str, prefix: str) -> Iterator[dict[str, Any]]:
    for page in s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix):
        yield from page.get("Contents", [])


def s3_names(s3: Any, bucket: str, prefix: str) -> list[str]:
    return [found["Key"] for found in s3_objects(s3, bucket, prefix)]


def s3_folder_exists(s3: Any, bucket: str, prefix: str, delimiter: str = "/") -> bool:
    """Whether any key lies below the prefix, taken as a folder."""
    return any(s3_objects(s3, bucket, prefix.removesuffix(delimiter) + delimiter))


def s3_matches(s3: Any, bucket: str, pattern: str) -> Iterator[dict[str, Any]]:
    """Objects that fit a wildcard, in which `*` also crosses `/`."""
    prefix = re.split(r"[\[*?]", pattern, maxsplit=1)[0]
    return (found for found in s3_objects(s3, bucket, prefix) if fnmatchcase(found["Key"], pattern))


def s3_wildcard_exists(s3: Any, bucket: str, pattern: str) -> bool:
    return any(s3_matches(s3, bucket, pattern))


def s3_regex_exists(s3: Any, bucket: str, pattern: str) -> bool:
    return any(re.match(pattern, found["Key"]) for found in s3_objects(s3, bucket, ""))


def s3_files_pass(
    s3: Any,
    bucket: str,
    key: str,
    *,
    check: Callable[[list[dict[str, Any]]], Any],
    wildcard_match: bool = False,
    metadata_keys: Sequence[str] | None = None,
) -> bool:
    """Whether there are files, and `check` accepts the metadata of them all."""
    fields = metadata_keys or ("Size", "Key")
    heads: list[Any]
    if wildcard_match:
        files = list(s3_matches(s3, bucket, key))
        heads = [s3_head(s3, bucket, file["Key"]) if set(fields) - set(file) else {} for file in files]
    else:
        heads = [head] if (head := s3_head(s3, bucket, key)) else []
        files = [{"Size": head["ContentLength"]} for head in heads]
    if "*" not in fields:
        heads = [{name: (head | file).get(name) for name in fields} for head, file in zip(heads, files, strict=True)]
    return bool(heads and check(heads))


def one_or_many(value: Any) -> list[Any]:
    return [value] if isinstance(value, str) else list(value)
