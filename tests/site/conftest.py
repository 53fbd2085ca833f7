"""Every test has the same cast: a project with one plan, its owner, editor and viewer, and an outsider."""

import shutil

import pytest
from allauth.account.models import EmailAddress
from django.contrib.auth.models import User
from django.db import connections
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from advisor.model import Answers
from advisor.reading import intake
from migrations_app.api.models import issue
from migrations_app.models import Role
from migrations_app.operations import answers, projects, teams, uploads
from tests.site.browsing import PASSWORD
from tests.site.samples import ORDERS


def make_user(name):
    user = User.objects.create_user(name, f"{name}@example.com", PASSWORD)
    EmailAddress.objects.create(user=user, email=user.email, primary=True)
    return user


@pytest.fixture
def owner(db):
    return make_user("owner")


@pytest.fixture
def project(owner):
    return projects.create_project("Warehouse", owner)


@pytest.fixture
def editor(project):
    return project.memberships.create(user=make_user("editor"), role=Role.EDITOR).user


@pytest.fixture
def viewer(project):
    return project.memberships.create(user=make_user("viewer"), role=Role.VIEWER).user


@pytest.fixture
def outsider(db):
    user = make_user("outsider")
    projects.create_project("Elsewhere", user)  # owning something must open nothing else
    return user


@pytest.fixture
def plan(project, owner):
    return uploads.start_plan(project, intake.from_paste(ORDERS, "orders.py"), owner).plan


@pytest.fixture
def sensor(plan):
    return plan.sensors.get(task_id="wait_for_orders")


@pytest.fixture
def world(project, plan, sensor, owner, viewer):
    """A value for each parameter that a route can have."""
    answers.answer(sensor, Answers(freed=True), owner)
    teams.invite(project, Role.VIEWER, owner)
    teams.share(project, plan, 1, owner)
    issue(owner, "CI")
    return {
        "token_id": owner.tokens.get().pk,
        "project_id": project.pk,
        "plan_id": plan.pk,
        "sensor_id": sensor.pk,
        "upload_id": plan.upload.pk,
        "change_id": sensor.changes.get().pk,
        "member_id": viewer.memberships.get().pk,
        "invite_id": project.invites.get().pk,
        "link_id": project.share_links.get().pk,
        "bulk_id": project.bulk_answers.create(id=sensor.changes.get().batch).pk,
        "part": "python",
        **dict.fromkeys(["token", "uidb36", "key", "provider_id"], "unknown"),
    }


@pytest.fixture
def signed_in():
    def client_of(user):
        client = Client()
        client.force_login(user)
        return client

    return client_of


@pytest.fixture
def open_browser(transactional_db, live_server, monkeypatch):
    """Each call gives a page with its own cookies. A script error or a CSP violation in any fails the test."""
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")  # Playwright keeps an event loop in this thread
    expect.set_options(timeout=30_000)
    problems = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def new_page(**options):
            permissions = ["clipboard-read", "clipboard-write"]
            page = browser.new_context(base_url=live_server.url, permissions=permissions, **options).new_page()
            page.set_default_timeout(60_000)
            page.on("pageerror", problems.append)
            page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
            return page

        yield new_page
        browser.close()
        connections.close_all()  # under that loop Django opens a connection of its own, which is out of reach later
    assert problems == []
