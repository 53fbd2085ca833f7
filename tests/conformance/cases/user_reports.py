"""What people tripped over, from public issue threads. Each comment names its thread in apache/airflow."""

from advisor.model import Answers
from tests.conformance.case import Case, Run, dag
from tests.conformance.cases import external_task, http, s3_key, whole_flow
from tests.services.web import Reply

TIME_IMPORTS = """
import pendulum
from datetime import time
from airflow.sensors.time_delta import TimeDeltaSensor
from airflow.sensors.time_sensor import TimeSensor
"""
DAILY = '"0 6 * * *"'
ENDED = dag(
    'EmptyOperator(task_id="close")',
    "from airflow.operators.empty import EmptyOperator",
    "ledger",
    schedule=DAILY,
    end_date="datetime(2024, 3, 5)",
)


def time_delta(name, run, checks):
    source = dag(
        'TimeDeltaSensor(task_id="wait", delta=timedelta(seconds=150), timeout=600)', TIME_IMPORTS, schedule=DAILY
    )
    return Case(
        name,
        source,
        "success",
        proves=("TimeDeltaSensor",),
        runs=(run,),
        expect_checks=checks,
        answers=Answers(pattern="poll"),
    )


CASES = [
    # 13681: two DAGs triggered by hand have different dates.
    external_task.waits(
        "both-triggered-by-hand",
        external_task.CLOSE,
        [external_task.ledger(10, "09:14", manual=True)],
        run=Run("2024-03-10T09:15", manual=True),
        says="same `logical_date`",
    ),
    # mozilla/bigquery-etl 1638: the upstream is past its end date.
    external_task.case(
        "upstream-has-ended", external_task.CLOSE, [], "failed", 3, files={"ledger.py": ENDED}, says="has an end date"
    ),
    # 50172: one cron string, and an empty interval on Airflow 3.
    Case(
        "interval-depends-on-the-version",
        dag(
            'HttpSensor(task_id="wait", endpoint="{{ data_interval_start == data_interval_end }}", timeout=0)',
            http.IMPORTS,
            schedule=DAILY,
        ),
        "success",
        lambda world: [world.web.reply(path, 200) for path in ("/True", "/False")],
    ),
    # 71255 and 61130: with soft_fail a timeout skips, and a bad credential does not.
    s3_key.case("soft-fail-timeout", s3_key.in_landing("a", "soft_fail=True"), [], "skipped"),
    s3_key.case(
        "soft-fail-bad-credential-deferrable",
        s3_key.in_landing("a", "soft_fail=True, deferrable=True"),
        [],
        "failed",
        s3_key.refused(403),
        status="review",
    ),
    # 8696: a skip reaches dependants by their trigger rule, and no one else.
    whole_flow.case(
        "skip-obeys-trigger-rules",
        'sensor("never", soft_fail=True) >> [work("load"), work("report", trigger_rule="none_failed")]\nwork("other")',
        {"load": "skipped", "report": "success", "other": "success"},
    ),
    # 19346: retries do not multiply the timeout.
    http.case("timeout-is-not-retried", "retries=3", [404], "failed", 3),
    # 32512: in reschedule mode execution_timeout limits one check.
    *(
        http.case(
            f"execution-timeout-is-per-check-{pattern}",
            'mode="reschedule", execution_timeout=timedelta(seconds=90)',
            [404, 404, 200],
            "success",
            3,
            answers=Answers(pattern=pattern),
            status=status,
        )
        for pattern, status in [("poll", "review"), ("reschedule", "ready")]
    ),
    # 24321 and 15538: the whole pattern counts, ranges included.
    s3_key.case("wildcard-with-a-suffix", s3_key.wildcard("in/*_done"), ["in/a_started"], "failed"),
    s3_key.case("range-before-a-star", s3_key.wildcard("in/[ab]*"), ["in/b.csv"], "success"),
    # astronomer-providers 1154: an archived object passes at once.
    s3_key.case("archived-object", s3_key.wildcard("in/*.csv"), ["in/archive/2020.csv"], "success", expect_checks=1),
    # 13451: only 404 waits.
    http.case("rate-limited-while-waiting", "", [404, 429, 200], "failed", 2),
    http.case("rate-limit-allowed", 'response_error_codes_allowlist=["404", "429"]', [404, 429, Reply()], "success", 3),
    # 33373 and 8876: TimeDeltaSensor counts from the schedule, not from its own start.
    time_delta("time-delta-on-time", Run(), 4),
    time_delta("time-delta-in-a-late-run", Run(starts="2024-03-10T07:00"), 1),
    # 9609: the time is in the DAG's zone, here while midnight passes in UTC.
    Case(
        "time-sensor-across-midnight-utc",
        dag(
            'TimeSensor(task_id="wait", target_time=time(9, 1, 30), timeout=600)',
            TIME_IMPORTS,
            start_date='pendulum.datetime(2024, 3, 1, tz="Asia/Tokyo")',
        ),
        "success",
        proves=("TimeSensor",),
        runs=(Run("2024-03-09T23:59"),),
        expect_checks=4,
    ),
]
