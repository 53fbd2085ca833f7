"""Each speed target, measured in one run.

    python -m benchmarks.speed AIR2PHIN [FOLDER]

AIR2PHIN is that program's path. FOLDER is only read: it is uploaded too, and is the repository beside air2phin.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks import estates, pages

ADVISOR = Path(sys.executable).with_name("sensor-advisor")
SNIPPET = """\
from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor

S3KeySensor(task_id="landed", bucket_key="s3://landing/day.csv", poke_interval=300, timeout=7200)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process


def cost_of(*command: object, succeeds: tuple[int, ...] = (0,)) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in succeeds:
        sys.exit(f"{command} failed")
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1000)


def converting(source: Path, *options: object, rounds: int = 3) -> Cost:
    def once() -> Cost:
        with TemporaryDirectory() as out:
            cost = cost_of(ADVISOR, "convert", source, "--out", out, *options, succeeds=(0, 1))  # 1: a file unread
            if not Path(out, "prefect.yaml").exists():
                sys.exit(f"Nothing was converted in {source}")
            return cost

    return min(once() for _ in range(rounds))


def migrating(air2phin: str, source: Path, rounds: int) -> Cost:
    def once() -> Cost:
        with TemporaryDirectory() as scratch:  # it writes beside its input
            return cost_of(air2phin, "migrate", shutil.copytree(source, Path(scratch, "copy")))

    return min(once() for _ in range(rounds))


def written(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def main(air2phin: str, given: str | None = None) -> None:
    with TemporaryDirectory() as name:
        scratch = Path(name)
        pages.measure(scratch, SNIPPET, Path(given) if given else None)
        small, large = (written(scratch / str(dags), estates.repository(dags)) for dags in (150, 1500))
        snippet = written(scratch / "snippet", {"dag.py": SNIPPET})
        # 660 DAGs have as many lines as the largest public repository that was seen.
        repository = Path(given) if given else written(scratch / "660", estates.repository(660))
        inputs = (("A large repository", repository, 1), ("150 small DAGs", small, 1), ("One snippet", snippet, 5))
        for title, source, rounds in inputs:
            ours, theirs = converting(source).seconds, migrating(air2phin, source, rounds).seconds
            print(f"{title}: {ours:.2f} s, air2phin {theirs:.2f} s: {theirs / ours:.1f} times as fast")
        few, many = converting(small), converting(large, rounds=1)
        print(f"10 times the files and sensors: {many.seconds / few.seconds:.1f} times the time")
        print(f"6,000 sensors: {many.megabytes:.0f} MB")
        histories = written(scratch, {f"{rows}.csv": estates.history(150, rows) for rows in (100_000, 1_000_000)})
        short, long = (
            converting(small, "--history", histories / f"{rows}.csv", rounds=1) for rows in (100_000, 1_000_000)
        )
        print(f"10 times the history rows: {long.seconds / short.seconds:.1f} times the time")


if __name__ == "__main__":
    main(*sys.argv[1:])
