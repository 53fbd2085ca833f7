"""Members, invitations, share links and password resets. Each link works with no mail server."""

from datetime import timedelta

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from advisor.limits import Refused
from migrations_app.models import Invite, Membership, Plan, Project, Role, Sensor, ShareLink
from migrations_app.operations.writes import editing


def first_account_path() -> str | None:
    if User.objects.filter(is_staff=True).exists():
        return None
    return reverse("join", args=[Invite(expires_at=timezone.now() + settings.INVITE_LIFETIME).issue()])


def invite(project: Project, role: Role, by: User, email: str = "") -> str:
    expires_at = timezone.now() + settings.INVITE_LIFETIME
    token = Invite(project=project, role=role, email=email, created_by=by, expires_at=expires_at).issue()
    return reverse("join", args=[token])


@transaction.atomic
def accept(invitation: Invite, user: User) -> None:
    if not Invite.objects.filter(pk=invitation.pk).delete()[0]:
        raise Refused("This invitation has just been used.")
    if invitation.project is None:
        Invite.objects.filter(project=None).delete()  # each start before now printed one
        User.objects.filter(pk=user.pk).update(is_staff=True)
        user.is_staff = True
        return
    member, _ = Membership.objects.get_or_create(
        project=invitation.project, user=user, defaults={"role": invitation.role}
    )
    if member.role < invitation.role:
        member.role = invitation.role
        member.save()


def set_role(member: Membership, role: Role | None) -> None:
    """None removes the member."""
    project = member.project
    with editing(project):
        if role != Role.OWNER:
            if not project.memberships.filter(role=Role.OWNER).exclude(pk=member.pk).exists():
                raise Refused("A project needs an owner. Make someone else an owner first.")
            project.invites.filter(created_by=member.user).delete()  # or they could let themselves back in
        if role is None:
            Sensor.objects.filter(plan__project=project, assignee=member.user).update(assignee=None)
            project.share_links.filter(created_by=member.user).delete()
            member.delete()
        else:
            project.memberships.filter(pk=member.pk).update(role=role)


def share(project: Project, plan: Plan | None, days: int, by: User) -> str:
    link = ShareLink(project=project, plan=plan, created_by=by, expires_at=timezone.now() + timedelta(days=days))
    return reverse("shared", args=[link.issue()])


def password_reset_path(user: User) -> str:
    """Works once, for a day."""
    return reverse(
        "account_reset_password_from_key", args=[user_pk_to_url_str(user), default_token_generator.make_token(user)]
    )
