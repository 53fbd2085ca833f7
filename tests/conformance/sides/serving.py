"""The child's end of the line to the test process, and what Airflow's and Prefect's sides have in common."""

import gc
import ipaddress
import json
import os
import sys
import threading
import traceback
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, date, datetime
from unittest import mock

from tests.conformance.sides.clock import clock

_line_in, _line_out = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
_line_lock = threading.Lock()


def tell(**message):
    with _line_lock:
        print(json.dumps(message, default=_as_data), file=_line_out, flush=True)
        return json.loads(_line_in.readline() or "null")


def _as_data(value):
    if isinstance(value, date):
        return f"<{value.isoformat()}>"
    return sorted(value) if isinstance(value, set) else repr(value)


def moment(text):
    parsed = datetime.fromisoformat(text)
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


class Checks:
    """Counts one run's checks, and lets the world change between them."""

    def __init__(self, before_check=lambda task, number: None):
        self.counts = Counter()
        self._before_check = before_check

    def begin(self, task):
        self.counts[task] += 1
        self._before_check(task, self.counts[task])


def _make_runs(runs, make_run):
    others = runs[:-1]
    outcomes = {}

    def make(index, checks):
        run = runs[index]
        if run["after_check"] is None:
            clock.set(moment(run["starts"] or run["at"]).timestamp() + 1)
        outcomes[index] = make_run(run, checks)

    def before_check(task, number):
        tell(check=[task, number])
        for index, run in enumerate(others):
            if run["after_check"] == number - 1 and index not in outcomes:
                outcomes[index] = None
                make(index, Checks())

    for index, run in enumerate(others):
        if run["after_check"] is None:
            make(index, Checks())
    make(len(others), Checks(before_check))
    return [outcomes.get(index) for index in range(len(runs))]


def _stay_on_this_machine(event, arguments):
    """A sensor with a stock connection would otherwise call a public site."""
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    try:
        is_local = host in (None, "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_local = False
    if not is_local:
        raise OSError(f"A case may only reach loopback, not {host}")


def prepare_process():
    """Call before importing Airflow or Prefect. What they print goes to the log, never down the line."""
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.stdout.reconfigure(line_buffering=True)
    gc.set_threshold(200_000)  # these libraries hold millions of objects, and collecting is slow
    sys.addaudithook(_stay_on_this_machine)


def serve(side, load):
    """`load(job)` is a context manager that gives make_run(run, checks)."""
    job = tell(ready=True)
    while job:
        try:
            with ExitStack() as stack:
                stack.enter_context(mock.patch.dict(os.environ, job["environment"]))
                clock.set(moment(job["runs"][-1]["at"]).timestamp())
                stack.enter_context(clock.running())
                tools = {
                    "side": side,
                    "patch": lambda target, new, stack=stack: stack.enter_context(mock.patch(target, new)),
                    "record": lambda text: tell(record=text),
                }
                exec(job["stubs"], tools)
                answer = {"runs": _make_runs(job["runs"], stack.enter_context(load(job)))}
        except Exception:
            answer = {"broken": traceback.format_exc()}
        job = tell(**answer)
    os._exit(0)
