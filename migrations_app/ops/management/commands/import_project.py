from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import CommandError, CommandParser

from migrations_app.ops.management.refusing import RefusingCommand
from migrations_app.ops.unpacking import unpack


class Command(RefusingCommand):
    help = "Makes a new project from a project file, and prints its address."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--owner", required=True, metavar="EMAIL", help="the account that will own it")

    def handle(self, *args: Any, **options: Any) -> None:
        owner = User.objects.filter(email__iexact=options["owner"], is_active=True).first()
        if owner is None:
            raise CommandError(f"No account has the address {options['owner']}.")
        with options["file"].open("rb") as stream:
            project, notes = unpack(stream, owner)
        self.stdout.write(settings.PUBLIC_URL + project.get_absolute_url())
        for note in notes:
            self.stderr.write(note)
