from typing import IO, cast
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from advisor.limits import Refused
from migrations_app import access
from migrations_app.models import Role
from migrations_app.ops.packing import pack
from migrations_app.ops.project_file import SUFFIX
from migrations_app.ops.unpacking import unpack
from migrations_app.views.pages import download, stem


@require_safe
def download_project(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = access.project_for(request, project_id, Role.EDITOR)  # it holds earlier sources, which viewers do not see
    return download(pack(project), stem(project.name) + SUFFIX, "application/gzip")


@require_http_methods(["GET", "HEAD", "POST"])
@login_required
def import_project(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "ops/import.html")
    try:
        if "file" not in request.FILES:
            raise Refused("Choose a project file.")
        project, notes = unpack(cast(IO[bytes], request.FILES["file"]), cast(User, request.user))
    except Refused as refusal:
        return render(request, "ops/import.html", {"problem": refusal}, status=400)
    messages.success(request, f"{project} was imported. You are its only member until you invite others under Team.")
    for note in notes:
        messages.warning(request, note)
    return redirect(project)
