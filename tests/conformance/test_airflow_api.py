"""A migrated flow waits for a DAG that is still on Airflow, through a real API server of each version."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from advisor.model import Answers
from advisor.writing.setup import blocks_script
from tests.converting import convert, read
from tests.services.loopback import HOST, clean_environment, free_port, wait_until

AIRFLOW = Path(__file__).parents[2] / ".airflow"
UPSTREAM = """
from datetime import datetime
from airflow import DAG
from airflow.decorators import task
from airflow.utils.task_group import TaskGroup

with DAG("ledger", start_date=datetime(2024, 1, 1), schedule=None):
    with TaskGroup("books"):
        task(lambda: None, task_id="close")()
    task(lambda: 1 / 0, task_id="audit")()
"""
# The sensor's arguments -> how the flow ends, when the DAG has run for 9 March and the flow is for the 10th.
A_DAY = "execution_delta=timedelta(days=1)"
WAITS = {
    f"external_task_id='books.close', {A_DAY}": None,
    f"external_task_group_id='books', {A_DAY}": None,
    f"allowed_states=['failed'], {A_DAY}": None,
    "external_task_id='books.close'": "NotReady",
    f"external_task_id='audit', {A_DAY}": "NotReady",
    f"external_task_id='audit', failed_states=['failed'], {A_DAY}": "UpstreamFailed",
}
RUN_ALL = """
import importlib, json, os, sys, create_blocks

def outcome(name):
    try:
        getattr(importlib.import_module(name), name)("2024-03-10T00:00:00Z")
    except Exception as error:
        return type(error).__name__

assert create_blocks.main([]) == []
outcomes = [outcome(name) for name in sys.argv[1:]]
os.environ["AIRFLOW_CONN_AIRFLOW_API"] = os.environ["AIRFLOW_CONN_AIRFLOW_API"].replace("sesame", "wrong")
create_blocks.main([])
print(json.dumps([*outcomes, outcome(sys.argv[1])]))
"""


@contextmanager
def airflow_server(version, home):
    port = free_port()
    (home / "dags").mkdir(parents=True)
    (home / "dags" / "ledger.py").write_text(UPSTREAM)
    (home / "simple_auth_manager_passwords.json.generated").write_text('{"reader": "sesame"}')
    environment = clean_environment(
        home,
        PATH=f"{AIRFLOW / version / 'bin'}{os.pathsep}{os.environ['PATH']}",
        AIRFLOW_HOME=str(home),
        AIRFLOW__CORE__LOAD_EXAMPLES="false",
        AIRFLOW__CORE__HOSTNAME_CALLABLE="socket.gethostname",
        AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS="reader:viewer",
        AIRFLOW__API__AUTH_BACKENDS="airflow.api.auth.backend.basic_auth",
        AIRFLOW__WEBSERVER__WEB_SERVER_MASTER_TIMEOUT="600",
        AIRFLOW__WEBSERVER__WEB_SERVER_WORKER_TIMEOUT="600",
        SCARF_ANALYTICS="false",
    )
    user = "airflow users create -u reader -p sesame -r Admin -f - -l - -e reader@localhost" if version == "2" else ":"
    prepare = f"airflow db migrate; airflow dags reserialize; {user}; airflow dags test ledger 2024-03-09 || true"
    subprocess.run(["bash", "-ec", prepare], env=environment, check=True, capture_output=True)
    serve = ["webserver", "--hostname", HOST] if version == "2" else ["api-server", "--host", HOST, "--apps", "core"]
    with (home / "server.log").open("w") as log:
        command = ["airflow", *serve, "--port", str(port), "--workers", "1"]
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)

    def is_up():
        assert process.poll() is None, (home / "server.log").read_text()
        try:
            return httpx.get(f"http://{HOST}:{port}/api/v{int(version) - 1}/version", trust_env=False).is_success
        except httpx.TransportError:
            return False

    try:
        wait_until(is_up, "Airflow's API", seconds=600)
        yield {"conn_type": "http", "host": HOST, "port": port, "login": "reader", "password": "sesame"}
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.mark.parametrize("version", ["2", "3"])
def test_the_wait_follows_the_real_api_and_a_bad_login_is_an_error(version, prefect, tmp_path):
    calls = [
        f"ExternalTaskSensor(task_id='case_{number}', external_dag_id='ledger', timeout=0, {arguments})"
        for number, arguments in enumerate(WAITS)
    ]
    conversions = convert(read("\n".join(calls)), Answers(upstream_on_airflow=True), airflow=version)
    names = [f"case_{number}" for number in range(len(WAITS))]
    for name, conversion in zip(names, conversions, strict=True):
        (tmp_path / f"{name}.py").write_text(conversion.snippet(name).code)
    (tmp_path / "create_blocks.py").write_text(blocks_script([each.flow for each in conversions], ""))
    with airflow_server(version, tmp_path / "airflow") as connection:
        environment = prefect.environment(tmp_path / "home", AIRFLOW_CONN_AIRFLOW_API=json.dumps(connection))
        command = [sys.executable, "-c", RUN_ALL, *names]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-5000:]
    assert json.loads(done.stdout.splitlines()[-1]) == [*WAITS.values(), "HTTPError"], done.stderr[-5000:]
