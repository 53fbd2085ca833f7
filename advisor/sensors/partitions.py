"""The Glue and Hive partition sensors. With no condition, they wait for the partition of the run's day."""

from advisor.sensors.call import Call, called
from advisor.sensors.clients import AWS_TEMPLATED, aws_client
from advisor.sensors.family import Check, Family

THE_RUNS_DAY = '''f"ds='{ds}'"'''
POKE_INTERVAL = 180


def condition(call: Call, name: str) -> str:
    return given.code if (given := call.use(name)) else THE_RUNS_DAY


def metastore(call: Call) -> str:
    call.info("If airflow.cfg set `security = kerberos`, give `hive_metastore` a SASL transport.")
    return call.connection("metastore_conn_id", "metastore_default")


def check_glue(call: Call) -> Check:
    glue, table = call.local("glue"), call.required("table_name")
    database = call.keywords(database="database_name")
    test = called("glue_partition_exists", glue, table, condition(call, "expression"), *database)
    return Check(test, table, (f"{glue} = {aws_client(call, 'glue')}",))


def check_hive(call: Call) -> Check:
    table, database = call.required("table"), call.keywords(database="schema")
    test = called("hive_partition_exists", metastore(call), table, condition(call, "partition"), *database)
    return Check(test, table)


def check_named(call: Call) -> Check:
    test = called("hive_named_partitions_exist", metastore(call), call.required("partition_names"))
    return Check(test, repr("A partition is missing"))


def check_database(call: Call) -> Check:
    block, partition = call.block("sql", "mysql_conn_id", "metastore_mysql"), call.required("partition_name")
    for name in ("conn_id", "sql"):
        if call.peek(name) == "":
            call.dropped(name, "An empty stand-in, which old releases required.")
    test = called("metastore_row_exists", block, call.required("table"), partition, *call.keywords(database="schema"))
    return Check(test, partition)


GLUE = Family(
    "GlueCatalogPartitionSensor",
    check_glue,
    templated=("database_name", "table_name", "expression", *AWS_TEMPLATED),
    poke_interval=POKE_INTERVAL,
    example="""GlueCatalogPartitionSensor(task_id="day_crawled", table_name="sales.orders", timeout=3600)
""",
)
HIVE = Family(
    "HivePartitionSensor",
    check_hive,
    templated=("schema", "table", "partition", "metastore_conn_id"),
    poke_interval=POKE_INTERVAL,
    example="""HivePartitionSensor(task_id="day_loaded", table="sales.orders", partition="day='{{ ds }}'", timeout=3600)
""",
)
NAMED_HIVE = Family(
    "NamedHivePartitionSensor",
    check_named,
    templated=("partition_names",),
    poke_interval=POKE_INTERVAL,
    example="""NamedHivePartitionSensor(
    task_id="day_loaded",
    partition_names=["sales.orders/day={{ ds }}", "sales.returns/day={{ ds }}"],
    timeout=3600,
)
""",
)
METASTORE = Family(
    "MetastorePartitionSensor",
    check_database,
    templated=("partition_name", "table", "schema"),
    example="""MetastorePartitionSensor(
    task_id="day_loaded",
    table="sales.orders",
    partition_name="day={{ ds }}",
    timeout=3600,
)
""",
)
