"""A flow's file opens with imports and the code that every flow of its kind carries. The page opens on the rest."""

import re
from dataclasses import dataclass

from django.utils.safestring import SafeString

from advisor.lifting import reserved_names
from migrations_app.highlighting import highlight

WORTH_FOLDING = 12  # lines
DEFINITION = re.compile(r"(?:async def|def|class) (\w+)|(\w+)(?:: | = )")


@dataclass(frozen=True)
class Folded:
    count: int  # of the supporting lines
    support: SafeString
    own: SafeString


def fold(code: str) -> Folded:
    lines = code.split("\n")
    count = _supporting_lines(lines)
    if count < WORTH_FOLDING:
        count = 0
    parts = (range(1, count + 1), range(count + 1, len(lines) + 1))
    return Folded(count, *(highlight(code, "python", shown=part) for part in parts))


def _supporting_lines(lines: list[str]) -> int:
    start, shared = 0, reserved_names()
    for index, line in enumerate(lines):
        if not line:
            start = index + 1  # a definition's comments and decorators stay with it
        elif (found := DEFINITION.match(line)) and (found[1] or found[2]) not in shared:
            return start
    return 0
