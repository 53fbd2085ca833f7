import threading
from concurrent.futures import ThreadPoolExecutor

from advisor import convert as engine
from tests.converting import convert, read


def test_two_flows_are_written_side_by_side_and_each_only_once(monkeypatch):
    both_inside = threading.Barrier(2, timeout=60)
    monkeypatch.setattr(engine, "Flow", lambda *_, **__: [both_inside.wait()])
    reading = read("FileSensor(task_id='wait', filepath='in.csv')")
    conversions = [*convert(reading), *convert(reading)]

    with ThreadPoolExecutor(2) as threads:
        flows = list(threads.map(lambda each: each.flow, conversions))

    assert sorted(flows) == [[0], [1]]
    assert conversions[0].flow is flows[0]
