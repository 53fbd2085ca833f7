"""The catalogue tells the truth, and each of its examples converts in every pattern."""

import subprocess
from pathlib import Path
from typing import get_args

import pytest
from ruff import find_ruff_bin

from advisor.catalogue import entries, with_table
from advisor.convert import snippets
from advisor.model import Answers, Pattern
from advisor.writing.export import export
from tests.converting import convert, read

PAGE = Path(__file__).parents[2] / "docs" / "sensors.md"
EXAMPLES = {f"example_{number}.py": entry for number, entry in enumerate(entries())}
CHOICES = [Answers(pattern=pattern) for pattern in get_args(Pattern)] + [Answers(pattern="event", event_form="wake")]


@pytest.fixture(scope="module")
def reading():
    return read({name: entry.example for name, entry in EXAMPLES.items()})


def test_the_docs_table_is_current():
    page = PAGE.read_text(encoding="utf-8")
    assert "`S3KeySensor`" in page
    assert page == with_table(page), "Run: python -m advisor.catalogue docs/sensors.md"


def test_most_official_sensors_are_native():
    official = [entry for entry in entries() if entry.official]
    assert len(official) == 161
    assert sum(entry.route == "native" for entry in official) >= 110


def test_each_example_converts_as_the_catalogue_says(reading):
    routes = {}
    for conversion in convert(reading, airflow="3"):
        for key, sensor in conversion.plan.sensors.items():
            needs_airflow = any(each.startswith("apache-airflow") for each in sensor.function.call.packages)
            manual = conversion.assess(key).status == "manual"
            route = "manual" if manual else "library" if needs_airflow else "native"
            routes[EXAMPLES[conversion.plan.dag.file].name] = route
    assert routes == {entry.name: entry.route for entry in entries()}


@pytest.mark.parametrize("answers", CHOICES, ids=lambda each: f"{each.pattern}-{each.event_form}")
def test_every_generated_file_compiles_with_no_undefined_or_unused_name(reading, answers, tmp_path):
    converted = convert(reading, answers, airflow="3")
    files = {path.replace("/", "_"): text for path, text in export(converted, {}).items() if path.endswith(".py")}
    sensors = [(conversion, key) for conversion in converted for key in conversion.plan.sensors]
    files |= {f"snippet_{listing.filename}": listing.code for listing in snippets(sensors)}
    assert len(files) > 2 * len(EXAMPLES)
    for name, text in files.items():
        compile(text, name, "exec")
        (tmp_path / name).write_text(text, encoding="utf-8")
    command = [find_ruff_bin(), "check", "--isolated", "--no-cache", "--select=F", "--output-format=concise"]
    checked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert checked.returncode == 0, checked.stdout
