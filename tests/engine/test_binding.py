"""Templated SQL, by running the generated call against SQLite."""

import ast

import pytest
import sqlalchemy

from advisor.lifting import lift
from tests.converting import only_sensor

NASTY = "x' OR '1'='1 :oops"


def run_query(sql, value, parameters=None):
    """The status, and the first row when `params.v` is this value."""
    source = f"SqlSensor(task_id='rows', conn_id='db', sql={sql!r}, parameters={parameters!r})"
    assessment, listing = only_sensor(source)
    [call] = [
        node
        for node in ast.walk(ast.parse(listing.code))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "first_row"
    ]
    lifted = lift(["sql_text", "sql_identifier", "sql_number", "sql_fragment"])
    names = {"params": {"v": value}, "ds_nodash": "20240309"}
    exec("\n".join([*lifted.imports, *lifted.definitions.values()]), names)
    arguments = [eval(ast.unparse(argument), names) for argument in call.args[1:]]
    with sqlalchemy.create_engine("sqlite://").connect() as database:
        database.exec_driver_sql("CREATE TABLE sales_eu AS SELECT 7 AS n")
        return assessment.status, tuple(database.execute(*arguments).first())


@pytest.mark.parametrize(
    ("sql", "row"),
    [
        ("SELECT '{{ params.v }}'", (NASTY,)),
        ("SELECT 'it''s {x} {{ params.v }}%'", (f"it's {{x}} {NASTY}%",)),
        ("SELECT '12:30 :x', '{{ params.v }}' -- '{{ params.v }}", ("12:30 :x", NASTY)),
        ("SELECT '{{ params.v }}'\n  , '{{ params.v }}'", (NASTY, NASTY)),
        ("SELECT 20240309 = {{ ds_nodash }}", (1,)),
    ],
)
def test_a_template_value_is_bound_and_stays_a_value(sql, row):
    assert run_query(sql, NASTY) == ("ready", row)


@pytest.mark.parametrize(
    ("sql", "parameters"), [("SELECT ?, '{{ params.v }}'", [5]), ("SELECT %(n)s, '{{ params.v }}'", {"n": 5})]
)
def test_the_users_own_parameters_are_kept_beside_it(sql, parameters):
    assert run_query(sql, NASTY, parameters) == ("ready", (5, NASTY))


def test_a_templated_table_name_is_checked():
    assert run_query("SELECT n FROM sales_{{ params.v }}", "eu") == ("ready", (7,))
    with pytest.raises(ValueError, match="Not usable as a name"):
        run_query("SELECT n FROM sales_{{ params.v }}", "eu; DROP TABLE sales_eu")


def test_sql_that_a_template_builds_is_for_review():
    assert run_query("SELECT n FROM sales_eu WHERE {{ params.v }}", "n > 1") == ("review", (7,))
