"""Every sensor class and how it converts. `python -m advisor.catalogue docs/sensors.md` rewrites that page's table."""

import csv
import re
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from advisor.sensors import by_name
from advisor.sensors.family import Family
from advisor.sensors.library import official_facts
from advisor.sensors.library_paths import packages_for

Route = Literal["native", "library", "manual"]
SECTION = re.compile(r"(<!-- catalogue -->\n).*(<!-- end -->)", re.DOTALL)
OWN_CLASS = """from airflow.sensors.base import BaseSensorOperator


class RowsSensor(BaseSensorOperator):
    template_fields = ("path",)

    def __init__(self, path, least, **kwargs):
        super().__init__(**kwargs)
        self.path = path
        self.least = least

    def poke(self, context):
        rows = len(Path(self.path).read_text().splitlines()) if Path(self.path).exists() else 0
        self.log.info("%s of %s rows", rows, self.least)
        return rows >= self.least


RowsSensor(task_id="rates_filled", path="/srv/drop/{{ ds }}.csv", least=100, timeout=600)
"""
# Airflow's classes for these are private; people write the decorator.
WRITTEN_AS = {"DecoratedSensorOperator": "@task.sensor", "_DecoratedSFTPSensor": "@task.sftp_sensor"}


class Entry(NamedTuple):
    name: str
    provider: str
    official: bool  # one of the concrete sensors that Airflow 3 and its providers ship
    route: Route
    note: str
    proven_on: tuple[str, ...]  # the Airflow releases that its conversion was run against
    cases: int
    example: str


def rows_of(filename: str) -> dict[str, dict[str, str]]:
    lines = (Path(__file__).parent / "sensors" / filename).read_text(encoding="utf-8").splitlines()
    return {row["class"]: row for row in csv.DictReader(lines, delimiter="\t")}


def conversion_of(name: str, module: str) -> tuple[Route, str, str]:
    """The route, a note on it, and an example."""
    if name == "BaseSensorOperator":
        return "native", "Your own subclass stays as you wrote it.", OWN_CLASS
    if family := by_name().get(name):
        return "native", "", family.example
    facts = official_facts()[name]
    given = "".join(f'    {each}="my-{each.replace("_", "-")}",\n' for each in facts.required if each != "task_id")
    example = f'from {module} import {name}\n\n{name}(\n    task_id="wait",\n{given})\n'
    if facts.obstacle:
        return "manual", f"It {facts.obstacle}.", example
    return "library", f"Needs `{packages_for(module)[-1]}`.", example


def unlisted_provider(family: Family) -> str:
    if family.human:
        return "standard"
    return "truthound" if family.check.__module__.endswith(".truthound") else "older Airflow"


@cache
def entries() -> tuple[Entry, ...]:
    classes, proven = rows_of("official.tsv"), rows_of("proven.tsv")
    official = {name for name, row in classes.items() if row["shape"] != "abstract-base"}
    found = []
    for name in {*official, *by_name(), "BaseSensorOperator"}:
        row, proof = classes.get(name, {}), proven.get(name)
        route, note, example = conversion_of(name, row.get("module", ""))
        provider = row.get("provider") or unlisted_provider(by_name()[name])
        releases, cases = (tuple(proof["versions"].split(",")), int(proof["cases"])) if proof else ((), 0)
        shown = WRITTEN_AS.get(name, name)
        found.append(Entry(shown, provider, name in official, route, note, releases, cases, example))
    return tuple(sorted(found, key=lambda entry: entry.name.lower()))


def search(words: str) -> list[Entry]:
    """The entries that have every word somewhere in their name, provider or route."""
    wanted = words.lower().split()
    return [e for e in entries() if all(word in f"{e.name} {e.provider} {e.route}".lower() for word in wanted)]


def summary() -> str:
    official = [entry for entry in entries() if entry.official]
    routes = Counter(entry.route for entry in official)
    return (
        f"Of the {len(official)} sensors in Airflow and its providers, {routes['native']} convert natively, "
        f"{routes['library']} run as a library and {routes['manual']} need a person. "
        f"The conversions of {sum(bool(entry.cases) for entry in official)} were run against real Airflow."
    )


def with_table(page: str) -> str:
    lines = [summary(), "", "| Sensor | Provider | Converts | Run against Airflow |", "|---|---|---|---|"]
    for entry in entries():
        route = f"{entry.route}. {entry.note}" if entry.note else entry.route
        lines.append(f"| `{entry.name}` | {entry.provider} | {route} | {', '.join(entry.proven_on) or 'no'} |")
    return SECTION.sub(lambda match: match[1] + "\n".join(lines) + "\n" + match[2], page)


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(with_table(path.read_text(encoding="utf-8")), encoding="utf-8")
