"""GCSObjectExistenceSensor: by exact name, or by a glob that the server matches."""

from advisor.sensors.call import Call, called
from advisor.sensors.clients import GCS_TEMPLATED, gcs_client
from advisor.sensors.family import Check, EventSource, Family
from advisor.sensors.resources import object_created, object_pattern


def check(call: Call) -> Check:
    bucket, name = call.required("bucket"), call.required("object")
    gcs = call.local("gcs")
    if call.flag("use_glob"):
        call.dropped("retry", "Airflow ignores it with `use_glob`.")
        test = called("gcs_glob_exists", gcs, bucket, name)
    else:
        test = called("gcs_object_exists", gcs, bucket, name, *call.keywords("retry"))
    return Check(test, name, (f"{gcs} = {gcs_client(call)}",), gives="result")


def event(call: Call) -> EventSource | None:
    if not (name := call.value("object")):
        return None
    return object_created("gcs", [object_pattern("gs", call.value("bucket"), name)])


GCS_OBJECT = Family(
    "GCSObjectExistenceSensor",
    check,
    templated=("bucket", "object", *GCS_TEMPLATED),
    event=event,
    example="""GCSObjectExistenceSensor(
    task_id="stock_landed",
    bucket="landing",
    object="stock/day.parquet",
    mode="reschedule",
    poke_interval=300,
    timeout=6 * 3600,
)
""",
)
