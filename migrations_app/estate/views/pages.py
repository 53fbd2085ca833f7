"""What the estate's pages have in common."""

from __future__ import annotations

from typing import Any
from uuid import UUID

from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse

from migrations_app import access
from migrations_app.estate.inventory import Estate, shared_estate
from migrations_app.estate.selection import Selection
from migrations_app.models import Role
from migrations_app.views.pages import project_page

PAGE_SIZE = 50


def estate_for(request: HttpRequest, project_id: UUID) -> Estate:
    return shared_estate(access.project_for(request, project_id, Role.LINK))


def for_team(request: HttpRequest) -> bool:
    """A link holder sees the plan, but not who does what or how far they have got."""
    return access.role_in(request) >= Role.VIEWER


def selection_of(request: HttpRequest, estate: Estate) -> Selection:
    return Selection(estate, request.GET, for_team=for_team(request))


def page_of(request: HttpRequest, rows: list[Any]) -> Page[Any]:
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def estate_page(
    request: HttpRequest, template: str, estate: Estate, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    shared = {"estate": estate, "inventory_url": estate.project.get_absolute_url(), "for_team": for_team(request)}
    return project_page(request, f"estate/{template}", estate.project, shared | context, status)
