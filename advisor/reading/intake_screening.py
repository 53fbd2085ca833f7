"""What a child of the pool does with each file before the reader sees it."""

import msgspec

from advisor.model import ReadError, SourceFile
from advisor.reading.intake_kinds import is_python, is_template
from advisor.reading.pool_messages import Screened
from advisor.reading.repair_parsing import Unparsable, parse
from advisor.reading.version_evidence import in_pins, in_python, in_template


def screen(file: SourceFile) -> Screened:
    if not is_python(file.path):
        return Screened(file.path, evidence=tuple((in_template if is_template(file.path) else in_pins)(file)))
    try:
        return Screened(file.path, evidence=tuple(in_python(file, parse(file.text))))
    except Unparsable as error:
        if error.past_limit:
            return Screened(file.path, ReadError(file.path, error.message, error.line))
    from advisor.reading.repair import repair

    try:
        text, findings = repair(file.text)
    except Unparsable as error:
        return Screened(file.path, ReadError(file.path, error.message, error.line))
    return Screened(
        file.path,
        repaired=text,
        findings=tuple(msgspec.structs.replace(finding, file=file.path) for finding in findings),
        evidence=tuple(in_python(SourceFile(file.path, text), parse(text))),
    )
