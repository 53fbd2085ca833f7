"""A plan: one paste or repository, with what was read from it. All source here was masked by the intake."""

from __future__ import annotations

import uuid

import msgspec
from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from advisor.caching import cached_property
from advisor.model import Dag, Finding, ReadError, Target, VersionEvidence
from migrations_app.models.projects import Project


class Plan(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="plans")
    name = models.CharField(max_length=200)
    version = models.PositiveIntegerField(default=0)  # how many uploads it has taken in; 0 until the first is read
    reading_format = models.PositiveIntegerField(default=0)
    engine = models.CharField(max_length=64, blank=True)  # the one that filled its sensors' columns
    airflow_json = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    deleted_at = models.DateTimeField(null=True)
    deleted_under = models.PositiveIntegerField(null=True)  # the project's version then

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("plan", args=[self.pk])

    @property
    def airflow(self) -> VersionEvidence | None:
        return msgspec.convert(self.airflow_json, VersionEvidence) if self.airflow_json else None

    @property
    def target(self) -> Target:
        from advisor.convert import settle

        return settle(self.project.target, self.airflow)

    @cached_property
    def upload(self) -> Upload | None:
        """The upload that the plan now stands on."""
        return self.uploads.filter(version=self.version).defer("payload", "modules").first()


class Upload(models.Model):
    """One version of a plan's source, and the job that reads it."""

    class State(models.TextChoices):
        QUEUED = "queued"
        READING = "reading"
        DONE = "done"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    plan = models.ForeignKey(Plan, models.CASCADE, related_name="uploads")
    version = models.PositiveIntegerField(null=True)  # the plan's, once this is done
    payload = models.BinaryField()  # the intake's Upload, as compressed JSON
    file_count = models.PositiveIntegerField()
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    attempts = models.PositiveSmallIntegerField(default=0)
    heard_at = models.DateTimeField(default=timezone.now)  # the last sign of life from the queue or a worker
    failure = models.TextField(blank=True)

    errors_json = models.BinaryField(default=b"[]")
    findings_json = models.BinaryField(default=b"[]")
    modules = models.BinaryField(default=b"{}")  # Reading.modules

    def get_absolute_url(self) -> str:
        return reverse("upload", args=[self.pk])

    @property
    def is_running(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.READING)

    @cached_property
    def errors(self) -> tuple[ReadError, ...]:
        return msgspec.json.decode(self.errors_json, type=tuple[ReadError, ...])

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        return msgspec.json.decode(self.findings_json, type=tuple[Finding, ...])


class Source(models.Model):
    """A file that the reading points into, as its line numbers count it: after any repair."""

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="sources")
    path = models.TextField()
    text = models.TextField()


class StoredDag(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    plan = models.ForeignKey(Plan, models.CASCADE, related_name="dags")
    key = models.TextField()
    dag_id = models.TextField(blank=True)
    position = models.PositiveIntegerField()
    wanted_name = models.TextField()  # its flow's name if no other DAG wants the same
    flow_name = models.TextField(blank=True)
    filename = models.TextField(blank=True)
    json = models.BinaryField()  # in the plan's reading_format
    digest = models.CharField(max_length=64)  # ignores line numbers

    @cached_property
    def dag(self) -> Dag:
        return msgspec.json.decode(self.json, type=Dag)


class EarlierDag(models.Model):
    """A DAG that a later upload changed, kept for the history's diffs."""

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="earlier_dags")
    digest = models.CharField(max_length=64)
    json = models.BinaryField()
