from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from migrations_app.ops.backups import restore
from migrations_app.ops.management.refusing import RefusingCommand


class Command(RefusingCommand):
    help = "Restores a backup into a new data folder or an empty database."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        restore(options["file"])
