import io
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from advisor.limits import Refused
from advisor.reading import pool, pool_process
from advisor.reading.intake import from_paste, from_paths, from_streams

SAMPLES = Path(__file__).parents[1] / "samples"
PADDING = f"# {'-' * 400_000}\n"  # makes an upload a large one


def sensor(task_id, filepath="'x'"):
    return (
        f"from airflow.sensors.filesystem import FileSensor\ns = FileSensor(task_id={task_id!r}, filepath={filepath})\n"
    )


def upload_of(files):
    return from_streams((f"dags/{path}", io.BytesIO(text.encode())) for path, text in files.items())


def task_ids(reading):
    return [task.task_id for _, task in reading.sensors()]


def arguments(reading):
    return {task.task_id: {name: value.data for name, value in task.arguments.items()} for _, task in reading.sensors()}


@pytest.fixture
def children(monkeypatch):
    """A pool of the test's own."""
    own = pool_process.Children()
    monkeypatch.setattr(pool, "children", own)
    yield own
    own.shut_down()


def test_the_pasted_samples_give_every_sensor_with_its_values():
    blog = pool.read(from_paths([SAMPLES / "pasted_from_a_blog.txt"]))
    assert [(dag.dag_id, task.line) for dag, task in blog.sensors()] == [("tide_tables", 10), ("tide_tables", 19)]
    assert arguments(blog)["tides_online"].items() >= {"endpoint": "tables/today", "timeout": 20, "retries": 1}.items()
    assert arguments(blog)["ports_listed"].items() >= {"filepath": "ports.csv", "poke_interval": 5}.items()
    assert blog.airflow.version == "2"

    chat = pool.read(from_paste((SAMPLES / "pasted_from_chat.txt").read_text()))
    expected = {"bucket_name": "landing", "bucket_key": "manifest.csv", "timeout": 3600}
    assert arguments(chat)["manifest_landed"].items() >= expected.items()
    assert [(finding.level, finding.file) for finding in chat.findings] == [("info", "pasted.py")] * 3
    assert chat.repaired[0].text.split("\n")[3] == "manifest = S3KeySensor("


def test_clean_source_is_not_repaired():
    reading = pool.read(from_paste(sensor("a")))
    assert (task_ids(reading), reading.repaired, reading.findings, reading.errors) == (["a"], (), (), ())


def test_an_imported_module_is_repaired_too_and_an_ignored_one_can_be_imported():
    files = {
        "a.py": "from lib.paths import PATH\n" + sensor("a", "PATH"),
        "lib/paths.py": "PATH = “in.csv”\n",
        "lib/old.py": sensor("old") + "DAG('old', schedule_interval=None)",
        "lib/broken.py": "def (",
        ".airflowignore": "lib",
    }
    reading = pool.read(upload_of(files))
    assert arguments(reading)["a"]["filepath"] == "in.csv"
    assert (task_ids(reading), reading.errors, reading.airflow) == (["a"], (), None)


def test_secrets_become_blocks_and_appear_nowhere():
    source = 'TOKEN = "s3cr3t-Value"\nHttpSensor(task_id="a", endpoint="{{ ds }}?token=0ther-One",\n'
    reading = pool.read(from_paste(source + '    headers={"Authorization": f"Bearer {TOKEN}"})'))
    [(dag, task)] = reading.sensors()
    assert "s3cr3t-Value" not in repr(reading) and "0ther-One" not in repr(reading)
    for value in (task.arguments["endpoint"].rendered, task.arguments["headers"]):
        parts = [value, *(definition for definition in dag.definitions if definition.name in value.names)]
        assert any("Secret.load(" in part.code and part.findings[-1].level == "review" for part in parts)
        assert not any("__secret_" in part.code for part in parts)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def broken(:\n", "Syntax error"),
        ("x = " + " >> ".join("a" * 20_000), "2,000"),
        ("x = " + "[" * 20_000 + "]" * 20_000, "100"),
        # Inside an f-string the check on the text does not see it, and libcst overflows its stack.
        ("x = f'{" + "[" * 100_000 + "]" * 100_000 + "}'", "too deeply"),
    ],
    ids=["syntax", "chained", "nested", "crash"],
)
def test_a_bad_file_is_lost_alone(source, cause):
    reading = pool.read(upload_of({"a.py": sensor("a"), "bad.py": sensor("bad") + source, "c.py": sensor("c")}))
    [error] = reading.errors
    assert (error.file, cause in error.message, task_ids(reading)) == ("dags/bad.py", True, ["a", "c"])


