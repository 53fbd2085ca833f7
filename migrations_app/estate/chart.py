"""Worker slots over the day, before and after the plan, as coordinates for an SVG."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import count

from advisor.estate.slots import STEPS, busiest
from migrations_app.estate.inventory import Estate
from migrations_app.estate.models import RunHistory

GRID_LINES = 5


@dataclass(frozen=True)
class Curve:
    slots: list[int]

    @property
    def peak(self) -> int:
        return max(self.slots)

    @property
    def peak_time(self) -> str:
        minutes = self.slots.index(self.peak) * 1440 // STEPS
        return f"{minutes // 60:02}:{minutes % 60:02}"

    @property
    def path(self) -> str:
        return f"M0 {-self.slots[0]}" + "".join(f"V{-slots}h1" for slots in self.slots)


class Chart:
    steps = STEPS
    hours = [(f"{hour:02}:00", f"{hour / 24:.1%}") for hour in range(0, 25, 3)]

    def __init__(self, before: list[int], after: list[int]) -> None:
        self.before, self.after = Curve(before), Curve(after)
        highest = max(1, *before, *after)
        sizes = (digit * 10**power for power in count() for digit in (1, 2, 5))
        size = next(size for size in sizes if size * GRID_LINES >= highest)
        self.top = -(-highest // size) * size
        self.grid = [(slots, f"{1 - slots / self.top:.2%}") for slots in range(0, self.top + 1, size)]


@lru_cache(maxsize=4)
def chart_of(estate: Estate) -> Chart | None:
    stored = RunHistory.objects.filter(project=estate.project).values_list("timeline", flat=True).first()
    if not (stored and estate.history):
        return None
    positions = {waits: position for position, waits in enumerate(estate.history.waits)}
    measured = [(positions[entry.waits], entry) for entry in estate.entries if entry.waits]
    timeline = bytes(stored)
    before = busiest(timeline, Counter(position for position, entry in measured if entry.holds_now))
    return Chart(before, busiest(timeline, Counter(position for position, entry in measured if entry.holds_after)))
