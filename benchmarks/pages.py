"""The site under `sensor-advisor serve` with default settings. Times are the server's own, from Server-Timing."""

import re
import resource
import sqlite3
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import requests

from benchmarks import estates
from tests.site.samples import zip_of
from tests.site.served import served, wait_for

PEOPLE = 50


class Visitor(requests.Session):
    def __init__(self, url: str) -> None:
        super().__init__()
        self.url = url
        self.get(url)

    def submit(self, url: str, form: dict[str, str], **options: Any) -> requests.Response:
        return self.post(url, {"csrfmiddlewaretoken": self.cookies["csrftoken"], **form}, **options)

    def paste(self, source: str) -> requests.Response:
        return self.submit(self.url, {"source": source})

    def answer(self, page: requests.Response, pattern: str) -> requests.Response:
        return self.submit(f"{page.url}answer/", {"pattern": pattern}, headers={"HX-Request": "true"})

    def upload(self, files: dict[str, str]) -> str:
        return self.submit(self.url, {}, files={"files": ("dags.zip", zip_of(files))}).url

    def inventory_after(self, job: str) -> requests.Response:
        page: requests.Response = wait_for(lambda: "/projects/" in (got := self.get(job)).url and got, seconds=600)
        return page


class Timing(NamedTuple):
    milliseconds: float
    queries: int

    def __str__(self) -> str:
        return f"{self.milliseconds:.0f} ms, {self.queries} queries"


def timing(response: requests.Response) -> Timing:
    """With the redirects before it."""
    response.raise_for_status()
    figures = [re.findall(r"=([\d.]+)", each.headers["Server-Timing"]) for each in (*response.history, response)]
    return Timing(sum(float(taken) for taken, _ in figures), sum(int(queries) for _, queries in figures))


def p95(responses: list[requests.Response]) -> str:
    times = [timing(response).milliseconds for response in responses]
    return f"{statistics.quantiles(times, n=20)[-1]:.0f} ms at the 95th percentile"


def clicks(visitor: Visitor, snippet: str) -> None:
    pages = [visitor.paste(snippet.replace("day.csv", f"{number}.csv")) for number in range(65)][5:]
    print(f"Paste to first result: {p95(pages)}")
    patterns = cycle(("reschedule", "event", "suspend"))
    answers = [visitor.answer(page, pattern) for page, pattern in zip(pages, patterns, strict=False)]
    print(f"An answer to new code: {p95(answers)}")


def crowd(visitor: Visitor, snippet: str) -> None:
    def visit(_: int) -> list[int]:
        person = Visitor(visitor.url)
        page = person.paste(snippet)
        patterns = islice(cycle(("reschedule", "event")), 4)
        return [page.status_code, *(person.answer(page, pattern).status_code for pattern in patterns)]

    job, started = visitor.upload(estates.repository(1500)), time.perf_counter()
    with ThreadPoolExecutor(PEOPLE) as people:
        statuses = [status for visited in people.map(visit, range(PEOPLE)) for status in visited]
    failed = sum(status != 200 for status in statuses)
    visitor.inventory_after(job)
    took = time.perf_counter() - started
    print(
        f"{PEOPLE} people during an upload of 6,000 sensors ({took:.0f} s): {failed} of {len(statuses)} requests failed"
    )


def forecasts_in(database: Path) -> int:
    with closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection:
        return int(connection.execute("SELECT COUNT(*) FROM estate_derived WHERE kind = 'forecasts'").fetchone()[0])


def estate(visitor: Visitor, files: dict[str, str], database: Path) -> dict[str, object]:
    def answer(pattern: str, query: str = "") -> Timing:
        form = {"pattern": pattern, "everyone": "on"}
        return timing(visitor.submit(f"{inventory}together/{query}", form, allow_redirects=False))

    def slowest(path: str) -> Timing:
        return max(timing(visitor.get(inventory + path)) for _ in range(6))

    earlier, started = forecasts_in(database), time.perf_counter()
    first = visitor.inventory_after(visitor.upload(files))
    inventory, shown = first.url, time.perf_counter()
    rows: dict[str, object] = {
        "Upload to inventory": f"{shown - started:.1f} s",
        "First inventory": timing(first),
        "First Half-way view": timing(visitor.get(f"{inventory}halfway/")),
        "One answer for all, straight after the upload": answer("poll"),
    }
    wait_for(lambda: forecasts_in(database) > earlier, seconds=600)
    rows["Inventory to forecast made"] = f"{time.perf_counter() - shown:.1f} s"
    return rows | {
        "Inventory, the slowest of six": slowest(""),
        "Filter, the slowest of six": slowest("?class=ExternalTaskSensor&q=1"),
        "Graph, the slowest of six": slowest("order/"),
        "One answer for every ExternalTaskSensor": answer("event", "?class=ExternalTaskSensor"),
        "One answer for all": answer("reschedule"),
        "First inventory after that": timing(visitor.get(inventory)),
        "First findings after that": timing(visitor.get(f"{inventory}findings/")),
    }


def measure(scratch: Path, snippet: str, folder: Path | None = None) -> None:
    """Call before any other child process is started, since it reports the largest."""
    sources = {f"{dags * estates.SENSORS_PER_DAG:,} sensors": estates.repository(dags) for dags in (150, 1500)}
    if folder:
        sources[folder.name] = {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.py")}
    with served(scratch) as (url, output):
        clicks(Visitor(url), snippet)
        for title, files in sources.items():
            print(f"With {title}:")
            for row, figure in estate(Visitor(url), files, scratch / "data" / "site.sqlite3").items():
                print(f"  {row}: {figure}")
        crowd(Visitor(url), snippet)
    print(f"Locked-database errors in the log: {output.read_text().count('database is locked')}")
    print(f"The site's largest process: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000:.0f} MB")
