"""Items in DynamoDB."""

from collections.abc import Iterable
from typing import Any

from boto3.dynamodb.types import TypeDeserializer, TypeSerializer
from botocore.exceptions import ClientError

from advisor.runtime.s3 import one_or_many


def dynamodb_value_is(
    dynamodb: Any, table: str, key: dict[str, Any], attribute: str, wanted: str | Iterable[Any]
) -> bool:
    """A missing or throttled table is "not yet". Any other error, such as a refusal, raises."""
    typed_key = {name: TypeSerializer().serialize(value) for name, value in key.items() if name}
    try:
        item = dynamodb.get_item(TableName=table, Key=typed_key).get("Item", {})
    except ClientError as error:
        not_yet = ("ResourceNotFound", "ProvisionedThroughput", "RequestLimitExceeded", "Throttling")
        if error.response["Error"]["Code"].startswith(not_yet):
            return False
        raise
    return attribute in item and TypeDeserializer().deserialize(item[attribute]) in one_or_many(wanted)
