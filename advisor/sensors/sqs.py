"""SqsSensor: takes messages off a queue, and leaves them under the key "messages"."""

from advisor.sensors.call import Call, called
from advisor.sensors.clients import AWS_TEMPLATED, aws_client
from advisor.sensors.context import task_name
from advisor.sensors.family import Check, Family
from advisor.sensors.results import review_if_read


def check(call: Call) -> Check:
    sqs, messages, queue = call.local("sqs"), call.local("messages"), call.required("sqs_queue")
    options = call.keywords(
        "max_messages", "num_batches", "wait_time_seconds", "visibility_timeout", delete="delete_message_on_reception"
    )
    if call.task.class_name == "SQSSensor":
        review_if_read(call, "Early releases passed on the whole reply. This passes on the list of its messages.")
    call.info(f'Later tasks get the messages with `xcom.pull({call.task.key!r}, "messages")`.')
    taken = called("sqs_take", sqs, queue, *options, *message_filter(call))
    setup = (f"{sqs} = {aws_client(call, 'sqs')}", f"{messages} = {taken}")
    return Check(called("push_messages", "xcom", task_name(call), messages), queue, setup)


def message_filter(call: Call) -> list[str]:
    kind, values, path = call.known("message_filtering"), "message_filtering_match_values", "message_filtering_config"
    if kind in ("jsonpath", "jsonpath-ext"):
        wanted = [call.code(values)] if call.value(values) else []
        return [f"keep={called('json_body_has', call.required(path), *wanted, *['extended=True'] * ('ext' in kind))}"]
    call.dropped(path, "Only a jsonpath filter reads it.")
    if kind == "literal":
        body = call.local("body")
        return [f"keep=lambda {body}: {body} in set({call.required(values)})"]
    if kind:
        call.manual("The filter is not literal, jsonpath or jsonpath-ext. Pass it as `keep`.", "message_filtering")
    call.dropped(values, "No filter reads it.")
    return []


SQS = Family(
    "SqsSensor",
    check,
    templated=("sqs_queue", "max_messages", "message_filtering_config", *AWS_TEMPLATED),
    example="""SqsSensor(
    task_id="orders_queued",
    sqs_queue="https://sqs.eu-west-1.amazonaws.com/123456789012/orders",
    max_messages=10,
    timeout=600,
)
""",
)
