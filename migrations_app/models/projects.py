"""A project, and who may see it."""

from __future__ import annotations

import hashlib
import secrets
import uuid
from typing import Self, TypeVar

import msgspec
from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from advisor.model import Target


class Role(models.IntegerChoices):
    """Each includes those before it."""

    LINK = 1, "Link holder"
    VIEWER = 2
    EDITOR = 3
    OWNER = 4


class Project(models.Model):
    """Holds plans and their shared settings. Unsaved work is a draft: a project that belongs to one browser."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    name = models.CharField(max_length=200)
    target_json = models.JSONField(default=dict)
    version = models.PositiveIntegerField(default=1)  # of the settings, to notice conflicting edits
    browser = models.CharField(max_length=64, blank=True, db_index=True)  # drafts only
    expires_at = models.DateTimeField(null=True)  # drafts only
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    deleted_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.pk])

    @property
    def is_draft(self) -> bool:
        return self.expires_at is not None

    @property
    def target(self) -> Target:
        """As people set it. `Plan.target` adds the Airflow version that an upload shows."""
        return msgspec.convert(self.target_json, Target)


class Membership(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_membership")]


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


LinkT = TypeVar("LinkT", bound="SecretLink")


class SecretLinks(models.QuerySet[LinkT]):
    def live(self) -> Self:
        return self.filter(expires_at__gt=timezone.now(), project__deleted_at=None)

    def by_token(self, token: str) -> LinkT | None:
        return self.live().filter(digest=digest_of(token)).first()


class SecretLink(models.Model):
    """Only a digest of the token is kept, so a link is shown once. Revoking deletes the row."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    digest = models.CharField(max_length=64, unique=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    objects = SecretLinks.as_manager()

    class Meta:
        abstract = True

    def issue(self) -> str:
        token = secrets.token_urlsafe(32)
        self.digest = digest_of(token)
        self.save()
        return token


class Invite(SecretLink):
    """Lets one person sign up and join. With no project it makes the first account."""

    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="invites")
    role = models.PositiveSmallIntegerField(choices=Role, default=Role.VIEWER)
    email = models.EmailField(blank=True)  # whom it was meant for; anyone who holds the link can use it


class ShareLink(SecretLink):
    project = models.ForeignKey(Project, models.CASCADE, related_name="share_links")
    plan = models.ForeignKey("Plan", models.CASCADE, null=True, related_name="share_links")  # else the whole project
