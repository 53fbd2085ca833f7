"""The members of a folder or a zip, listed without being read."""

from __future__ import annotations

import os
import posixpath
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple, NoReturn

from advisor import limits
from advisor.reading.intake_kinds import ENVIRONMENT_MARKS, is_litter, is_wanted

if TYPE_CHECKING:
    import zipfile

OUTSIDE = re.compile(r"/|[A-Za-z]:/|\.\.(?:/|$)")
_LONGEST_PATH = 1024
_MOST_ENTRIES = limits.UPLOAD_FILES * 15  # leaves room for an environment or a .git folder
_ENTRY_SIGNATURE = b"PK\x01\x02"


class Unreadable(Exception):
    """One file cannot be taken. The message is written for the user."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class Member(NamedTuple):
    path: str
    read: Callable[[], bytes]
    named: bool = False  # by the user, so never passed over


def clean_path(name: str) -> str:
    name = name[-_LONGEST_PATH:]
    if not name.isprintable():
        name = "".join(letter if letter.isprintable() else "\ufffd" for letter in name)
    return posixpath.normpath(name.replace("\\", "/"))


def read_capped(stream: IO[bytes]) -> bytes:
    return stream.read(limits.SOURCE_BYTES + 1)


def read_path(path: Path) -> bytes:
    with path.open("rb") as stream:
        return read_capped(stream)


def unreadable(path: str, message: str) -> Member:
    def refuse() -> NoReturn:
        raise Unreadable(message)

    return Member(path, refuse, named=True)


def wanted(members: Iterable[Member]) -> Iterator[Member]:
    """Leave out litter and environments from a list of paths that someone else wrote."""
    members = list(members)
    environments = {
        member.path[: mark.start()]
        for member in members
        if (mark := re.search(r"(?<=/)(?:pyvenv\.cfg$|conda-meta/)", member.path))
    }
    for member in members:
        if OUTSIDE.match(member.path):
            if member.path.endswith(".py"):
                yield unreadable(member.path, "Its path points outside the upload, so it was not read.")
        elif member.named or (
            is_wanted(member.path)
            and not any(member.path[: slash.end()] in environments for slash in re.finditer("/", member.path))
        ):
            yield member


def folder_members(root: Path) -> Iterator[Member]:
    root = root.resolve()
    failures: list[OSError] = []
    for folder, folders, names in os.walk(root, onerror=failures.append):
        here = Path(folder)
        if here != root and ENVIRONMENT_MARKS.intersection((*folders, *names)):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not is_litter(name))
        prefix = here.relative_to(root).as_posix()
        for name in folders:
            if (here / name).is_symlink() and not _is_inside(here / name, root):
                yield unreadable(
                    clean_path(f"{prefix}/{name}"), "It links to a folder outside this one. Name that too."
                )
        for name in sorted(names):
            if is_wanted(path := clean_path(f"{prefix}/{name}")):
                yield Member(path, partial(_read_inside, here / name, root))
    for failure in failures:
        yield unreadable(clean_path(os.path.relpath(failure.filename, root)), f"{failure.strerror}.")


def _is_inside(link: Path, root: Path) -> bool:
    return Path(os.path.realpath(link)).is_relative_to(root)


def _read_inside(path: Path, root: Path) -> bytes:
    if path.is_symlink() and not _is_inside(path, root):
        raise Unreadable("It links to a file outside the folder, so it was not read.")
    if not stat.S_ISREG(path.stat().st_mode):  # opening a named pipe would wait for ever
        raise Unreadable("It is not a regular file.")
    return read_path(path)


def zip_members(name: str, stream: IO[bytes]) -> Iterator[Member]:
    import zipfile

    # zipfile lists every entry before it can be asked how many there are, and 200 MB can hold millions.
    if _entries_in(stream) > _MOST_ENTRIES:
        raise limits.Refused(f"{name} holds more than {_MOST_ENTRIES:,} files of all kinds, the limit for one zip.")
    try:
        archive = zipfile.ZipFile(stream)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        return iter([unreadable(name, "This is not a zip archive, or it is damaged or cut short.")])
    return wanted(
        Member(clean_path(entry.filename), partial(_read_entry, archive, entry))
        for entry in archive.infolist()
        if not entry.filename.endswith(("/", "\\"))
    )


def _entries_in(stream: IO[bytes]) -> int:
    count, tail = 0, b""
    while chunk := stream.read(2**20):
        count += (tail + chunk).count(_ENTRY_SIGNATURE)
        tail = chunk[1 - len(_ENTRY_SIGNATURE) :]
    return count


def _read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    import zipfile
    import zlib

    if stat.S_ISLNK(entry.external_attr >> 16):
        raise Unreadable("It is a link, and links in an archive are not followed.")
    if entry.flag_bits & 1:
        raise Unreadable("It is encrypted. Zip it again without a password.")
    # zipfile puts no bound on what one block of bzip2 or LZMA expands to.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable("It is compressed by an unusual method. Zip it again with the default one, deflate.")
    try:
        with archive.open(entry) as stream:
            return read_capped(stream)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise Unreadable("Its data in the archive is damaged.") from error
