"""Sensors on Airflow 1.8's SSH classes, on real Prefect, with the `ssh` program and a server that runs commands."""

import asyncio
import json
import os
import subprocess
import sys

import pytest

from advisor.writing.setup import blocks_script
from tests.converting import convert, read
from tests.services.sftp import sftp_server

SOURCE = """
import subprocess
from datetime import timedelta
from time import sleep

from airflow import DAG
from airflow.contrib.hooks import SSHHook
from airflow.contrib.operators.ssh_execute_operator import SSHExecuteOperator, SSHTempFileContent
from airflow.exceptions import AirflowSensorTimeout
from airflow.models import BaseOperator
from airflow.operators.python_operator import PythonOperator
from airflow.utils.decorators import apply_defaults

class QueueSensor(SSHExecuteOperator):
    def __init__(self, ssh_hook, bash_command, looks=3, *args, **kwargs):
        super(SSHExecuteOperator, self).__init__(*args, **kwargs)
        self.hook, self.bash_command, self.looks = ssh_hook, bash_command, looks

    def poke(self, path):
        process = self.hook.Popen(["-q", "bash", path], stdout=subprocess.PIPE, env={"LANG": "C"})
        return process.communicate()[0].decode().strip()

    def execute(self, context):
        with SSHTempFileContent(self.hook, self.bash_command, self.task_id) as path:
            for look in range(self.looks):
                if answer := self.poke(path):
                    context["ti"].xcom_push(key="return_value", value=[answer, look, self.hook._host_ref()])
                    return
                sleep(0.01)
        raise AirflowSensorTimeout("Still in the queue")

class LastLineSensor(SSHExecuteOperator):
    def execute(self, context):
        while (line := super().execute(context)) == "waiting":
            sleep(0.01)
        return line

def report(ti, **context):
    with open("report", "w") as file:
        file.write(repr([ti.xcom_pull("late"), ti.xcom_pull("last_line")]))

with DAG("batch", schedule_interval=None, default_args={"looks": 1, "xcom_push": True}):
    hook = SSHHook(conn_id="login_node")
    LATE = "echo >> late; if [ $(wc -l < late) = 3 ]; then echo 'año {{ ds }}'; fi"
    LAST = "echo first; [ -e seen ] && echo over || echo waiting; touch seen"
    [
        QueueSensor(task_id="late", ssh_hook=hook, bash_command=LATE),
        LastLineSensor(task_id="last_line", ssh_hook=hook, bash_command=LAST + " # {{ ds }}\\necho -n {{ ds }} > day"),
    ] >> PythonOperator(task_id="report", python_callable=report, provide_context=True)
    QueueSensor(task_id="never", ssh_hook=hook, bash_command="echo >> never", looks=2)
    LastLineSensor(
        task_id="broken", ssh_hook=hook, bash_command="echo >> broken; exit 3", retries=1, retry_delay=timedelta(0)
    )
"""
RUN = """
import batch, create_blocks
assert create_blocks.main([]) == []
print("Ended as", batch.batch("2024-03-09T00:00:00Z", return_state=True).name)
"""


def shell_in(folder):
    async def run(process):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        settings = {"PATH": os.defpath, "TMPDIR": str(folder / "tmp")}
        command = await asyncio.create_subprocess_shell(process.command, cwd=folder, env=settings, **pipes)
        output, errors = await command.communicate((await process.stdin.read()).encode())
        process.stdout.write(output.decode())
        process.stderr.write(errors.decode())
        process.exit(command.returncode)

    return run


@pytest.fixture(scope="module")
def conversion():
    return convert(read(SOURCE), airflow="1.10")[0]


@pytest.fixture(scope="module")
def ran(conversion, prefect, tmp_path_factory):
    """The worker's folder, the host's, and what the run printed."""
    worker, host = tmp_path_factory.mktemp("worker"), tmp_path_factory.mktemp("host")
    (host / "tmp").mkdir()
    (worker / "batch.py").write_text(conversion.whole_flow().code)
    (worker / "create_blocks.py").write_text(blocks_script([conversion.flow], ""))
    with sftp_server(shell_in(host)) as server:
        server.client_key.write_private_key(worker / "key")
        (worker / "key").chmod(0o600)
        saved = server.connection(None, host_key=None, no_host_key_check=True, key_file=str(worker / "key"))
        settings = prefect.environment(
            worker / "home", AIRFLOW_CONN_LOGIN_NODE=json.dumps(saved | {"conn_type": "ssh"})
        )
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 600}
        done = subprocess.run([sys.executable, "-c", RUN], cwd=worker, env=settings, check=False, **options)
    assert done.returncode == 0, done.stderr[-5000:]
    return worker, host, done.stdout + done.stderr


def test_it_needs_no_airflow_and_admits_what_was_not_compared(conversion):
    for key in conversion.plan.sensors:
        assessment = conversion.assess(key)
        assert assessment.status == "review"
        assert any("not compared with Airflow 1.8" in each.message for each in assessment.findings)
    assert "from airflow" not in conversion.whole_flow().code


def test_results_reach_the_next_task(ran):
    worker, host, printed = ran
    assert (worker / "report").exists(), printed
    assert (worker / "report").read_text() == repr([["año 2024-03-09", 2, "courier@127.0.0.1"], "over"])
    assert (host / "day").read_text() == "2024-03-09"


def test_a_timeout_and_a_failed_script_fail_their_tasks(ran):
    _, host, printed = ran
    assert [len((host / name).read_text()) for name in ("never", "broken")] == [2, 2]
    assert "Still in the queue" in printed and "ended with status 3" in printed
    assert "Ended as Failed" in printed


def test_no_script_is_left_on_the_host(ran):
    assert list((ran[1] / "tmp").iterdir()) == []
