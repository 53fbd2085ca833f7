"""Create the alerts, and on Prefect Cloud the webhook, that event-driven flows and SLAs need.

    python create_automations.py slack-webhook/alerts    # the notification block to alert through

Each is updated by name, so running it again adds nothing.
"""

import sys
from typing import Any

from prefect import get_client
from prefect.events.schemas.automations import AutomationCore

ALERTS: list[dict[str, Any]] = []
WEBHOOKS: list[dict[str, str]] = []


def save_alert(client: Any, alert: dict[str, Any], block: str | None) -> None:
    action = {"type": "do-nothing"}
    if block:
        kind, _, name = block.partition("/")
        document = client.read_block_document_by_name(name=name, block_type_slug=kind)
        text = {"subject": alert["name"], "body": alert["description"]}
        action = {"type": "send-notification", "block_document_id": document.id, **text}
    automation = AutomationCore.model_validate(alert | {"actions": [action]})
    if existing := client.read_automations_by_name(name=alert["name"]):
        client.update_automation(existing[0].id, automation)
    else:
        client.create_automation(automation)
    print(f"Saved {alert['name']}")


def save_webhook(client: Any, webhook: dict[str, str]) -> None:
    existing = [each for each in client.request("POST", "/webhooks/filter").json() if each["name"] == webhook["name"]]
    if existing:
        client.request("PUT", f"/webhooks/{existing[0]['id']}", json=webhook | {"enabled": True})
    saved = existing[0] if existing else client.request("POST", "/webhooks/", json=webhook).json()
    print(f"Saved {webhook['name']}: https://api.prefect.cloud/hooks/{saved['slug']}")


def main(block: str | None = None) -> None:
    with get_client(sync_client=True) as client:
        for alert in ALERTS:
            save_alert(client, alert, block)
        for webhook in WEBHOOKS:
            save_webhook(client, webhook)
    if ALERTS and not block:
        print("No notification block was named, so alerts show only in Prefect's event feed.")


if __name__ == "__main__":
    main(*sys.argv[1:2])
