"""The two pages of django-allauth that depend on how this site is set up."""

from typing import Any

from allauth.account import views
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from migrations_app.accounts import held_invite


class Signup(views.SignupView):  # type: ignore[misc]
    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return {**super().get_context_data(**kwargs), "invitation": held_invite(self.request)}


def reset_password(request: HttpRequest) -> HttpResponse:
    if not settings.EMAIL_HOST:
        return render(request, "account/reset_without_mail.html")
    response: HttpResponse = views.password_reset(request)
    return response
