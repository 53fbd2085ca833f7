"""What holds for every response."""

from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

from advisor.limits import Refused
from migrations_app.logs import Handler
from migrations_app.models import Project
from migrations_app.operations.writes import Conflict
from migrations_app.views.errors import refused


def health(get_response: Handler) -> Handler:
    """Answers before the host and HTTPS checks, since a load balancer asks by address over plain HTTP."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path.rstrip("/") != "/health":
            return get_response(request)
        try:
            Project.objects.exists()
        except Error:
            return JsonResponse({"status": "database unavailable"}, status=503)
        return JsonResponse({"status": "ok"})

    return middleware


def keep_private(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("X-Robots-Tag", "noindex, nofollow")
        # Also makes Back fetch the page again, with today's answers, and show nothing after signing out.
        response.setdefault("Cache-Control", "private, no-store")
        return response

    return middleware


class Refusals(MiddlewareMixin):
    """Shows a refusal that the view had no form to show in."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return refused(request, exception) if isinstance(exception, Refused | Conflict) else None
