import json

import pytest

from advisor.estate.ranking import by_cost, runs_a_day
from advisor.schedules import Schedule
from migrations_app.cli import main
from tests.converting import convert, read
from tests.estate.runs import SOURCE, csv_of


@pytest.fixture
def command(tmp_path, capsys):
    def run(history=None):
        (tmp_path / "dag.py").write_text(SOURCE)
        (tmp_path / "history.csv").write_text(history or "")
        option = ["--history", str(tmp_path / "history.csv")] if history else []
        code = main(["convert", str(tmp_path / "dag.py"), "--json", *option])
        document = json.loads(capsys.readouterr().out)
        return code, {sensor["task_id"]: sensor for sensor in document["sensors"]}, document["errors"]

    return run


def figures(sensors):
    names = ("basis", "waited_per_day", "held_per_day")
    return [(task, *(sensor["waiting"][name] for name in names)) for task, sensor in sensors.items()]


def test_history_ranks_by_time_waited_and_not_by_count(command):
    code, sensors, _ = command(csv_of())
    assert code == 0
    assert figures(sensors) == [
        ("parked", "history", 13500, 0),
        ("slow", "history", 5100, 5100),
        ("often", "history", 300, 300),
        ("never_ran", "upper bound", 600, 600),
    ]


def test_without_history_the_rank_is_an_upper_bound(command):
    assert figures(command()[1]) == [
        ("often", "upper bound", 36000, 36000),
        ("parked", "upper bound", 21600, 0),
        ("slow", "upper bound", 14400, 14400),
        ("never_ran", "upper bound", 600, 600),
    ]


def test_history_sets_the_suggested_wait(command):
    assert "is long" not in (reason := command(csv_of())[1]["often"]["reason"]) and "is short" in reason
    assert "is short" not in command()[1]["often"]["reason"]


def test_a_history_that_cannot_be_read_is_an_error_and_the_rest_is_converted(command):
    code, sensors, errors = command("not,a,history\n")
    assert (code, len(sensors)) == (1, 4) and "no header row" in errors[0]["message"]


@pytest.mark.parametrize(
    ("schedule", "runs"),
    [
        (Schedule(cron="*/5 3,4 * * *"), 24),
        (Schedule(cron="* * * * *"), 1440),
        (Schedule(cron="0 6 * * 1-5"), 5 / 7),
        (Schedule(cron="0 0,12 1 * *"), 24 / 365),
        (Schedule(cron="0 0 * * 1#2"), 12 / 365),
        (Schedule(cron="0 0 31 2 *"), 0),
        (Schedule(every=1800), 48),
        (Schedule(), 1),
    ],
)
def test_runs_a_day(schedule, runs):
    assert runs_a_day(schedule) == pytest.approx(runs)


def test_the_bound_follows_the_schedule_and_an_execution_timeout():
    cut = "timeout=36000, execution_timeout=timedelta(minutes=5), retries=1"
    source = SOURCE.replace("0 6 * * *", "@hourly").replace("timeout=36000", cut)
    source = source.replace("timeout=21600", "timeout=21600, execution_timeout=timedelta(minutes=5)")
    daily = {key: cost.daily for _, key, cost in by_cost(convert(read(source)), None)}
    assert daily == {"parked": 21600 * 24, "slow": 14400 * 24, "often": 600 * 24, "never_ran": 600 * 24}
