"""MIGRATION.md: what is left for a person, in order."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from advisor.model import Level, SetupStep

if TYPE_CHECKING:
    from advisor.convert import Conversion

SECTIONS: dict[Level, str] = {"manual": "Write what could not be converted", "review": "Review the differences"}


def migration_notes(conversions: Sequence[Conversion], steps: Sequence[SetupStep]) -> str:
    sections = [(title, lines) for level, title in SECTIONS.items() if (lines := findings(conversions, level))]
    for step in steps:
        run = f"python {step.filename}" if step.filename and "/" not in step.filename else step.filename
        command = "pip install -r requirements.txt" if step is steps[0] else run or step.code
        sections.append((step.title, [plain(step.explanation), "", *(f"    {line}" for line in command.splitlines())]))
    tested = "Each wait runs with scripted answers: met, met just before its deadline, and never met."
    sections.append(("Run the tests", [tested, "", "    pytest tests"]))
    sections.append(("Pause the DAGs in Airflow", ["Once a flow runs as its DAG did, so that no work is done twice."]))
    numbered = [f"## {number}. {title}\n\n" + "\n".join(lines) for number, (title, lines) in enumerate(sections, 1)]
    return "\n\n".join(["# Migration steps", *numbered]) + "\n"


def findings(conversions: Sequence[Conversion], level: Level) -> list[str]:
    lines = []
    for conversion in conversions:
        tasks: dict[str, list[str]] = {}
        by_function = {each.name: conversion.findings_of(each) for each in conversion.flow.functions}
        by_function[conversion.plan.flow_function] = tuple(dict.fromkeys(conversion.plan.own.call.findings))
        for name, found in by_function.items():
            for finding in found:
                if finding.level == level:
                    tasks.setdefault(finding.message, []).append(name)
        if tasks:
            lines.append(f"- `flows/{conversion.filename}`")
            lines += [
                f"  - {', '.join(f'`{name}`' for name in names)}: {plain(message)}" for message, names in tasks.items()
            ]
    return lines


def plain(text: str) -> str:
    """On one line, and with nothing that Markdown would load or link."""
    return re.sub(r"<(?=\S)|\](?=[(\[])", r"\g<0> ", " ".join(text.split()))
