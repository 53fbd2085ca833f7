"""Single sign-on, in a browser, against a provider on this machine."""

import re

import pytest
import requests
from oidc_provider_mock import run_server_in_thread
from playwright.sync_api import expect

from tests.site.served import served


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    with run_server_in_thread() as server:
        url = f"http://localhost:{server.server_port}"
        for name in ("first", "second"):
            requests.put(f"{url}/users/{name}", json={"email": f"{name}@example.com"}).raise_for_status()
        yield {"OIDC_ISSUER": url, "OIDC_CLIENT_ID": "site", "OIDC_CLIENT_SECRET": "dummy", "OIDC_NAME": "Acme"}


def continue_as(page, url, name):
    page.route(re.compile(r"^https:"), lambda route: route.abort())  # the provider's page links a stylesheet
    page.goto(url)
    page.get_by_role("button", name="Continue with Acme").click()
    page.locator("input[name=sub]").first.fill(name)
    page.get_by_role("button", name="Authorize").click()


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
