"""A paste, files, folders and zips become one Upload: text, within the limits, with its secrets masked."""

from __future__ import annotations

import io
import os
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from importlib.util import decode_source
from pathlib import Path
from typing import IO, Literal, NamedTuple

from advisor import limits
from advisor.limits import MEGABYTE, Refused
from advisor.model import Finding, ReadError, Record, SourceFile
from advisor.reading import intake_kinds as kinds
from advisor.reading import intake_sources as sources
from advisor.reading.intake_sources import Member, Unreadable
from advisor.secrets import mask

_TOO_LARGE = f"is larger than {limits.SOURCE_BYTES // MEGABYTE} MB, the limit for one source file or paste."
_NO_TEXT = "is binary, or text saved as UTF-16. Python source is plain text, usually UTF-8."
# These two codecs take time that grows with the square of the file, and no source is written in them.
_SLOW_CODING = re.compile(rb"(?:.*\n)?.*coding[:=][ \t]*[-_]*(?:punycode|idna)", re.IGNORECASE)


class Upload(Record, frozen=True):
    files: tuple[SourceFile, ...] = ()
    errors: tuple[ReadError, ...] = ()
    findings: tuple[Finding, ...] = ()
    ignored: tuple[str, ...] = ()  # paths that .airflowignore names: read only where another file imports them


class _Source(NamedTuple):
    """One thing that the user named."""

    prefix: str  # put before its paths if they clash with another source's
    members: Iterable[Member]


def from_paste(text: str, name: str = "pasted.py") -> Upload:
    data = text.encode(errors="replace")
    if len(data) > limits.SOURCE_BYTES:
        raise Refused(f"The paste {_TOO_LARGE}")
    if "\0" in text:
        raise Refused(f"The paste {_NO_TEXT}")
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    if not text.strip():
        raise Refused("The paste is empty. Paste a sensor or a whole DAG file.")
    files, findings = mask([SourceFile(sources.clean_path(name), text)])
    return Upload(files, findings=findings)


def from_streams(streams: Iterable[tuple[str, IO[bytes]]]) -> Upload:
    """Plain files and zips. A name with a folder in it is a member of a folder that was sent whole."""
    loose: list[Member] = []
    archives: list[_Source] = []
    sent = 0
    for name, stream in streams:
        if not stream.seekable():
            stream = io.BytesIO(stream.read(limits.UPLOAD_BYTES + 1))
        sent += stream.seek(0, os.SEEK_END)
        _check_sent(sent)
        stream.seek(0)
        path = sources.clean_path(name)
        if "/" not in path and _is_zip(path, stream):
            archives.append(_Source(f"{Path(path).stem}/", sources.zip_members(path, stream)))
        else:
            loose.append(Member(path, partial(sources.read_capped, stream), named="/" not in path))
    return _gather([_Source("", sources.wanted(loose)), *archives])


def from_paths(paths: Iterable[Path]) -> Upload:
    places = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))
    folders = {place for place in places if place.is_dir()}
    inside = {place for place in places if folders.intersection(place.parents)}
    places = [place for place in places if place not in inside]
    with ExitStack() as stack:
        base = os.path.commonpath([place.parent for place in places]) if places else ""
        return _gather([_Source(_prefix(place, base), _members(place, inside, stack)) for place in places])


def _prefix(place: Path, base: str) -> str:
    root = place if place.is_dir() or place.suffix == ".zip" else place.parent
    return f"{sources.clean_path(os.path.relpath(root, base))}/".removeprefix("./")


def _members(place: Path, also_named: set[Path], stack: ExitStack) -> Iterator[Member]:
    """What is `also_named` is read once, by its path in the folder, even if the folder alone would pass it over."""
    name = sources.clean_path(place.name)
    if place.is_dir():
        members = {member.path: member for member in sources.folder_members(place)}
        for inner in sorted(inner for inner in also_named if place in inner.parents):
            folder = (inner if inner.is_dir() else inner.parent).relative_to(place)
            for member in _members(inner, set(), stack):
                path = sources.clean_path(f"{folder}/{member.path}")
                members[path] = member._replace(path=path)
        yield from members.values()
    elif place.is_file() and place.suffix.lower() == ".zip":
        _check_sent(place.stat().st_size)
        try:
            yield from sources.zip_members(name, stack.enter_context(place.open("rb")))
        except OSError as error:
            yield sources.unreadable(name, f"{error.strerror}.")
    else:
        yield Member(name, partial(sources.read_path, place), named=True)


def _is_zip(name: str, stream: IO[bytes]) -> bool:
    start = stream.read(4)
    stream.seek(0)
    return name.lower().endswith(".zip") or start == b"PK\x03\x04"


def _check_sent(size: int) -> None:
    if size > limits.UPLOAD_BYTES:
        raise Refused(f"The upload is larger than {limits.UPLOAD_BYTES // MEGABYTE} MB, the limit for one upload.")


