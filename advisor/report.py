"""The JSON document that `convert --json` prints and the API returns."""

from collections.abc import Sequence
from typing import Any

from advisor.convert import Conversion, snippets
from advisor.model import Finding, ReadError, Reading


def report(reading: Reading, ranked: Sequence[tuple[Conversion, str]]) -> dict[str, Any]:
    sensors = []
    for (conversion, key), listing in zip(ranked, snippets(ranked), strict=True):
        task, assessment = conversion.plan.tasks[key], conversion.assess(key)
        about_file = [finding for finding in reading.findings if finding.file == task.file]
        sensors.append(
            {
                "file": task.file,
                "line": task.line,
                "called_from": [{"file": place.file, "line": place.line} for place in task.called_from],
                "dag_id": conversion.plan.dag.dag_id,
                "task_id": task.task_id,
                "class": task.class_name,
                "poke_interval": whole(assessment.poke_interval),
                "timeout": whole(assessment.timeout),
                "mode": assessment.mode,
                "pattern": assessment.decision.pattern,
                "event_form": assessment.decision.event_form,
                "reason": assessment.decision.reason,
                "status": assessment.status,
                "code": listing.code,
                "prefect_yaml": listing.prefect_yaml,
                "findings": [as_json(finding) for finding in (*assessment.findings, *about_file)],
                "arguments": [
                    {"name": each.argument, "outcome": each.outcome, "note": each.note} for each in assessment.fates
                ],
            }
        )
    return {
        "airflow": ranked[0][0].plan.target.airflow if ranked else None,
        "sensors": sensors,
        "findings": [as_json(finding) for finding in reading.findings],
        "errors": [error_as_json(error) for error in reading.errors],
    }


def as_json(finding: Finding) -> dict[str, Any]:
    return {"level": finding.level, "line": finding.line, "file": finding.file, "message": finding.message}


def error_as_json(error: ReadError) -> dict[str, Any]:
    return {"file": error.file, "line": error.line, "message": error.message}


def whole(seconds: float | None) -> float | None:
    return int(seconds) if seconds is not None and seconds == int(seconds) else seconds
