"""DatabricksSqlSensor waits for any row. DatabricksPartitionSensor looks once, and fails if it finds none."""

import re

from advisor.sensors.call import Call, called
from advisor.sensors.family import Check, Family
from advisor.values import known_start

TEMPLATED = ("databricks_conn_id", "catalog", "schema", "http_headers")


def connected(call: Call) -> tuple[str, tuple[str]]:
    if not (call.value("http_path") or call.value("sql_warehouse_name")):
        call.manual("Give `http_path` or `sql_warehouse_name`: the check has no warehouse to ask.")
    if call.peek("do_xcom_push") is False:
        call.review("With `do_xcom_push=False` Airflow fetched no rows, and so never passed. This does.")
    for name in ("query_tags", "include_airflow_query_tags"):
        call.dropped(name, "It only labels the query in Databricks' history.")
    call.info("The check signs in with the connection's access token. Other ways to sign in are not carried over.")
    options = call.keywords(
        "http_path", "catalog", "schema", "session_configuration", "http_headers", warehouse="sql_warehouse_name"
    )
    options += [f"**({given.code})"] if (given := call.use("client_parameters")) else []
    connect = called("databricks_connect", call.connection("databricks_conn_id", "databricks_default"), *options)
    warehouse = call.local("warehouse")
    return warehouse, (f"{warehouse} = {connect}",)


def check_query(call: Call) -> Check:
    (warehouse, setup), code, query = connected(call), call.required("sql"), call.value("sql")
    pieces = (query.items or (query,)) if query else ()
    text = "?".join(str(piece.data) for piece in pieces if piece.kind == "constant")
    if (query and query.kind == "list") or re.search(r";\s*\S", re.sub(r"'[^']*'|--.*", "", text)):
        call.manual("Several statements are not converted. Run all but the last of them here.", "sql")
    if query and {"conf", "params", "xcom"} & set(query.names):
        call.review("Values of the run are pasted into the SQL as text, as on Airflow. Bind any untrusted one.", "sql")
    test = called("databricks_has_rows", warehouse, code, *call.keywords("handler"))
    return Check(test, repr("The query gives no rows yet"), setup)


def check_partition(call: Call) -> Check:
    (warehouse, setup), table, given = connected(call), call.required("table_name"), call.value("table_name")
    if not (given and known_start(given)[0].startswith("delta.")):
        parts = [call.peek("catalog") or "", call.peek("schema") or "default", call.peek("table_name")]
        codes = [call.code("catalog", ""), call.code("schema", "default"), table]
        is_known = all(isinstance(part, str) for part in parts)
        table = repr(".".join(parts)) if is_known else f"'.'.join([{', '.join(codes)}])"
    call.info("As on Airflow, a missing partition fails the try at once. Only `retries` make this sensor wait.")
    options = call.keywords(operator="partition_operator")
    return Check(
        called("databricks_partition_found", warehouse, table, call.required("partitions"), *options), table, setup
    )


DATABRICKS_SQL = Family(
    "DatabricksSqlSensor",
    check_query,
    templated=("sql", *TEMPLATED),
    example="""DatabricksSqlSensor(
    task_id="orders_loaded",
    sql_warehouse_name="Reports",
    sql="SELECT 1 FROM shop.sales.orders WHERE day = '{{ ds }}' LIMIT 1",
    timeout=600,
)
""",
)
DATABRICKS_PARTITION = Family(
    "DatabricksPartitionSensor",
    check_partition,
    templated=("table_name", "partitions", *TEMPLATED),
    example="""DatabricksPartitionSensor(
    task_id="day_loaded",
    sql_warehouse_name="Reports",
    catalog="shop",
    table_name="orders",
    partitions={"day": "{{ ds }}"},
    retries=5,
)
""",
)
