"""How many sensor sites in a folder of repositories are `ready`, `review` and `manual`, and why.

    python benchmarks/statuses.py FOLDER SITES.tsv [--causes] [--only TEXT]

FOLDER and the table are as for corpus.py. A site takes the worst status of its tasks. One that was not found counts
as `manual`, unless .airflowignore hides its file. Each export, whole flow and snippet is compiled and checked with
ruff, and never run. Ruff may find only such faults as the users' own code had, and no unused or undefined name.
"""

import argparse
import ast
import csv
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from ruff import find_ruff_bin

from advisor.convert import Conversion, conversions, snippets
from advisor.lifting import bound_name
from advisor.linting import formatted
from advisor.model import Assessment, Target
from advisor.reading import intake, pool
from advisor.reading.tidying import REASONS
from advisor.writing.export import export

GENERATED = "mozilla+bigquery-etl"
STATUSES = ("ready", "review", "manual")
LEAST_READY, MOST_MANUAL = 0.70, 0.08
# For a repository whose source does not settle its version.
FALLBACK_VERSION = "2"


def worst_by_site(converted: list[Conversion]) -> dict[tuple[str, int], Assessment]:
    sites: dict[tuple[str, int], list[Assessment]] = defaultdict(list)
    for conversion in converted:
        for sensor in conversion.plan.dag.sensors:
            sites[sensor.file, sensor.line].append(conversion.assess(sensor.key))
    return {site: max(found, key=lambda each: STATUSES.index(each.status)) for site, found in sites.items()}


def alone(converted: list[Conversion]) -> dict[str, str]:
    """Each whole flow and each snippet, as the site shows them."""
    sensors = [(each, key) for each in converted for key in each.plan.sensors]
    files = {f"snippet_{number}/{each.filename}": each.code for number, each in enumerate(snippets(sensors))}
    wholes = formatted([each.draft(each.flow).code for each in converted])
    return files | {f"whole/{each.filename}": code for each, code in zip(converted, wholes, strict=True)}


def lint(files: dict[str, str], copied: set[str]) -> list[str]:
    """What ruff's F rules find, syntax errors included. The user's own modules, copied as they are, are left out."""
    with TemporaryDirectory() as folder:
        for path in (each for each in files if each.endswith(".py") and each not in copied):
            compile(files[path], path, "exec")
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_text(files[path], encoding="utf-8")
        command = [find_ruff_bin(), "check", "--isolated", "--no-cache", "-q", "--select=F", "--output-format=concise"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout.splitlines()


def in_users_code(complaint: str, files: dict[str, str], converted: list[Conversion]) -> bool:
    """Whether it is about a line of a definition that was carried over as written."""
    path, line = complaint.split(":")[:2]
    own = {d.name for each in converted if Path(path).name == each.filename for d in each.plan.dag.definitions}
    nodes = (each for each in ast.parse(files[path]).body if each.lineno <= int(line) <= (each.end_lineno or 0))
    return any(getattr(each, "name", bound_name(each)) in own for each in nodes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sites", type=Path)
    parser.add_argument("--causes", action="store_true", help="list the findings, and each of ruff's complaints")
    parser.add_argument("--only", default="", help="only repositories with this in their name")
    options = parser.parse_args()
    expected = defaultdict(set)
    with options.sites.open(encoding="utf-8", newline="") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            expected[row["repo"].replace("/", "+")].add((row["path"], int(row["line"])))
    total, ours, theirs, written, hidden = Counter[str](), Counter[str](), Counter[str](), 0, 0
    for name in sorted(each for each in expected if each != GENERATED and options.only in each):
        reading = pool.read(intake.from_paths([options.folder / name]))
        version = reading.airflow.version if reading.airflow else FALLBACK_VERSION
        converted = conversions(reading, {}, Target(airflow=version))
        found = worst_by_site(converted)
        ignored = {each.file for each in reading.findings if ".airflowignore" in each.message}
        live = {site for site in expected[name] if site in found or site[0] not in ignored}
        hidden += len(expected[name] - live)
        counts = Counter[str](found[site].status if site in found else "manual" for site in live)
        files = export(converted, reading.modules) | alone(converted)
        complaints = lint(files, set(reading.modules))
        total += counts
        written += sum(path.endswith(".py") and path not in reading.modules for path in files)
        for complaint in complaints:
            (theirs if in_users_code(complaint, files, converted) else ours)[complaint.split()[1]] += 1
        print(f"{name:45} Airflow {version:6}", *(f"{counts[each]:3} {each}" for each in STATUSES), len(complaints))
        if options.causes:
            findings = (each for site in expected[name] & found.keys() for each in found[site].findings)
            causes = Counter(f"{each.level}: {each.message}" for each in findings if each.level != "info")
            print(*(f"    {count:3} {cause}" for cause, count in causes.most_common()), *complaints, sep="\n")
    sites = total.total()
    print(f"{sites} sites:", ", ".join(f"{total[each]} {each} ({total[each] / sites:.1%})" for each in STATUSES))
    print(f"{hidden} more sites are in files that .airflowignore hides.")
    print(f"{written} files compile. ruff, in generated code: {dict(ours)}; in the users' own: {dict(theirs)}")
    unclean = bool(ours or theirs.keys() & REASONS.keys())
    return int(total["ready"] < LEAST_READY * sites or total["manual"] > MOST_MANUAL * sites or unclean)


if __name__ == "__main__":
    sys.exit(main())
