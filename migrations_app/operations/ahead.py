"""Asks a worker to prepare what a large project's pages and bulk answers will need."""

from django.conf import settings
from django.db import transaction

from migrations_app.models import Project, Sensor


def look_ahead(project: Project) -> None:
    """Call after its sources or settings change. A lost job costs only time."""
    from migrations_app.tasks import work_ahead

    if Sensor.objects.of(project).count() >= settings.LOOK_AHEAD_SENSORS:
        transaction.on_commit(lambda: work_ahead(str(project.pk)), robust=True)
