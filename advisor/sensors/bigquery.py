"""The BigQuery sensors: a table, a partition or a routine exists, or a table's streaming buffer is empty."""

from functools import partial

from advisor.sensors.call import Call, called
from advisor.sensors.clients import GCP_TEMPLATED
from advisor.sensors.family import Check, Family
from advisor.sensors.results import deferred_result


def check(function: str, names: tuple[str, ...], call: Call) -> Check:
    bigquery, identifiers = call.local("bigquery"), [call.required(name) for name in ("dataset_id", *names)]
    from_1_10 = ".contrib." in (call.task.base_module or "") and call.around.target.airflow_before(2)
    block = call.block("gcp", "gcp_conn_id", "bigquery_default" if from_1_10 else "google_cloud_default")
    client = called("bigquery_client", block, call.code("project_id"), *call.keywords("impersonation_chain"))
    call.dropped("polling_interval", "It paced the trigger. Checks now follow `poke_interval`.")
    deferred_result(call)
    return Check(called(function, bigquery, *identifiers), identifiers[-1], (f"{bigquery} = {client}",))


def family(name: str, function: str, task_id: str, **example: str) -> Family:
    arguments = {"task_id": task_id, "project_id": "shop", "dataset_id": "sales", **example}
    written = "".join(f'    {key}="{value}",\n' for key, value in arguments.items())
    return Family(
        name,
        partial(check, function, tuple(example)),
        f"{name}(\n{written}    timeout=600,\n)\n",
        templated=("dataset_id", *example, *GCP_TEMPLATED),
    )


BIGQUERY = (
    family("BigQueryTableExistenceSensor", "bigquery_table_exists", "orders_made", table_id="orders"),
    family(
        "BigQueryTablePartitionExistenceSensor",
        "bigquery_partition_exists",
        "day_loaded",
        table_id="orders",
        partition_id="{{ ds_nodash }}",
    ),
    family("BigQueryRoutineExistenceSensor", "bigquery_routine_exists", "margin_made", routine_id="margin"),
    family("BigQueryStreamingBufferEmptySensor", "bigquery_buffer_is_empty", "orders_flushed", table_id="orders"),
)
