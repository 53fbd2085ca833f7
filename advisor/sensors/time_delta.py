"""TimeDeltaSensor counts from the end of the run's data interval. WaitSensor counts from its own start."""

from dataclasses import replace
from datetime import timedelta

from advisor.durations import in_code
from advisor.sensors.call import Call
from advisor.sensors.family import Check, ClockTime, Family
from advisor.sensors.moments import is_deferred, wait_until
from advisor.sensors.results import review_if_read


def length(call: Call, name: str) -> str:
    """Code for a timedelta. A number means minutes."""
    code, given = call.required(name), call.peek(name)
    if isinstance(given, int):
        return in_code(given * 60)
    return code if isinstance(given, timedelta) else f"as_minutes({code})"


def check_delta(call: Call) -> Check:
    moment = f"data_interval_end + {length(call, 'delta')}"
    if not is_deferred(call):
        call.dropped("end_from_trigger", "Prefect has no triggerer.")
        return Check(f"has_passed({moment})", repr("The time has not come"))
    review_if_read(call, "Airflow passed on True if the time had already come. This passes on nothing.")
    if call.value("timeout") and call.around.target.airflow is None:
        call.ask_for_version("Once deferred, Airflow 3 obeys this sensor's `timeout`, and 2 does not.")
    return wait_until(call, moment, None if call.around.target.airflow_before(3) else "timeout")


def check_wait(call: Call) -> Check:
    return wait_until(call, f"as_first_seen(pendulum.now()) + {length(call, 'time_to_wait')}")


def clock(call: Call) -> ClockTime | None:
    delta = call.peek("delta")
    delta = timedelta(minutes=delta) if isinstance(delta, int) else delta
    return ClockTime("data_interval_end", later=delta.total_seconds()) if isinstance(delta, timedelta) else None


TIME_DELTA = Family(
    "TimeDeltaSensor",
    check_delta,
    templated=("delta",),
    clock=clock,
    example="""with DAG("late_orders", start_date=datetime(2024, 1, 1), schedule_interval="@daily"):
    TimeDeltaSensor(task_id="stragglers_in", delta=timedelta(hours=2))
""",
)
TIME_DELTA_ASYNC = replace(
    TIME_DELTA,
    name="TimeDeltaSensorAsync",
    deferrable=True,
    example=TIME_DELTA.example.replace("TimeDeltaSensor", "TimeDeltaSensorAsync"),
)
WAIT = Family(
    "WaitSensor",
    check_wait,
    templated=("time_to_wait",),
    example="""WaitSensor(task_id="caches_settled", time_to_wait=timedelta(minutes=10))
""",
)
