"""The project file: gzipped JSON that holds sources and what people entered.

It holds no ids, no access, and nothing that was read from the source, which the importing server reads for itself.
Raise VERSION when a server of today would misread the file or lose part of it, and keep reading the earlier ones.
"""

import gzip
import zlib
from datetime import datetime
from typing import IO, Annotated, Literal

import msgspec
from msgspec import Meta

from advisor import limits
from advisor.estate.history import History
from advisor.limits import Refused
from advisor.model import Answers, Pattern, Record, Status, Target
from advisor.reading import intake
from migrations_app.estate.models import Step
from migrations_app.models import Change, Sensor, Stage
from migrations_app.models.sensors import Result

FORMAT = "sensor-advisor-project"
VERSION = 1
SUFFIX = ".sensor-advisor"
UNPACKED_BYTES = 500 * limits.MEGABYTE
PLANS = 1_000
NOT_OURS = "This is not a Sensor Advisor project file. Download one from a project’s Settings page."
TOO_LARGE = (
    f"The limit for a project file is {PLANS:,} plans, {limits.UPLOAD_BYTES // limits.MEGABYTE} MB, "
    f"and {UNPACKED_BYTES // limits.MEGABYTE} MB unpacked."
)

# Bounded by what both databases can hold.
_NO_NUL = r"\A[^\x00]*\Z"
Text = Annotated[str, Meta(pattern=_NO_NUL)]
Name = Annotated[str, Meta(pattern=_NO_NUL, max_length=200)]
Person = Annotated[str, Meta(pattern=_NO_NUL, min_length=1, max_length=150)]
Count = Annotated[int, Meta(ge=0, le=10**9)]
Moment = Annotated[datetime, Meta(tz=True)]


class MadeFrom(Record, frozen=True):
    dag: Text | None  # the DAG's key; None for one that has changed since
    index: Count
    answers: Answers
    target: Target


class PackedChange(Record, frozen=True):
    by: Person | None
    at: Moment
    kind: Change.Kind
    summary: Text
    batch: Count | None
    before: MadeFrom | None
    after: MadeFrom | None
    diff: Text | None


class PackedComment(Record, frozen=True):
    by: Person | None
    at: Moment
    text: Text


class PackedApproval(Record, frozen=True):
    by: Person | None
    at: Moment
    result: Result


class PackedTick(Record, frozen=True):
    by: Person | None
    at: Moment
    source_changed_since: bool


class PackedSensor(Record, frozen=True):
    # These describe a sensor that has left the source. The others get theirs from the reading.
    dag_id: Text
    task_id: Text
    class_name: Text
    file: Text
    line: Count
    waits_on: Text
    pattern: Pattern
    status: Status
    mode: Literal["poke", "reschedule", "deferrable"]
    poke_interval: float | None
    timeout: float | None

    since: Sensor.Since
    answers: Answers
    stage: Stage
    assignee: Person | None
    rationale: Text
    approval: PackedApproval | None
    comments: list[PackedComment]
    changes: list[PackedChange]
    ticks: dict[Step, PackedTick]


DESCRIBING = PackedSensor.__struct_fields__[: PackedSensor.__struct_fields__.index("since")]


class PackedUpload(Record, frozen=True):
    by: Person | None
    at: Moment
    source: intake.Upload


class PackedPlan(Record, frozen=True):
    name: Name
    created_at: Moment
    updated_at: Moment
    version: Count
    uploads: Annotated[list[PackedUpload], Meta(min_length=1)]  # the last is that version
    sensors: dict[Text, PackedSensor]  # by key


class PackedBulkAnswer(Record, frozen=True):
    by: Person | None
    at: Moment
    summary: Text
    undone: bool


class PackedRunHistory(Record, frozen=True):
    filename: Name
    at: Moment
    history: History
    timeline: bytes


class PackedProject(Record, frozen=True):
    name: Name
    created_at: Moment
    settings: Target
    plans: list[PackedPlan]
    bulk_answers: dict[Count, PackedBulkAnswer]  # by the batch of its changes
    run_history: PackedRunHistory | None


class _Envelope(Record, frozen=True):
    format: str
    version: int
    project: msgspec.Raw = msgspec.Raw(b"null")


def damaged(why: object) -> Refused:
    return Refused(f"This project file is damaged, so nothing was imported: {str(why)[:300].rstrip('.')}.")


def write(project: PackedProject) -> bytes:
    json = msgspec.json.encode({"format": FORMAT, "version": VERSION, "project": project})
    content = gzip.compress(json, 6, mtime=0)
    if len(json) > UNPACKED_BYTES or len(content) > limits.UPLOAD_BYTES or len(project.plans) > PLANS:
        raise Refused(f"This project is too large for one file. {TOO_LARGE} Move it with a backup.")
    return content


def read(stream: IO[bytes]) -> PackedProject:
    if stream.read(2) != b"\x1f\x8b":
        raise Refused(NOT_OURS)
    stream.seek(0)
    try:
        with gzip.open(stream) as unpacked:
            json = bytearray()
            while chunk := unpacked.read(limits.MEGABYTE):
                json += chunk
                if len(json) > UNPACKED_BYTES:
                    raise Refused(TOO_LARGE)
    except (OSError, EOFError, zlib.error) as error:
        raise damaged("it was cut short or altered. Download it again") from error
    try:
        envelope = msgspec.json.decode(json, type=_Envelope)
    except (ValueError, RecursionError) as error:
        raise Refused(NOT_OURS) from error
    if envelope.format != FORMAT or envelope.version < 1:
        raise Refused(NOT_OURS)
    if envelope.version > VERSION:
        raise Refused(
            f"This file was made by a newer Sensor Advisor: its format is version {envelope.version}, "
            f"and this server reads up to {VERSION}. Upgrade this server."
        )
    try:
        project = msgspec.json.decode(envelope.project, type=PackedProject)
    except (ValueError, RecursionError) as error:
        raise damaged(error) from error
    if len(project.plans) > PLANS:
        raise Refused(TOO_LARGE)
    return project
