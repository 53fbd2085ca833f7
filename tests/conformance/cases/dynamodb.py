"""DynamoDBValueSensor, against moto."""

from tests.conformance.case import Case, dag, met_late_never

SENSOR = "DynamoDBValueSensor"
IMPORTS = f"from airflow.providers.amazon.aws.sensors.dynamodb import {SENSOR}"
ITEM = 'partition_key_name="day", partition_key_value="{{ ds }}", sort_key_name="part", sort_key_value="north"'
DONE = f'table_name="loads", {ITEM}, attribute_name="status", attribute_value="done"'


def with_status(status, refusal=None):
    def given(world):
        dynamodb = world.aws.client("dynamodb")
        if not dynamodb.list_tables()["TableNames"]:
            dynamodb.create_table(
                TableName="loads",
                KeySchema=[{"AttributeName": "day", "KeyType": "HASH"}, {"AttributeName": "part", "KeyType": "RANGE"}],
                AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"} for name in ("day", "part")],
                BillingMode="PAY_PER_REQUEST",
            )
        item = {"day": "2024-03-10", "part": "north", "status": status}
        dynamodb.put_item(TableName="loads", Item={name: {"S": value} for name, value in item.items()})
        world.aws.refuse(refusal)

    return given


def case(name, arguments, expect, checks, refusal=None, **fields):
    source = dag(f'{SENSOR}(task_id="wait", {arguments}, timeout=60)', IMPORTS)
    given = with_status("done", refusal)
    return Case(name, source, expect, given, (SENSOR,), expect_checks=checks, status="review", **fields)


CASES = [
    *met_late_never(SENSOR, IMPORTS, DONE, with_status("done"), with_status("do"), status="review")[:3],
    case("any-of-several", DONE.replace('"done"', '["sealed", "done"]'), "success", 1),
    case("missing-attribute-waits", DONE.replace('"status"', '"state"'), "failed", 2),
    case("missing-table-waits", DONE.replace('"loads"', '"other"'), "failed", 2),
    case("refusal-is-no-skip", f"{DONE}, soft_fail=True", "skipped", 2, 403, differs="waited through every error"),
]
