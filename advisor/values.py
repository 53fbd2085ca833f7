"""Known values as Python objects."""

from datetime import datetime, time, timedelta
from typing import Any, Final

from advisor.model import Value


class Unknown:
    """A value that only the running flow will know."""


UNKNOWN: Final = Unknown()


def known(value: Value) -> Any:
    """The value itself, or UNKNOWN if any part of it is."""
    data: Any = value.data
    match value.kind:
        case "constant":
            return data
        case "duration":
            return timedelta(seconds=data)
        case "datetime":
            return datetime.fromisoformat(data)
        case "time":
            return time.fromisoformat(data)
        case "list" | "dict":
            items = [known(item) for item in value.items]
            if not any(item is UNKNOWN for item in items):
                return items if value.kind == "list" else dict(zip(value.keys, items, strict=True))
    return UNKNOWN


def seconds_of(value: Value) -> float | None:
    if value.kind in ("constant", "duration") and isinstance(value.data, int | float):
        return value.data
    return None


def known_start(value: Value) -> tuple[str, bool]:
    """The text that a string is known to start with, and whether that is all of it."""
    start = ""
    for piece in value.items if value.kind == "text" else (value,):
        if piece.kind != "constant":
            return start, False
        start += str(piece.data)
    return start, True
