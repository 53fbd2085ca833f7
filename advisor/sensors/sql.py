"""SqlSensor: Python's truth of the first cell of the first row."""

from advisor.sensors.binding import query_and_parameters
from advisor.sensors.call import Call, called
from advisor.sensors.family import Check, Family


def check(call: Call) -> Check:
    row = call.local("row")
    query = called("first_row", call.block("sql", "conn_id"), *query_and_parameters(call))
    if call.value("hook_params"):
        call.review("`hook_params` is not applied. Put these settings in the block's URL.", "hook_params")
    if call.around.target.airflow_before(2) and not call.value("success"):
        call.review(
            "Airflow 1.10 passed on NULL and waited on the text '0'. This follows Airflow 2, which does the reverse."
        )
    options = call.keywords("success", "failure", "selector", "fail_on_empty")
    test = called("row_passes", row, *options) if options else f"first_cell_is_true({row})"
    return Check(test, repr("The query does not pass yet"), (f"{row} = {query}",))


SQL = Family(
    "SqlSensor",
    check,
    templated=("sql", "parameters", "hook_params", "conn_id"),
    example="""SqlSensor(
    task_id="rows_staged",
    conn_id="warehouse",
    sql="SELECT COUNT(*) FROM sales_stage WHERE sold_on = '{{ ds }}'",
    poke_interval=120,
    timeout=3600,
)
""",
)
