"""Sign-up is closed, except to a browser that holds an invitation."""

from typing import Any, cast

from allauth.account.adapter import DefaultAccountAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest

from advisor.limits import Refused
from migrations_app.models import Invite
from migrations_app.operations import teams


def held_invite(request: HttpRequest) -> Invite | None:
    held = request.session.get("invite")
    return Invite.objects.live().filter(pk=held).first() if held else None


def _use_invite(request: HttpRequest, user: User, *, needed: bool = True) -> None:
    """Raises, which takes the new account back, if someone else used the invitation first."""
    if invite := held_invite(request):
        teams.accept(invite, user)
        if invite.project:
            messages.success(request, f"You have joined {invite.project}.")
    elif needed:
        raise Refused("This invitation has been used, or has expired.")


class InvitedAccounts(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return held_invite(request) is not None

    def save_user(self, request: HttpRequest, user: User, form: Any, commit: bool = True) -> User:
        with transaction.atomic():
            super().save_user(request, user, form)
            if not hasattr(form, "sociallogin"):  # else ProviderAccounts does
                _use_invite(request, user)
        return user

    def get_login_redirect_url(self, request: HttpRequest) -> str:
        """Someone who opened an invitation and then signed in to the account they had already."""
        _use_invite(request, cast(User, request.user), needed=False)
        return str(super().get_login_redirect_url(request))

    def add_message(self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **kw: Any) -> None:
        if "logged_in" not in message_template:  # the page's header says so
            super().add_message(request, level, message_template, *args, **kw)


class ProviderAccounts(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        return settings.OIDC_OPEN_SIGNUP or held_invite(request) is not None

    def save_user(self, request: HttpRequest, sociallogin: Any, form: Any = None) -> User:
        with transaction.atomic():
            user: User = super().save_user(request, sociallogin, form)
            _use_invite(request, user, needed=not settings.OIDC_OPEN_SIGNUP)
        return user
