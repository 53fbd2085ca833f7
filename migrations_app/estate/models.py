from __future__ import annotations

import msgspec
from django.conf import settings
from django.db import models
from django.utils import timezone

from advisor.caching import cached_property
from advisor.estate.history import History
from migrations_app.models import Plan, Project, Sensor


class RunHistory(models.Model):
    """What was kept of the latest export of Airflow's task instances. It names sensors by DAG id and task id."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="run_history")
    filename = models.CharField(max_length=200)
    at = models.DateTimeField(default=timezone.now)
    json = models.BinaryField()
    timeline = models.BinaryField()

    @cached_property
    def history(self) -> History:
        return msgspec.json.decode(self.json, type=History)


class BulkAnswer(models.Model):
    id = models.UUIDField(primary_key=True)  # the batch of its changes
    project = models.ForeignKey(Project, models.CASCADE, related_name="bulk_answers")
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    summary = models.TextField()
    undone = models.BooleanField(default=False)


class Step(models.TextChoices):
    PINNED = "pinned", "Versions pinned"
    EXPLICIT = "explicit", "Timeout, retries and soft-fail set explicitly"
    TESTED = "tested", "The three tests run"
    ALERT = "alert", "Late-arrival alert in place"
    SLOTS = "slots", "Peak slots compared"
    PAUSED = "paused", "Airflow DAG paused"


class Tick(models.Model):
    """A step of a sensor's cut-over that someone has done."""

    sensor = models.ForeignKey(Sensor, models.CASCADE, related_name="ticks")
    step = models.CharField(max_length=10, choices=Step)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    digest = models.CharField(max_length=64)  # the sensor's then, to show that its source has changed since

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sensor", "step"], name="one_tick")]


class Derived(models.Model):
    """Something worked out from all of a plan's DAGs. It is made again whenever it is missing or out of date."""

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=20)
    made_from = models.TextField()
    json = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["plan", "kind"], name="one_of_a_kind")]


def follow_draft(draft: Project, project: Project) -> None:
    """For a draft that is saved into another project. That project's own run history wins."""
    BulkAnswer.objects.filter(project=draft).update(project=project)
    if not RunHistory.objects.filter(project=project).exists():
        RunHistory.objects.filter(project=draft).update(project=project)
