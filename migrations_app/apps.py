import gc
from typing import Any

from django.apps import AppConfig
from django.core.management import call_command
from django.db.models.signals import post_migrate


def create_shared_tables(using: str, **_: Any) -> None:
    """The cache and the job queue have no models, and `migrate` alone must leave a site that works."""
    from huey.contrib.djhuey import HUEY

    call_command("createcachetable", database=using, verbosity=0)
    if hasattr(HUEY.storage, "initialize_schema"):
        HUEY.storage.initialize_schema()


class SiteConfig(AppConfig):
    name = "migrations_app"
    verbose_name = "Sensor Advisor"

    def ready(self) -> None:
        post_migrate.connect(create_shared_tables, sender=self)
        gc.set_threshold(50_000)  # work on a large project makes many objects and few cycles
