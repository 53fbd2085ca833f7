"""airflow.utils.timezone and airflow.utils.dates, for a site that keeps Airflow's stock zone, UTC."""

from datetime import UTC, datetime, timedelta
from typing import Any

import pendulum


def timezone_utcnow() -> datetime:
    return datetime.now(UTC)


def timezone_datetime(*numbers: Any, **named: Any) -> datetime:
    named.setdefault("tzinfo", UTC)
    return datetime(*numbers, **named)


def timezone_parse(string: str, timezone: Any = None, *, strict: bool = False) -> Any:
    return pendulum.parse(string, tz=timezone or "UTC", strict=strict)


def timezone_is_localized(value: datetime) -> bool:
    return value.utcoffset() is not None


def timezone_is_naive(value: datetime) -> bool:
    return value.utcoffset() is None


def timezone_make_aware(value: datetime, timezone: Any = None) -> datetime:
    if value.utcoffset() is not None:
        raise ValueError(f"{value} has a time zone already")
    localize = getattr(timezone, "localize", None) or getattr(timezone, "convert", None)
    aware: datetime = localize(value.replace(fold=1)) if localize else value.replace(tzinfo=timezone or UTC, fold=1)
    return aware


def timezone_make_naive(value: datetime, timezone: Any = None) -> datetime:
    if value.utcoffset() is None:
        raise ValueError(f"{value} has no time zone")
    return datetime.fromisoformat(value.astimezone(timezone or UTC).isoformat()).replace(tzinfo=None)


def timezone_convert_to_utc(value: datetime | None) -> Any:
    return value and pendulum.instance(value, tz="UTC").in_timezone("UTC")


def days_ago(n: float, hour: int = 0, minute: int = 0, second: int = 0, microsecond: int = 0) -> datetime:
    today = datetime.now(UTC).replace(hour=hour, minute=minute, second=second, microsecond=microsecond)
    return today - timedelta(days=n)
