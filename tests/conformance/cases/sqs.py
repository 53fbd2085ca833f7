"""SqsSensor, against moto. A later task reports the bodies that it was left, and what remains in the queue."""

from tests.conformance.case import Case, dag

IMPORTS = "from airflow.decorators import task\nfrom airflow.providers.amazon.aws.sensors.sqs import SqsSensor"
BODY = """
    @task
    def bodies(ti=None):
        return [message["Body"] for message in ti.xcom_pull(task_ids="wait", key="messages")]

    queue = dict(sqs_queue="orders", wait_time_seconds=0, visibility_timeout=0, poke_interval=60)
    wait = SqsSensor(task_id="wait", timeout=120, ARGUMENTS, **queue)
    wait >> [bodies(), SqsSensor(task_id="remains", timeout=0, **queue)]
"""
JSON = ('{"kind": "refund"}', '{"kind": "order", "total": 9}')


def case(name, arguments, bodies, states, checks=1, arrives_after=0):
    def send(world):
        for body in bodies:
            world.aws.client("sqs").send_message(QueueUrl="orders", MessageBody=body)

    def given(world):
        world.aws.client("sqs").create_queue(QueueName="orders")
        world.after_check(arrives_after, send)

    expect = dict(zip(("wait", "remains"), states.split(), strict=True))
    source = dag(BODY.replace("ARGUMENTS", arguments), IMPORTS)
    return Case(name, source, expect, given, ("SqsSensor",), expect_checks=checks)


def filtered(kind, config, values=None):
    return f"message_filtering={kind!r}, message_filtering_config={config!r}, message_filtering_match_values={values}"


CASES = [
    case("met-and-deleted", "retries=0", ["a", "b"], "success failed"),
    case("late", 'mode="reschedule"', ["a"], "success failed", 3, arrives_after=2),
    case("never", "retries=0", [], "failed upstream_failed", 3),
    case("kept", "delete_message_on_reception=False", ["a"], "success success"),
    case("batches", "max_messages=1, num_batches=2", ["a", "b", "c"], "success success"),
    case("literal", filtered("literal", None, ["b"]), ["a", "b"], "success success"),
    case("jsonpath", filtered("jsonpath", "kind", ["order"]), JSON, "success success"),
    case("jsonpath-any-value", filtered("jsonpath-ext", "total"), JSON, "success success"),
]
