"""prefect.yaml."""

from collections.abc import Iterable
from typing import Any

import yaml

from advisor.model import Target
from advisor.naming import prefect_name
from advisor.sensors.family import EventSource
from advisor.writing.flows import Flow

Document = dict[str, Any]

# A lone `{{ a or b }}` fails, since Prefect appends `| tojson` to it; this spelling is left alone.
UPSTREAM_DATE = "{{ flow_run.parameters.get('logical_date') or flow_run.expected_start_time.isoformat() }}"


def deployments_of(flow: Flow, path: str) -> list[Document]:
    plan = flow.plan
    pool: Document = {"name": prefect_name(plan.target.work_pool)}
    main: Document = {"name": plan.name, "entrypoint": f"{path}:{plan.flow_function}", "work_pool": pool}
    if starters := flow.in_form("start"):
        main["triggers"] = unique(trigger(first_resource(each.event), dated=True, lags=flow.lags) for each in starters)
    elif schedule := schedule_entry(flow):
        main["schedules"] = [schedule]
    if flow.run_limit:
        main["concurrency_limit"] = flow.run_limit
    if not (sleepers := flow.in_form("wake")):
        return [main]
    waker = {"name": flow.wake_name, "entrypoint": f"{path}:{plan.wake_function}", "work_pool": dict(pool)}
    return [main, waker | {"triggers": unique(trigger(sensor.event) for sensor in sleepers)}]


def schedule_entry(flow: Flow) -> Document | None:
    schedule = flow.plan.schedule
    if cron := flow.new_cron or schedule.cron:
        return {"cron": cron, "timezone": schedule.zone}
    if schedule.every:
        seconds = int(schedule.every) if schedule.every == int(schedule.every) else schedule.every
        return {"interval": seconds, "anchor_date": schedule.anchor.isoformat(), "timezone": "UTC"}
    return None


def first_resource(event: EventSource) -> EventSource:
    """Of several objects that are all needed, one starts the run, which then waits for the rest."""
    if event.kind == "upstream":
        return event
    return EventSource(event.kind, event.names, {label: ids[:1] for label, ids in event.match.items()})


def event_filter(event: EventSource) -> Document:
    found: Document = {"expect": list(event.names)}
    if event.match:
        found["match"] = {label: ids[0] if len(ids) == 1 else list(ids) for label, ids in event.match.items()}
    if event.flow:  # by name: a flow's resource id is a UUID
        found["match_related"] = {"prefect.resource.role": "flow", "prefect.resource.name": event.flow}
    return found


def trigger(event: EventSource, *, dated: bool = False, lags: bool = False) -> Document:
    found = {"type": "event", **event_filter(event)}
    if dated and event.kind == "upstream":
        date = {"__prefect_kind": "jinja", "template": UPSTREAM_DATE}
        found["parameters"] = {"upstream_date": date, "lag_seconds": event.lag} if lags else {"logical_date": date}
    return found


def unique(documents: Iterable[Document]) -> list[Document]:
    return list({repr(document): document for document in documents}.values())


def prefect_yaml(deployments: list[Document], target: Target) -> str:
    document: Document = {}
    if target.repository:
        clone = {"repository": target.repository} | ({"branch": target.branch} if target.branch else {})
        escaped = {key: text.replace("{", "%7B").replace("}", "%7D") for key, text in clone.items()}
        document["pull"] = [{"prefect.deployments.steps.git_clone": escaped}]
    document["deployments"] = deployments
    return yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False, width=200)
