"""The Databricks SQL sensors. On both sides, SQLite answers in place of the connector.

The provider's current releases cannot be installed beside Airflow 3.4, so these run on Airflow 2.
"""

from tests.conformance.case import Case, dag, met_late_never

QUERY, PARTITION = "DatabricksSqlSensor", "DatabricksPartitionSensor"
IMPORTS = f"""
from airflow.providers.databricks.sensors.databricks_partition import {PARTITION}
from airflow.providers.databricks.sensors.databricks_sql import {QUERY}
"""
STUBS = """
import sqlite3
from contextlib import AbstractContextManager
from databricks.sql.types import Row

class Cursor(sqlite3.Cursor, AbstractContextManager):
    query_id = None

    def execute(self, query, values=()):
        if query == "DESCRIBE DETAIL shop.default.orders":
            self.row_factory = lambda *_: Row(*"abcdefgh")(*[None] * 7, ["day", "part"])
            return super().execute("SELECT 1")
        self.row_factory = lambda _, row: Row(*"abcdefgh"[: len(row)])(*row)
        return super().execute(query.replace("shop.default.", ""), values)

    def __exit__(self, *_):
        self.close()

class Connection(sqlite3.Connection):
    def cursor(self):
        return super().cursor(Cursor)

def connect(host, path, token, **options):
    assert (host, path, token, options["catalog"]) == ("shop.invalid", "/sql/1", "testing", "shop")
    return sqlite3.connect("<FOLDER>/../warehouse.db", factory=Connection)

patch("databricks.sql.connect", connect)
"""
WAREHOUSE = 'http_path="/sql/1", catalog="shop"'
STUBBED = {"stubs": STUBS, "versions": ("2",)}


def loaded(day):
    def given(world):
        connection = {"conn_type": "databricks", "host": "https://shop.invalid/", "password": "testing"}
        world.connections["databricks_default"] = connection
        world.database.run(f"CREATE TABLE IF NOT EXISTS orders (day, part); INSERT INTO orders VALUES ('{day}', 2)")

    return given


def case(name, sensor, arguments, expect, checks, arrives_after=9):
    def given(world):
        loaded("2024-03-09")(world)
        world.after_check(arrives_after, loaded("2024-03-10"))

    source = dag(f'{sensor}(task_id="wait", {WAREHOUSE}, {arguments})', IMPORTS)
    return Case(name, source, expect, given, (sensor,), expect_checks=checks, **STUBBED)


TODAY = f"""{WAREHOUSE}, sql="SELECT 1 FROM orders WHERE day = '{{{{ ds }}}}'" """
DAY = 'table_name="orders", partitions={"day": "{{ ds }}", "part": [1, 2]}'
CASES = [
    *met_late_never(QUERY, IMPORTS, TODAY, loaded("2024-03-10"), loaded("2024-03-09"), **STUBBED)[:3],
    case("a-count-of-zero-passes", QUERY, 'sql="SELECT COUNT(*) FROM orders WHERE 0"', "success", 1),
    case("bad-sql-raises", QUERY, 'sql="SELECT 1 FROM returns"', "failed", 1),
    case("partition-met", PARTITION, DAY, "success", 1, 0),
    case("partition-late-needs-retries", PARTITION, f"{DAY}, retries=2", "success", 3, 2),
    case("partition-never-fails-at-once", PARTITION, DAY, "failed", 1),
    case("operator", PARTITION, 'table_name="orders", partitions={"part": 1}, partition_operator=">"', "success", 1),
    case("not-a-partition-column", PARTITION, 'table_name="orders", partitions={"rowid": 1}', "failed", 1),
]
