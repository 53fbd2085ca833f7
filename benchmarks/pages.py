"""The site under `sensor-advisor serve` with default settings. Times are the server's own, from Server-Timing."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from typing import Any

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

    def upload(self, dags: int) -> str:
        return self.submit(self.url, {}, files={"files": ("dags.zip", zip_of(estates.repository(dags)))}).url

    def inventory_after(self, job: str) -> str:
        return str(wait_for(lambda: "/projects/" in (url := self.get(job).url) and url, seconds=600))


def milliseconds(response: requests.Response) -> float:
    """With those of the redirects before it."""
    response.raise_for_status()
    return sum(float(each.headers["Server-Timing"].partition("dur=")[2]) for each in (*response.history, response))


def p95(times: list[float]) -> str:
    return f"{statistics.quantiles(times, n=20)[-1]:.0f} ms at the 95th percentile"


def clicks(visitor: Visitor, snippet: str) -> None:
    pages = [visitor.paste(snippet.replace("day.csv", f"{number}.csv")) for number in range(65)][5:]
    print(f"Paste to first result: {p95([milliseconds(page) for page in pages])}")
    patterns = cycle(("reschedule", "event", "suspend"))
    answers = [visitor.answer(page, pattern) for page, pattern in zip(pages, patterns, strict=False)]
    print(f"An answer to new code: {p95([milliseconds(answer) for answer in answers])}")


def crowd(visitor: Visitor, snippet: str) -> str:
    def visit(_: int) -> list[int]:
        person = Visitor(visitor.url)
        page = person.paste(snippet)
        patterns = islice(cycle(("reschedule", "event")), 4)
        return [page.status_code, *(person.answer(page, pattern).status_code for pattern in patterns)]

    job, started = visitor.upload(1500), time.perf_counter()
    with ThreadPoolExecutor(PEOPLE) as people:
        statuses = [status for visited in people.map(visit, range(PEOPLE)) for status in visited]
    failed = sum(status != 200 for status in statuses)
    inventory = visitor.inventory_after(job)
    took = time.perf_counter() - started
    print(
        f"{PEOPLE} people during an upload of 6,000 sensors ({took:.0f} s): {failed} of {len(statuses)} requests failed"
    )
    return inventory


def estate(visitor: Visitor, inventory: str) -> None:
    for title, path in (("Inventory", ""), ("Filter", "?class=SqlSensor&q=pipeline_1"), ("Graph", "order/")):
        times = [milliseconds(visitor.get(inventory + path)) for _ in range(6)]
        print(f"{title} with 6,000 sensors: {statistics.median(times):.0f} ms, the slowest {max(times):.0f} ms")
    for title, query in (("a quarter of them", "?class=SqlSensor"), ("all of them", "")):
        answered = visitor.submit(f"{inventory}together/{query}", {"pattern": "reschedule"}, allow_redirects=False)
        print(f"One answer for {title}: {milliseconds(answered):.0f} ms")


def measure(scratch: Path, snippet: str) -> None:
    with served(scratch) as (url, output):
        clicks(Visitor(url), snippet)
        lead = Visitor(url)
        estate(lead, crowd(lead, snippet))
    print(f"Locked-database errors in the log: {output.read_text().count('database is locked')}")
