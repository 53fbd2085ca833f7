"""Walks every route as every kind of visitor."""

import re
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from advisor.reading import intake
from migrations_app.api.models import issue
from migrations_app.models import Plan, Project, Role, ShareLink
from migrations_app.operations import teams, uploads
from tests.site.conftest import make_user
from tests.site.route_rules import ROUTES, RULES, Open, address_of, rules_of
from tests.site.samples import BARE, REPORT

ROLES = {"owner": Role.OWNER, "editor": Role.EDITOR, "viewer": Role.VIEWER, "link holder": Role.LINK}
PRIVATE = ("Warehouse", "wait_for_orders", "s3://landing/orders/{{")


@pytest.fixture
def visitors(project, owner, editor, viewer, outsider):
    administrator = make_user("administrator")
    administrator.is_staff = True
    administrator.save()
    users = {user.username: user for user in (owner, editor, viewer, outsider, administrator)}
    return {**users, "link holder": None, "anonymous": None}


def send(rule, url, name, user, project):
    client = Client()
    if name == "link holder":
        client.get(teams.share(project, None, 1, project.memberships.get(role=Role.OWNER).user))
    options = {"content_type": "application/json"} if rule.api and rule.method != "GET" else {}
    if user and rule.api:
        options["headers"] = {"Authorization": f"Bearer {issue(user, 'CI')}"}
    elif user:
        client.force_login(user)
    if rule.deleted:
        {"project": Project, "plan": Plan}[rule.deleted].objects.update(deleted_at=timezone.now())
    with CaptureQueriesContext(connection) as queries:
        response = getattr(client, rule.method.lower())(url, rule.data, **options)
    return response, [
        query["sql"] for query in queries if re.match(r"(\d+ times: )?(INSERT|UPDATE|DELETE)", query["sql"])
    ]


def refusal(rule, name, user):
    """The status that this visitor must get, or None if they may."""
    if rule.least is Open.ANYONE:
        return None
    if rule.api and not user:
        return 401
    if rule.least is Open.SIGNED_IN:
        return None if user else 302
    if rule.least is Open.ADMINISTRATOR:
        return None if name == "administrator" else 404
    if name not in ROLES or (name == "link holder" and rule.deleted == "project"):
        return 404
    return None if ROLES[name] >= rule.least else 403


def test_every_rule_has_a_route():
    assert RULES.keys() - ROUTES.keys() == set()


@pytest.mark.parametrize("route", ROUTES)
def test_a_route_keeps_its_stated_rule(route, world, visitors, project):
    assert route in RULES, f"State who may use {route!r} in tests/site/route_rules.py."
    url = address_of(route, world)
    for rule in rules_of(route):
        for name, user in visitors.items():
            with transaction.atomic():
                response, writes = send(rule, url, name, user, project)
                transaction.set_rollback(True)
            status, case = refusal(rule, name, user), f"{rule.method} as {name}"
            to_sign_in = response.get("Location", "").startswith(reverse("account_login") + "?next=")
            if status is None:
                assert response.status_code in rule.expect and not to_sign_in, (case, response.status_code)
            else:
                assert (response.status_code, to_sign_in) == (status, status == 302), case
                assert [sql for sql in writes if "migrations_app" in sql] == [], case
            if name not in ROLES:
                assert not [word for word in PRIVATE if word.encode() in response.getvalue()], case


def test_a_link_to_a_plan_opens_nothing_else(client, project, plan, sensor, owner):
    other = uploads.start_plan(project, intake.from_paste(REPORT), owner).plan
    opened = client.get(teams.share(project, plan, 7, owner))
    assert (opened.url, opened["Referrer-Policy"]) == (plan.get_absolute_url(), "no-referrer")
    page = client.get(sensor.get_absolute_url())
    assert page.status_code == 200 and "noindex" in page["X-Robots-Tag"]
    assert "Warehouse" not in page.text and "Comments" not in page.text
    for closed in (other, other.sensors.get(), project):
        assert client.get(closed.get_absolute_url()).status_code == 404
    assert client.get(reverse("export_project", args=[project.pk])).status_code == 404


def test_a_link_ends_on_its_day_also_for_those_who_opened_it(client, project, plan, owner):
    path = teams.share(project, None, 1, owner)
    assert client.get(path, follow=True).status_code == 200
    assert path.split("/")[2] not in str(ShareLink.objects.values())
    ShareLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.get(path).status_code == client.get(plan.get_absolute_url()).status_code == 404


def test_unsaved_work_belongs_to_its_browser_and_expires(client, owner, signed_in):
    url = client.post("/", {"source": BARE}).url
    stranger = Client()
    stranger.post("/", {"source": BARE})
    assert [visitor.get(url).status_code for visitor in (client, stranger, signed_in(owner))] == [200, 404, 404]
    Project.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.get(url).status_code == 404


def test_an_owner_cannot_reach_into_another_project_through_their_own(world, outsider, signed_in, project):
    own, client = outsider.memberships.get().project, signed_in(outsider)
    for route, name in (("change_member", "member_id"), ("revoke_invite", "invite_id"), ("revoke_link", "link_id")):
        client.post(reverse(route, args=[own.pk, world[name]]), {"remove": "yes"})
    assert (project.memberships.count(), project.invites.count(), project.share_links.count()) == (2, 1, 1)
