"""Calls to ruff, each for many sources at once."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from ruff import find_ruff_bin


class Spot(msgspec.Struct, frozen=True):
    row: int  # from 1
    column: int  # from 1, in characters


class Complaint(msgspec.Struct, frozen=True):
    filename: str
    code: str | None
    location: Spot
    end_location: Spot
    noqa_row: int | None


@contextmanager
def saved(sources: Sequence[str]) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        for number, source in enumerate(sources):
            Path(folder, f"{number}.py").write_bytes(source.encode("utf-8", "backslashreplace"))
        yield Path(folder)


def ruff(folder: Path, *arguments: str) -> bytes:
    command = [find_ruff_bin(), *arguments, "--isolated", "--no-cache", "--quiet", str(folder)]
    few_threads = os.environ | {"RAYON_NUM_THREADS": "4"}  # one for each core could pass a reader's memory cap
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False, env=few_threads).stdout


def formatted(sources: Sequence[str]) -> list[str]:
    """A source that ruff cannot format stays as it is."""
    with saved(sources) as folder:
        ruff(folder, "format", "--line-length", "100")
        return [(folder / f"{number}.py").read_bytes().decode() for number in range(len(sources))]


def complaints(sources: Sequence[str], rules: Sequence[str]) -> list[list[Complaint]]:
    """Those about each source."""
    found: list[list[Complaint]] = [[] for _ in sources]
    with saved(sources) as folder:
        report = ruff(folder, "check", f"--select={','.join(rules)}", "--target-version=py311", "--output-format=json")
    for complaint in msgspec.json.decode(report or b"[]", type=list[Complaint]):
        if complaint.code in rules:
            found[int(Path(complaint.filename).stem)].append(complaint)
    return found
