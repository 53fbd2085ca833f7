from hypothesis import given, settings
from hypothesis import strategies as st

from advisor.estate.slots import STEPS, Timeline, busiest
from tests.estate.runs import csv_of, read

OFTEN, SLOW, PARKED = range(3)


def held(holding):
    peaks = busiest(read(csv_of())[1], dict.fromkeys(holding, 1))
    return {f"{step // 4:02}:{step % 4 * 15:02}": slots for step, slots in enumerate(peaks) if slots}


def test_the_day_equals_the_one_worked_out_on_paper():
    ones = dict.fromkeys(["06:15", "06:45", "07:00", "07:15", "07:30", "07:45", "08:00"], 1)
    assert held([OFTEN, SLOW]) == {"06:00": 2, "06:30": 2, **ones}
    assert held([OFTEN]) == {"06:00": 1, "06:30": 1, "07:00": 1}
    assert held([]) == {}


def test_a_wait_runs_on_past_midnight_and_ends_on_the_quarter():
    night = held([PARKED])
    assert len(night) == 30 and {"23:00", "00:00", "06:15"} <= night.keys()


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 600), st.integers(0, 40) | st.integers(0, 700)), max_size=12),
    st.dictionaries(st.integers(0, 3), st.integers(0, 2)),
)
def test_it_equals_a_count_made_every_five_minutes(runs, holding):
    timeline, midnight = Timeline(), 1_710_201_600
    for sensor, start, length in runs:
        timeline.add(sensor, midnight + start * 300, midnight + (start + length) * 300)
    expected = [0] * STEPS
    for now in range(1300):
        slots = sum(holding.get(sensor, 0) for sensor, start, length in runs if start <= now < start + length)
        expected[now // 3 % STEPS] = max(expected[now // 3 % STEPS], slots)
    assert busiest(timeline.packed(), holding) == expected
