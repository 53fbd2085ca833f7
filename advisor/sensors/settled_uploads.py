"""S3KeysUnchangedSensor and GCSUploadSessionCompleteSensor: the names under a prefix have stopped changing."""

from advisor.sensors.call import Call, called
from advisor.sensors.clients import AWS_TEMPLATED, GCS_TEMPLATED, aws_client, gcs_client
from advisor.sensors.family import Check, Family
from advisor.sensors.results import deferred_result


def settling(call: Call, client: str, listing: str) -> Check:
    if call.peek("mode") == "reschedule":
        call.manual(f'Airflow rejects `mode="reschedule"` for {call.task.base}, which remembers its checks.', "mode")
    watch = call.local("uploads")
    settings = call.keywords("inactivity_period", "min_objects", "previous_objects", "allow_delete")
    state = (f"{watch} = {called('UploadWatch', *settings)}",)
    return Check(f"{watch}.has_settled({listing})", repr("The uploads have not settled"), (client,), state)


def check_s3(call: Call) -> Check:
    s3 = call.local("s3")
    listing = called("s3_names", s3, call.required("bucket_name"), call.required("prefix"))
    return settling(call, f"{s3} = {aws_client(call, 's3')}", listing)


def check_gcs(call: Call) -> Check:
    gcs = call.local("gcs")
    deferred_result(call)
    listing = called("gcs_names", gcs, call.required("bucket"), call.required("prefix"))
    return settling(call, f"{gcs} = {gcs_client(call)}", listing)


S3_KEYS_UNCHANGED = Family(
    "S3KeysUnchangedSensor",
    check_s3,
    templated=("bucket_name", "prefix", *AWS_TEMPLATED),
    example="""S3KeysUnchangedSensor(
    task_id="parts_uploaded",
    bucket_name="landing",
    prefix="orders/",
    inactivity_period=600,
    min_objects=4,
)
""",
)
GCS_UPLOAD_SESSION = Family(
    "GCSUploadSessionCompleteSensor",
    check_gcs,
    templated=("bucket", "prefix", *GCS_TEMPLATED),
    example="""GCSUploadSessionCompleteSensor(
    task_id="parts_uploaded",
    bucket="landing",
    prefix="stock/",
    inactivity_period=600,
)
""",
)
