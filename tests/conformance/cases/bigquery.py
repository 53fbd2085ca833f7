"""The BigQuery sensors: Google's own client, against scripted replies."""

from tests.conformance.case import Case, dag, met_late_never
from tests.services.cloud_api import cloud_api
from tests.services.web import Reply

TABLE, PARTITION = "BigQueryTableExistenceSensor", "BigQueryTablePartitionExistenceSensor"
ROUTINE, BUFFER = "BigQueryRoutineExistenceSensor", "BigQueryStreamingBufferEmptySensor"
IMPORTS = f"from airflow.providers.google.cloud.sensors.bigquery import {TABLE}, {PARTITION}, {ROUTINE}, {BUFFER}"
DATASET = 'project_id="shop", dataset_id="sales"'
ORDERS = f'{DATASET}, table_id="orders"'
SUMMARY = "orders$__PARTITIONS_SUMMARY__"


def serving(replies):
    def given(world):
        api = world.service(cloud_api)
        for path, reply in replies.items():
            api.reply(f"/bigquery/v2/projects/shop/datasets/sales/{path}", reply)
        world.gcs.reset()  # for its connection
        world.environment["BIGQUERY_EMULATOR_HOST"] = api.url

    return given


def described(kind, name, **fields):
    return Reply(body={f"{kind}Reference": {"projectId": "shop", "datasetId": "sales", f"{kind}Id": name}, **fields})


def table(**fields):
    return serving({"tables/orders": described("table", "orders", **fields)})


def partitions(*ids):
    summary = described("table", SUMMARY, schema={"fields": [{"name": "partition_id", "type": "STRING"}]})
    rows = Reply(body={"rows": [{"f": [{"v": each}]} for each in ids]})
    return serving({f"tables/{SUMMARY}": summary, f"tables/{SUMMARY}/data": rows})


def case(name, sensor, arguments, given, expect, checks):
    source = dag(f'{sensor}(task_id="wait", {arguments}, poke_interval=60, timeout=60)', IMPORTS)
    return Case(name, source, expect, given, (sensor,), expect_checks=checks)


NOTHING = serving({})
MARGIN = serving({"routines/margin": described("routine", "margin")})
DAY = f'{ORDERS}, partition_id="{{{{ ds_nodash }}}}"'
CASES = [
    *met_late_never(TABLE, IMPORTS, ORDERS, table(), NOTHING, "table")[:3],
    *met_late_never(PARTITION, IMPORTS, DAY, partitions("20240309", "20240310"), partitions("20240309"), "partition"),
    *met_late_never(ROUTINE, IMPORTS, f'{DATASET}, routine_id="margin"', MARGIN, NOTHING, "routine")[:3],
    *met_late_never(BUFFER, IMPORTS, ORDERS, table(), table(streamingBuffer={"estimatedRows": "3"}), "buffer")[:3],
    case("refused", TABLE, f"{ORDERS}, soft_fail=True", serving({"tables/orders": 403}), "failed", 1),
    case("deferrable-met", TABLE, f"{ORDERS}, deferrable=True", table(), "success", 1),
    case("dashes-never-match", PARTITION, f'{ORDERS}, partition_id="2024-03-10"', partitions("20240310"), "failed", 2),
    case("partition-of-a-missing-table-waits", PARTITION, DAY, NOTHING, "failed", 2),
    case("buffer-of-a-missing-table-raises", BUFFER, ORDERS, NOTHING, "failed", 1),
]
