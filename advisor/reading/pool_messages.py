"""What the pool and its children say to each other."""

from typing import IO

import msgspec

from advisor.model import Finding, ReadError, Record, SourceFile, VersionEvidence


class Screened(Record, frozen=True):
    """One file, checked before the reader sees it."""

    path: str
    error: ReadError | None = None
    repaired: str | None = None
    findings: tuple[Finding, ...] = ()
    evidence: tuple[VersionEvidence, ...] = ()


class Screen(Record, frozen=True, tag=True):
    files: tuple[SourceFile, ...]  # answered by a list of Screened


class Open(Record, frozen=True, tag=True):
    files: tuple[SourceFile, ...]  # answered by the paths to read


class Read(Record, frozen=True, tag=True):
    path: str  # answered by the reader's own record, which the parent only hands on


class Merge(Record, frozen=True, tag=True):
    readings: tuple[msgspec.Raw, ...]  # answered by a Reading


class Close(Record, frozen=True, tag=True):
    pass  # not answered


Request = Screen | Open | Read | Merge | Close


class Failure(Record, frozen=True):
    kind: str  # the exception's class
    traceback: str


class Reply(Record, frozen=True):
    answer: msgspec.Raw = msgspec.Raw(b"null")
    failure: Failure | None = None


def send(pipe: IO[bytes], message: Record) -> None:
    """One line of JSON. What crosses here is stored as JSON later, so it fails early if it cannot be."""
    pipe.write(msgspec.json.encode(message) + b"\n")
    pipe.flush()
