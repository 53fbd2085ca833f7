"""The Airflow version of an upload, where its evidence is conclusive and agrees."""

from collections.abc import Sequence

import msgspec

from advisor.model import Finding, SourceFile, VersionEvidence
from advisor.reading.intake_kinds import is_template, may_pin_version


def settle_version(
    evidence: Sequence[VersionEvidence], files: Sequence[SourceFile]
) -> tuple[VersionEvidence | None, tuple[Finding, ...]]:
    """The version, or a finding that names the two places that disagree."""
    # A template that no code names may belong to another tool, with variables of its own.
    templates = [one for one in evidence if is_template(one.file)][:20]
    used = [one for one in templates if any(one.file.rpartition("/")[2] in file.text for file in files)]
    pins = [one for one in evidence if may_pin_version(one.file)]
    ranked = [
        *sorted(pins, key=lambda pin: "." not in pin.version),
        *(one for one in evidence if not may_pin_version(one.file) and not is_template(one.file)),
        *used,
    ]
    if not ranked:
        return None, ()
    best = ranked[0]
    for other in ranked[1:]:
        # What 3 removed was in 1.10 as well as in 2.
        if _major(other) != _major(best) and (
            may_pin_version(other.file) or (_major(best), _major(other)) != ("1", "2")
        ):
            message = f"The Airflow version is not settled. {best.reason} ({best.file}), but here: {other.reason}."
            return None, (Finding("info", message, other.line, other.file),)
    if len({pin.version for pin in pins if "." in pin.version}) > 1:
        return msgspec.structs.replace(best, version=_major(best)), ()
    return best, ()


def _major(evidence: VersionEvidence) -> str:
    return evidence.version.partition(".")[0]
