"""Who changed what, and what that did to the generated code."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from advisor.convert import Conversion
from advisor.model import Answers, Dag, Listing, Target
from migrations_app.models import Change, Plan, Sensor
from migrations_app.operations.results import OtherDags

NOT_KEPT = "# This version was read by an earlier engine, and its code was not kept.\n"


def made_from(sensor: Sensor, dag_digest: str, target: Target) -> dict[str, Any]:
    """All that it takes to write the sensor's code again as it is now."""
    return {
        "dag": dag_digest,
        "index": sensor.index,
        "answers": sensor.answers_json,
        "target": msgspec.to_builtins(target),
    }


def differences(old: object, new: object, labels: Mapping[str, str], unset: str) -> str:
    def words(value: object) -> str:
        return unset if value is None else "yes" if value is True else "no" if value is False else str(value)

    steps = ((label, getattr(old, name), getattr(new, name)) for name, label in labels.items())
    return "; ".join(f"{label}: {words(was)} → {words(now)}" for label, was, now in steps if was != now) + "."


def write_diffs(changes: Iterable[Change]) -> None:
    for change in changes:
        if change.diff is None:
            change.diff = _diff(change)
            change.save(update_fields=["diff"])


def diff_of(before: Listing, after: Listing) -> str:
    files = (("flow.py", before.code, after.code), ("prefect.yaml", before.prefect_yaml, after.prefect_yaml))
    diffs = (
        difflib.unified_diff(old.split("\n"), new.split("\n"), name, name, lineterm="") for name, old, new in files
    )
    return "".join(f"{line}\n" for diff in diffs for line in diff)


def _diff(change: Change) -> str:
    if not (change.before and change.after):
        return ""
    before, after = (_snippet(change.sensor.plan, inputs) for inputs in (change.before, change.after))
    return diff_of(before, after) if before and after else NOT_KEPT


def _snippet(plan: Plan, inputs: dict[str, Any]) -> Listing | None:
    stored = plan.dags.filter(digest=inputs["dag"]).first() or plan.earlier_dags.filter(digest=inputs["dag"]).first()
    if stored is None:
        return None
    dag = msgspec.json.decode(stored.json, type=Dag)
    key = dag.sensors[inputs["index"]].key
    answers = {key: msgspec.convert(inputs["answers"], Answers)}
    return Conversion(dag, answers, msgspec.convert(inputs["target"], Target), OtherDags(plan)).snippet(key)
