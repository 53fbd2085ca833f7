"""The one place that decides who may see or change what.

Every view fetches its object here. An outsider gets 404, as for an id that does not exist. Someone who may look but not
do this gets 403. Each fetch leaves the caller's role on the request, for `role_in`, and first lets the project
catch up with an upgraded engine, so that no view meets an outdated reading.
"""

import secrets
from uuid import UUID

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone

from migrations_app.models import Membership, Plan, Project, Role, Sensor, ShareLink, Upload
from migrations_app.operations.uploads import bring_up_to_date

KEPT_LINKS = 50


def user_of(request: HttpRequest) -> User | None:
    return request.user if isinstance(request.user, User) else None


def browser_of(request: HttpRequest) -> str:
    """What marks this browser's drafts. Unlike the session key, it lasts through signing in."""
    return str(request.session.setdefault("browser", secrets.token_urlsafe(32)))


def hold_link(request: HttpRequest, link: ShareLink) -> None:
    """Moves a share link into the session, so that its token is in no later address or referrer."""
    request.session["links"] = [str(link.pk), *request.session.get("links", [])][:KEPT_LINKS]


def role_in(request: HttpRequest) -> Role:
    """The role that the latest fetch found."""
    return Role(request.role)  # type: ignore[attr-defined]


def projects_of(user: User) -> QuerySet[Project]:
    return Project.objects.filter(memberships__user=user, deleted_at=None)


def editable_projects(user: User) -> QuerySet[Project]:
    return Project.objects.filter(memberships__user=user, memberships__role__gte=Role.EDITOR, deleted_at=None)


def deleted_projects(user: User) -> QuerySet[Project]:
    return Project.objects.filter(memberships__user=user, memberships__role=Role.OWNER, deleted_at__isnull=False)


def drafts_of(request: HttpRequest) -> QuerySet[Plan]:
    if "browser" not in request.session:
        return Plan.objects.none()
    return Plan.objects.filter(
        project__browser=request.session["browser"], project__expires_at__gt=timezone.now(), deleted_at=None
    )


def project_for(request: HttpRequest, project_id: UUID, need: Role, *, deleted: bool = False) -> Project:
    project = get_object_or_404(Project, pk=project_id, deleted_at__isnull=not deleted)
    _require(request, project, None, need)
    bring_up_to_date(project)
    return project


def plan_for(request: HttpRequest, plan_id: UUID, need: Role, *, deleted: bool = False) -> Plan:
    plans = Plan.objects.select_related("project").filter(project__deleted_at=None)
    plan = get_object_or_404(plans, pk=plan_id, deleted_at__isnull=not deleted)
    _require(request, plan.project, plan, need)
    if bring_up_to_date(plan.project):
        return plans.get(pk=plan_id)
    return plan


def sensor_for(request: HttpRequest, sensor_id: UUID, need: Role) -> Sensor:
    sensors = Sensor.objects.select_related("plan__project")
    sensor = get_object_or_404(sensors, pk=sensor_id, plan__deleted_at=None, plan__project__deleted_at=None)
    _require(request, sensor.plan.project, sensor.plan, need)
    if bring_up_to_date(sensor.plan.project):
        return sensors.get(pk=sensor_id)
    return sensor


def upload_for(request: HttpRequest, upload_id: UUID, need: Role) -> Upload:
    upload = get_object_or_404(Upload.objects.defer("payload", "modules"), pk=upload_id)
    upload.plan = plan_for(request, upload.plan_id, need)
    return upload


def administrator(request: HttpRequest) -> User:
    """The first account, or another that was made staff. That gives no role in any project."""
    user = user_of(request)
    if not (user and user.is_staff):
        raise Http404
    return user


def _require(request: HttpRequest, project: Project, plan: Plan | None, need: Role) -> None:
    role = _role(request, project, plan)
    if role is None:
        raise Http404
    request.role = role  # type: ignore[attr-defined]
    if role < need:
        if project.is_draft:
            raise PermissionDenied("Save this to a project first.")
        raise PermissionDenied(f"This needs the {need.label.lower()} role in the project. Its owners can grant that.")


def _role(request: HttpRequest, project: Project, plan: Plan | None) -> Role | None:
    if project.expires_at:
        own = project.browser == request.session.get("browser") and project.expires_at > timezone.now()
        return Role.EDITOR if own else None
    if (user := user_of(request)) and (member := Membership.objects.filter(project=project, user=user).first()):
        return Role(member.role)
    links = ShareLink.objects.live().filter(Q(plan=None) | Q(plan=plan), project=project)
    return Role.LINK if links.filter(pk__in=request.session.get("links", [])).exists() else None
