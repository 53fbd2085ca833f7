"""Lengths of time, for people and for generated code."""

UNITS = (("days", 86400), ("hours", 3600), ("minutes", 60), ("seconds", 1))


def split(seconds: float) -> list[tuple[str, float]]:
    parts: list[tuple[str, float]] = []
    for unit, size in UNITS:
        count, seconds = divmod(seconds, size) if size > 1 else (round(seconds, 6), 0)
        if count:
            parts.append((unit, int(count) if count == int(count) else count))
    return parts or [("seconds", 0)]


def in_words(seconds: float) -> str:
    words = " ".join(f"{count:,} {unit[:-1] if count == 1 else unit}" for unit, count in split(abs(seconds)))
    return f"minus {words}" if seconds < 0 else words


def in_code(seconds: float) -> str:
    arguments = ", ".join(f"{unit}={count}" for unit, count in split(abs(seconds)))
    return f"{'-' if seconds < 0 else ''}timedelta({arguments})"
