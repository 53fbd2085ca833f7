"""A name in a project file proves nothing, so it never becomes someone's account, even one with that name."""

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User

MARK = " (imported)"  # no sign-up can make a name with a space


def name_of(user: User | None) -> str | None:
    return user.username.removesuffix(MARK) if user else None


def stand_in(name: str | None) -> User | None:
    """Only carries the name: it has no address, no password and no role, and cannot sign in."""
    if name is None:
        return None
    nobody = {"is_active": False, "password": make_password(None)}
    return User.objects.get_or_create(username=name[: 150 - len(MARK)] + MARK, defaults=nobody)[0]
