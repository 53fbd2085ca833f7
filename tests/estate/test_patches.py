import subprocess
from textwrap import dedent, indent

import pytest

from advisor.estate.patches import offers
from advisor.model import Target
from advisor.reading import intake, pool
from tests.estate.patching import patch_folder

TOP = """\
from datetime import datetime, timedelta
from airflow import DAG
from airflow.decorators import task
from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor, S3KeysUnchangedSensor
from airflow.providers.common.sql.sensors.sql import SqlSensor
from airflow.providers.http.sensors.http import HttpSensor
from airflow.sensors.base import BaseSensorOperator
from airflow.sensors.date_time import DateTimeSensor
from airflow.sensors.external_task import ExternalTaskSensor
from airflow.sensors.python import PythonSensor
from vendor.sensors import VendorSensor
"""
S3 = 'S3KeySensor(task_id="wait", bucket_key="s3://a/b"{})'
SQL = 'SqlSensor(task_id="wait", conn_id="db", sql="SELECT 1"{})'
UPSTREAM = 'ExternalTaskSensor(task_id="wait", external_dag_id="other")'
PYTHON = 'PythonSensor(task_id="wait", python_callable=ready)'
CUSTOM = """
class Mine(BaseSensorOperator):
    def __init__(self, {}):
        super().__init__({})
    def poke(self, context):
        {}
Mine(task_id="wait")
"""


def dag(body):
    return (
        TOP + 'with DAG("d", schedule=None, start_date=datetime(2024, 1, 1)):\n' + indent(dedent(body), "    ") + "\n"
    )


def patched(folder, data, airflow="2", name="dag.py"):
    (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return patch_folder(folder, airflow), (folder / name).read_bytes()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (S3.format(""), S3.format(", deferrable=True")),
        (S3.format(", deferrable=False"), S3.format(", deferrable=True")),
        (SQL.format(', doc="größe", mode="poke"'), SQL.format(', doc="größe", mode="reschedule"')),
        (SQL.format("").replace('"', "'"), SQL.format(', mode="reschedule"').replace('"', "'")),
        (SQL.format(",\n    timeout=60,  # why\n"), SQL.format(',\n    timeout=60,  # why\n    mode="reschedule",\n')),
        (SQL.format(",\n    timeout=60  # why\n"), SQL.format(',\n    timeout=60,  # why\n    mode="reschedule"\n')),
        (SQL.format(",\n    timeout=(\n  60\n)"), SQL.format(',\n    timeout=(\n  60\n), mode="reschedule"')),
        (
            "@task.sensor(timeout=9)\ndef wait(): ...\nwait()",
            '@task.sensor(timeout=9, mode="reschedule")\ndef wait(): ...\nwait()',
        ),
        (
            'for n in "ab":\n    S3KeySensor(task_id=n, bucket_key=f"s3://a/{n}")',
            'for n in "ab":\n    S3KeySensor(task_id=n, bucket_key=f"s3://a/{n}", deferrable=True)',
        ),
    ],
)
def test_the_change_is_the_smallest_and_keeps_the_files_style(tmp_path, before, after):
    assert patched(tmp_path, dag(before))[1].decode() == dag(after)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip(),
        lambda text: text.rstrip(),
    ],
    ids=["CRLF", "BOM", "BOM, CRLF and no last newline", "no last newline"],
)
@pytest.mark.parametrize("shape", [str, dag], ids=["first line", "in a DAG"])
def test_it_applies_to_the_file_as_it_was_saved(tmp_path, save, shape):
    before, after = (shape(S3.format(f",\n    timeout=60,\n{more}") + "\n") for more in ("", "    deferrable=True,\n"))
    assert patched(tmp_path, save(before), name='my "best" dág.py')[1].decode() == save(after)


def test_it_applies_in_a_folder_within_a_repository(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "dags").mkdir()
    assert b"deferrable=True" in patched(tmp_path / "dags", dag(S3.format("")))[1]


