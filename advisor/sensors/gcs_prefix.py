"""GCSObjectsWithPrefixExistenceSensor: any object whose name starts so. It passes the names on."""

from advisor.sensors.call import Call, called
from advisor.sensors.clients import GCS_TEMPLATED, gcs_client
from advisor.sensors.family import Check, EventSource, Family
from advisor.sensors.resources import object_created, under_prefix


def check(call: Call) -> Check:
    gcs, prefix = call.local("gcs"), call.required("prefix")
    test = called("gcs_names", gcs, call.required("bucket"), prefix)
    return Check(test, prefix, (f"{gcs} = {gcs_client(call)}",), gives="result")


def event(call: Call) -> EventSource | None:
    prefix = call.value("prefix")
    return object_created("gcs", [under_prefix("gs", call.value("bucket"), prefix)]) if prefix else None


GCS_PREFIX = Family(
    "GCSObjectsWithPrefixExistenceSensor",
    check,
    templated=("bucket", "prefix", *GCS_TEMPLATED),
    event=event,
    example="""GCSObjectsWithPrefixExistenceSensor(
    task_id="stock_begun",
    bucket="landing",
    prefix="stock/part-",
    timeout=600,
)
""",
)
