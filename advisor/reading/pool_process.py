"""The child processes, as their parent sees them."""

import atexit
import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from advisor import limits
from advisor.reading.pool_messages import Close, Reply, Request, send

SECONDS_PER_FILE = 20  # of processor time, and as much again for each megabyte
MEMORY_BYTES = 3_000 * limits.MEGABYTE  # of address space, the stack included
CORES = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 4)

_START = """
import gc, sys
gc.disable()  # imports make no garbage, and the collector would slow them
if sys.argv[1] not in sys.path:
    sys.path.insert(0, sys.argv[1])
from advisor.reading.pool_child import main
main(float(sys.argv[2]), int(sys.argv[3]))
"""
_TOO_DEEP = (
    f"It nests too deeply to be read. The limit for one expression is {limits.CHAINED_PARTS:,} chained"
    f" or {limits.NESTED_PARTS} nested parts."
)
_TOO_SLOW = f"Reading it takes too long. The limit is {SECONDS_PER_FILE} seconds, and as much again per megabyte."
_TOO_BIG = f"Reading it takes more than {MEMORY_BYTES // limits.MEGABYTE:,} MB of memory, the limit for one file."

logger = logging.getLogger(__name__)
logger.addHandler(logging.NullHandler())

Answer = TypeVar("Answer")


class Lost(Exception):
    """A request got no answer. The message is written for the user."""

    def __init__(self, message: str, timed_out: bool = False) -> None:
        super().__init__(message)
        self.timed_out = timed_out


class Child:
    def __init__(self) -> None:
        self.process = self._start()
        self.ended = False

    @staticmethod
    def _start() -> subprocess.Popen[bytes]:
        root = str(Path(__file__).parents[2])
        # -P keeps the working directory, which may be the user's repository, off the import path.
        command = [sys.executable, "-P", "-c", _START, root, str(SECONDS_PER_FILE), str(MEMORY_BYTES)]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True)

    def ask(self, request: Request, answer_type: type[Answer]) -> Answer:
        """After Lost, a fresh process stands in the old one's place."""
        assert self.process.stdout is not None
        self.tell(request)
        line = self.process.stdout.readline()
        if not line.endswith(b"\n"):
            loss = _explain_exit(self.process.wait())
        elif failure := (reply := msgspec.json.decode(line, type=Reply)).failure:
            logger.error("The reader failed:\n%s", failure.traceback)
            fault = f"Sensor Advisor failed on this file ({failure.kind}). The fault is not in your code."
            loss = Lost({"RecursionError": _TOO_DEEP, "MemoryError": _TOO_BIG}.get(failure.kind, fault))
        else:
            return msgspec.json.decode(reply.answer, type=answer_type)
        if not self.ended:
            self._stop()
            self.process = self._start()
        raise loss

    def tell(self, request: Request) -> None:
        assert self.process.stdin is not None
        with suppress(OSError):  # it has died, which the next read shows
            send(self.process.stdin, request)

    def end(self) -> None:
        self.ended = True
        self._stop()

    def _stop(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:  # closes the pipes and waits
            pass


def _explain_exit(code: int) -> Lost:
    if code == (1 if sys.platform == "win32" else -signal.SIGPROF):
        return Lost(_TOO_SLOW, timed_out=True)
    known: dict[int, str] = {signal.SIGSEGV: _TOO_DEEP, signal.SIGABRT: _TOO_BIG}
    return Lost(known.get(-code, f"The process that was reading it ended unexpectedly (status {code})."))


class Children:
    """Warm children. Small and large uploads queue apart, so that a paste never waits for a repository."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[Child] = []
        self._kept_for_pastes = 0
        self._turns = {"small": threading.Semaphore(CORES + 1), "large": threading.Semaphore(1)}

    def warm_up(self, count: int) -> None:
        with self._lock:
            self._kept_for_pastes = int(count > 2)
            self._idle[:0] = [Child() for _ in range(count - len(self._idle))]

    @contextmanager
    def borrow(self, large: bool, files: int) -> Iterator[list[Child]]:
        with self._turns["large" if large else "small"]:
            team = [self._take(self._kept_for_pastes) for _ in range(min(CORES, files))] if large else [self._take(0)]
            reusable = False
            try:
                yield team
                reusable = not large  # a process does not give back the memory that a large upload took
            finally:
                for child in team:
                    if reusable:
                        self._give_back(child)
                    else:
                        child.end()

    def _take(self, leaving: int) -> Child:
        with self._lock:
            while len(self._idle) > leaving:
                if (child := self._idle.pop()).process.poll() is None:
                    return child
                child.end()
        return Child()

    def _give_back(self, child: Child) -> None:
        child.tell(Close())
        with self._lock:
            self._idle.append(child)

    def shut_down(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().end()


children = Children()
atexit.register(children.shut_down)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=children.forget)  # two processes must never share a child's pipes
