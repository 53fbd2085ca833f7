"""PubSubPullSensor: pulls messages, passes them on, and acknowledges them if told to."""

from advisor.sensors.call import Call, called
from advisor.sensors.clients import GCP_TEMPLATED
from advisor.sensors.context import as_dict, context_entries
from advisor.sensors.family import Check, Family
from advisor.sensors.results import review_if_read


def check(call: Call) -> Check:
    subscription = call.required("subscription")
    options = call.keywords("max_messages", "return_immediately", "ack_messages", "impersonation_chain")
    if function := call.use("messages_callback"):
        messages = call.local("messages")
        name = function.code if function.code.isidentifier() else f"({function.code})"
        options.append(f"handle=lambda {messages}: {called(name, messages, as_dict(context_entries(call, function)))}")
    if call.around.target.airflow_before(2):
        review_if_read(call, "Airflow 1.10 passed on keys such as `ackId`. These are Airflow 2's, such as `ack_id`.")
    block = call.block("gcp", "gcp_conn_id", "google_cloud_default")
    test = called("pubsub_pull", block, call.code("project_id"), subscription, *options)
    return Check(test, subscription, gives="poke_value")


PUBSUB_PULL = Family(
    "PubSubPullSensor",
    check,
    templated=("subscription", *GCP_TEMPLATED),
    poke_interval=10,
    example="""PubSubPullSensor(
    task_id="orders_published",
    project_id="shop",
    subscription="orders",
    ack_messages=True,
    timeout=600,
)
""",
)
