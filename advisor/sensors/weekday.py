"""DayOfWeekSensor: today in UTC, or the day of the logical date."""

from advisor.sensors.call import Call, called
from advisor.sensors.family import Check, Family

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def check(call: Call) -> Check:
    days, given = call.required("week_day"), call.peek("week_day")
    names = given if isinstance(given, list) else [given] if isinstance(given, str | int) else []
    if wrong := [name for name in names if str(name).lower() not in DAYS]:
        call.manual(f"Airflow rejects {wrong[0]!r}: a day is named in full, as in 'Monday'.", "week_day")
    moment = "logical_date" if call.flag("use_task_logical_date") else 'pendulum.now("UTC")'
    return Check(called("falls_on", moment, days), repr("It is another day of the week"))


DAY_OF_WEEK = Family(
    "DayOfWeekSensor",
    check,
    example="""DayOfWeekSensor(
    task_id="weekend",
    week_day=["Saturday", "Sunday"],
    mode="reschedule",
    poke_interval=3600,
)
""",
)
