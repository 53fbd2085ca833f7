"""Source comes as JSON, or as a form with files. Django-ninja reads one or the other, so this reads both."""

from typing import Any, TypeVar

import pydantic
from django.http import HttpRequest
from ninja.errors import ValidationError

from advisor.limits import Refused
from advisor.reading import intake
from migrations_app.api.schemas import Source
from migrations_app.multipart import streams
from migrations_app.operations.uploads import with_files

Given = TypeVar("Given", bound=Source)
FILES = {
    "type": "array",
    "items": {"type": "string", "format": "binary"},
    "description": "Source files or zips. Only in a form. A file's name may hold its folders.",
}


def described(shape: type[Source]) -> dict[str, Any]:
    schema = shape.model_json_schema()
    form = {**schema, "properties": {"files": FILES, **schema["properties"]}}
    content = {"multipart/form-data": {"schema": form}, "application/json": {"schema": schema}}
    return {"requestBody": {"required": True, "content": content}}


def fields_in(request: HttpRequest, shape: type[Given]) -> Given:
    if request.GET:
        raise Refused("This route takes its options in the body, not in the address.")
    if request.FILES.keys() - {"files"}:
        raise Refused("Send each file under the name `files`.")
    try:
        if request.content_type == "application/json":
            return shape.model_validate_json(request.body)
        if request.content_type != "multipart/form-data":
            raise Refused("Send the body as application/json or multipart/form-data.")
        return shape.model_validate(request.POST.dict())
    except pydantic.ValidationError as error:
        raise ValidationError([dict(fault) for fault in error.errors()]) from None


def source_in(request: HttpRequest, given: Source) -> intake.Upload:
    if files := request.FILES.getlist("files"):
        sent = intake.from_streams(streams(files))
        return with_files(sent, intake.from_paste(given.source, given.filename)) if given.source.strip() else sent
    if not given.source:
        raise Refused("Send `files` or `source`.")
    return intake.from_paste(given.source, given.filename)