def test_it_steps_around_masked_secrets(tmp_path):
    secret = 'headers={{"Authorization": "Bearer 9f8e7d6c5b4a3928"}}'
    call = "HttpSensor(\n  " + secret + ',\n  task_id="wait",\n  endpoint="a",\n{})'
    assert patched(tmp_path, dag(call.format("")))[1].decode() == dag(call.format("  deferrable=True,\n"))


@pytest.mark.parametrize(
    ("body", "airflow", "way"),
    [
        (UPSTREAM, "3", "deferrable"),
        (UPSTREAM, "2", "reschedule"),
        (UPSTREAM, None, "reschedule"),
        (S3.format(""), "2.4", "reschedule"),
        (S3.format(", soft_fail=True"), "3", "reschedule"),
        (S3.format(", check_fn=lambda files: True"), "3", "reschedule"),
        (SQL.format(", timeout=60, execution_timeout=timedelta(hours=1)"), "2", "reschedule"),
        (
            f"def ready():\n    found = []\n    found.append(datetime.now())\n    return found\n{PYTHON}",
            "2",
            "reschedule",
        ),
        (CUSTOM.format("**rest", "**rest", "return True"), "2", "reschedule"),
    ],
)
def test_it_defers_only_where_the_trigger_does_what_the_poke_did(tmp_path, body, airflow, way):
    offer = patched(tmp_path, dag(body), airflow)[0]["wait"]
    assert (offer.way, offer.reason) == (way, "")
    assert any("two triggerers" in line for line in offer.watch) == (way == "deferrable")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (dag('S3KeysUnchangedSensor(task_id="wait", bucket_name="a", prefix="b")'), "between checks"),
        (dag('VendorSensor(task_id="wait")'), "not known"),
        (dag(SQL.format(", execution_timeout=timedelta(hours=1)")), "just one check"),
        (dag(SQL.format(", exponential_backoff=True")), "backs off"),
        (dag("import os\n" + SQL.format(', mode=os.environ["MODE"]')), "worked out when the DAG loads"),
        (dag('MODE = "poke"\n' + SQL.format(", mode=MODE")), "somewhere else"),
        (dag('rest = {"timeout": 5}\n' + SQL.format(", **rest")), "`**` arguments"),
        (dag('DateTimeSensor(task_id="wait", target_time=datetime.now() + timedelta(hours=1))'), "load it again"),
        (dag(f"seen = []\ndef ready():\n    seen.append(1)\n    return len(seen) > 2\n{PYTHON}"), "between checks"),
        (dag(f"n = 0\ndef ready():\n    global n\n    n += 1\n    return n > 2\n{PYTHON}"), "between checks"),
        (dag(CUSTOM.format("**rest", "**rest", "self.seen = True")), "between checks"),
        (dag(CUSTOM.format("task_id", "task_id=task_id", "return True")), "may not pass one on"),
        (
            dag(
                'for n, soft in (("wait", True), ("b", False)):\n  '
                + S3.format(", soft_fail=soft").replace('"wait"', "n")
            ),
            "several",
        ),
        (
            dag('HttpSensor(task_id="wait", endpoint="a", headers={"Authorization": "Bearer 9f8e7d6c5b4a3928"})'),
            "secret",
        ),
        (dag(S3.format("")).replace("\n", "\r\n", 12), "mixed line endings"),
        (("# coding: latin-1\n# é\n" + dag(S3.format(""))).encode("latin-1"), "encoding"),
        (f"```python\n{dag(S3.format(''))}```\n", "repaired"),
    ],
    ids=range(17),
)
def test_what_is_not_safe_is_left_alone_with_the_reason(tmp_path, source, reason):
    found, data = patched(tmp_path, source)
    assert reason in found["wait"].reason
    assert data == (source if isinstance(source, bytes) else source.encode())


def test_a_paste_has_no_real_file_to_patch():
    upload = intake.from_paste(dag(S3.format("")))
    (offer,) = offers(pool.read(upload).dags, upload.files, (), Target())
    assert offer.edit is None and "pasted" in offer.reason


def test_a_sensor_that_holds_no_slot_needs_no_change(tmp_path):
    assert patched(tmp_path, dag(SQL.format(', mode="reschedule"')))[0] == {}
