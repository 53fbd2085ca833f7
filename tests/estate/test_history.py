import io
import json
import tracemalloc
from datetime import datetime, timedelta

import pytest

from advisor import limits
from advisor.estate.history import Waits, read_history
from advisor.limits import Refused
from tests.estate.runs import HEADER, RUNS, csv_of, instances, read

HEAD = ",".join(HEADER) + "\n"


def test_totals_and_typical_waits_equal_those_worked_out_on_paper():
    history, _ = read(csv_of())
    assert history.waits == (
        Waits("orders", "often", runs=4, total=600, typical=150),
        Waits("orders", "slow", runs=2, total=10200, typical=5100, failed=1),
        Waits("orders", "parked", runs=1, total=27000, typical=27000),
    )
    assert (history.rows, history.days, history.notes) == (8, 2, ())


def serial(at):
    return f"{(at - datetime(1899, 12, 30)) / timedelta(days=1):.10f}"


def page(rows, **rest):
    return json.dumps({"task_instances": rows, "total_entries": 8, **rest}, indent=2)


RESAVED = {
    "BOM and CRLF": "\ufeff" + csv_of().replace("\n", "\r\n"),
    "CR": csv_of().replace("\n", "\r"),
    "title and empty rows": "Task history,,\n,,\n" + csv_of() + ",,,,,\n\nTotal,,,,81000,\n",
    "sep line": "sep=;\n" + csv_of(delimiter=";"),
    "tabs": csv_of(delimiter="\t"),
    "psql table": csv_of(delimiter=" | ").replace("\n", "\n-----+-----\n", 1) + "(8 rows)\n",
    "header in words": csv_of().replace(HEAD, "Dag Id, Task ID,Start Date,End Date,Duration,State\n"),
    "other columns": "".join(f"{n},{line},\n" for n, line in enumerate(csv_of().splitlines())),
    "American": csv_of(lambda at: f"{at.month}/{at.day}/{at.year} {at.hour}:{at:%M}"),
    "American with AM and PM": csv_of(lambda at: f"{at:%m/%d/%y %I:%M:%S %p}"),
    "British": csv_of(lambda at: f"{at:%d/%m/%Y %H:%M}", lambda n: f'"{n:,.0f}"'),
    "German": csv_of(lambda at: f"{at:%d.%m.%Y %H:%M}", lambda n: f"{n:,.0f}".replace(",", "."), ";"),
    "decimal comma": csv_of(number=lambda n: f"{n:.3f}".replace(".", ","), delimiter=";"),
    "month names": csv_of(lambda at: f'"{at:%b %d, %Y %H:%M}"'),
    "day and month name": csv_of(lambda at: f"{at:%d-%b-%y %H:%M}"),
    "serial days": csv_of(serial),
    "Unix seconds": csv_of(lambda at: str((at - datetime(1970, 1, 1)).total_seconds())),
    "another zone": csv_of(lambda at: f"{at + timedelta(hours=5.5):%Y/%m/%d %H:%M:%S} +0530"),
    "named UTC": csv_of(lambda at: f"{at} UTC"),
    "clock durations": csv_of(number=lambda n: str(timedelta(seconds=n))),
    "no durations": csv_of(number=lambda _: "NULL"),
    "Airflow 2 API": page(instances(execution_date="2024-03-11T06:00:00+00:00", rendered_fields={"a": ["}"]})),
    "Airflow 3 API": page(instances(logical_date=None, dag_version={"dag_id": "x"}), next_cursor=None),
    "pages one after another": page(instances()[:3]) + page(instances()[3:]),
    "list of pages": f"[{page(instances()[:3])}, {page([])}, {page(instances()[3:])}]",
    "total first": json.dumps({"total_entries": 8, "task_instances": instances()}),
    "bare list": json.dumps(instances()),
    "JSON lines": "\n".join(map(json.dumps, instances())),
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_resaved_copy_reads_the_same(form):
    assert read(RESAVED[form]) == read(csv_of())


def row(start="2024-03-12 06:00", end="2024-03-12 06:10", duration="600", state="success"):
    return f"orders,slow,{start},{end},{duration},{state}\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD + row("03/04/2024 06:00", "03/04/2024 06:10"), "Line 2: the start_date '03/04/2024 06:00' can be read"),
        (HEAD + row("13/04/2024 06:00", "04/13/2024 06:10"), "day first or month first"),
        (HEAD + row("00:00.1", "10:00.3"), "kept only the time"),
        (HEAD + row("2024-03-12", "2024-03-12"), "lost its time of day"),
        (HEAD + row("2024-02-31 06:00"), "is not a date"),
        (HEAD + row("1024-02-01 06:00"), "between 2000 and 2099"),
        (HEAD + row("########"), "is not a date"),
        (HEAD + row(end="", duration="1.234"), "two readings"),
        (HEAD + row(end="", duration="9e99"), "too long"),
        (HEAD + row(duration="-5"), "not a number of seconds"),
        (HEAD + row(duration="600,5"), "Line 2 has more cells"),
        (HEAD + row() + 'orders,"slow', "not valid CSV"),
        ("dag_id,task_id,state\norders,slow,success\n", "no column named start_date or end_date or duration"),
        (HEAD.replace("state", "duration") + row(), "two columns named duration"),
        (row(), "no header row"),
        ("", "no header row"),
        (HEAD + row().replace("slow", "load"), "None of the history's 1 rows"),
        (csv_of().encode("utf-16"), "UTF-16"),
        ((HEAD + row().replace("slow", "größe")).encode("cp1252"), "Line 2 is not UTF-8"),
        (b"PK\x03\x04", "workbook"),
        ("x" * 2_000_000, "longer than 1 MB"),
        (page(instances())[:-300], "cut short"),
        (page(instances()).partition("]")[0], "cut short"),
        ('{"detail": "Not authenticated"}', "not an error message"),
        ('{"a": ' + "[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 and "\n" not in value else "",
)
def test_what_cannot_be_read_for_certain_is_refused_with_its_cause(text, cause):
    with pytest.raises(Refused, match=cause):
        read(text)


def test_another_tasks_date_settles_the_order():
    text = HEAD + row("03/04/2024 06:00", "03/04/2024 06:10") + row("25/04/2024 06:00", "").replace("slow", "load")
    assert read(text) == read(text.replace("03/04/2024", "2024-04-03"))


def test_runs_that_never_waited_or_have_not_ended_do_not_count():
    idle = row(end="2024-03-12 06:00", duration="0", state="skipped") + row("", "", "", "upstream_failed")
    history, _ = read(HEAD + row() + row(state="skipped") + idle + row(end="", duration="", state="running"))
    assert (history.waits[0].runs, history.waits[0].total) == (2, 1200)
    assert history.notes == ("Sensor runs left out because they had not ended: 1.",)


def test_dates_count_where_the_duration_covers_only_the_last_check():
    history, _ = read(HEAD + row(duration="0.8"))
    assert history.waits[0].total == 600 and "the dates count: 1" in history.notes[0]


def test_a_missing_page_is_pointed_out():
    assert "holds 3 of the 8" in read(page(instances()[:3]))[0].notes[0]


def test_a_sensor_outside_any_dag_goes_by_its_task_id():
    assert read(csv_of(), [("", "slow")])[0].by_name()["", "slow"].total == 10200


def test_past_the_limit_it_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "HISTORY_ROWS", len(RUNS) - 1)
    with pytest.raises(Refused, match="more than 7 rows"):
        read(csv_of())