def test_the_longest_allowed_chain_is_read():
    assert task_ids(pool.read(from_paste(sensor("a") + " >> ".join(["s"] + ["t"] * 1999)))) == ["a"]


SLOW = sensor("slow") + "x = [1, 2, 3]\n" * 100_000  # takes libcst many times the cap below


def test_a_file_past_the_time_cap_is_lost_alone(children, monkeypatch):
    monkeypatch.setattr(pool_process, "SECONDS_PER_FILE", 0.5)
    reading = pool.read(upload_of({"a.py": sensor("a"), "slow.py": SLOW, "z.py": sensor("z")}))
    [error] = reading.errors
    assert (error.file, "too long" in error.message, task_ids(reading)) == ("dags/slow.py", True, ["a", "z"])


def test_an_upload_whose_tasks_outgrow_the_limit_together_is_refused(monkeypatch):
    monkeypatch.setattr("advisor.limits.UPLOAD_READING_BYTES", 500_000)
    files = {f"{number}.py": sensor("wait", "'a' * 90_000") for number in range(3)}

    assert task_ids(pool.read(upload_of({"0.py": files["0.py"]}))) == ["wait"]
    with pytest.raises(Refused, match="Send it in parts"):
        pool.read(upload_of(files))


def test_an_upload_of_slow_files_is_given_up(children, monkeypatch):
    monkeypatch.setattr(pool_process, "SECONDS_PER_FILE", 0.5)
    monkeypatch.setattr(pool, "_MOST_TIMEOUTS", 2)
    with pytest.raises(Refused, match="given up"):
        pool.read(upload_of({f"{number}.py": SLOW for number in range(3)}))


def test_a_file_past_the_memory_cap_is_lost_alone(children, monkeypatch):
    monkeypatch.setattr(pool_process, "MEMORY_BYTES", 700_000_000)
    reading = pool.read(upload_of({"a.py": sensor("a"), "slow.py": SLOW}))
    [error] = reading.errors
    assert (error.file, "memory" in error.message, task_ids(reading)) == ("dags/slow.py", True, ["a"])


def test_a_child_that_is_killed_while_idle_costs_nothing(children):
    pool.read(from_paste(sensor("a")))
    with children.borrow(large=False, files=1) as [child]:
        pass
    os.kill(child.process.pid, signal.SIGKILL)
    child.process.wait()
    assert task_ids(pool.read(from_paste(sensor("b")))) == ["b"]


def test_threads_each_get_their_own_reading():
    names = [f"task_{number}" for number in range(24)]
    with ThreadPoolExecutor(12) as threads:
        readings = list(threads.map(lambda name: pool.read(from_paste(sensor(name))), names))
    assert [task_ids(reading) for reading in readings] == [[name] for name in names]


@contextmanager
def paused_large_upload(files):
    """Holds the upload after its first file. Gives its future and its progress calls."""
    started, may_go_on, calls = threading.Event(), threading.Event(), []

    def progress(done, total):
        calls.append((done, total))
        started.set()
        may_go_on.wait(300)

    with ThreadPoolExecutor(1) as thread:
        future = thread.submit(pool.read, upload_of(files | {"padding.py": PADDING}), progress)
        try:
            assert started.wait(300)
            yield future, calls
        finally:
            may_go_on.set()


def test_a_paste_does_not_wait_for_a_large_upload():
    names = [f"task_{number:02}" for number in range(20)]
    with paused_large_upload({f"{name}.py": sensor(name) for name in names}) as (large, calls):
        assert task_ids(pool.read(from_paste(sensor("paste")))) == ["paste"]
        assert not large.done()
    assert task_ids(large.result()) == names
    assert calls == [(done, 20) for done in range(1, 21)]


@pytest.mark.parametrize("padding", ["", PADDING], ids=["small", "large"])
def test_a_caller_that_gives_up_leaves_the_pool_usable(padding):
    def cancel(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pool.read(upload_of({f"{name}.py": sensor(name) + padding for name in "abc"}), cancel)
    assert task_ids(pool.read(from_paste(sensor("next")))) == ["next"]


def test_nothing_is_run_or_imported_from_the_working_directory(children, tmp_path, monkeypatch):
    side_effect = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    for name in ("msgspec.py", "libcst.py"):
        (tmp_path / name).write_text(side_effect)
    (tmp_path / "dag.py").write_text(f"import libcst\n{side_effect}{sensor('a')}")
    monkeypatch.chdir(tmp_path)
    assert task_ids(pool.read(from_paths([Path()]))) == ["a"]
    assert not (tmp_path / "ran").exists()
