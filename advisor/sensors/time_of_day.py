"""TimeSensor: a time of day in the DAG's zone, or on Airflow 1.10 in UTC."""

from dataclasses import replace
from datetime import time

from advisor.sensors.call import Call, called
from advisor.sensors.family import DEFAULT_POKE_INTERVAL, Check, ClockTime, Family
from advisor.sensors.moments import dag_zone, is_deferred, is_relative, reloaded_for_each_check, wait_until
from advisor.values import seconds_of

HOUR = 3600


def check(call: Call) -> Check:
    at, zone = call.required("target_time"), "UTC" if call.around.target.airflow_before(2) else dag_zone(call)
    arguments = [at] if zone == "UTC" else [at, repr(zone)]
    if is_deferred(call):
        if zone != "UTC" and call.before_airflow_3("Airflow 2 takes today's date in UTC, and 3 in the DAG's zone."):
            arguments.append('today_in="UTC"')
        return wait_until(call, f"as_first_seen({called('today_at', *arguments)})")
    call.dropped("end_from_trigger", "Prefect has no triggerer.")
    what = repr("The time has not come")
    if reloaded_for_each_check(call) or (not is_relative(call, "target_time") and reads_clock_face(call)):
        return Check(called("clock_is_past", *arguments), what)
    return Check(f"has_passed(as_first_seen({called('today_at', *arguments)}))", what)


def reads_clock_face(call: Call) -> bool:
    """Airflow 2 looks only at the time of day, and 3 fixes the date. They differ if no check falls before midnight."""
    at, given = call.peek("target_time"), call.value("poke_interval")
    interval = seconds_of(given) if given else DEFAULT_POKE_INTERVAL
    if isinstance(at, time) and interval is not None and not call.peek("exponential_backoff"):
        gap = max(interval, HOUR) if call.answers.push or call.answers.pattern == "event" else interval
        if at.hour * HOUR + at.minute * 60 + at.second + 2 * gap < 24 * HOUR:
            return True
    return call.before_airflow_3("If no check falls between this time and midnight, Airflow 2 waits on and 3 passes.")


def clock(call: Call) -> ClockTime | None:
    at = call.peek("target_time")
    if not isinstance(at, time) or at.second or at.microsecond:
        return None
    return ClockTime("data_interval_end", at.hour, at.minute, local=True)


TIME = Family(
    "TimeSensor",
    check,
    clock=clock,
    example="""from datetime import time

with DAG("morning_prices", start_date=datetime(2024, 1, 1), schedule="@daily"):
    TimeSensor(task_id="market_open", target_time=time(9, 30))
""",
)
TIME_ASYNC = replace(
    TIME, name="TimeSensorAsync", deferrable=True, example=TIME.example.replace("TimeSensor", "TimeSensorAsync")
)
