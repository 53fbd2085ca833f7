"""SqlSensor, against SQLite."""

from tests.conformance.case import Case, dag, met_late_never

IMPORTS = "from airflow.providers.common.sql.sensors.sql import SqlSensor"
TABLE = "CREATE TABLE sales (day TEXT, state TEXT, n INTEGER);"
ROWS = TABLE + "INSERT INTO sales VALUES ('2024-03-10', 'done', 3), ('2024-03-09', 'it''s 10:30', 20240310);"
NO_ROWS = "SELECT 1 WHERE 0"


def case(name, sql, expect, checks, more="", **fields):
    arguments = ", ".join(filter(None, [f"sql={sql!r}", more, "poke_interval=60, timeout=60"]))
    source = dag(f'SqlSensor(task_id="wait", conn_id="warehouse", {arguments})', IMPORTS, params='{"table": "sales"}')
    return Case(
        name, source, expect, lambda world: world.database.run(ROWS), ("SqlSensor",), expect_checks=checks, **fields
    )


def passes(name, sql, more="", **fields):
    return case(name, sql, "success", 1, more, **fields)


def waits(name, sql, more=""):
    return case(name, sql, "failed", 2, more)


def count_where(condition):
    return f"SELECT COUNT(*) FROM sales WHERE {condition}"


CASES = [
    *met_late_never(
        "SqlSensor",
        IMPORTS,
        f"""conn_id="warehouse", sql={count_where("day = '{{ ds }}'")!r}""",
        before=lambda world: world.database.run(TABLE + "INSERT INTO sales (day) VALUES ('2024-03-09')"),
        arrive=lambda world: world.database.run("INSERT INTO sales (day) VALUES ('2024-03-10')"),
    ),
    waits("zero", "SELECT 0"),
    waits("zero-point-zero", "SELECT 0.0"),
    waits("empty-text", "SELECT ''"),
    waits("null", "SELECT NULL"),
    waits("no-rows", NO_ROWS),
    passes("zero-as-text", "SELECT '0'"),
    passes("false-as-text", "SELECT 'false'"),
    waits("first-cell-only", "SELECT 0, 1"),
    waits("first-row-only", "SELECT 0 UNION ALL SELECT 1"),
    passes("success", "SELECT 0", "success=lambda cell: cell == 0"),
    waits("success-refuses", "SELECT 3", "success=lambda cell: cell > 5"),
    waits("success-never-sees-no-rows", NO_ROWS, "success=lambda cell: True"),
    case("failure-comes-first", "SELECT 1", "failed", 1, "success=lambda cell: True, failure=lambda cell: True"),
    passes("failure-not-met", "SELECT 'done'", "failure=lambda cell: cell == 'error'"),
    case("failure-is-retried", "SELECT 1", "failed", 3, "failure=lambda cell: True, retries=2"),
    case("failure-is-no-skip", "SELECT 1", "failed", 1, "failure=lambda cell: True, soft_fail=True"),
    case("fail-on-empty", NO_ROWS, "failed", 1, "fail_on_empty=True"),
    case("fail-on-empty-is-retried", NO_ROWS, "failed", 2, "fail_on_empty=True, retries=1, soft_fail=True"),
    passes("selector", "SELECT 0, 1", "selector=lambda row: row[1]"),
    case("error", "SELECT 1 FROM no_such_table", "failed", 1),
    passes("template-inside-a-literal", count_where("day || 'T06' LIKE '{{ ds }}T%'")),
    passes("two-templates-in-a-literal", "SELECT '{{ ds }}/{{ ds_nodash }}' = '2024-03-10/20240310'"),
    passes("template-as-a-number", count_where("n + 0 = {{ ds_nodash }}")),
    passes("template-as-an-expression", "SELECT {{ ds_nodash }} = 20240310", status="review"),
    passes("template-as-a-table", "SELECT COUNT(*) FROM {{ params.table }}"),
    passes("template-with-a-macro", count_where("day = '{{ macros.ds_add(ds, -1) }}'")),
    passes("template-prints-a-datetime", "SELECT '{{ logical_date }}' = '2024-03-10 06:00:00+00:00'"),
    passes("template-in-a-comment", "SELECT 1 -- for '{{ ds }}'\n"),
    passes("colon-in-a-literal", count_where("state = 'it''s 10:30' AND ' :x' = ' :' || 'x' AND day < '{{ ds }}'")),
    passes("percent-in-a-literal", count_where("state LIKE 'd%' AND day = '{{ ds }}'")),
    passes("named-parameters", count_where("day = :day"), 'parameters={"day": "{{ ds }}"}'),
    passes("positional-parameters", count_where("state = ? AND n = ?"), 'parameters=["done", 3]'),
    passes("from-a-file", "sql/ready.sql", files={"sql/ready.sql": count_where("day = '{{ ds }}';\n")}),
]
