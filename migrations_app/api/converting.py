from typing import Any

from django.conf import settings
from django.http import HttpRequest
from ninja import Router
from ninja.errors import HttpError

from advisor.convert import conversions
from advisor.estate.ranking import by_cost
from advisor.model import Answers, Target
from advisor.reading import pool
from migrations_app.api.callers import PersonalToken, no_token
from migrations_app.api.schemas import Choices, Settings, ToConvert
from migrations_app.api.sources import described, fields_in, source_in
from migrations_app.converting import document
from migrations_app.operations.answers import amended
from migrations_app.operations.projects import checked
from migrations_app.operations.uploads import read_if_small
from migrations_app.throttle import may_convert_anonymously

router = Router(tags=["Convert"])


@router.post("/convert", auth=[PersonalToken(), no_token], openapi_extra=described(ToConvert), summary="Convert source")
def convert(request: HttpRequest) -> dict[str, Any]:
    """Returns what `sensor-advisor convert --json` prints, and stores nothing. A small source needs no token."""
    anonymous = not request.user.is_authenticated
    if anonymous and not may_convert_anonymously(request):
        raise HttpError(429, "Too many conversions have come from your address. Wait a few minutes, or use a token.")
    given = fields_in(request, ToConvert)
    target, chosen = checked(Target(**given.of(Settings))), amended(Answers(), given.of(Choices))
    sent = source_in(request, given)
    reading = read_if_small(sent) if anonymous else pool.read(sent)
    if reading is None:  # no worker takes this: it would hold a web thread until it is done
        size = f"{settings.INLINE_FILES} files, {settings.INLINE_CHARACTERS:,} characters"
        raise HttpError(413, f"Without a token, the limit is {size} and {settings.INLINE_TASKS:,} tasks.")
    answers = {dag.sensor_key(sensor): chosen for dag, sensor in reading.sensors()}
    return document(reading, by_cost(conversions(reading, answers, target), None), None)
