"""Members, invitations, share links, and the administrator's list of accounts."""

import logging
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.mail import send_mail
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from migrations_app import access
from migrations_app.forms import MEMBER_ROLES, InviteForm, RoleForm, ShareForm
from migrations_app.models import Invite, Plan, Project, Role, ShareLink
from migrations_app.operations import teams
from migrations_app.views.errors import error_page
from migrations_app.views.pages import absolute, member, project_page, valid

logger = logging.getLogger(__name__)
form_page = require_http_methods(["GET", "HEAD", "POST"])


def _team_page(request: HttpRequest, project: Project, **extra: Any) -> HttpResponse:
    member(request, project)
    context = {
        "members": project.memberships.select_related("user").order_by("-role", "user__username"),
        "invites": Invite.objects.live().filter(project=project).order_by("created_at"),
        "roles": MEMBER_ROLES,
        "form": InviteForm(),
    }
    return project_page(request, "projects/team.html", project, context | extra)


@require_safe
def team(request: HttpRequest, project_id: UUID) -> HttpResponse:
    return _team_page(request, access.project_for(request, project_id, Role.VIEWER))


@require_POST
def invite(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = access.project_for(request, project_id, Role.OWNER)
    form = InviteForm(request.POST)
    if not form.is_valid():
        return _team_page(request, project, form=form)
    user, email = member(request, project), form.cleaned_data["email"]
    link = absolute(request, teams.invite(project, form.cleaned_data["role"], user, email))
    if email and settings.EMAIL_HOST:
        body = render_to_string("projects/invitation.txt", {"project": project, "by": user, "link": link})
        try:
            send_mail("An invitation to Sensor Advisor", body, None, [email])
        except OSError:
            logger.exception("An invitation could not be mailed")
            messages.error(request, "The mail could not be sent. Pass the link on yourself.")
        else:
            messages.success(request, f"The link was mailed to {email}.")
    return _team_page(request, project, link=link)


@require_POST
def revoke_invite(request: HttpRequest, project_id: UUID, invite_id: UUID) -> HttpResponse:
    project = access.project_for(request, project_id, Role.OWNER)
    project.invites.filter(pk=invite_id).delete()
    return redirect("team", project.pk)


@require_POST
def change_member(request: HttpRequest, project_id: UUID, member_id: UUID) -> HttpResponse:
    project = access.project_for(request, project_id, Role.OWNER)
    changed = get_object_or_404(project.memberships, pk=member_id)
    role = None if "remove" in request.POST else valid(RoleForm(request.POST))["role"]
    teams.set_role(changed, role)
    messages.success(request, f"{changed.user}: {role.label.lower() if role else 'removed'}.")
    return redirect("projects") if role is None and changed.user == request.user else redirect("team", project.pk)


@require_POST
def leave(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = access.project_for(request, project_id, Role.VIEWER)
    teams.set_role(project.memberships.get(user=member(request, project)), None)
    return redirect("projects")


def _dead_link(request: HttpRequest) -> HttpResponse:
    message = "It has expired, been used or been revoked. Ask whoever sent it for a new one."
    return error_page(request, 404, "This link no longer works", message)


@form_page
def join(request: HttpRequest, token: str) -> HttpResponse:
    """Opening the link uses nothing up, since chat and mail programs open links to preview them."""
    invitation = Invite.objects.by_token(token)
    if invitation is None:
        return _dead_link(request)
    user = access.user_of(request)
    if user is None:
        request.session["invite"] = str(invitation.pk)
        return redirect("account_signup")
    if request.method != "POST":
        return render(request, "projects/join.html", {"invitation": invitation})
    teams.accept(invitation, user)
    return redirect(invitation.project or "projects")


def _share_page(request: HttpRequest, project: Project, plan: Plan | None) -> HttpResponse:
    link = None
    if request.method == "POST":
        days = valid(ShareForm(request.POST))["days"]
        link = absolute(request, teams.share(project, plan, days, member(request, project)))
    links = ShareLink.objects.live().filter(project=project).select_related("plan", "created_by").order_by("created_at")
    context = {"plan": plan, "form": ShareForm(), "link": link, "links": links}
    return project_page(request, "projects/share.html", project, context)


@form_page
def share_project(request: HttpRequest, project_id: UUID) -> HttpResponse:
    return _share_page(request, access.project_for(request, project_id, Role.OWNER), None)


@form_page
def share_plan(request: HttpRequest, plan_id: UUID) -> HttpResponse:
    plan = access.plan_for(request, plan_id, Role.OWNER)
    return _share_page(request, plan.project, plan)


@require_POST
def revoke_link(request: HttpRequest, project_id: UUID, link_id: UUID) -> HttpResponse:
    project = access.project_for(request, project_id, Role.OWNER)
    project.share_links.filter(pk=link_id).delete()
    messages.success(request, "The link no longer works, also for those who have opened it.")
    return redirect("share_project", project.pk)


@require_safe
def shared(request: HttpRequest, token: str) -> HttpResponse:
    link = ShareLink.objects.by_token(token)
    if link is None:
        return _dead_link(request)
    access.hold_link(request, link)
    response = redirect(link.plan or link.project)
    response["Referrer-Policy"] = "no-referrer"
    return response


@form_page
def accounts(request: HttpRequest) -> HttpResponse:
    administrator = access.administrator(request)
    users = User.objects.filter(is_active=True).order_by("username")
    context: dict[str, Any] = {"accounts": users}
    if request.method == "POST":
        user = get_object_or_404(users, username="".join(filter(str.isprintable, request.POST.get("username", ""))))
        logger.warning("A password reset link was made", extra={"fields": {"by": administrator.pk, "for": user.pk}})
        context |= {"link": absolute(request, teams.password_reset_path(user)), "link_for": user}
    return render(request, "account/accounts.html", context)