def test_too_many_rows_are_refused_before_any_date_is_read(monkeypatch):
    monkeypatch.setattr(limits, "HISTORY_ROWS", len(RUNS) - 1)
    monkeypatch.delattr("advisor.estate.history_cells.moment")
    with pytest.raises(Refused, match="more than 7 rows"):
        read(csv_of())


def test_the_file_is_read_in_large_pieces_so_that_other_threads_get_their_turn():
    class Counting(io.BytesIO):
        reads = 0

        def read1(self, size):
            self.reads += 1
            return super().read1(size)

    stream = Counting(b"dag_id,task_id,start_date,duration\n" + b"d,w,2024-01-01 06:00:00,60\n" * 10_000)

    assert read_history(stream, [("d", "w")])[0].rows == 10_000
    assert stream.reads < 10


@pytest.mark.parametrize("form", ["csv", "json"])
def test_memory_does_not_follow_the_size_of_the_file(form):
    wide = instances(note="x" * 2000) * 1500
    lines = (",".join(map(str, each.values())) + "\n" for each in wide)
    data = (page(wide) if form == "json" else HEAD.replace("\n", ",note\n") + "".join(lines)).encode()
    tracemalloc.start()
    history, _ = read(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert history.waits[0].total == 600 * 1500 and peak < len(data) / 2
