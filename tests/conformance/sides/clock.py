"""A clock that skips every wait, so that a case takes no longer than its checks do.

Between waits it runs at a hundredth of real speed: each check costs a little, as it does in life, and a busy
machine cannot move a count. A wait ends once no other thread has anything left to do before it.
"""

import asyncio
import math
import queue
import signal
import sys
import threading
import time
from contextlib import contextmanager
from unittest import mock

import time_machine

SPEED = 0.01
_sleep, _monotonic, _async_sleep, _setitimer = time.sleep, time.monotonic, asyncio.sleep, signal.setitimer

# The modules whose time is the case's. Event loops, database pools and Prefect's own services keep real time.
_GOVERNED = ("case_", "unusual_prefix_", "airflow.sensors", "airflow.sdk.bases", "airflow.providers")
_GOVERNED += ("airflow.triggers", "prefect.task_engine", "botocore", "google.api_core", "tenacity")


class Clock:
    def __init__(self):
        self.on_wake = lambda caller: None
        self._sleepers = {}  # thread -> when it wakes, and what would wake it sooner
        self._alarm = None
        self._lock = threading.RLock()
        self.set(time.time())

    def now(self):
        moment, since = self._anchor
        return moment + (_monotonic() - since) * SPEED

    def set(self, moment):
        self._anchor = (moment, _monotonic())

    @contextmanager
    def running(self):
        with (
            time_machine.travel(self.now(), tick=False) as traveller,
            mock.patch.object(type(traveller), "time_ns", lambda _: int(self.now() * 1e9)),
            mock.patch("time.sleep", self._governed_sleep),
            mock.patch("time.monotonic", self._governed_monotonic),
            mock.patch("asyncio.sleep", self._governed_async_sleep),
            mock.patch("signal.setitimer", self._set_alarm),
        ):
            yield

    # Modules may keep these after the case, through `from time import sleep`; one clock serves the whole process.
    def _governed_monotonic(self):
        return self.now() if _is_governed(sys._getframe(1)) else _monotonic()

    def _governed_sleep(self, seconds):
        caller = sys._getframe(1)
        if not _is_governed(caller):
            return _sleep(seconds)
        if seconds < 0:
            raise ValueError("sleep length must be non-negative")
        self.wait(seconds)
        return self.on_wake(caller)

    def _governed_async_sleep(self, seconds, result=None):
        caller = sys._getframe(1)
        if not _is_governed(caller):
            return _async_sleep(seconds, result)
        self.set(self.now() + seconds)
        self.on_wake(caller)
        return _async_sleep(0, result)

    def _set_alarm(self, which, seconds, interval=0.0):
        """Airflow's execution_timeout and Prefect's timeout_seconds are alarms, which must ring in skipped time too."""
        self._alarm = self.now() + seconds if seconds else None
        return _setitimer(which, seconds, interval)

    def wait(self, seconds, unless=lambda: False):
        me, until = threading.current_thread(), self.now() + seconds
        rings = me is threading.main_thread() and self._alarm is not None and self._alarm <= until
        until = self._alarm if rings else until
        with self._lock:
            self._sleepers[me] = (until, unless)
        try:
            while not (unless() or self._wake_if_next(me, until)):
                _sleep(0.003)
        finally:
            with self._lock:
                self._sleepers.pop(me, None)
        if rings and not unless():
            self._set_alarm(signal.ITIMER_REAL, 0)
            signal.raise_signal(signal.SIGALRM)

    def _wake_if_next(self, me, until):
        with self._lock:
            is_next = until == min(end for end, _ in self._sleepers.values()) < math.inf
            # Twice, since one thread may hand work to another while they are being looked at.
            if not is_next or self._anyone_is_busy() or self._anyone_is_busy():
                return False
            self.set(max(until + 1e-5, self.now()))
            del self._sleepers[me]
            return True

    def _anyone_is_busy(self):
        frames = sys._current_frames()
        others = [thread for thread in threading.enumerate() if not thread.daemon and thread not in self._sleepers]
        idle = all(thread.ident in frames and _is_idle(frames[thread.ident]) for thread in others)
        return not idle or any(unless() for _, unless in self._sleepers.values())


class ClockQueue(queue.SimpleQueue):
    """Stands in for SimpleQueue in generated code, whose waits would be hidden from the clock."""

    def get(self, block=True, timeout=None):
        if block:
            clock.wait(math.inf if timeout is None else timeout, unless=lambda: not self.empty())
        return self.get_nowait()


def _is_governed(frame):
    return frame.f_globals.get("__name__", "").startswith(_GOVERNED)


def _is_idle(frame):
    """True for a pool's thread with no work, and for a thread that waits for another task."""
    place = (frame.f_globals.get("__name__"), frame.f_code.co_name)
    if place == ("concurrent.futures.thread", "_worker"):
        return frame.f_locals["work_queue"].empty() and frame.f_locals.get("work_item") is None
    if place == ("threading", "_wait_for_tstate_lock"):
        return frame.f_locals["self"] in threading.enumerate()
    if place != ("threading", "wait") or frame.f_locals.get("waiter") not in getattr(
        frame.f_locals["self"], "_waiters", ()
    ):
        return False
    while frame.f_globals["__name__"] in ("threading", "queue", "concurrent.futures._base"):
        frame = frame.f_back
    # Here the thread is waiting for a call to Prefect's server, which is work.
    return not frame.f_globals["__name__"].startswith(("prefect._internal", "anyio", "asyncio"))


clock = Clock()
