"""The dates that a run is given, and when its schedule next fires, against Airflow's own timetables."""

from tests.conformance.case import Case, Run, dag

IMPORTS = """
import pendulum
from airflow.operators.python import PythonOperator
from airflow.providers.http.sensors.http import HttpSensor
from airflow.timetables.interval import CronDataIntervalTimetable
from airflow.timetables.trigger import CronTriggerTimetable

def report(ds, logical_date, data_interval_start, data_interval_end):
    return [ds, logical_date.isoformat(), data_interval_start.isoformat(), data_interval_end.isoformat()]
"""
DATES = "{{ ds }} {{ ts }} {{ data_interval_start }} {{ data_interval_end }}"
DAILY = '"0 6 * * *"'


def case(name, schedule, at, zone=None, template=DATES, start="2024, 3, 1", run=(), dag_arguments=(), **fields):
    """The sensor sends its dates to the server, and a task returns those of its context."""
    body = f'HttpSensor(task_id="wait", endpoint="state", request_params={{"dates": {template!r}}}, timeout=0)'
    if template == DATES:
        body += ' >> PythonOperator(task_id="report", python_callable=report)'
    start_date = f'pendulum.datetime({start}, tz="{zone}")' if zone else f"datetime({start})"
    source = dag(body, IMPORTS, schedule=schedule, start_date=start_date, **dict(dag_arguments))
    runs, expect = (Run(at, **dict(run)),), fields.pop("expect", "success")
    return Case(name, source, expect, lambda world: world.web.reply("/state", 200), runs=runs, **fields)


def template(name, text, **fields):
    return case(f"template-{name}", DAILY, "2024-03-10T06:00", template=text, **fields)


def ending(end_date):
    return {"dag_arguments": {"end_date": end_date}}


NEW_YORK, BERLIN, AUTUMN = "America/New_York", "Europe/Berlin", "2024, 10, 20"
BY_HAND = {"manual": True}
LATER = {"starts": "2024-03-10T14:17"}
ONLY_2 = {"versions": ("2",)}

