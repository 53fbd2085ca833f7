"""Each input in trials.py, through `sensor-advisor convert --out` and through `sensor-advisor serve`, under caps.

    python -m benchmarks.limits [WORDS]

WORDS picks the trials whose titles hold them. Memory is the peak of the sum over all the processes involved.
"""

import html
import json
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil
import requests

from benchmarks.pages import Visitor
from benchmarks.speed import ADVISOR
from benchmarks.trials import OUTSIDE, TRIALS, Trial, dag
from tests.site.served import served, wait_for

MEGABYTES = 2_000
SLACK = 3  # processes are ended at this many times a trial's seconds
BYSTANDER_SECONDS = 5
BAIT = dag(path="'outside'")


class Answer(NamedTuple):
    sensors: int
    errors: str


class Wrong(Exception):
    pass


class Caps(threading.Thread):
    """Watches the processes that this one has started, and ends them past a cap."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.started, self.seconds, self.peak, self.done = time.monotonic(), seconds, 0.0, threading.Event()

    def run(self) -> None:
        while not self.done.wait(0.05):
            with suppress(psutil.NoSuchProcess):
                processes = psutil.Process().children(recursive=True)
                self.peak = max(self.peak, sum(each.memory_info().rss for each in processes) / 1e6)
                if self.peak > MEGABYTES or time.monotonic() - self.started > self.seconds:
                    for each in processes:
                        each.kill()


def history(rows: int) -> bytes:
    """One row in ten is the sensor's."""
    run = b"d,%s,2024-01-01 06:00:00+00,2024-01-01 06:01:00+00,60,success\n"
    ten = run % b"wait" + run % b"load" * 9
    return b"dag_id,task_id,start_date,end_date,duration,state\n" + ten * (rows // 10) + run % b"load" * (rows % 10)


def by_command(trial: Trial, source: str | bytes, scratch: Path) -> Answer:
    given = scratch / ("dag.py" if isinstance(source, str) else "dags.zip")
    given.write_bytes(source.encode() if isinstance(source, str) else source)
    (scratch / OUTSIDE).write_text(BAIT)
    command = [ADVISOR, "convert", given.name, "--json", "--out", "out", "--airflow", "2"]
    if trial.history_rows:
        (scratch / "history.csv").write_bytes(history(trial.history_rows))
        command += ["--history", "history.csv"]
    ended = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
    if ended.stderr or ended.returncode not in (0, 1):
        raise Wrong(f"exit {ended.returncode}: {ended.stderr[-200:]}")
    document = json.loads(ended.stdout)
    if (scratch / OUTSIDE).read_text() != BAIT or any("outside" in each["code"] for each in document["sensors"]):
        raise Wrong("it reached outside its input")
    if bool(document["errors"]) != bool(ended.returncode):
        raise Wrong(f"exit {ended.returncode}, with {len(document['errors'])} errors")
    if document["sensors"] and not document["errors"]:
        compile((scratch / "out/flows/d.py").read_text(), "d.py", "exec")
    return Answer(len(document["sensors"]), " ".join(error["message"] for error in document["errors"]))


def problems_on(page: requests.Response) -> str:
    if page.status_code >= 500:
        raise Wrong(f"HTTP {page.status_code} from {page.url}")
    notices = re.findall(r'class="notice error"(.*?)</(?:div|details|p)>\s*(?!\s*</?li)', page.text, re.DOTALL)
    return html.unescape(re.sub(r"(?:<[^>]*>|\s)+", " ", " ".join(notices) or ("" if page.ok else page.text)))


def by_site(trial: Trial, source: str | bytes, url: str) -> Answer:
    visitor = Visitor(url)
    field = ("source", (None, source)) if isinstance(source, str) else ("files", ("dags.zip", source))
    page = visitor.submit(url, {}, files=[field])
    while "<progress" in page.text and "/uploads/" in page.url:
        time.sleep(0.2)
        page = visitor.get(page.url)
    errors = problems_on(page)
    if not page.ok or "/uploads/" in page.url:
        return Answer(0, errors)
    project = url + re.findall(r"/projects/[0-9a-f-]{36}/", page.text)[0]
    if trial.history_rows:
        sent = {"history": ("history.csv", history(trial.history_rows))}
        errors += problems_on(visitor.submit(f"{project}waiting/", {}, files=sent))
    for path in ("", "order/", "export.zip"):
        visitor.get(project + path).raise_for_status()
    _heading, *rows = visitor.get(f"{project}sensors.csv").text.splitlines()
    return Answer(len(rows), errors)


def beside_a_bystander(trial: Trial, source: str | bytes, url: str) -> Answer:
    """Someone else converts a small DAG, again and again, and once more afterwards."""
    bystander = Visitor(url)
    with ThreadPoolExecutor(1) as thread:
        answer, over = thread.submit(by_site, trial, source, url), False
        while not over:
            time.sleep(0.3)
            over, started = answer.done(), time.monotonic()
            bystander.paste(dag()).raise_for_status()
            if (waited := time.monotonic() - started) > BYSTANDER_SECONDS:
                raise Wrong(f"someone else waited {waited:.0f} s")
        return answer.result()


def outcome(trial: Trial, answer: Answer) -> str:
    if trial.refusal and trial.refusal in answer.errors:
        return f'refused: "{trial.refusal}"'
    if not trial.refusal and answer == (trial.sensors, ""):
        return "converted"
    raise Wrong(f"{answer.sensors} sensors, and {answer.errors[:200] or 'no error'}")


def attempt(way: str, trial: Trial, run: Callable[..., Answer], place: Path | str) -> bool:
    source = trial.make()
    caps = Caps(trial.seconds * SLACK)
    caps.start()
    try:
        said = outcome(trial, run(trial, source, place))
    except (Wrong, requests.RequestException, SyntaxError, RecursionError) as error:
        said = f"WRONG: {error}"
    finally:
        caps.done.set()
    seconds = time.monotonic() - caps.started
    if seconds > trial.seconds or caps.peak > MEGABYTES:
        said = f"WRONG: past {trial.seconds} s or {MEGABYTES:,} MB; {said}"
    print(f"{way:<8}{trial.title:<40}{seconds:5.1f} s {caps.peak:5.0f} MB  {said}", flush=True)
    return not said.startswith("WRONG")


def main(words: str = "") -> None:
    trials, right = [trial for trial in TRIALS if words in trial.title], []
    for trial in trials:
        with TemporaryDirectory() as scratch:
            right.append(attempt("convert", trial, by_command, Path(scratch)))
    while trials:  # one site takes them all, unless one goes wrong
        with TemporaryDirectory() as scratch, served(Path(scratch), ANONYMOUS_CONVERSIONS=0) as (url, _):
            wait_for(lambda url=url: Visitor(url).paste(dag()).ok)
            while trials:
                right.append(attempt("serve", trials.pop(0), beside_a_bystander, url))
                if not right[-1]:
                    break
    print(f"{sum(right)} of {len(right)} were right.")
    sys.exit(not (right and all(right)))


if __name__ == "__main__":
    main(*sys.argv[1:])
