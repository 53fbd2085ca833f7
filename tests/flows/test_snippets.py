"""Each of the seven sensors, pasted alone into an empty file, on real Prefect: met, met late and never met."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from advisor.model import Answers
from advisor.writing.setup import blocks_script
from tests.converting import convert, read
from tests.services.disk import Database, Folder
from tests.services.gcs import ANONYMOUS_GOOGLE
from tests.services.web import Reply, web_server

TIMES = ("met", "late", "never")
# The call, the function that makes its check, and a statement that makes the condition true.
SENSORS = {
    "s3": (
        'S3KeySensor(bucket_key="s3://landing/WHEN.csv", PACE)',
        "s3_key_exists",
        'aws_client("aws-default", "s3").put_object(Bucket="landing", Key="WHEN.csv", Body="x")',
    ),
    "gcs": (
        'GCSObjectExistenceSensor(bucket="landing", object="WHEN.csv", PACE)',
        "gcs_object_exists",
        'gcs_client("google-cloud-default").bucket("landing").blob("WHEN.csv").upload_from_string("x")',
    ),
    "http": (
        'HttpSensor(http_conn_id="api", endpoint="WHEN", response_check=lambda reply: reply.json()["out"], PACE)',
        "http_ready",
        'http_request("api", "publish/WHEN")',
    ),
    "file": (
        'FileSensor(fs_conn_id="drop", filepath="WHEN_*.csv", PACE)',
        "file_exists",
        'open(under_base_path("drop", "WHEN_1.csv"), "w").close()',
    ),
    "sql": (
        "SqlSensor(conn_id='db', sql=\"SELECT COUNT(*) FROM sales WHERE day = '{{ ds }}' AND tag = 'WHEN'\", PACE)",
        "first_row",
        "import sqlite3; db = sqlite3.connect('sales.db')"
        "; db.execute(\"INSERT INTO sales VALUES ('2024-03-09', 'WHEN')\")"
        "; db.commit()",
    ),
    "external": (
        'ExternalTaskSensor(external_dag_id="books_WHEN", PACE)',
        "upstream_done",
        "import contextvars; upstream = flow(lambda logical_date: None, name='books_WHEN')"
        "; contextvars.Context().run(upstream, '2024-03-09T00:00:00Z')",
    ),
    "time": (
        "DateTimeSensor(target_time='{{ var.value.opens_WHEN }}', PACE)",
        "has_passed",
        "PrefectVariable.set('opens_WHEN', '2024-01-01T00:00:00', overwrite=True)",
    ),
}


@pytest.fixture(scope="module")
def outcomes(prefect, running_aws, running_gcs, tmp_path_factory):
    """One process runs all the snippets, since importing Prefect takes seconds."""
    root = tmp_path_factory.mktemp("snippets")
    database, jobs, flows = Database(root / "sales.db"), [], []
    database.run("CREATE TABLE sales (day, tag)")
    for service in (running_aws, running_gcs):
        service.reset()
        service.bucket("landing")
    for name, (call, probe, meet) in SENSORS.items():
        for when in TIMES:
            pace = f"task_id='{name}_{when}', poke_interval=0.2, timeout={0.1 if when == 'never' else 180}"
            [conversion] = convert(read(call.replace("PACE", pace).replace("WHEN", when)), Answers(pattern="poll"))
            assert conversion.assess(f"{name}_{when}").status == "ready"
            (root / f"{name}_{when}.py").write_text(conversion.snippet(f"{name}_{when}").code)
            jobs.append({"name": f"{name}_{when}", "probe": probe, "meet": meet.replace("WHEN", when), "when": when})
            flows.append(conversion.flow)
    (root / "create_blocks.py").write_text(blocks_script(flows, ""))
    with web_server() as web:
        for when in TIMES:
            web.reply(f"/{when}", Reply(body={"out": False}))
            web.reply(f"/publish/{when}", lambda _, when=when: web.reply(f"/{when}", Reply(body={"out": True})) or 200)
        services = {"AWS_DEFAULT": running_aws, "API": web, "DROP": Folder(root / "drop"), "DB": database}
        variables = {f"AIRFLOW_CONN_{name}": json.dumps(service.connection()) for name, service in services.items()}
        done = subprocess.run(
            [sys.executable, "-c", ANONYMOUS_GOOGLE + (Path(__file__).parent / "run_snippets.py").read_text()],
            input=json.dumps(jobs),
            cwd=root,
            env=prefect.environment(root / "home", STORAGE_EMULATOR_HOST=running_gcs.url, **variables),
            capture_output=True,
            text=True,
            check=False,
        )
    assert done.returncode == 0, done.stderr[-5000:]
    return json.loads((root / "outcomes.json").read_text())


@pytest.mark.parametrize("name", SENSORS)
def test_a_condition_that_holds_passes_on_the_first_check(outcomes, name):
    assert outcomes[f"{name}_met"] == {"error": None, "checks": 1}


@pytest.mark.parametrize("name", SENSORS)
def test_a_late_condition_passes_on_the_next_check(outcomes, name):
    assert outcomes[f"{name}_late"] == {"error": None, "checks": 3}


@pytest.mark.parametrize("name", SENSORS)
def test_a_condition_that_never_holds_fails_at_the_deadline(outcomes, name):
    assert outcomes[f"{name}_never"]["error"] == "NotReady"
    assert outcomes[f"{name}_never"]["checks"] in (1, 2)  # a slow first check is also the last
