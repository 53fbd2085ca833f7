from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from migrations_app.api.models import Token, issue
from tests.site.browsing import accessibility_faults, follow, sign_in


def status_with(secret):
    return Client().get("/api/projects", headers={"Authorization": f"Bearer {secret}"}).status_code


def test_a_token_is_made_shown_once_and_revoked_in_the_browser(open_browser, owner):
    page = open_browser()
    sign_in(page, "owner")
    page.locator(".menu summary").click()
    follow(page.get_by_role("link", name="API tokens"))
    page.get_by_label("Name").fill("<b>CI</b>")
    follow(page.get_by_role("button", name="Make token"))
    secret = page.get_by_label("Copy your new token").input_value()
    assert status_with(secret) == 200
    assert secret[5:] not in str(Token.objects.values())
    assert accessibility_faults(page) == []

    page.goto("/accounts/tokens/")
    assert secret not in page.content() and "not used yet" not in page.content()
    follow(page.get_by_role("button", name="Revoke <b>CI</b>"))
    expect(page.locator("main")).to_contain_text("You have no tokens")
    assert status_with(secret) == 401


def test_the_reference_shows_every_operation(open_browser, live_server):
    page = open_browser(viewport={"width": 375, "height": 700})
    page.goto("/api/")
    paths = page.request.get("/api/openapi.json").json()["paths"]
    shown = {" ".join(text.split()) for text in page.locator(".operation summary code").all_text_contents()}
    assert shown == {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    expect(page.locator(".example")).to_contain_text(f"{live_server.url}/api/plans/")
    page.get_by_text("Convert source").click()
    expect(page.locator(".operation[open]")).to_contain_text('"short" | "long"')
    assert accessibility_faults(page) == []


@pytest.mark.parametrize(
    "end",
    [
        lambda: Token.objects.update(expires_at=timezone.now() - timedelta(seconds=1)),
        lambda: User.objects.update(is_active=False),
    ],
    ids=["expired", "account closed"],
)
def test_a_token_stops_working(owner, end):
    secret = issue(owner, "CI", 30)
    assert status_with(secret) == 200
    end()
    assert status_with(secret) == 401


def test_nobody_sees_or_revokes_someone_elses_token(owner, outsider, signed_in):
    secret, stranger = issue(owner, "Nightly"), signed_in(outsider)
    assert "Nightly" not in stranger.post(reverse("revoke_token", args=[Token.objects.get().pk]), follow=True).text
    assert status_with(secret) == 200


def test_the_stored_digest_is_no_token(owner):
    issue(owner, "CI")
    assert status_with(Token.objects.get().digest) == 401


def test_a_session_opens_no_api_route_and_a_token_opens_no_page(api, project, owner, signed_in):
    refused = signed_in(owner).get("/api/projects")
    assert (refused.status_code, refused["WWW-Authenticate"]) == (401, "Bearer")
    assert api.get("/api/projects").status_code == 200
    assert api.get(project.get_absolute_url()).status_code == 404
    assert api.get(reverse("tokens")).status_code == 302
