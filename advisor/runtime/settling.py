"""Waiting for uploads to stop."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass
class UploadWatch:
    """Remembers a listing between checks. Only names count, so an overwrite goes unnoticed."""

    inactivity_period: float = 3600
    min_objects: int = 1
    previous_objects: Iterable[str] = ()
    allow_delete: bool = True
    changed_at: float | None = field(default=None, init=False)

    def has_settled(self, names: Iterable[str]) -> bool:
        """Whether there are enough names, and they have stayed the same for the whole period."""
        before, current, now = set(self.previous_objects), set(names), time.monotonic()
        if before - current and not self.allow_delete:
            raise RuntimeError(f"Deleted since the last check: {sorted(before - current)}")
        if current != before or self.changed_at is None:
            self.previous_objects, self.changed_at = current, now
        is_quiet = current == before and now - self.changed_at >= self.inactivity_period
        return is_quiet and len(current) >= self.min_objects
