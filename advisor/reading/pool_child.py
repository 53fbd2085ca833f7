"""A child of the pool: the only kind of process that parses what users send."""

import faulthandler
import gc
import os
import signal
import sys
import threading
import traceback
import warnings
from contextlib import suppress

import msgspec

from advisor.limits import MEGABYTE
from advisor.reading.intake_screening import screen
from advisor.reading.pool_messages import Close, Failure, Merge, Open, Read, Reply, Request, Screen, send
from advisor.reading.repository import FileReading, Repository, merge

_STACK_BYTES = 250 * 2**20  # libcst recurses in native code, once for each part of a chain
_RECURSION_LIMIT = 40_000


class _Session:
    def __init__(self) -> None:
        self.repository = Repository(())
        self.sizes: dict[str, int] = {}

    def answer(self, request: Request) -> object:
        match request:
            case Screen(files):
                return list(screen(files))
            case Open(files):
                self.repository = Repository(files)
                self.sizes = {file.path: len(file.text) for file in files}
                return list(self.repository.entry_files())
            case Read(path):
                return self.repository.read(path)
            case Merge(readings):
                reading = merge([msgspec.json.decode(raw, type=FileReading) for raw in readings])
                if not any(b"__secret_" in bytes(raw) for raw in readings):
                    return reading
                from advisor.secrets_blocks import load_from_blocks

                return load_from_blocks(reading)
        self.repository = Repository(())
        gc.collect()
        return None


def main(seconds: float, memory: int) -> None:
    warnings.simplefilter("ignore")
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # a lower cap is in force, or the system has none to set
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    sys.setrecursionlimit(_RECURSION_LIMIT)
    threading.stack_size(_STACK_BYTES)
    thread = threading.Thread(target=_serve, args=(seconds,))
    thread.start()
    thread.join()
    os._exit(0)


def _serve(seconds: float) -> None:
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    session = _Session()
    decoder = msgspec.json.Decoder(Request)
    gc.freeze()
    gc.set_threshold(200_000, 20, 20)
    gc.enable()
    for line in sys.stdin.buffer:
        request = decoder.decode(line)
        size = session.sizes[request.path] if isinstance(request, Read) else len(line)
        _end_process_after(seconds * (1 + size / MEGABYTE))
        try:
            reply = Reply(msgspec.Raw(msgspec.json.encode(session.answer(request))))
        except BaseException as error:  # a panic in libcst's native code is no Exception
            reply = Reply(failure=Failure(type(error).__name__, traceback.format_exc(limit=-20)))
        _end_process_after(0)
        if not isinstance(request, Close):
            send(replies, reply)


def _end_process_after(seconds: float) -> None:
    """Zero disarms. Both ways also stop native code, which no exception would."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)  # processor time, so that a busy machine loses no file
    elif seconds:
        faulthandler.dump_traceback_later(seconds * 3, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()
