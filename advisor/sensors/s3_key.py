"""S3KeySensor: a HEAD on the exact key, or a listing for a wildcard or a regex."""

import re

from advisor.model import Value
from advisor.sensors.call import Call, called
from advisor.sensors.clients import AWS_TEMPLATED, aws_client
from advisor.sensors.context import callback
from advisor.sensors.family import Check, EventSource, Family
from advisor.sensors.resources import object_created, object_pattern
from advisor.values import known_start


def check(call: Call) -> Check:
    code, bucket = call.required("bucket_key"), call.code("bucket_name")
    key = call.value("bucket_key")
    function, options = lookup(call)
    s3, variable = call.local("s3"), call.local("key")
    setup: tuple[str, ...] = (f"{s3} = {aws_client(call, 's3')}",)
    if key is None or key.kind not in ("constant", "text"):
        keys = code if key and key.kind == "list" else f"one_or_many({code})"
        each = called(function, s3, f"*s3_location({bucket}, {variable})", *options)
        return Check(f"all({each} for {variable} in {keys})", repr("keys in S3"), setup)
    start, whole = known_start(key)
    named = call.value("bucket_name")
    if not named and (url := re.match(r"s3://([\w.-]+)/(?=[^/])", start)) and cannot_be_cut_short(key):
        bucket, code = repr(url[1]), code.replace(url[0], "", 1)
        is_plain = True
    else:
        is_plain = bool(named and re.match(r"[\w.=-]+(/|$)" if whole else r"[\w.=-]+/", start))
    if not whole:
        setup, code = (*setup, f"{variable} = {code}"), variable
    location = [bucket, code] if is_plain else [f"*s3_location({bucket}, {code})"]
    return Check(called(function, s3, *location, *options), code, setup)


def cannot_be_cut_short(url: Value) -> bool:
    """Airflow ends a URL's key at a `?`. A date holds none."""
    pieces = url.items if url.kind == "text" else (url,)
    dates = all(piece.kind == "constant" or piece.code in ("ds", "ds_nodash", "ts_nodash") for piece in pieces)
    return dates and bool(re.fullmatch(r"""f?['"]s3://[\w.-]+/[^?\\]*""", url.code))


def lookup(call: Call) -> tuple[str, list[str]]:
    wildcard, regex = call.flag("wildcard_match"), call.flag("use_regex")
    if regex and not wildcard:
        for name in ("check_fn", "metadata_keys"):
            call.dropped(name, "Airflow ignores it with `use_regex`.")
        return "s3_regex_exists", []
    if check_fn := callback(call, "check_fn", by_name=False):
        return "s3_files_pass", [f"check={check_fn}", *call.keywords("wildcard_match", "metadata_keys")]
    call.dropped("metadata_keys", "Only `check_fn` reads it, and there is none.")
    return "s3_wildcard_exists" if wildcard else "s3_key_exists", []


def event(call: Call) -> EventSource | None:
    if not (key := call.value("bucket_key")):
        return None
    if call.peek("use_regex"):
        key = Value("", "code")  # any key could match
    keys = key.items if key.kind == "list" else (key,)
    patterns = [object_pattern("s3", call.value("bucket_name"), each) for each in keys] or ["s3://*"]
    return object_created("s3", patterns)


S3_KEY = Family(
    "S3KeySensor",
    check,
    templated=("bucket_key", "bucket_name", *AWS_TEMPLATED),
    event=event,
    example="""S3KeySensor(
    task_id="orders_landed",
    bucket_key="s3://landing/orders/day.parquet",
    poke_interval=300,
    timeout=7200,
)
""",
)
