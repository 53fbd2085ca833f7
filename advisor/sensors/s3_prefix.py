"""S3PrefixSensor, which the Amazon provider dropped in 4.0: the prefix is a folder with something in it."""

from advisor.sensors.call import Call, called
from advisor.sensors.clients import aws_client
from advisor.sensors.family import Check, EventSource, Family
from advisor.sensors.resources import object_created, under_prefix


def check(call: Call) -> Check:
    bucket, code, prefix = call.required("bucket_name"), call.required("prefix"), call.value("prefix")
    s3, variable, options = call.local("s3"), call.local("prefix"), call.keywords("delimiter")
    setup = (f"{s3} = {aws_client(call, 's3')}",)
    if prefix and prefix.kind in ("constant", "text"):
        return Check(called("s3_folder_exists", s3, bucket, code, *options), code, setup)
    each = called("s3_folder_exists", s3, bucket, variable, *options)
    return Check(f"all({each} for {variable} in one_or_many({code}))", repr("prefixes in S3"), setup)


def event(call: Call) -> EventSource | None:
    if not (prefix := call.value("prefix")):
        return None
    prefixes = prefix.items if prefix.kind == "list" and prefix.items else (prefix,)
    return object_created("s3", [under_prefix("s3", call.value("bucket_name"), each) for each in prefixes])


S3_PREFIX = Family(
    "S3PrefixSensor",
    check,
    templated=("prefix", "bucket_name"),
    event=event,
    example="""S3PrefixSensor(task_id="orders_begun", bucket_name="landing", prefix="orders/today", timeout=600)
""",
)
