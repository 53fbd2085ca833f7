"""Masks the tokens, passwords and keys in an upload, before anything is stored, logged or shown."""

import re
from collections.abc import Iterator, Sequence

from advisor.model import Finding, SourceFile
from advisor.reading.intake_kinds import is_python
from advisor.secrets_finding import Finder, Found
from advisor.secrets_names import MARKER, words

_MOST_ROUNDS = 3
_MOST_TRACED = 100  # each costs one more pass over the upload


def mask(files: Sequence[SourceFile]) -> tuple[tuple[SourceFile, ...], tuple[Finding, ...]]:
    """Each distinct secret becomes one marker, such as `__secret_api_token__`. Every line keeps its number."""
    found = [list(Finder(file.text, is_python(file.path)).secrets()) for file in files]
    if not any(found):
        return tuple(files), ()
    markers = _Markers(files)
    for file, secrets in sorted(zip(files, found, strict=True), key=lambda pair: not is_python(pair[0].path)):
        for secret in secrets:
            markers.name(file.text, secret)
    traced = [value for value in markers.by_value if _is_distinctive(value)][:_MOST_TRACED]
    masked = []
    findings: list[Finding] = []
    for file, secrets in zip(files, found, strict=True):
        finder = Finder(file.text, is_python(file.path))
        text, lines = _replace(finder, [*secrets, *_repeats(finder, traced)], markers)
        # Where quotes are broken, a secret can hide another until it is gone.
        for _ in range(_MOST_ROUNDS if lines else 0):
            finder = Finder(text, finder.is_python)
            if not (uncovered := list(finder.secrets())):
                break
            text, more = _replace(finder, uncovered, markers)
            lines = more | lines
        masked.append(SourceFile(file.path, text, file.saved_as))
        findings += (
            Finding("info", f"Masked a secret as {marker}. Its value is not kept.", line, file.path)
            for marker, line in lines.items()
        )
    return tuple(masked), tuple(findings)


class _Markers:
    def __init__(self, files: Sequence[SourceFile]) -> None:
        self.by_value: dict[str, str] = {}
        self.taken = {marker[0] for file in files for marker in MARKER.finditer(file.text)}
        self.counts: dict[str, int] = {}

    def name(self, text: str, secret: Found) -> str:
        value = "".join(text[start:end] for start, end in secret.spans)
        stem = "_".join(words(secret.name)[-5:]) or "value"
        while value not in self.by_value:
            count = self.counts[stem] = self.counts.get(stem, 0) + 1
            marker = f"__secret_{stem}_{count}__" if count > 1 else f"__secret_{stem}__"
            if marker not in self.taken:
                self.by_value[value] = marker
        return self.by_value[value]


def _is_distinctive(value: str) -> bool:
    """A password such as "airflow" is also a word, and is only a secret where it stands as one."""
    return len(value) >= 8 and not re.fullmatch(r"[a-z_. -]+|[A-Z_]+|[\d-]+|.*[\s\"'\\{}].*", value, re.DOTALL)


def _repeats(finder: Finder, values: Sequence[str]) -> Iterator[Found]:
    for value in values:
        if value in finder.text:
            for repeat in re.finditer(rf"(?<!\w){re.escape(value)}(?!\w)", finder.text):
                if finder.literal_at(repeat.start()):
                    yield Found((repeat.span(),), "")


def _replace(finder: Finder, secrets: Sequence[Found], markers: _Markers) -> tuple[str, dict[str, int]]:
    """The masked text, and the line on which each marker first stands."""
    text = finder.text
    edits = [
        (start, -end, markers.name(text, secret) if index == 0 else "")
        for secret in secrets
        for index, (start, end) in enumerate(secret.spans)
    ]
    pieces: list[str] = []
    lines: dict[str, int] = {}
    position, line = 0, 1
    for start, negative_end, marker in sorted(edits, key=lambda edit: edit[:2]):
        end = -negative_end
        if end <= position:
            continue
        if start < position:  # the tail of one that overlaps the last
            start, marker = position, ""
        line += text.count("\n", position, start)
        if marker:
            lines.setdefault(marker, line)
        breaks = text.count("\n", start, end)
        pieces += [text[position:start], marker, breaks * _line_break(finder, start) if breaks else ""]
        position, line = end, line + breaks
    return "".join(pieces) + text[position:], lines


def _line_break(finder: Finder, position: int) -> str:
    """One that adds nothing to the value of the string that it is in."""
    literal = finder.literal_at(position)
    if literal is None or not literal.quote:
        return "\n"
    is_raw = "r" in finder.text[max(literal.start - 2, 0) : literal.start].lower()
    return "\n" if is_raw and len(literal.quote) == 3 else "\\\n"
