from typing import Any

from django.apps import AppConfig
from django.core import checks
from django.db import connection

from migrations_app import environment


def shared_secret_key(**_: Any) -> list[checks.CheckMessage]:
    if connection.vendor == "sqlite" or environment.text("SECRET_KEY"):
        return []
    message = "Each machine makes its own secret key, and would sign out people who signed in on another."
    return [checks.Warning(message, hint="Set SENSOR_ADVISOR_SECRET_KEY.", id="ops.W001")]


class OpsConfig(AppConfig):
    name = "migrations_app.ops"

    def ready(self) -> None:
        checks.register(shared_secret_key, checks.Tags.security, deploy=True)