def _gather(named: Sequence[_Source]) -> Upload:
    budget = _Budget()
    parts = [_take(source.members, budget) for source in named]
    paths = [path for part in parts for path in {file.path for file in part.files}]
    clash = len(set(paths)) < len(paths)
    copies: Counter[str] = Counter()
    files: dict[str, SourceFile] = {}
    errors: list[ReadError] = []
    findings: list[Finding] = []
    ignored: list[str] = []
    for source, part in zip(named, parts, strict=True):
        prefix = source.prefix if clash else ""
        for file in part.files:
            kept = SourceFile(prefix + file.path, file.text) if prefix else file
            while files.setdefault(kept.path, kept).text != file.text:  # a browser sends names without their folders
                copies[file.path] += 1
                stem, suffix = os.path.splitext(prefix + file.path)
                kept = SourceFile(f"{stem} ({copies[file.path] + 1}){suffix}", file.text)
        errors += (ReadError(prefix + error.file, error.message, error.line) for error in part.errors)
        findings += (Finding(note.level, note.message, file=f"{prefix}{note.file}") for note in part.findings)
        ignored += (prefix + path for path in part.ignored)
    masked, secrets = mask([files[path] for path in sorted(files)])
    return Upload(masked, tuple(errors), (*findings, *secrets), tuple(ignored))


class _Budget:
    def __init__(self) -> None:
        self.files = limits.UPLOAD_FILES
        self.size = limits.UPLOAD_SOURCE_BYTES

    def read(self, member: Member) -> bytes:
        self.files -= 1
        if self.files < 0:
            raise Refused(f"The upload holds more than {limits.UPLOAD_FILES:,} source files, the limit for one upload.")
        try:
            data = member.read()
        except OSError as error:
            raise Unreadable(f"{error.strerror or 'It could not be read'}.") from error
        self.size -= len(data)
        if self.size < 0:
            megabytes = limits.UPLOAD_SOURCE_BYTES // MEGABYTE
            raise Refused(
                f"The upload holds more than {megabytes} MB of source once unpacked, the limit for one upload."
            )
        return data


def _take(members: Iterable[Member], budget: _Budget) -> Upload:
    files: list[SourceFile] = []
    errors: list[ReadError] = []
    findings: list[Finding] = []

    def settings_last() -> Iterator[Member]:
        """Which of them matter is only known once the source has been taken."""
        settings = {}
        for member in members:
            if kinds.is_settings(member.path) and not member.named:
                settings[member.path] = member
            else:
                yield member
        python = [file.text for file in files if kinds.is_python(file.path)]
        yield from (settings[path] for path in kinds.settings_in_use(settings, python))

    for member in settings_last():
        try:
            text = _decode(data := budget.read(member))
        except Unreadable as error:
            if member.named or kinds.is_python(member.path):
                errors.append(ReadError(member.path, str(error), error.line))
            else:  # most likely a data dump that no DAG uses
                findings.append(Finding("info", f"Passed over. {error}", file=member.path))
        else:
            if member.named or not kinds.is_test(member.path, text):
                files.append(SourceFile(member.path, text, _saved_form(text, data)))
    ignored = _ignored(files, errors)
    findings += (
        Finding("info", "Not searched for sensors, because .airflowignore names it.", file=file.path)
        for file in files
        if file.path in ignored and "Sensor(" in file.text
    )
    return Upload(
        tuple(file for file in files if not kinds.is_ignore_file(file.path)),
        tuple(error for error in errors if error.file not in ignored),
        tuple(findings),
        tuple(sorted(ignored)),
    )


def _ignored(files: Sequence[SourceFile], errors: Sequence[ReadError]) -> set[str]:
    ignore_files = {
        file.path.removesuffix(kinds.IGNORE_FILE): file.text
        for file in files
        if kinds.is_ignore_file(file.path) and file.text.strip()
    }
    if not ignore_files:
        return set()
    from advisor.reading.intake_ignore import ignored

    paths = [*(file.path for file in files if kinds.is_python(file.path)), *(error.file for error in errors)]
    return set(ignored(paths, ignore_files, airflow_2=not any("airflow.sdk" in file.text for file in files)))


def _saved_form(text: str, data: bytes) -> Literal["lf", "crlf", "bom lf", "bom crlf"] | None:
    """How to write the text to get the file's own bytes, which a patch has to match."""
    body, plain = data.removeprefix(BOM_UTF8), text.encode()
    if body == plain:
        return "lf" if body == data else "bom lf"
    if body == plain.replace(b"\n", b"\r\n"):
        return "crlf" if body == data else "bom crlf"
    return None


def _decode(data: bytes) -> str:
    if len(data) > limits.SOURCE_BYTES:
        raise Unreadable(f"The file {_TOO_LARGE}")
    if b"\0" in data:
        raise Unreadable(f"The file {_NO_TEXT}")
    try:
        if _SLOW_CODING.match(data):
            raise LookupError
        text = decode_source(data)
        text.encode()  # an escape codec can yield lone surrogates, which cannot be stored
    except (SyntaxError, LookupError, UnicodeError) as error:
        cause = error.__context__ or error
        if not isinstance(cause, UnicodeDecodeError):
            raise Unreadable("Its coding line names an encoding that cannot be used. Save it as UTF-8.", 1) from error
        line = cause.object.count(b"\n", 0, cause.start) + 1
        message = f"The file is not valid {cause.encoding.upper()} text. Save it as UTF-8, or add a coding line."
        raise Unreadable(message, line) from error
    return text
