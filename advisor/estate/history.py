"""Airflow's run history, reduced to what ranking and the count of worker slots need."""

from array import array
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from math import ceil, fsum
from statistics import median
from typing import IO, TypeVar

from advisor import limits
from advisor.estate import history_cells as cells
from advisor.estate.history_rows import Row, Rows
from advisor.estate.slots import Timeline
from advisor.limits import Refused
from advisor.model import Record

DAY = 86400
ROUNDING = 61  # how far dates that a spreadsheet cut to the minute can be from the duration

Name = tuple[str, str]  # a DAG id, empty for a sensor outside any DAG, and a task id
T = TypeVar("T")


class Waits(Record, frozen=True):
    """One sensor's finished runs."""

    dag_id: str
    task_id: str
    runs: int
    total: float
    typical: float  # the median
    failed: int = 0


class History(Record, frozen=True):
    waits: tuple[Waits, ...]  # the timeline refers to these by position
    rows: int
    first: float  # the earliest and the latest start of a sensor's run
    last: float
    notes: tuple[str, ...] = ()

    @property
    def days(self) -> int:
        """Thirty daily runs start over 29 days, give or take the scheduler's delay, and stand for 30."""
        return ceil((self.last - self.first) / DAY + 1 / 24)

    def by_name(self) -> dict[Name, Waits]:
        return {(each.dag_id, each.task_id): each for each in self.waits}


def read_history(stream: IO[bytes], sensors: Iterable[Name]) -> tuple[History, bytes]:
    """The history of these sensors, and its timeline for `slots`. Rows of other tasks are passed over."""
    rows, wanted = Rows(stream), set(sensors)
    try:
        if rows.at_most() > limits.HISTORY_ROWS:
            deque(_counted(rows), maxlen=0)  # refuses before the slow work on dates
        try:
            return _Tally(rows, wanted, None).finish()
        except Refused as refusal:
            if not isinstance(refusal.__cause__, cells.OrderNeeded):
                raise
            if not (order := cells.order_of(cell for _, row in _counted(rows) for cell in row[2:4])):
                raise
        return _Tally(rows, wanted, order).finish()
    finally:
        rows.text.detach()  # the stream is the caller's to close


def _counted(rows: Rows) -> Iterable[tuple[int, Row]]:
    for count, row in enumerate(rows, 1):
        if count > limits.HISTORY_ROWS:
            raise Refused(f"The history has more than {limits.HISTORY_ROWS:,} rows, the limit. Export fewer days.")
        yield count, row


class _Tally:
    def __init__(self, rows: Rows, wanted: set[Name], order: cells.Order | None) -> None:
        self.rows, self.order = rows, order
        self.positions: dict[Name, int] = {}
        self.lengths: defaultdict[int, array[float]] = defaultdict(lambda: array("d"))
        self.failed: defaultdict[int, int] = defaultdict(int)
        self.timeline = Timeline()
        self.first, self.last = cells.LATEST, cells.EARLIEST
        self.count = self.unfinished = self.disagreeing = 0
        for self.count, row in _counted(rows):
            dag_id, task_id = row[0].strip(), row[1].strip()
            if (name := (dag_id, task_id)) in wanted or (name := ("", task_id)) in wanted:
                self.add(name, row)
            elif "\ufffd" in dag_id or "\ufffd" in task_id:
                raise Refused(f"{rows.place} is not UTF-8 text. Save the history as CSV UTF-8.")

    def add(self, name: Name, row: Row) -> None:
        state = row[5].strip().lower()
        start = self.read("start_date", row[2], cells.moment, self.order)
        if start is None or state in ("upstream_failed", "removed"):
            return
        length = self.length(start, row)
        if length is None or state in ("running", "deferred", "up_for_reschedule"):
            self.unfinished += 1
        elif length or state != "skipped":  # else a branch skipped it, and it never ran
            position = self.positions.setdefault(name, len(self.positions))
            self.lengths[position].append(length)
            self.failed[position] += state == "failed"
            self.timeline.add(position, start, start + length)
            self.first, self.last = min(self.first, start), max(self.last, start)

    def length(self, start: float, row: Row) -> float | None:
        """The duration is the more exact where the dates bear it out. Otherwise it covers just a part of the wait."""
        end = self.read("end_date", row[3], cells.moment, self.order)
        if end is not None and end < start:
            return None  # a cleared task keeps the end of its last try
        try:
            if end is not None and abs((plain := float(row[4])) - (end - start)) < 0.01:
                return max(plain, 0)
        except ValueError:
            pass
        readings = self.read("duration", row[4], cells.lengths)
        if end is None:
            if len(readings) > 1:
                raise self.refusal("duration", row[4], "has two readings, and there is no end_date to settle which.")
            if readings and start + max(readings) >= cells.LATEST:
                raise self.refusal("duration", row[4], "is too long to be a number of seconds.")
            return readings.pop() if readings else None
        span = end - start
        closest = min(readings, key=lambda reading: abs(reading - span), default=span)
        if abs(closest - span) <= ROUNDING:
            return closest
        if start % DAY == end % DAY == 0:
            raise self.refusal("start_date", row[2], f"has lost its time of day. {cells.ADVICE}")
        self.disagreeing += 1
        return span

    def read(self, column: str, cell: str, parse: Callable[..., T], *arguments: object) -> T:
        try:
            return parse(cell, *arguments)
        except ValueError as error:
            raise self.refusal(column, cell, str(error)) from error

    def refusal(self, column: str, cell: str, cause: str) -> Refused:
        return Refused(f"{self.rows.place}: the {column} {cell.strip()[:60]!r} {cause}")

    def finish(self) -> tuple[History, bytes]:
        if not self.positions:
            raise Refused(
                f"None of the history's {self.count:,} rows is a finished run of one of these sensors. "
                "Rows are matched by dag_id and task_id."
            )
        waits = tuple(
            Waits(*name, len(lengths), round(fsum(lengths), 3), round(median(lengths)), self.failed[position])
            for name, position in self.positions.items()
            for lengths in [self.lengths[position]]
        )
        notes = []
        if self.rows.promised > self.count:
            notes.append(
                f"The file holds {self.count:,} of the {self.rows.promised:,} task instances that Airflow has. "
                "Add the other pages to it."
            )
        if self.unfinished:
            notes.append(f"Sensor runs left out because they had not ended: {self.unfinished:,}.")
        if self.disagreeing:
            notes.append(f"Rows whose duration differs from their dates, where the dates count: {self.disagreeing:,}.")
        return History(waits, self.count, self.first, self.last, tuple(notes)), self.timeline.packed()
