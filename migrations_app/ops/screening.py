"""A project file may come from anyone. What it holds meets the limits and the masking that an upload meets."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import msgspec
import yaml

from advisor import limits
from advisor.estate import history_cells
from advisor.limits import Refused
from advisor.model import SourceFile, Target
from advisor.reading import intake
from advisor.reading.intake_sources import OUTSIDE, clean_path
from advisor.secrets import mask
from migrations_app.models import Change
from migrations_app.models.sensors import Result
from migrations_app.operations.projects import checked
from migrations_app.operations.uploads import with_files
from migrations_app.ops import project_file as file
from migrations_app.ops.project_file import damaged

MOST_PEOPLE = 5_000
LONGEST = history_cells.LATEST - history_cells.EARLIEST  # seconds: no run history holds a longer wait


def check(project: file.PackedProject) -> None:
    """Refuses what this site could not have written, where the types alone do not."""
    targets: set[Target] = {project.settings}
    waits = set()
    for plan in project.plans:
        if plan.version < len(plan.uploads):
            raise damaged(f"the plan {plan.name} has more uploads than versions")
        for upload in plan.uploads:
            _check_source(upload.source)
        for sensor in plan.sensors.values():
            if sensor.approval:
                check_exportable(sensor.approval.result)
            sides = [side for change in sensor.changes for side in (change.before, change.after) if side]
            targets.update(side.target for side in sides)
            waits |= {sensor.answers.typical_wait, *(side.answers.typical_wait for side in sides)}
            answering = (one for one in sensor.changes if one.kind == Change.Kind.ANSWERS or one.batch is not None)
            if not all(one.before and one.after for one in answering):
                raise damaged(f"the history of {sensor.task_id} lacks its answers")
    if not all(0 <= (wait or 0) <= LONGEST for wait in waits):
        raise damaged("a typical wait is out of range")
    try:
        for target in targets:
            checked(target)
    except Refused as refusal:
        raise damaged(f"its settings cannot be used. {refusal}") from refusal
    _check_people_and_dates(project)
    if project.run_history:
        _check_run_history(project.run_history)


def _check_people_and_dates(project: file.PackedProject) -> None:
    sensors = [sensor for plan in project.plans for sensor in plan.sensors.values()]
    signed: list[Any] = [*project.bulk_answers.values(), *(each for plan in project.plans for each in plan.uploads)]
    for sensor in sensors:
        signed += [*sensor.comments, *sensor.changes, *sensor.ticks.values(), *filter(None, [sensor.approval])]
    if len({entry.by for entry in signed} | {sensor.assignee for sensor in sensors}) > MOST_PEOPLE:
        raise Refused(f"This file names more than {MOST_PEOPLE:,} people, the limit for one project file.")
    dates = [project.created_at, *(entry.at for entry in (*signed, project.run_history) if entry)]
    dates += (date for plan in project.plans for date in (plan.created_at, plan.updated_at))
    if not all(1970 <= date.year < 9000 for date in dates):
        raise damaged("a date is out of range")


def _check_source(source: intake.Upload) -> None:
    with_files(intake.Upload(), source)  # holds it to a plan's limits
    paths = [each.path for each in source.files]
    if len(set(paths)) < len(paths):
        raise damaged("two source files have one path")
    for each in source.files:
        if OUTSIDE.match(each.path) or each.path == "." or clean_path(each.path) != each.path:
            raise damaged(f"{each.path!r} is not a path inside an upload")
        if len(each.text) > 2 * limits.SOURCE_BYTES or "\0" in each.text:  # a marker can be longer than its secret
            raise damaged(f"{each.path} is binary, or past the limit for one source file")


def _check_run_history(runs: file.PackedRunHistory) -> None:
    history = runs.history
    if not (
        history_cells.EARLIEST <= history.first <= history.last <= history_cells.LATEST
        and all(
            0 < each.runs <= limits.HISTORY_ROWS
            and 0 <= each.typical <= LONGEST
            and 0 <= each.total <= LONGEST * each.runs
            for each in history.waits
        )
        and len(runs.timeline) % 8 == 0
        and all(one <= other for one, other in pairwise(memoryview(runs.timeline).cast("q")))
    ):
        raise damaged("its run history is out of range")


def masked(source: intake.Upload) -> intake.Upload:
    files, findings = mask(source.files)
    return msgspec.structs.replace(source, files=files, findings=(*source.findings, *findings))


def masked_texts(texts: list[str]) -> list[str]:
    return [each.text for each in mask([SourceFile("text.py", text) for text in texts])[0]]


def holds_a_secret(approved: Result, current: Result | None) -> bool:
    """Lines that this server writes too came from masked source, whatever they look like."""
    known = set(_texts(msgspec.to_builtins(current)))
    known_lines = {line for text in known for line in text.split("\n")}
    texts = [text for text in _texts(msgspec.to_builtins(approved)) if text not in known]
    return any(
        line != after and line not in known_lines
        for text, hidden in zip(texts, masked_texts(texts), strict=True)
        for line, after in zip(text.split("\n"), hidden.split("\n"), strict=False)
    )


def check_exportable(approved: Result) -> None:
    """An export names a file after the approved flow, and parses its YAML."""
    if not all(re.fullmatch(r"\w+\.py", listing.filename, re.ASCII) for listing in (approved.flow, approved.snippet)):
        raise damaged("an approved flow has a file name that cannot be used")
    try:
        text = approved.flow.prefect_yaml
        if len(text) > limits.SOURCE_BYTES or any(map(_can_multiply, yaml.parse(text))):
            raise ValueError
        msgspec.convert(yaml.safe_load(text)["deployments"], list[dict[str, object]])
    except (yaml.YAMLError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise damaged("an approved flow has a prefect.yaml that cannot be used") from error


def _can_multiply(event: yaml.Event) -> bool:
    """A merge key or a repeated scalar is copied at each use. Other aliases stay aliases."""
    if isinstance(event, yaml.ScalarEvent) and (event.anchor or event.value == "<<"):
        return True
    return bool(getattr(event, "tag", None))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
