"""WasbBlobSensor and WasbPrefixSensor: a blob by its exact name, or any whose name starts so."""

from advisor.sensors.call import Call, called
from advisor.sensors.family import Check, Family
from advisor.sensors.resources import file_arrived


def looking(call: Call, function: str, argument: str, *client_options: str) -> Check:
    wasb, name = call.local("wasb"), call.required(argument)
    client = called("wasb_client", call.connection("wasb_conn_id", "wasb_default"), *client_options)
    options = [f"**({given.code})"] if (given := call.use("check_options")) else []
    return Check(called(function, wasb, call.required("container_name"), name, *options), name, (f"{wasb} = {client}",))


def check_blob(call: Call) -> Check:
    call.dropped("public_read", "Airflow's check of one blob signs in whatever this says.")
    return looking(call, "wasb_blob_exists", "blob_name")


def check_prefix(call: Call) -> Check:
    return looking(call, "wasb_prefix_exists", "prefix", *call.keywords("public_read"))


WASB_BLOB = Family(
    "WasbBlobSensor",
    check_blob,
    templated=("container_name", "blob_name", "wasb_conn_id"),
    event=lambda call: file_arrived("wasb", call.value("blob_name")),
    example="""WasbBlobSensor(task_id="sales_landed", container_name="landing", blob_name="sales/day.csv", timeout=600)
""",
)
WASB_PREFIX = Family(
    "WasbPrefixSensor",
    check_prefix,
    templated=("container_name", "prefix", "wasb_conn_id"),
    event=lambda call: file_arrived("wasb", call.value("prefix")),
    example="""WasbPrefixSensor(task_id="sales_begun", container_name="landing", prefix="sales/part-", timeout=600)
""",
)
