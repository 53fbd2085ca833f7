"""The sending side of `event`, and the alert for when nothing is sent."""

import json
import shlex
from collections.abc import Sequence
from typing import Any

from advisor.durations import in_words
from advisor.model import SetupStep, Target
from advisor.sensors.family import DEFAULT_TIMEOUT, EventSource
from advisor.writing.deployments import event_filter
from advisor.writing.flows import Flow
from advisor.writing.scripting import script
from advisor.writing.slas import sla_alerts

WEBHOOK = {
    "name": "sensor-events",
    "template": '{"event": {{ body.event | tojson }}, "resource": {{ body.resource | tojson }}'
    '{% if body.id %}, "id": {{ body.id | tojson }}{% endif %} }',
}
RELAY_PATH = "relay/main.py"


def outside_events(flows: Sequence[Flow]) -> list[EventSource]:
    events = [sensor.event for flow in flows for sensor in flow.sensors if sensor.decision.pattern == "event"]
    return [event for event in events if event.kind != "upstream"]


def alerts(flow: Flow) -> list[dict[str, Any]]:
    """With no event there is no run to time out, so an automation holds the deadline."""
    found = []
    for sensor in flow.in_form("start"):
        timeout = DEFAULT_TIMEOUT if sensor.wait.timeout is None else sensor.wait.timeout
        seconds = max(min(timeout, 365 * 86400) + longest_gap(flow), 10)  # Prefect takes no less
        found.append(
            {
                "name": f"{flow.plan.name}: nothing for {sensor.function.name}",
                "description": f"No event has started {flow.plan.name} in {in_words(seconds)}.",
                "trigger": {"type": "event", "posture": "Proactive", **event_filter(sensor.event), "within": seconds},
            }
        )
    return found


def longest_gap(flow: Flow) -> float:
    """The time between two ticks of the schedule that the events replace."""
    schedule = flow.plan.schedule
    if not schedule.cron:
        return schedule.every or 0
    from croniter import croniter

    ticks = croniter(schedule.cron, schedule.anchor)
    return max(abs(ticks.get_current(float) - ticks.get_next(float)) for _ in range(50))


def automations_script(flows: Sequence[Flow], target: Target) -> str | None:
    found = [alert for flow in flows for alert in (*alerts(flow), *sla_alerts(flow.plan.name, flow.calls))]
    webhooks = [WEBHOOK] if target.prefect == "cloud" and outside_events(flows) else []
    return script("create_automations", ALERTS=found, WEBHOOKS=webhooks) if found or webhooks else None


def sender_steps(flows: Sequence[Flow], target: Target) -> list[SetupStep]:
    events, steps = outside_events(flows), []
    if events and target.prefect == "cloud":
        explanation = "create_automations.py makes this webhook and prints its URL. This command does the same."
        command = shlex.join(
            ["prefect", "cloud", "webhook", "create", WEBHOOK["name"], "--template", WEBHOOK["template"]]
        )
        steps.append(SetupStep("Create the webhook", explanation, command, "bash"))
    if any(event.kind in ("s3", "gcs") for event in events):
        explanation = "A bucket's own notification is not a Prefect event. Deploy this as a function that receives it."
        steps.append(SetupStep("Deploy the relay", explanation, script("relay"), "python", RELAY_PATH))
    steps += [request_step(event, target) for event in events if event.kind == "custom"]
    for kind, bucket in dict.fromkeys((event.kind, event.bucket) for event in events if event.kind != "custom"):
        prefixes = [event.prefix for event in events if (event.kind, event.bucket) == (kind, bucket)]
        prefix = prefixes[0] if len(set(prefixes)) == 1 else ""
        named = shlex.quote(bucket) if bucket else '"$BUCKET"'
        steps.append(s3_step(named, prefix) if kind == "s3" else gcs_step(named, target))
    return list(dict.fromkeys(steps))


def request_step(event: EventSource, target: Target) -> SetupStep:
    resource = event.match["prefect.resource.id"][0].removesuffix("*")
    fields = json.dumps({"event": event.names[0], "resource": {"prefect.resource.id": resource}})
    post = "curl --fail -H 'Content-Type: application/json'"
    if target.prefect == "cloud":
        command = f'{post} "$PREFECT_WEBHOOK_URL" \\\n  -d {shlex.quote(fields)}'
        return SetupStep("Send the event", "Have the other system call the webhook when it is ready.", command, "bash")
    stamped = """'[{"id": "'"$ID"'", "occurred": "'"$(date -u +%FT%TZ)"'", '""" + shlex.quote(f"{fields[1:]}]")
    command = f'ID=$(uuidgen || cat /proc/sys/kernel/random/uuid)\n{post} "$PREFECT_API_URL/events" \\\n  -d {stamped}'
    explanation = (
        "A self-hosted server has no webhooks. Have the other system post this to its events API when it is ready."
    )
    return SetupStep("Send the event", explanation, command, "bash")


def s3_step(bucket: str, prefix: str) -> SetupStep:
    rule = {"Events": ["s3:ObjectCreated:*"], "Filter": {"Key": {"FilterRules": [{"Name": "prefix", "Value": prefix}]}}}
    start = """'{"LambdaFunctionConfigurations": [{"LambdaFunctionArn": "'"$RELAY_ARN"'", '"""
    command = (
        'aws lambda add-permission --function-name "$RELAY_ARN" --statement-id "s3-$RANDOM" \\\n'
        f"  --action lambda:InvokeFunction --principal s3.amazonaws.com --source-arn arn:aws:s3:::{bucket}\n"
        f"aws s3api put-bucket-notification-configuration --bucket {bucket} \\\n"
        f"  --notification-configuration {start}{shlex.quote(json.dumps(rule)[1:] + ']}')}"
    )
    explanation = (
        "The relay is a Lambda function with the handler main.from_s3. The second command replaces all of the "
        "bucket's notifications: add to it any that the bucket has now."
    )
    return SetupStep("Notify the relay from S3", explanation, command, "bash")


def gcs_step(bucket: str, target: Target) -> SetupStep:
    setting = "PREFECT_WEBHOOK_URL" if target.prefect == "cloud" else "PREFECT_API_URL"
    command = (
        "gcloud functions deploy prefect-relay --gen2 --runtime python312 --source relay --entry-point from_gcs \\\n"
        f'  --trigger-bucket {bucket} --retry --set-env-vars "{setting}=${setting}" \\\n'
        "  --set-build-env-vars GOOGLE_FUNCTION_SIGNATURE_TYPE=event"
    )
    return SetupStep("Notify the relay from Cloud Storage", "This runs the relay for each new object.", command, "bash")
