"""Single sign-on, in a browser, against a provider on this machine."""

import re

import pytest
from playwright.sync_api import expect

from tests.site import oidc_provider
from tests.site.browsing import follow
from tests.site.served import served


@pytest.fixture
def provider():
    with oidc_provider.running() as settings:
        yield {**settings, "OIDC_NAME": "Acme"}


def continue_as(page, url, name):
    page.goto(url)
    follow(page.get_by_role("button", name="Continue with Acme"))
    page.get_by_label("User").fill(name)
    follow(page.get_by_role("button", name="Authorize"))


def test_the_provider_signs_in_whom_the_site_has_invited(open_browser, provider, tmp_path):
    with served(tmp_path, **provider, WORKER="false") as (url, output):
        for start in (re.search(r"http\S+/join/\S+", output.read_text())[0], f"{url}/accounts/login/"):
            continue_as(page := open_browser(), start, "first")
            expect(page.locator(".menu summary")).to_have_text("first")
        continue_as(page := open_browser(), f"{url}/accounts/login/", "second")
        expect(page.locator("h1")).to_have_text("Accounts are by invitation")

    with served(tmp_path, **provider, WORKER="false", OIDC_OPEN_SIGNUP="true") as (url, _):
        continue_as(page := open_browser(), f"{url}/accounts/login/", "second")
        expect(page.locator("main")).to_contain_text("No projects yet")
