from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError

from advisor.limits import Refused
from migrations_app.operations.writes import Conflict


class RefusingCommand(BaseCommand):
    """What the operator can put right is one line and exit 1, not a traceback."""

    requires_system_checks: list[str] = []

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except (Refused, Conflict, OSError, OperationalError) as problem:
            raise CommandError(problem) from problem