CASES = [
    case("daily", DAILY, "2024-03-10T06:00"),
    case("first-run", DAILY, "2024-03-02T06:00"),
    case("late-start", DAILY, "2024-03-05T06:00", run={"starts": "2024-03-10T09:00"}),
    case("weekdays-monday", '"0 6 * * 1-5"', "2024-03-11T06:00"),
    case("weekdays-by-name", '"30 6 * * MON-FRI"', "2024-03-08T06:30"),
    case("twice-a-day", '"0 6,9 * * *"', "2024-03-10T06:00"),
    case("quarter-hours", '"*/15 * * * *"', "2024-03-02T00:00"),
    case("day-or-weekday", '"0 6 13 * 5"', "2024-03-15T06:00"),
    case("last-of-the-month", '"0 6 L * *"', "2024-03-31T06:00", start="2024, 1, 1"),
    case("leap-day", DAILY, "2024-03-01T06:00", start="2024, 2, 20"),
    case("hourly-preset", '"@hourly"', "2024-03-02T00:00"),
    case("daily-preset", '"@daily"', "2024-03-10T00:00"),
    case("weekly-preset", '"@weekly"', "2024-03-10T00:00"),
    case("monthly-preset", '"@monthly"', "2024-04-01T00:00"),
    case("quarterly-preset", '"@quarterly"', "2024-04-01T00:00", start="2023, 1, 1"),
    case("yearly-preset", '"@yearly"', "2024-01-01T00:00", start="2022, 1, 1"),
    case("tokyo", '"@daily"', "2024-03-09T15:00", "Asia/Tokyo"),
    case("kolkata", '"0 * * * *"', "2024-03-02T06:30", "Asia/Kolkata"),
    case("before-the-clocks-change", DAILY, "2024-03-08T11:00", NEW_YORK),
    case("clocks-go-forward", DAILY, "2024-03-10T10:00", NEW_YORK),
    case("clocks-go-back", DAILY, "2024-10-27T05:00", BERLIN, start=AUTUMN),
    case("weekend-with-a-clock-change", '"0 6 * * 1-5"', "2024-03-11T10:00", NEW_YORK),
    case("after-an-hour-that-never-was", '"30 2 * * *"', "2024-03-11T06:30", NEW_YORK),
    case("after-an-hour-that-came-twice", '"30 2 * * *"', "2024-10-28T01:30", BERLIN, start=AUTUMN, status="review"),
    case("hourly-through-a-clock-change", '"0 * * * *"', "2024-03-10T07:00", NEW_YORK, start="2024, 3, 9"),
    case("timedelta-day", "timedelta(days=1)", "2024-03-10T00:00"),
    case("timedelta-hours", "timedelta(hours=6)", "2024-03-10T06:00"),
    case(
        "timedelta-odd-start",
        "timedelta(minutes=90)",
        "2024-03-01T04:50",
        start="2024, 3, 1, 0, 20",
        dag_arguments={"catchup": "True"},
    ),
    case("timedelta-is-rounded", "timedelta(minutes=90)", "2024-03-05T04:30", start="2024, 3, 1, 0, 20", **ONLY_2),
    case(
        "timedelta-across-a-clock-change",
        "timedelta(days=1)",
        "2024-03-09T05:00",
        NEW_YORK,
        dag_arguments={"catchup": "True"},
    ),
    case("into-an-hour-that-never-was", '"30 2 * * *"', "2024-03-09T07:30", NEW_YORK),
    case(
        "into-an-hour-that-comes-twice",
        '"30 2 * * *"',
        "2024-10-26T00:30",
        BERLIN,
        start=AUTUMN,
        status="review",
        differs="comes twice",
    ),
    case(
        "backfill-by-date-on-2", DAILY, "2024-03-05T06:00", run={**LATER, "logical_date": "2024-03-04T06:00"}, **ONLY_2
    ),
    case(
        "backfill-by-date-on-3",
        DAILY,
        "2024-03-05T06:00",
        run={**LATER, "logical_date": "2024-03-05T06:00"},
        versions=("3",),
    ),
    case("no-schedule", "None", "2024-03-10T06:17:23"),
    case("no-schedule-given-a-date", "None", "2024-03-10T06:17", run={"logical_date": "2024-03-04T23:30-05:00"}),
    case("manual", DAILY, "2024-03-10T14:17", run=BY_HAND),
    case("manual-before-the-tick", DAILY, "2024-03-10T03:00", run=BY_HAND),
    case("manual-at-the-weekend", '"0 6 * * 1-5"', "2024-03-10T14:17", run=BY_HAND),
    case("manual-given-a-date", DAILY, "2024-03-10T14:17", run={**BY_HAND, "logical_date": "2024-03-04T12:30"}),
    case("manual-timedelta", "timedelta(days=1)", "2024-03-10T14:17", run=BY_HAND),
    case("data-intervals-on-3", '"0 6 * * 1-5"', "2024-03-11T06:00", versions=("3",), data_intervals=True),
    case("data-intervals-timedelta", "timedelta(days=1)", "2024-03-10T00:00", versions=("3",), data_intervals=True),
    case("trigger-timetable", 'CronTriggerTimetable("0 6 * * *", timezone="UTC")', "2024-03-10T06:00"),
    case("interval-timetable", 'CronDataIntervalTimetable("0 6 * * *", timezone="Europe/Berlin")', "2024-03-10T05:00"),
    case("schedule-interval", None, "2024-03-10T06:00", dag_arguments={"schedule_interval": DAILY}, **ONLY_2),
    case("unset-is-daily-on-2", None, "2024-03-10T00:00", **ONLY_2),
    case("unset-is-never-on-3", None, "2024-03-10T06:17", versions=("3",)),
    case("on-the-end-date", DAILY, "2024-03-10T06:00", **ending("datetime(2024, 3, 10, 6)")),
    case("end-date-by-logical-date", DAILY, "2024-03-10T06:00", **ending("datetime(2024, 3, 9, 6)"), **ONLY_2),
    case("after-the-end-date", DAILY, "2024-03-10T14:17", run=BY_HAND, expect={}, **ending("datetime(2024, 3, 9)")),
    case(
        "end-date-in-default-args",
        DAILY,
        "2024-03-10T14:17",
        run=BY_HAND,
        expect={},
        dag_arguments={"default_args": '{"end_date": pendulum.datetime(2024, 3, 10, 15, tz="Europe/Berlin")}'},
    ),
    template("names", "{{ ds_nodash }} {{ ts_nodash }} {{ ts_nodash_with_tz }} {{ logical_date }}"),
    template("filters", "{{ data_interval_end | ds }} {{ data_interval_end | ds_nodash }} {{ logical_date | ts }}"),
    template("macros", "{{ macros.ds_add(ds, -7) }} {{ macros.ds_format(ds, '%Y-%m-%d', '%d.%m.%y') }}"),
    template("arithmetic", "{{ (logical_date - macros.timedelta(hours=7)).strftime('%Y/%m/%d/%H') }}"),
    template("pendulum", "{{ data_interval_end.in_timezone('Asia/Tokyo').start_of('day').to_date_string() }}"),
    template(
        "parts", "{{ logical_date.year }}/{{ '%02d' % logical_date.month }}/{{ ds[8:] }} {{ ds.replace('-', '/') }}"
    ),
    template("run", "{{ dag.dag_id }} {{ task.task_id }} {{ dag_run.logical_date }}"),
    template("run-id", "{{ run_id }}", status="review"),
    template("neighbours", "{{ prev_ds }} {{ next_ds }} {{ yesterday_ds_nodash }} {{ tomorrow_ds }}", **ONLY_2),
    template("execution-dates", "{{ execution_date }} {{ prev_execution_date }} {{ next_execution_date }}", **ONLY_2),
]
