"""`sensor-advisor convert`."""

import io
import json
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec.structs import replace

from advisor.convert import Conversion, conversions
from advisor.estate.history import History, read_history
from advisor.estate.ranking import Cost, by_cost, figures, name_of
from advisor.limits import SOURCE_BYTES, Refused
from advisor.model import READING_FORMAT, Answers, Finding, ReadError, Reading, Target
from advisor.reading import intake, pool
from advisor.report import report
from advisor.writing.export import export
from advisor.writing.folder import write_export

Ranked = Sequence[tuple[Conversion, str]]


def convert(options: Namespace) -> int:
    reading = read(options)
    target = Target(
        options.prefect, options.airflow, options.data_intervals, options.work_pool, options.repository, options.branch
    )
    given = Answers(pattern=options.pattern, **dict(options.answer))
    history, reading = history_for(reading, options.history)
    waits = history.by_name() if history else {}
    answers = {
        dag.sensor_key(sensor): replace(given, typical_wait=own.typical if own else None)
        for dag, sensor in reading.sensors()
        for own in [waits.get(name_of(dag, sensor))]
    }
    converted = conversions(reading, answers, target)
    costs = by_cost(converted, history)
    ranked = [(conversion, key) for conversion, key, _ in costs]
    if options.out and converted:
        reading = replace(reading, errors=(*reading.errors, *write(converted, reading, options)))
    if options.json:
        print(json.dumps(document(reading, costs, history), indent=2))
    else:
        describe(reading, ranked, with_code=len(ranked) == 1 and not options.out)
    return 1 if reading.errors else 0


def document(
    reading: Reading, costs: Sequence[tuple[Conversion, str, Cost]], history: History | None
) -> dict[str, Any]:
    """The API returns this too."""
    waits = history.by_name() if history else {}
    result = report(reading, [(conversion, key) for conversion, key, _ in costs])
    for sensor, (conversion, key, cost) in zip(result["sensors"], costs, strict=True):
        own = waits.get(name_of(conversion.plan.dag, conversion.plan.tasks[key]))
        sensor["waiting"] = figures(cost, own, holds_slot=sensor["mode"] == "poke")
    return result


def read(options: Namespace) -> Reading:
    try:
        with TemporaryDirectory() as folder:
            piped = Path(folder, "stdin.py")
            if Path("-") in options.paths:
                piped.write_bytes(sys.stdin.buffer.read(SOURCE_BYTES + 1))
            upload = intake.from_paths(piped if path == Path("-") else path for path in options.paths)
        return pool.read(upload)
    except Refused as refusal:
        return Reading(READING_FORMAT, errors=(ReadError(str(options.paths[0]), str(refusal)),))


def history_for(reading: Reading, path: Path | None) -> tuple[History | None, Reading]:
    """The reading gains the history's notes, or the reason why it could not be used."""
    if path is None or not any(reading.sensors()):
        return None, reading
    try:
        with nullcontext(sys.stdin.buffer) if path == Path("-") else path.open("rb") as stream:
            seekable = stream if stream.seekable() else io.BytesIO(stream.read())
            history, _ = read_history(seekable, (name_of(dag, sensor) for dag, sensor in reading.sensors()))
    except (Refused, OSError) as error:
        return None, replace(reading, errors=(*reading.errors, ReadError(str(path), str(error))))
    notes = (Finding("info", note, file=str(path)) for note in history.notes)
    return history, replace(reading, findings=(*reading.findings, *notes))


def write(converted: Sequence[Conversion], reading: Reading, options: Namespace) -> list[ReadError]:
    try:
        kept = write_export(export(converted, reading.modules), options.out)
    except (OSError, ValueError) as error:
        return [ReadError(str(options.out), f"The export could not be written: {error}")]
    message = "Left as it is, since it was edited or not written by this command. Remove it to get the new one."
    return [ReadError(str(options.out / name), message) for name in kept]


def describe(reading: Reading, ranked: Ranked, *, with_code: bool) -> None:
    """A lone sensor's code goes to standard output, so that it can be piped; the rest then goes beside it."""
    lines = [f"{finding.file}: {finding.message}" for finding in reading.findings]
    for conversion, key in ranked:
        task, assessment = conversion.plan.tasks[key], conversion.assess(key)
        lines.append(
            f"{assessment.status:<7}{assessment.decision.pattern:<12}{task.file}:{task.line}  {key} ({task.class_name})"
        )
        lines += [f"{'':7}{each.message}" for each in assessment.findings if each.level != "info"]
    if not ranked and not reading.errors:
        lines.append("No sensor was found.")
    for line in lines:
        print(printable(line), file=sys.stderr if with_code else sys.stdout)
    for error in reading.errors:
        print(printable(f"{error.file}{f':{error.line}' if error.line else ''}: {error.message}"), file=sys.stderr)
    if with_code:
        print(ranked[0][0].snippet(ranked[0][1]).code, end="")


def printable(text: str) -> str:
    """A task id must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
