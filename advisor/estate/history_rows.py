"""The rows of a task-instance export, CSV or JSON, one at a time and as text."""

import csv
import io
import json
import re
from collections.abc import Iterator
from operator import itemgetter
from typing import IO, Any

from advisor import limits
from advisor.limits import Refused

COLUMNS = ("dag_id", "task_id", "start_date", "end_date", "duration", "state")
LINES_BEFORE_HEADER = 50
LONGEST_ROW = limits.MEGABYTE

Row = tuple[str, ...]  # one cell for each of COLUMNS

_MEMBER = r'"\w+"\s*:\s*(?:"[^"]*"|[\w.-]+)\s*'
_PAGE_START = re.compile(rf'\{{\s*(?:{_MEMBER},\s*)*"task_instances"\s*:\s*\[')
_PAGE_END = re.compile(rf"(?:{_MEMBER},?\s*)*\}}")
_BETWEEN = re.compile(r"[\s,\[\]]*")
_TOTAL = re.compile(r'"total_entries"\s*:\s*(\d{1,12})')
_JSON_START = re.compile(r'\s*(?:\[\s*)*\{\s*"')


class Rows:
    """Can be gone through more than once. `place` names the row last given, for messages."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.text = io.TextIOWrapper(stream, "utf-8-sig", errors="replace", newline="")
        # A thread that reads every few milliseconds keeps the interpreter's lock from all the others.
        self.text._CHUNK_SIZE = limits.MEGABYTE  # type: ignore[attr-defined]
        start = self.text.read(4096)
        if start.startswith("PK\x03\x04") or "\0" in start:
            raise Refused("The history is a workbook, an archive or UTF-16 text. Save it as CSV UTF-8.")
        self.is_json = bool(_JSON_START.match(start))
        self.number = 0
        self.promised = 0  # how many task instances the REST API said that there are

    @property
    def place(self) -> str:
        return f"Task instance {self.number:,}" if self.is_json else f"Line {self.number:,}"

    def at_most(self) -> int:
        """A bound on their number, from the bytes alone."""
        self.text.seek(0)
        marks = (b'"task_id"',) if self.is_json else (b"\n", b"\r")
        chunks = iter(lambda: self.text.buffer.read(limits.MEGABYTE), b"")
        return sum(max(map(chunk.count, marks)) + 1 for chunk in chunks)

    def __iter__(self) -> Iterator[Row]:
        self.text.seek(0)
        self.number = 0
        return self._from_json() if self.is_json else self._from_csv()

    def _lines(self) -> Iterator[str]:
        while line := self.text.readline(LONGEST_ROW):
            self.number += 1
            if len(line) == LONGEST_ROW:
                raise Refused(f"{self.place} is longer than 1 MB, so this is not a table of task instances.")
            yield line

    def _from_csv(self) -> Iterator[Row]:
        lines = self._lines()
        try:
            delimiter, names = self._header(lines)
            width = len(names)
            pick = itemgetter(*(names.index(name) if name in names else width for name in COLUMNS))
            padding = [""] * (width + 1)
            for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
                if len(cells) > width and "".join(cells[width:]).strip():
                    raise Refused(f"{self.place} has more cells than the header. Put quotes around a cell's commas.")
                row = pick(cells + padding)
                if row[1]:  # not an empty row, a rule or a total
                    yield row
        except csv.Error as error:
            raise Refused(f"{self.place} is not valid CSV: {error}.") from error

    def _header(self, lines: Iterator[str]) -> tuple[str, list[str]]:
        for line in lines:
            for delimiter in ",;\t|":
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                names = ["_".join(re.findall("[a-z0-9]+", cell.lower())) for cell in cells]
                if "dag_id" in names and "task_id" in names:
                    _check_columns(names)
                    return delimiter, names
            if self.number >= LINES_BEFORE_HEADER:
                break
        raise Refused(f"The history has no header row. It needs the columns {', '.join(COLUMNS)}.")

    def _from_json(self) -> Iterator[Row]:
        """Pages of the REST API, in a list or one after another, or bare task instances."""
        decode = json.JSONDecoder().raw_decode
        text, at, open_pages = "", 0, 0
        while True:
            if len(text) - at < LONGEST_ROW and (more := self.text.read(2 * LONGEST_ROW)):
                text, at = text[at:] + more, 0
            if (between := _BETWEEN.match(text, at)) and between.end() > at:
                at = between.end()
            elif at == len(text):
                break
            elif edge := _PAGE_START.match(text, at) or (open_pages and _PAGE_END.match(text, at)):
                open_pages += 1 if edge.re is _PAGE_START else -1
                self.promised = max([self.promised, *map(int, _TOTAL.findall(edge[0]))])
                at = edge.end()
            else:
                self.number += 1
                try:
                    instance, at = decode(text, at)
                except (ValueError, RecursionError) as error:
                    raise Refused(f"{self.place} is not valid JSON. The file may have been cut short.") from error
                yield self._cells(instance)
        if open_pages:
            raise Refused("The JSON ends in the middle of a page. The file has been cut short.")

    def _cells(self, instance: Any) -> Row:
        if not isinstance(instance, dict) or not {"dag_id", "task_id", "start_date"} <= instance.keys():
            raise Refused(
                f"{self.place} has no dag_id, task_id and start_date. Save the reply of the REST API's taskInstances "
                "list, and check that it is not an error message."
            )
        return tuple("" if (value := instance.get(name)) is None else str(value) for name in COLUMNS)


def _check_columns(names: list[str]) -> None:
    if "start_date" not in names or not {"end_date", "duration"}.intersection(names):
        missing = [name for name in COLUMNS if name not in names]
        raise Refused(f"The history has no column named {' or '.join(missing)}.")
    if twice := [name for name in COLUMNS if names.count(name) > 1]:
        raise Refused(f"The history has two columns named {twice[0]}. Remove one.")
