"""What the pages of a project have in common."""

from typing import Any, TypeVar

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from advisor.limits import Refused
from migrations_app.access import role_in, user_of
from migrations_app.forms import Form
from migrations_app.models import Project, Role
from migrations_app.operations.exports import zipped

FormT = TypeVar("FormT", bound=Form)


def project_page(
    request: HttpRequest, template: str, project: Project, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    """Renders with what the caller may do, after a fetch from `access`."""
    role = role_in(request)
    powers = {
        "is_member": role >= Role.VIEWER and not project.is_draft,
        "can_edit": role >= Role.EDITOR,
        "is_owner": role >= Role.OWNER,
    }
    return render(request, template, {"project": project, **powers, **context}, status=status)


def member(request: HttpRequest, project: Project) -> User:
    """For what needs a team: a draft has none."""
    user = user_of(request)
    if user is None or project.is_draft:
        raise PermissionDenied("Save this to a project first.")
    return user


def valid(form: FormT) -> dict[str, Any]:
    if not form.is_valid():
        raise Refused(form.complaint)
    return form.cleaned_data


def seen(request: HttpRequest) -> int | None:
    """The version that the form was showing."""
    version = request.POST.get("seen", "")
    return int(version) if version.isdecimal() and len(version) < 10 else None


def absolute(request: HttpRequest, path: str) -> str:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def download(content: str | bytes, filename: str, content_type: str = "text/plain; charset=utf-8") -> HttpResponse:
    disposition = content_disposition_header(True, filename) or "attachment"
    return HttpResponse(content, content_type=content_type, headers={"Content-Disposition": disposition})


def stem(name: str) -> str:
    """A user's name for something, as the start of a file's."""
    return slugify(name)[:80] or "export"


def download_zip(files: dict[str, str], name: str) -> HttpResponse:
    return download(zipped(files), f"{stem(name)}-prefect.zip", "application/zip")
