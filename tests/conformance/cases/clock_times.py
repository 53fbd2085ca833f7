"""The sensors that wait for the clock. The run starts at 06:00:01 UTC on Sunday 10 March 2024."""

from advisor.model import Answers
from tests.conformance.case import Case, Run, dag

IMPORTS = """
import pendulum
from datetime import time
from airflow.sensors.date_time import DateTimeSensor, DateTimeSensorAsync
from airflow.sensors.time_delta import TimeDeltaSensor, TimeDeltaSensorAsync
from airflow.sensors.time_sensor import TimeSensor, TimeSensorAsync
from airflow.sensors.weekday import DayOfWeekSensor
"""
MORE_IMPORTS = {
    "WaitSensor": "from airflow.providers.standard.sensors.time_delta import WaitSensor",
    "WeekDay": "from airflow.utils.weekday import WeekDay",
}
TOKYO = {"start_date": 'pendulum.datetime(2024, 3, 1, tz="Asia/Tokyo")'}
DAILY = {"schedule": '"0 6 * * *"'}
ONLY_3 = {"versions": ("3",)}
DEFERRED = {"uncounted": "deferred"}


def case(name, sensor, arguments, expect, checks=None, in_dag=(), pace="poke_interval=60, timeout=180", **fields):
    imports = IMPORTS + "".join(line for word, line in MORE_IMPORTS.items() if word in sensor + arguments)
    source = dag(f'{sensor}(task_id="wait", {arguments}, {pace})', imports, **dict(in_dag))
    return Case(name, source, expect, proves=(sensor,), expect_checks=checks, **fields)


def timings(name, sensor, met, late, never, **fields):
    rows = [("met", met, "success", 1), ("late", late, "success", 3), ("never", never, "failed", 4)]
    return [
        case(f"{name}-{timing}-{mode}", sensor, f'{arguments}, mode="{mode}"', expect, checks, **fields)
        for mode in ("poke", "reschedule")
        for timing, arguments, expect, checks in rows
    ]


def near_midnight(version, expect):
    return case(
        f"time-no-check-before-midnight-on-{version}",
        "TimeSensor",
        "target_time=time(23, 30)",
        expect,
        pace="poke_interval=7800, timeout=9000",
        runs=(Run("2024-03-09T22:00"),),
        versions=(version,),
    )


SOON = "datetime.now() + timedelta(seconds=90)"
CASES = [
    *timings("time", "TimeSensor", *(f"target_time=time({at})" for at in ("5", "6, 1, 30", "12"))),
    case("time-in-the-dags-zone", "TimeSensor", "target_time=time(15, 1, 30)", "success", 3, TOKYO),
    case("time-relative", "TimeSensor", f"target_time=({SOON}).time()", "success", 3),
    near_midnight("2", "failed"),
    near_midnight("3", "success"),
    case("time-async-met", "TimeSensorAsync", "target_time=time(5)", "success", **DEFERRED),
    case("time-async-ignores-timeout", "TimeSensorAsync", "target_time=time(6, 5)", "success", **DEFERRED),
    case("time-deferrable", "TimeSensor", "target_time=time(6, 5), deferrable=True", "success", **DEFERRED, **ONLY_3),
    *timings("delta", "TimeDeltaSensor", *(f"delta=timedelta(seconds={n})" for n in (0, 90, 900)), in_dag=DAILY),
    case("delta-manual-run", "TimeDeltaSensor", "delta=timedelta(seconds=90)", "success", 3),
    case("delta-in-minutes", "TimeDeltaSensor", "delta=2", "success", 3, **ONLY_3),
    case("delta-templated", "TimeDeltaSensor", 'delta="{{ 1 + 1 }}"', "success", 3, **ONLY_3),
    case("delta-async-met", "TimeDeltaSensorAsync", "delta=timedelta(0), do_xcom_push=False", "success", **DEFERRED),
    case("delta-async-late", "TimeDeltaSensorAsync", "delta=timedelta(seconds=100)", "success", **DEFERRED),
    case(
        "delta-async-never-on-3", "TimeDeltaSensorAsync", "delta=timedelta(minutes=9)", "failed", **ONLY_3, **DEFERRED
    ),
    case(
        "delta-async-no-timeout-on-2",
        "TimeDeltaSensorAsync",
        "delta=timedelta(minutes=9)",
        "success",
        versions=("2",),
        **DEFERRED,
    ),
    case("date-time-relative", "DateTimeSensor", f"target_time={SOON}", "success", 3),
    case(
        "date-time-relative-survives-a-reschedule",
        "DateTimeSensor",
        'target_time="{{ macros.datetime.now() + macros.timedelta(seconds=90) }}"',
        "success",
        3,
        answers=Answers(pattern="reschedule"),
    ),
    case("wait-none", "WaitSensor", "time_to_wait=timedelta(0)", "success", **ONLY_3),
    case("wait-ignores-timeout", "WaitSensor", "time_to_wait=timedelta(seconds=310)", "success", **ONLY_3),
    case("wait-in-minutes", "WaitSensor", "time_to_wait=2", "success", **ONLY_3),
    case("wait-deferred", "WaitSensor", "time_to_wait=2, deferrable=True", "success", **ONLY_3, **DEFERRED),
    case(
        "wait-from-its-own-start-through-a-reschedule",
        "WaitSensor",
        "time_to_wait=5",
        "success",
        in_dag=DAILY,
        runs=(Run(starts="2024-03-10T07:00"),),
        answers=Answers(pattern="reschedule"),
        **ONLY_3,
    ),
    *timings(
        "weekday",
        "DayOfWeekSensor",
        *(f'week_day="{day}"' for day in ("Saturday", "sunday", "MONDAY")),
        runs=(Run("2024-03-09T23:58:30"),),
    ),
    case(
        "weekday-set", "DayOfWeekSensor", "week_day={WeekDay.SATURDAY, WeekDay.SUNDAY}", "success", 1, versions=("2",)
    ),
    case(
        "weekday-is-in-utc", "DayOfWeekSensor", 'week_day="Sunday"', "failed", 4, TOKYO, runs=(Run("2024-03-09T20:00"),)
    ),
    *(
        case(
            f"weekday-of-the-logical-date-on-{version}",
            "DayOfWeekSensor",
            'week_day=["Saturday"], use_task_logical_date=True',
            expect,
            in_dag=DAILY,
            versions=(version,),
        )
        for version, expect in (("2", "success"), ("3", "failed"))
    ),
]
