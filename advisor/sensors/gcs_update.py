"""GCSObjectUpdateSensor: the object has changed since the run's data interval ended."""

from advisor.sensors.call import Call, called
from advisor.sensors.clients import GCS_TEMPLATED, gcs_client
from advisor.sensors.context import as_dict, context_entries
from advisor.sensors.family import Check, Family
from advisor.sensors.gcs_object import event
from advisor.sensors.results import deferred_result


def check(call: Call) -> Check:
    gcs, name, since = call.local("gcs"), call.required("object"), "data_interval_end"
    if function := call.use("ts_func"):
        since = called(f"({function.code})", as_dict(context_entries(call, function)))
    call.info("As on Airflow, an object that does not exist yet is an error, and not a reason to wait.")
    deferred_result(call)
    test = called("gcs_updated_after", gcs, call.required("bucket"), name, since)
    return Check(test, name, (f"{gcs} = {gcs_client(call)}",))


GCS_UPDATE = Family(
    "GCSObjectUpdateSensor",
    check,
    templated=("bucket", "object", *GCS_TEMPLATED),
    event=event,
    example="""GCSObjectUpdateSensor(task_id="stock_refreshed", bucket="landing", object="stock/last.csv", timeout=600)
""",
)
