from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from migrations_app.ops.backups import back_up
from migrations_app.ops.management.refusing import RefusingCommand


class Command(RefusingCommand):
    help = "Writes the whole site to one zip. The site can go on serving."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        back_up(options["file"])
