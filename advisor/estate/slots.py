"""How many worker slots sensors held at once, over the day."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from itertools import accumulate, repeat
from operator import and_

STEPS = 96  # quarters of an hour
HOLDING_PATTERNS = ("poll", "orchestrate")

# An event is one integer: milliseconds, then 1 for a start or 0 for an end, then the sensor's position. Sorted, an end
# comes before a start at the same moment. Pages sweep millions of them, with no Python code run for each.
_START = 1 << 20
_SHIFT = 21
_STEP = 86_400_000 // STEPS


class Timeline:
    def __init__(self) -> None:
        self.steps: defaultdict[int, array[int]] = defaultdict(lambda: array("q"))  # each is sorted alone, for memory

    def add(self, position: int, start: float, end: float) -> None:
        begins, ends = round(start * 1000), round(end * 1000)
        if begins < ends:
            self.steps[begins // _STEP].append(begins << _SHIFT | _START | position)
            self.steps[ends // _STEP].append(ends << _SHIFT | position)

    def packed(self) -> bytes:
        return b"".join(array("q", sorted(self.steps.pop(step))) for step in sorted(self.steps))


def busiest(timeline: bytes, holding: Mapping[int, int]) -> list[int]:
    """For each quarter of an hour in UTC, the most slots held at once on any day.

    `holding` gives, by a sensor's position in the history, the slots that it holds while it waits.
    """
    peaks = [0] * STEPS
    if not any(holding.values()):
        return peaks
    events = memoryview(timeline).cast("q")
    weights = {position: -slots for position, slots in holding.items()}
    weights |= {_START | position: slots for position, slots in holding.items()}
    at = level = previous = 0
    while at < len(events):
        step = (events[at] >> _SHIFT) // _STEP
        for passed in range(previous + 1, step)[:STEPS] if level else ():
            peaks[passed % STEPS] = max(peaks[passed % STEPS], level)
        opens, end = (bisect_left(events, edge, at) for edge in (_edge(step) | _START, _edge(step + 1)))
        codes = map(and_, events[at:end], repeat(2 * _START - 1))
        levels = list(accumulate(map(weights.get, codes, repeat(0)), initial=level))
        # A wait that ends just as the quarter begins is not part of it.
        peaks[step % STEPS] = max(peaks[step % STEPS], *levels[opens - at :])
        at, level, previous = end, levels[-1], step
    return peaks


def _edge(step: int) -> int:
    return step * _STEP << _SHIFT
