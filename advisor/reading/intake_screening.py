"""What a child of the pool does with each file before the reader sees it."""

from collections.abc import Iterable, Iterator

import msgspec

from advisor.model import ReadError, SourceFile
from advisor.reading.intake_kinds import is_python, is_settings, is_template
from advisor.reading.pool_messages import Screened
from advisor.reading.repair_parsing import Unparsable, check
from advisor.reading.version_evidence import in_pins, in_python, in_template


def screen(files: Iterable[SourceFile]) -> Iterator[Screened]:
    sought = {"2", "3"}  # a second piece of evidence for a version adds nothing
    for file in files:
        if is_settings(file.path):
            yield Screened(file.path)
            continue
        if not is_python(file.path):
            yield Screened(file.path, evidence=tuple((in_template if is_template(file.path) else in_pins)(file)))
            continue
        try:
            screened = _readable(file)
        except Unparsable as error:
            yield Screened(file.path, ReadError(file.path, error.message, error.line))
            continue
        evidence = tuple(in_python(SourceFile(file.path, screened.repaired or file.text), sought))
        sought -= {one.version for one in evidence}
        yield msgspec.structs.replace(screened, evidence=evidence)


def _readable(file: SourceFile) -> Screened:
    try:
        check(file.text)
        return Screened(file.path)
    except Unparsable as error:
        if error.past_limit:
            raise
    from advisor.reading.repair import repair

    text, findings = repair(file.text)
    placed = tuple(msgspec.structs.replace(finding, file=file.path) for finding in findings)
    return Screened(file.path, repaired=text, findings=placed)
