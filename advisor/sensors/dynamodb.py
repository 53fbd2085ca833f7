"""DynamoDBValueSensor: an item's attribute has one of the wanted values."""

from advisor.sensors.call import Call, called
from advisor.sensors.clients import AWS_TEMPLATED, aws_client
from advisor.sensors.family import Check, Family

KEY = ("partition_key_name", "partition_key_value")
SORT_KEY = ("sort_key_name", "sort_key_value")


def check(call: Call) -> Check:
    dynamodb, table = call.local("dynamodb"), call.required("table_name")
    pairs = [KEY, SORT_KEY] if len(call.keywords(*SORT_KEY)) == 2 else [KEY]
    key = "{" + ", ".join(f"{call.required(name)}: {call.required(value)}" for name, value in pairs) + "}"
    call.review("Airflow waited through every error from DynamoDB. Here a refusal or a malformed key fails the check.")
    wanted = call.required("attribute_name"), call.required("attribute_value")
    test = called("dynamodb_value_is", dynamodb, table, key, *wanted)
    return Check(test, table, (f"{dynamodb} = {aws_client(call, 'dynamodb')}",))


DYNAMODB_VALUE = Family(
    "DynamoDBValueSensor",
    check,
    templated=("table_name", *KEY, *SORT_KEY, "attribute_name", "attribute_value", *AWS_TEMPLATED),
    example="""DynamoDBValueSensor(
    task_id="load_done",
    table_name="loads",
    partition_key_name="day",
    partition_key_value="{{ ds }}",
    attribute_name="status",
    attribute_value="done",
    timeout=600,
)
""",
)
