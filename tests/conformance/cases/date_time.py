"""DateTimeSensor. The run starts at 06:00:01 UTC on 10 March 2024."""

from tests.conformance.case import Case, Run, dag

IMPORTS = "import pendulum\nfrom airflow.sensors.date_time import DateTimeSensor, DateTimeSensorAsync"
NEW_YORK = 'pendulum.datetime(2024, 3, 1, tz="America/New_York")'


def case(name, target, expect, checks, more="", sensor="DateTimeSensor", dag_arguments=(), **fields):
    arguments = ", ".join(filter(None, [f"target_time={target}", more, "poke_interval=60, timeout=180"]))
    source = dag(f'{sensor}(task_id="wait", {arguments})', IMPORTS, **dict(dag_arguments))
    return Case(name, source, expect, proves=(sensor,), expect_checks=checks, **fields)


CASES = [
    *(
        case(f"{timing}-{mode}", f'"2024-03-10T{time}+00:00"', expect, checks, f'mode="{mode}"')
        for mode in ("poke", "reschedule")
        for timing, time, expect, checks in [
            ("met", "05:00:00", "success", 1),
            ("late", "06:01:30", "success", 3),
            ("never", "12:00:00", "failed", 4),
        ]
    ),
    case("soft-fail", '"2024-03-10T12:00:00+00:00"', "skipped", 4, "soft_fail=True"),
    case("offset", '"2024-03-10T15:01:30+09:00"', "success", 3),
    case("date-only", '"2024-03-10"', "success", 1),
    case("datetime-object", "datetime(2024, 3, 10, 6, 1, 30)", "success", 3),
    case("aware-object", 'pendulum.datetime(2024, 3, 10, 7, 1, 30, tz="Europe/Berlin")', "success", 3),
    case("naive-is-utc", '"2024-03-10 06:01:30"', "success", 3, dag_arguments={"start_date": NEW_YORK}),
    case("templated", '"{{ logical_date.add(seconds=90) }}"', "success", 3),
    case("templated-text", '"{{ ds }} 06:01:30"', "success", 3),
    case("templated-timedelta", '"{{ data_interval_end + macros.timedelta(seconds=90) }}"', "success", 3),
    case("execution-date", '"{{ execution_date.replace(minute=1, second=30) }}"', "success", 3, versions=("2",)),
    case(
        "backfill-passes-at-once",
        '"{{ data_interval_end.add(minutes=2) }}"',
        "success",
        1,
        dag_arguments={"schedule": '"0 6 * * *"'},
        runs=(Run("2024-03-05T06:00", starts="2024-03-10T06:00"),),
    ),
    case("not-a-date", '"{{ ds }} at noon"', "failed", None),
    case(
        "async-ignores-timeout",
        '"2024-03-10T06:05:00+00:00"',
        "success",
        None,
        sensor="DateTimeSensorAsync",
        uncounted="deferred",
    ),
]
