from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from migrations_app.models import Project
from migrations_app.ops.backups import appearing_whole
from migrations_app.ops.management.refusing import RefusingCommand
from migrations_app.ops.packing import pack


class Command(RefusingCommand):
    help = "Writes a project to one file, for another server to import."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("project", help="its name, or the id in its address")
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        saved = Project.objects.filter(expires_at=None, deleted_at=None)
        found = [project for project in saved if options["project"] in (project.name, str(project.pk))]
        if not found:
            raise CommandError(f"No project has the name or id {options['project']}.")
        if len(found) > 1:
            raise CommandError(f"Several projects have that name. Give one id: {', '.join(str(p.pk) for p in found)}")
        with appearing_whole(options["file"]) as draft:
            draft.write_bytes(pack(found[0]))
