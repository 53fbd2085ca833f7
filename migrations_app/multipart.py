"""Receives files with their folders. Django drops those, and imports cannot be resolved without them."""

from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, cast

from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.http import HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParser

from advisor import limits
from migrations_app.logs import Handler
from migrations_app.views.errors import too_large


class SentFile(UploadedFile):  # type: ignore[type-arg]
    path = ""  # as the browser gave it: a label that is never opened


class SentFileHandler(FileUploadHandler):
    """Keeps source files in memory. An open temporary file for each would use up the process's descriptors."""

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self.spool = SpooledTemporaryFile(max_size=limits.SOURCE_BYTES)  # noqa: SIM115 - closed with the request

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.spool.write(raw_data)

    def file_complete(self, file_size: int) -> SentFile:
        self.spool.seek(0)
        name = (self.file_name or "").rpartition("/")[2].strip(".") or "file"
        sent = SentFile(self.spool, name, self.content_type, file_size, self.charset)
        sent.path = self.file_name or name
        return sent


class FolderParser(MultiPartParser):
    def sanitize_file_name(self, file_name: str) -> str | None:
        return "".join(filter(str.isprintable, file_name)).replace("\\", "/") or None


def streams(files: Iterable["UploadedFile[Any]"]) -> Iterator[tuple[str, BinaryIO]]:
    """Uploaded files as `advisor.reading.intake.from_streams` takes them."""
    return ((cast(SentFile, file).path, cast(BinaryIO, file.file)) for file in files)


def keep_folders(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH", "")
        if str(length).isdecimal() and int(length) > limits.UPLOAD_BYTES:
            return too_large(request)

        def parse_file_upload(meta: Any, body: Any) -> Any:
            return FolderParser(meta, body, request.upload_handlers, request.encoding).parse()

        request.parse_file_upload = parse_file_upload  # type: ignore[method-assign,assignment]
        return get_response(request)

    return middleware
