"""Reads an upload in child processes, where a crash or a hang loses one file and nothing else."""

from __future__ import annotations

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

import msgspec

from advisor import limits
from advisor.limits import Refused
from advisor.model import ReadError, Reading, SourceFile
from advisor.reading.pool_messages import Merge, Open, Read, Screen, Screened
from advisor.reading.pool_process import SECONDS_PER_FILE, Child, Lost, children
from advisor.reading.version import settle_version

if TYPE_CHECKING:
    from advisor.reading.intake import Upload

_LARGE_UPLOAD = 300_000  # characters. Below this a second child costs more than it saves.
_BATCH = 200_000  # characters screened in one request
_MOST_TIMEOUTS = 5
_TOO_MANY_TASKS = (
    "With their arguments written out, the upload's DAGs and tasks take more than"
    f" {limits.UPLOAD_READING_BYTES // limits.MEGABYTE} MB, the limit for one upload. Send it in parts."
)

Job = TypeVar("Job")
Result = TypeVar("Result")


def warm_up(count: int = 1) -> None:
    """Start children now, so that their imports overlap the caller's. One suits a command, three a server."""
    children.warm_up(count)


def read(upload: Upload, progress: Callable[[int, int], None] | None = None) -> Reading:
    """Safe to call from many threads. `progress(done, total)` is called in the caller's own."""
    large = sum(len(file.text) for file in upload.files) > _LARGE_UPLOAD
    ignored = set(upload.ignored)
    with children.borrow(large, len(upload.files)) as team:
        run = _Run(team)
        screened = {result.path: result for result in run.screen(upload.files, ignored)}
        files = [
            SourceFile(file.path, screened[file.path].repaired or file.text)
            for file in upload.files
            if not screened[file.path].error
        ]
        reading = run.read(files, ignored, progress)
    counted = [screened[file.path] for file in upload.files if file.path not in ignored]
    errors = (*upload.errors, *(result.error for result in counted if result.error), *reading.errors)
    airflow, disagreement = settle_version([evidence for result in counted for evidence in result.evidence], files)
    repairs = (finding for result in counted for finding in result.findings)
    return msgspec.structs.replace(
        reading,
        errors=tuple(sorted(dict.fromkeys(errors), key=lambda error: error.file)),
        findings=(*upload.findings, *repairs, *reading.findings, *disagreement),
        repaired=tuple(file for file in files if screened[file.path].repaired),
        airflow=airflow,
    )


class _Run:
    def __init__(self, team: Sequence[Child]) -> None:
        self.team = team
        self.timeouts = 0
        self.opened: set[Child] = set()

    def screen(self, files: Sequence[SourceFile], ignored: set[str]) -> Iterator[Screened]:
        # Ignored files come last, so that their version evidence does not stand in for evidence that counts.
        for results in self._share(_batches(sorted(files, key=lambda file: file.path in ignored)), self._screen):
            yield from results

    def _screen(self, child: Child, files: tuple[SourceFile, ...]) -> list[Screened]:
        try:
            return child.ask(Screen(files), list[Screened])
        except Lost as loss:
            if len(files) == 1:
                return [Screened(files[0].path, self._error(files[0].path, loss))]
        return [result for file in files for result in self._screen(child, (file,))]

    def read(
        self, files: Sequence[SourceFile], ignored: set[str], progress: Callable[[int, int], None] | None
    ) -> Reading:
        opening = Open(tuple(files))

        def open_in(child: Child) -> list[str]:
            self.opened.add(child)
            return child.ask(opening, list[str])

        def read_one(child: Child, path: str) -> tuple[str, msgspec.Raw | ReadError]:
            try:
                if child not in self.opened:
                    open_in(child)
                return path, child.ask(Read(path), msgspec.Raw)
            except Lost as loss:
                self.opened.discard(child)
                return path, self._error(path, loss)

        try:
            paths = [path for path in open_in(self.team[0]) if path not in ignored]
            results: dict[str, msgspec.Raw | ReadError] = {}
            room = limits.UPLOAD_READING_BYTES
            for path, result in self._share(paths, read_one):
                results[path] = result
                if isinstance(result, msgspec.Raw) and (room := room - len(result)) < 0:
                    raise Refused(_TOO_MANY_TASKS)
                if progress:
                    progress(len(results), len(paths))
            readings = tuple(result for path in paths if isinstance(result := results[path], msgspec.Raw))
            reading = self.team[0].ask(Merge(readings), Reading)
        except Lost as loss:
            raise Refused(f"The upload could not be read as a whole. {loss}") from loss
        lost = (result for result in results.values() if isinstance(result, ReadError))
        return msgspec.structs.replace(reading, errors=(*reading.errors, *lost))

    def _error(self, path: str, loss: Lost) -> ReadError:
        self.timeouts += loss.timed_out
        if self.timeouts >= _MOST_TIMEOUTS:
            raise Refused(
                f"{_MOST_TIMEOUTS} files, {path} among them, each took more than {SECONDS_PER_FILE} seconds to read,"
                " so the upload was given up. Leave those out, or the module that they all import."
            )
        return ReadError(path, str(loss))

    def _share(self, jobs: Sequence[Job], work: Callable[[Child, Job], Result]) -> Iterator[Result]:
        """Each child takes the next job when it is free. Results come as they are finished."""
        if len(self.team) == 1:
            yield from (work(self.team[0], job) for job in jobs)
            return
        waiting = deque(jobs)
        finished: queue.SimpleQueue[Result | Exception] = queue.SimpleQueue()

        def drain(child: Child) -> None:
            while True:
                try:
                    job = waiting.popleft()
                except IndexError:
                    return
                try:
                    finished.put(work(child, job))
                except Exception as error:
                    finished.put(error)
                    return

        for child in self.team:
            threading.Thread(target=drain, args=(child,), daemon=True).start()
        try:
            for _ in jobs:
                if isinstance(result := finished.get(), Exception):
                    raise result
                yield result
        finally:
            waiting.clear()


def _batches(files: Sequence[SourceFile]) -> list[tuple[SourceFile, ...]]:
    batches: list[list[SourceFile]] = []
    room = 0
    for file in files:
        if room <= 0:
            batches.append([])
            room = _BATCH
        batches[-1].append(file)
        room -= len(file.text) + 500
    return [tuple(batch) for batch in batches]
