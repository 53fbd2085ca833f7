"""The Glue and Hive partition sensors, against moto, a Thrift metastore and a metastore's database."""

from contextlib import suppress

from botocore.exceptions import ClientError

from tests.conformance.case import Case, dag, met_late_never
from tests.services.hive import hive_server

GLUE, HIVE = "GlueCatalogPartitionSensor", "HivePartitionSensor"
NAMED, DIRECT = "NamedHivePartitionSensor", "MetastorePartitionSensor"
IMPORTS = {
    GLUE: f"from airflow.providers.amazon.aws.sensors.glue_catalog_partition import {GLUE}",
    HIVE: f"from airflow.providers.apache.hive.sensors.hive_partition import {HIVE}",
    NAMED: f"from airflow.providers.apache.hive.sensors.named_hive_partition import {NAMED}",
    DIRECT: f"from airflow.providers.apache.hive.sensors.metastore_partition import {DIRECT}",
}
# SQLite stands in for MySQL, and spells its placeholders differently.
SQLITE_PLACEHOLDERS = r"""
if side == "airflow":
    import re
    from airflow.providers.apache.hive.sensors import metastore_partition as module
    query = re.sub(r"%\((\w+)\)s", r":\1", module._METASTORE_PARTITION_SQL)
    patch(f"{module.__name__}._METASTORE_PARTITION_SQL", query)
"""


def in_glue(day):
    def given(world):
        glue, table = world.aws.client("glue"), {"Name": "orders", "PartitionKeys": [{"Name": "ds", "Type": "string"}]}
        with suppress(ClientError):  # they exist already
            glue.create_database(DatabaseInput={"Name": "sales"})
            glue.create_table(DatabaseName="sales", TableInput=table)
        glue.create_partition(DatabaseName="sales", TableName="orders", PartitionInput={"Values": [day]})

    return given


def in_hive(day):
    def given(world):
        metastore = world.service(hive_server)
        metastore.tables["sales", "orders"].append(f"ds={day}")
        world.connections["metastore_default"] = metastore.connection()

    return given


def in_database(day):
    def given(world):
        world.connections["metastore_mysql"] = world.database.connection()
        world.database.run(f"""
            CREATE TABLE IF NOT EXISTS DBS AS SELECT 1 AS DB_ID, 'sales' AS NAME;
            CREATE TABLE IF NOT EXISTS TBLS AS SELECT 2 AS TBL_ID, 1 AS DB_ID, 'orders' AS TBL_NAME;
            CREATE TABLE IF NOT EXISTS PARTITIONS (TBL_ID, PART_NAME);
            INSERT INTO PARTITIONS VALUES (2, 'ds={day}');
        """)

    return given


def timings(name, sensor, arguments, store, **fields):
    days = store("2024-03-10"), store("2024-03-09")
    return met_late_never(sensor, IMPORTS[sensor], arguments, *days, name, **fields)[:3]


def case(name, sensor, arguments, store, expect, checks):
    source = dag(f'{sensor}(task_id="wait", {arguments}, timeout=300)', IMPORTS[sensor])
    return Case(name, source, expect, store("2024-03-09"), (sensor,), expect_checks=checks)


CASES = [
    *timings("glue", GLUE, 'table_name="sales.orders"', in_glue),
    case(
        "glue-condition",
        GLUE,
        """database_name="sales", table_name="orders", expression="ds < '{{ ds }}'" """,
        in_glue,
        "success",
        1,
    ),
    case("glue-checks-every-3-minutes", GLUE, 'table_name="sales.orders"', in_glue, "failed", 3),
    case("glue-missing-table-raises", GLUE, 'table_name="sales.returns"', in_glue, "failed", 1),
    *timings("hive", HIVE, 'table="sales.orders"', in_hive),
    case(
        "hive-condition",
        HIVE,
        """schema="sales", table="orders", partition="ds='2024-03-09'" """,
        in_hive,
        "success",
        1,
    ),
    case("hive-missing-table-raises", HIVE, 'table="orders"', in_hive, "failed", 1),
    *timings("named", NAMED, 'partition_names=["sales.orders/ds=2024-03-09", "sales.orders/ds={{ ds }}"]', in_hive),
    case("named-missing-table-waits", NAMED, 'partition_names=["orders/ds=2024-03-09"]', in_hive, "failed", 3),
    *timings(
        "database", DIRECT, 'table="sales.orders", partition_name="ds={{ ds }}"', in_database, stubs=SQLITE_PLACEHOLDERS
    ),
]
