"""Dates and durations as databases and spreadsheets write them. Each raises ValueError with the cause."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal

Order = Literal["day first", "month first"]

EARLIEST, LATEST = (datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (2000, 2100))
SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC).timestamp()
EMPTY = frozenset({"", "null", "none", "nan", "nat", "n/a", "na", "#n/a", "\\n", "-", "[null]", "<null>"})
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
ADVICE = "Export it again, or format the column as 2024-03-10 06:00:00."

_DATE = re.compile(r"(\d{1,4}|[a-z]{3,9})([-/. ])\s?(\d{1,2}|[a-z]{3,9})[-/., ]\s?(\d{1,4})(?![\d:])")
_TIME = re.compile(
    r"[t, ]*(?:(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?)?\s*([ap]m)?\s*(?:z|utc|gmt)?\s*([+-]\d\d(?::?\d\d)?)?"
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_CLOCK = re.compile(r"(\d{1,6}):(\d\d):(\d\d(?:\.\d+)?)")


class OrderNeeded(ValueError):
    """The date reads both day first and month first."""


def moment(cell: str, order: Order | None) -> float | None:
    """Seconds since 1970. A time with no zone is UTC, as in Airflow's database."""
    try:
        if cell[4:5] != "-":  # fromisoformat would also take some plain numbers
            raise ValueError
        parsed = datetime.fromisoformat(cell)
        seconds = (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
    except ValueError:
        if (text := cell.strip().lower()) in EMPTY:
            return None
        seconds = _counted(float(text.replace(",", "."))) if _NUMBER.fullmatch(text) else _written(text, order)
    if not EARLIEST <= seconds < LATEST:
        raise ValueError(f"is not a date between 2000 and 2099. {ADVICE}")
    return seconds


def _counted(number: float) -> float:
    """A spreadsheet's days, or Unix seconds or milliseconds: within this century the three do not overlap."""
    if number < 100_000:
        return round(SPREADSHEET_EPOCH + number * 86400, 3)
    return number if number < LATEST else number / 1000


def _written(text: str, order: Order | None) -> float:
    date = _DATE.match(text)
    clock = _TIME.fullmatch(text, date.end()) if date else None
    if not date or not clock:
        lost = ": a spreadsheet has kept only the time" if re.fullmatch(r"[\d:.,]+", text) else ""
        raise ValueError(f"is not a date{lost}. {ADVICE}")
    year, month, day = _year_month_day(date, order)
    hour, minute, second, half, offset = clock.groups("")
    hours = int(hour or 0) % 12 + 12 * (half == "pm") if half else int(hour or 0)
    try:
        number = MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
        start = datetime(int(year) + 2000 * (len(year) == 2), number, int(day), hours, int(minute or 0), tzinfo=UTC)
        zone = datetime.fromisoformat(f"1970-01-01T00:00{offset or 'Z'}").timestamp()
    except ValueError:
        raise ValueError(f"is not a date. {ADVICE}") from None
    return start.timestamp() + float(second.replace(",", ".") or 0) + zone


def _year_month_day(date: re.Match[str], order: Order | None) -> tuple[str, str, str]:
    first, separator, second, third = date.groups()
    if first.isalpha():
        return third, first, second
    if len(first) == 4:
        return first, second, third
    if second.isalpha() or separator == "." or order == "day first" or int(first) == int(second):
        return third, second, first
    if order is None:
        raise OrderNeeded(f"can be read day first or month first, and the file's dates do not settle which. {ADVICE}")
    return third, first, second


def order_of(cells: Iterable[str]) -> Order | None:
    """None unless some dates can be read in only one order, and all of those in the same one."""
    found: set[Order] = set()
    for cell in cells:
        if date := re.match(r"\s*(\d\d?)[-/ ](\d\d?)[-/ ]", cell):
            if int(date[1]) > 12:
                found.add("day first")
            if int(date[2]) > 12:
                found.add("month first")
    return found.pop() if len(found) == 1 else None


def lengths(cell: str) -> set[float]:
    """The seconds that a duration may mean: 1,234 has two readings."""
    text = re.sub(r"[\s'’]", "", cell).lower()
    if text in EMPTY:
        return set()
    if clock := _CLOCK.fullmatch(text):
        return {int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3])}
    found = set()
    for point, thousands in (".,", ",."):
        if re.fullmatch(rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+)(?:[{point}]\d*)?(?:e[+-]?\d\d?)?", text):
            found.add(float(text.replace(thousands, "").replace(point, ".")))
    if not found:
        raise ValueError("is not a number of seconds.")
    return found
