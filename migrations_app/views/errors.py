from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.template.loader import render_to_string

from advisor import limits
from migrations_app.operations.writes import Conflict


def error_page(request: HttpRequest, status: int, title: str, message: str) -> HttpResponse:
    return render(request, "error.html", {"title": title, "message": message, "status": status}, status=status)


def status_of(refusal: Exception) -> int:
    return 409 if isinstance(refusal, Conflict) else 400


def refused(request: HttpRequest, refusal: Exception) -> HttpResponse:
    return error_page(request, status_of(refusal), "Nothing was changed", str(refusal))


def too_large(request: HttpRequest) -> HttpResponse:
    message = (
        f"The limit for one upload is {limits.UPLOAD_BYTES // limits.MEGABYTE} MB. Send the DAGs without the data."
    )
    return error_page(request, 413, "That upload is too large", message)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        message = "This site does not answer to that name. Set SENSOR_ADVISOR_URL to its address.\n"
        return HttpResponse(message, content_type="text/plain", status=400)
    request.POST = QueryDict()  # reading it would raise again
    if isinstance(exception, RequestDataTooBig):
        message = f"The limit for a paste is {limits.SOURCE_BYTES // limits.MEGABYTE} MB. Go back to find your text."
        return error_page(request, 413, "That paste is too large", message)
    if isinstance(exception, TooManyFilesSent):
        message = (
            f"A folder can be sent with at most {settings.DATA_UPLOAD_MAX_NUMBER_FILES:,} files. Send a zip of it."
        )
        return error_page(request, 413, "That folder has too many files", message)
    return error_page(request, 400, "That request could not be read", "Go back, reload the page and try again.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(request, 403, "You can look, but not do that", str(exception))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = "You signed in or out after opening it, or cookies are off. Go back, reload the page and try again."
    return error_page(request, 403, "That form is out of date", message)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = (
        "It is private, or it is gone. A plan is open only to its project’s members and to links that are still valid. "
        f"Unsaved work stays in the browser that made it, for {settings.DRAFT_LIFETIME.days} days."
    )
    return error_page(request, 404, "Nothing to show here", message)


def server_error(request: HttpRequest) -> HttpResponse:
    # Without the request, since the database that its session needs may be what failed.
    context = {"title": "Something went wrong here", "message": "Saved work is safe. The server’s log has the details."}
    return HttpResponse(render_to_string("error.html", context), status=500)
