"""Who is calling. Only a token says so: the API has no CSRF check, so being signed in must count for nothing."""

from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest
from ninja.security import HttpBearer

from migrations_app import access
from migrations_app.api.models import holder_of


class PersonalToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := holder_of(token.strip()):
            request.user = user
        return user


def no_token(request: HttpRequest) -> bool:
    """Admits a caller who offers none. One who offers a bad token is told so."""
    request.user = AnonymousUser()
    return "Authorization" not in request.headers


def caller(request: HttpRequest) -> User:
    user = access.user_of(request)
    assert user is not None
    return user
