"""Every error under /api/ is {"error": "..."}."""

from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError

from advisor import limits
from advisor.limits import Refused
from advisor.report import error_as_json
from migrations_app.logs import Handler
from migrations_app.operations.uploads import NothingToConvert
from migrations_app.operations.writes import Conflict
from migrations_app.views.errors import status_of

NAMED_FAULTS = 5
BY_STATUS = {
    404: "There is no such route or id, or it is in a project that you are not a member of.",
    405: "This route does not take that method. The Allow header lists those that it does.",
    413: (
        f"The limit for one request is {limits.UPLOAD_BYTES // limits.MEGABYTE} MB and "
        f"{settings.DATA_UPLOAD_MAX_NUMBER_FILES:,} files, and for a paste {limits.SOURCE_BYTES // limits.MEGABYTE} MB."
    ),
    500: "Something went wrong here. Saved work is safe, and the server's log has the details.",
}


def error(status: int, message: str, **more: Any) -> HttpResponse:
    return JsonResponse({"error": message, **more}, status=status)


def json_errors(get_response: Handler) -> Handler:
    """For what fails outside an API view, such as an unknown route, and for faults."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        status = response.status_code
        if status < 400 or not request.path.startswith("/api/") or isinstance(response, JsonResponse):
            return response
        response.content = error(status, BY_STATUS.get(status, "That request could not be read.")).content
        response["Content-Type"], response["Content-Length"] = "application/json", len(response.content)
        return response

    return middleware


def explain_errors(api: NinjaAPI) -> None:
    for kind in (Refused, Conflict, PermissionDenied, ValidationError, HttpError):
        api.add_exception_handler(kind, _explain)


def _explain(request: HttpRequest, problem: Any) -> HttpResponse:
    match problem:
        case AuthenticationError():
            message = "This needs a personal token that is still valid, as `Authorization: Bearer TOKEN`."
            response = error(401, message)
            response["WWW-Authenticate"] = "Bearer"
            return response
        case HttpError():
            return error(problem.status_code, str(problem))
        case PermissionDenied():
            return error(403, str(problem))
        case ValidationError():
            return error(400, " ".join(map(_fault, problem.errors[:NAMED_FAULTS])))
        case NothingToConvert():
            return error(400, str(problem), errors=[error_as_json(each) for each in problem.errors])
    return error(status_of(problem), str(problem))


def _fault(fault: dict[str, Any]) -> str:
    """Never with the value, which may be source that is not masked yet."""
    place = ".".join(str(part) for part in fault["loc"] if part not in ("body", "query", "given"))
    return f"{place or 'The body'}: {fault['msg']}."
