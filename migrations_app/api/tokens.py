"""The page where people make and revoke their personal tokens."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from migrations_app.api.callers import caller
from migrations_app.api.models import issue
from migrations_app.forms import Form


class TokenForm(Form):
    name = forms.CharField(max_length=100, help_text="Where it will be used, such as a repository’s CI.")
    days = forms.TypedChoiceField(
        label="Expires after",
        choices=[(30, "30 days"), (90, "90 days"), (365, "1 year"), (0, "Never")],
        coerce=int,
        initial=90,
    )


@require_http_methods(["GET", "HEAD", "POST"])
@login_required
def tokens(request: HttpRequest) -> HttpResponse:
    user, form, secret = caller(request), TokenForm(request.POST or None), None
    if form.is_valid():
        secret, form = issue(user, **form.cleaned_data), TokenForm()
    context = {"form": form, "link": secret, "tokens": user.tokens.order_by("-created_at")}
    return render(request, "api/tokens.html", context, status=400 if form.errors else 200)


@require_POST
@login_required
def revoke(request: HttpRequest, token_id: UUID) -> HttpResponse:
    if caller(request).tokens.filter(pk=token_id).delete()[0]:
        messages.success(request, "The token is revoked.")
    return redirect("tokens")
