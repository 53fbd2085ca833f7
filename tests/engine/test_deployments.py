import pytest
import yaml

from advisor.model import Answers
from advisor.writing.export import export
from tests.converting import SAMPLES, convert, only_sensor, read

WAIT = "FileSensor(task_id='landed', filepath='/in/a.csv')"


def in_dag(arguments, body=WAIT, name="d"):
    return f"with DAG({name!r}, {arguments}):\n    {body}\n"


def messages(assessment):
    return " ".join(finding.message for finding in assessment.findings)


@pytest.mark.parametrize(
    ("arguments", "version", "schedule"),
    [
        ("schedule='@quarterly'", "3", {"cron": "0 0 1 */3 *", "timezone": "UTC"}),
        (
            "schedule='0 6 * * 1-5', start_date=pendulum.datetime(2024, 1, 1, tz='Asia/Tokyo')",
            "2",
            {"cron": "0 6 * * 1-5", "timezone": "Asia/Tokyo"},
        ),
        (
            "schedule=timedelta(hours=6), start_date=datetime(2024, 1, 1, 3), catchup=True",
            "2",
            {"interval": 21600, "anchor_date": "2024-01-01T03:00:00+00:00", "timezone": "UTC"},
        ),
        ("catchup=False", "2", {"interval": 86400, "anchor_date": "1970-01-01T00:00:00+00:00", "timezone": "UTC"}),
        ("catchup=False", "3", None),
        ("schedule=None", "2", None),
    ],
)
def test_the_schedule_carries_over(arguments, version, schedule):
    assessment, listing = only_sensor(in_dag(arguments), airflow=version)
    assert yaml.safe_load(listing.prefect_yaml)["deployments"][0].get("schedules", [None]) == [schedule]
    assert assessment.status == "ready"


@pytest.mark.parametrize(
    ("arguments", "named", "status"),
    [
        ("schedule='@daily', catchup=True", "catchup", "ready"),
        ("schedule=os.environ['CRON']", "schedule", "review"),
        ("schedule='@daily', end_date=datetime(2030, 1, 1)", "end_date", "ready"),
        ("schedule='@daily', end_date=datetime.now()", "end_date", "review"),
        ("schedule='@daily', fail_fast=True", "fail_fast", "review"),
        ("schedule='@daily', default_args={'depends_on_past': True}", "depends_on_past", "review"),
    ],
)
def test_what_does_not_carry_over_is_named(arguments, named, status):
    assessment, _ = only_sensor(in_dag(arguments), airflow="3")
    assert named in messages(assessment)
    assert assessment.status == status


@pytest.mark.parametrize(
    ("theirs", "hours", "meets"),
    [
        ("0 4 * * *", 2, True),
        ("0 4 * * *", 1, False),
        ("0 8 * * *", -2, True),
        ("0 4 1 * *", 2, True),
        ("30 * * * *", 0, False),
    ],
)
def test_a_schedule_and_delta_that_can_never_line_up_are_reported(theirs, hours, meets):
    wait = f"ExternalTaskSensor(task_id='up', external_dag_id='other', execution_delta=timedelta(hours={hours}))"
    source = in_dag("schedule='0 6 * * *'", wait) + in_dag(
        f"schedule={theirs!r}", "EmptyOperator(task_id='a')", "other"
    )
    assessment, _ = only_sensor(source, airflow="2")
    assert ("never line up" not in messages(assessment)) == (assessment.status == "ready") == meets


def test_every_argument_has_a_fate_and_a_misspelt_one_is_manual():
    assessment, _ = only_sensor("FileSensor(task_id='a', filepath='/a',\n pool='p', timeout=5,\n timout=5)")
    assert [(fate.argument, fate.outcome, fate.line) for fate in assessment.fates] == [
        ("task_id", "changed", 1),
        ("filepath", "carried", 1),
        ("pool", "dropped", 2),
        ("timeout", "changed", 2),
        ("timout", "manual", 3),
    ]
    assert assessment.status == "manual"


def test_an_unknown_operator_holds_its_place_without_touching_the_sensors_status():
    source = "from somewhere import Copy\n" + in_dag("schedule=None", f"{WAIT} >> Copy(task_id='copy', to='there')")
    [conversion] = convert(read(source))
    listing = conversion.whole_flow()
    assert (conversion.assess("landed").status, listing.placeholders) == ("ready", ("copy",))
    assert "# Copy(task_id='copy', to='there')\n    raise NotImplementedError" in listing.code


def test_cloud_gets_a_webhook_and_a_server_gets_the_events_api():
    steps = {kind: only_sensor(WAIT, Answers(push=True), prefect=kind)[1].setup for kind in ("cloud", "server")}
    commands = {kind: "".join(step.code for step in found if step.language == "bash") for kind, found in steps.items()}
    assert "prefect cloud webhook create" in commands["cloud"]
    assert "webhook" not in commands["server"].lower()
    assert "$PREFECT_API_URL/events" in commands["server"]


def test_the_export_is_the_same_each_time_and_names_the_repository():
    text = (SAMPLES / "seven_sensors.py").read_text()
    first, second = (export(convert(read(text), repository="https://git.example/flows.git"), {}) for _ in range(2))
    assert first == second
    assert {"prefect.yaml", "create_blocks.py", "requirements.txt", "MIGRATION.md", "tests/conftest.py"} < set(first)
    [step] = yaml.safe_load(first["prefect.yaml"])["pull"]
    assert step == {"prefect.deployments.steps.git_clone": {"repository": "https://git.example/flows.git"}}


def test_no_sensor_is_lost_when_several_files_add_to_one_dag():
    adds = "from airflow.sensors.filesystem import FileSensor\nfrom base import dag\n"
    adds += "FileSensor(task_id={!r}, filepath='/a', dag=dag)"
    files = {
        "base.py": "from airflow import DAG\ndag = DAG('d', schedule=None)",
        "a.py": adds.format("a"),
        "b.py": adds.format("b"),
    }
    statuses = {key: each.assess(key).status for each in convert(read(files)) for key in each.plan.sensors}
    assert statuses == {"a": "review", "b": "review"}
