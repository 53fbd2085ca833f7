"""Signing up by invitation, signing in, and getting back in."""

import io
import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from migrations_app.models import Invite, Role
from migrations_app.operations import teams
from tests.site.browsing import PASSWORD

pytestmark = pytest.mark.django_db


def sign_up(client, name):
    client.post(reverse("account_signup"), {"email": f"{name}@example.com", "password1": PASSWORD})
    return User.objects.filter(username=name).first()


def signs_in(password, client=None):
    client = client or Client()
    client.post(reverse("account_login"), {"login": "owner@example.com", "password": password})
    return "_auth_user_id" in client.session


def test_the_first_link_makes_one_administrator_and_then_sign_up_is_closed():
    assert sign_up(Client(), "early") is None
    first, second = Client(), Client()
    for client in (first, second):  # two starts, two links
        client.get(teams.first_account_path())
    assert sign_up(first, "first").is_staff
    assert sign_up(second, "second") is None
    assert teams.first_account_path() is None


def test_an_invitation_admits_one_person_with_its_role(project, owner):
    path, first, second = teams.invite(project, Role.VIEWER, owner), Client(), Client()
    for client in (first, second):
        client.get(path)
    user = sign_up(first, "first")
    assert (user.memberships.get().role, user.is_staff) == (Role.VIEWER, False)
    assert sign_up(second, "second") is None


def test_an_expired_invitation_admits_nobody(client, project, owner):
    path = teams.invite(project, Role.EDITOR, owner)
    client.get(path)
    Invite.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.get(path).status_code == 404 and sign_up(client, "late") is None


@pytest.mark.parametrize("already_signed_in", [True, False])
def test_someone_with_an_account_joins_with_it(client, owner, outsider, already_signed_in):
    elsewhere = outsider.memberships.get().project
    path = teams.invite(elsewhere, Role.EDITOR, outsider)
    if already_signed_in:
        client.force_login(owner)
    client.get(path)
    assert not owner.memberships.exists()
    assert client.post(path) if already_signed_in else signs_in(PASSWORD, client)
    assert owner.memberships.get(project=elsewhere).role == Role.EDITOR


def test_a_project_keeps_an_owner_and_a_removed_member_keeps_no_way_in(project, owner, editor, signed_in):
    def change(user, **data):
        url = reverse("change_member", args=[project.pk, user.memberships.get().pk])
        return signed_in(owner).post(url, data).status_code

    assert change(owner, role=Role.VIEWER) == 400
    assert change(editor, role=Role.OWNER) == 302
    links = [teams.invite(project, Role.OWNER, editor), teams.share(project, None, 7, editor)]
    assert change(editor, remove="yes") == 302
    assert {signed_in(editor).get(url).status_code for url in (*links, project.get_absolute_url())} == {404}


def test_guessing_passwords_is_throttled(owner):
    assert signs_in(PASSWORD)
    assert not any(signs_in(f"guess {number}") for number in range(5))
    assert not signs_in(PASSWORD)


@pytest.mark.parametrize("way", ["command", "administrator", "mail"])
def test_a_reset_link_sets_a_password_once(way, client, owner, outsider, signed_in, settings, mailoutbox):
    if way == "command":
        call_command("reset_link", "Owner@example.com", stdout=(printed := io.StringIO()))
        text = printed.getvalue()
    elif way == "administrator":
        User.objects.filter(pk=outsider.pk).update(is_staff=True)
        text = signed_in(outsider).post(reverse("accounts"), {"username": "owner"}).text
    else:
        assert "sends no mail" in client.post(reverse("account_reset_password"), {"email": owner.email}).text
        settings.EMAIL_HOST = "localhost"
        client.post(reverse("account_reset_password"), {"email": owner.email})
        text = mailoutbox[0].body
    path = re.search(r"/accounts/password/reset/key/[\w-]+/", text)[0]
    client.post(client.get(path).url, {"password1": "quite another one", "password2": "quite another one"})
    assert signs_in("quite another one") and not signs_in(PASSWORD)
    assert Client().get(path).context["token_fail"]


def test_an_invitation_is_mailed_where_mail_is_set_up(project, owner, signed_in, settings, mailoutbox):
    url, data = reverse("invite", args=[project.pk]), {"role": Role.EDITOR, "email": "new@example.com"}
    signed_in(owner).post(url, data)
    assert mailoutbox == []
    settings.EMAIL_HOST = "localhost"
    link = signed_in(owner).post(url, data).context["link"]
    assert mailoutbox[0].to == ["new@example.com"] and link in mailoutbox[0].body
