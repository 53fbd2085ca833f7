"""A sensor, with everything that people have entered about it."""

from __future__ import annotations

import uuid
from typing import Self

import msgspec
from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from advisor.caching import cached_property
from advisor.model import Answers, Assessment, Listing
from migrations_app.models.plans import Plan, StoredDag
from migrations_app.models.projects import Project


class Stage(models.TextChoices):
    TO_DO = "to_do", "To do"
    IN_REVIEW = "in_review", "In review"
    APPROVED = "approved", "Approved"
    MIGRATED = "migrated", "Migrated"
    WONT_MIGRATE = "wont_migrate", "Won’t migrate"


class Sensors(models.QuerySet["Sensor"]):
    def present(self) -> Self:
        """Without those that a later upload no longer holds."""
        return self.filter(stored_dag__isnull=False)

    def of(self, project: Project) -> Self:
        return self.filter(plan__project=project, plan__deleted_at=None)


class Sensor(models.Model):
    class Since(models.TextChoices):
        """How the latest upload differs from the one before."""

        SAME = ""
        NEW = "new"
        CHANGED = "changed"
        REMOVED = "removed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    plan = models.ForeignKey(Plan, models.CASCADE, related_name="sensors")
    key = models.TextField()  # Dag.sensor_key: what a later upload is matched on

    # From the reading
    stored_dag = models.ForeignKey(StoredDag, models.SET_NULL, null=True, related_name="sensors")  # None if removed
    index = models.PositiveIntegerField()  # in Dag.sensors
    position = models.PositiveIntegerField()  # in the plan
    digest = models.CharField(max_length=64)  # of all that defines it; ignores line numbers
    since = models.CharField(max_length=10, choices=Since, blank=True)
    dag_id = models.TextField(blank=True)
    task_id = models.TextField()  # the task's key where its id is not known
    class_name = models.TextField()
    file = models.TextField()
    line = models.PositiveIntegerField()
    waits_on = models.TextField(blank=True)  # its external_dag_id

    # From the assessment, so that a list of sensors needs no engine
    pattern = models.CharField(max_length=20)
    status = models.CharField(max_length=10)
    mode = models.CharField(max_length=20)
    poke_interval = models.FloatField(null=True)
    timeout = models.FloatField(null=True)
    reasons = models.TextField(default="[]")  # as in Verdict

    # From people
    answers_json = models.JSONField(default=dict)
    stage = models.CharField(max_length=20, choices=Stage, default=Stage.TO_DO)
    assignee = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    rationale = models.TextField(blank=True)
    version = models.PositiveIntegerField(default=1)  # to notice conflicting edits
    edited_in = models.CharField(max_length=64, blank=True)  # the page that made the last edit

    objects = Sensors.as_manager()

    class Meta:
        indexes = [models.Index(fields=["plan", "position"])]

    def __str__(self) -> str:
        return self.task_id

    def get_absolute_url(self) -> str:
        return reverse("sensor", args=[self.pk])

    @property
    def answers(self) -> Answers:
        return msgspec.convert(self.answers_json, Answers)

    @property
    def may_be_frozen(self) -> bool:
        """No other stage has an Approval."""
        return self.stage in (Stage.APPROVED, Stage.MIGRATED)


class Result(msgspec.Struct, frozen=True):
    assessment: Assessment
    snippet: Listing
    flow: Listing


class Approval(models.Model):
    """The result as it was approved. Pages and exports use it in place of what today's engine would write."""

    sensor = models.OneToOneField(Sensor, models.CASCADE, primary_key=True, related_name="approval")
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    json = models.BinaryField()

    @cached_property
    def result(self) -> Result:
        return msgspec.json.decode(self.json, type=Result)


class Change(models.Model):
    """A line of a sensor's history."""

    class Kind(models.TextChoices):
        ANSWERS = "answers"
        SOURCE = "source"
        SETTINGS = "settings"
        REVIEW = "review"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    sensor = models.ForeignKey(Sensor, models.CASCADE, related_name="changes")
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    kind = models.CharField(max_length=10, choices=Kind)
    summary = models.TextField()
    batch = models.UUIDField(null=True, db_index=True)  # shared by the changes of one bulk answer
    # Each names what the code was made from. The diff is written afterwards, so that a bulk answer writes no code.
    before = models.JSONField(null=True)
    after = models.JSONField(null=True)
    diff = models.TextField(null=True)

    class Meta:
        indexes = [models.Index(fields=["at"], condition=models.Q(diff=None), name="diffs_to_write")]


class Comment(models.Model):
    sensor = models.ForeignKey(Sensor, models.CASCADE, related_name="comments")
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    text = models.TextField()
