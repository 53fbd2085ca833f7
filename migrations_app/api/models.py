import secrets
import uuid
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from migrations_app.models.projects import digest_of

PREFIX = "sadv_"  # lets a secret scanner know one
USE_NOTED_EVERY = timedelta(minutes=1)  # so that reading seldom has to write


class Token(models.Model):
    """Acts as its user. Only a digest is kept, so a token is shown once. Revoking deletes the row."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    used_at = models.DateTimeField(null=True)

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


def issue(user: User, name: str, days: int | None = None) -> str:
    secret = PREFIX + secrets.token_urlsafe(32)
    expires_at = timezone.now() + timedelta(days=days) if days else None
    Token.objects.create(user=user, name=name, digest=digest_of(secret), expires_at=expires_at)
    return secret


def holder_of(secret: str) -> User | None:
    token = Token.objects.select_related("user").filter(digest=digest_of(secret), user__is_active=True).first()
    if token is None or token.has_expired:
        return None
    if token.used_at is None or token.used_at < timezone.now() - USE_NOTED_EVERY:
        Token.objects.filter(pk=token.pk).update(used_at=timezone.now())
    return token.user
