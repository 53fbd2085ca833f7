"""A small estate and its run history. The expected figures in the tests were worked out from this table on paper."""

import io
from datetime import datetime

from advisor.estate.history import read_history

SOURCE = """
from datetime import datetime, timedelta
from airflow import DAG
from airflow.sensors.filesystem import FileSensor

with DAG("orders", schedule_interval="0 6 * * *", start_date=datetime(2024, 1, 1), catchup=False):
    FileSensor(task_id="often", filepath="/a", timeout=36000)
    FileSensor(task_id="slow", filepath="/b", timeout=14400)
    FileSensor(task_id="parked", filepath="/c", timeout=21600, mode="reschedule")
    FileSensor(task_id="never_ran", filepath="/d", timeout=600)
"""
SENSORS = [("orders", task) for task in ("often", "slow", "parked", "never_ran")]
HEADER = ("dag_id", "task_id", "start_date", "end_date", "duration", "state")
RUNS = [
    (task, datetime.fromisoformat(f"2024-03-{start}"), datetime.fromisoformat(f"2024-03-{end}"), state)
    for task, start, end, state in [
        ("often", "12 06:00", "12 06:02", "success"),
        ("often", "12 06:30", "12 06:33", "success"),
        ("often", "13 06:00", "13 06:04", "success"),
        ("often", "13 07:00", "13 07:01", "success"),  # starts as `slow` ends
        ("slow", "12 06:01", "12 08:01", "success"),
        ("slow", "13 06:10", "13 07:00", "failed"),
        ("parked", "12 23:00", "13 06:30", "success"),
        ("load", "12 06:00", "12 18:00", "success"),  # no sensor
    ]
]


def csv_of(date=lambda at: f"{at}+00", number=str, delimiter=",", runs=RUNS):
    rows = [
        ("orders", task, date(start), date(end), number((end - start).total_seconds()), state)
        for task, start, end, state in runs
    ]
    return "".join(delimiter.join(row) + "\n" for row in [HEADER, *rows])


def instances(**extra):
    return [
        dict(zip(HEADER, ("orders", task, f"{start.isoformat()}Z", f"{end.isoformat()}Z", seconds, state), strict=True))
        | extra
        for task, start, end, state in RUNS
        for seconds in [(end - start).total_seconds()]
    ]


def read(text, sensors=SENSORS):
    return read_history(io.BytesIO(text.encode() if isinstance(text, str) else text), sensors)
