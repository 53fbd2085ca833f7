"""Indentation that a copy added or lost."""

import re
from dataclasses import dataclass

from advisor.limits import NESTED_PARTS
from advisor.model import Finding
from advisor.reading.intake_lexing import Statement, lines_in_strings, statements

_WITH = re.compile(r"\s*with\b")
_WITH_DAG = re.compile(r"\s*with\s+(?:[\w.]*DAG\s*\(|\w*dag\s*:)")
_MAIN = re.compile(r"\s*if __name__\b")
_BOUND_NAME = re.compile(r"\bas (\w+) ?:$")


@dataclass
class _Block:
    width: int  # as written
    indent: int  # as it will be
    last: int | None = None  # for a body that lost its indentation, the index of its last statement


def restore_indentation(text: str) -> tuple[str, list[Finding]]:
    """Text whose structure is in doubt comes back as it is."""
    found = list(statements(text))
    if not found:
        return text, []
    findings: dict[str, Finding] = {}

    def note(message: str, statement: Statement) -> None:
        findings.setdefault(message, Finding("info", message, statement.first + 1))

    blocks = [_Block(_width(found[0].code), 0)]
    indents: list[int] = []
    for index, statement in enumerate(found):
        width = _width(statement.code)
        opened = index > 0 and found[index - 1].code.endswith(":")
        if opened and width > _width(found[index - 1].code):
            blocks.append(_Block(width, indents[-1] + width - _width(found[index - 1].code)))
        elif opened:
            last = _end_of_lost_body(found, index)
            if last is None or len(blocks) > NESTED_PARTS:
                return text, []
            blocks.append(_Block(width, indents[-1] + 4, last))
            lines = f"lines {statement.first + 1} to {found[last].last + 1}"
            note(f"Indented {lines}, as the body of the statement above them. Check that it ends there.", statement)
        else:
            deepest = blocks[-1]
            while len(blocks) > 1 and (
                width < blocks[-1].width if blocks[-1].last is None else index > blocks[-1].last
            ):
                blocks.pop()
            if width > blocks[-1].width and blocks[-1] is not deepest and _lies_between(width, blocks, deepest):
                return text, []
            if len(blocks) == 1:
                blocks[0].width = width
        indents.append(blocks[-1].indent)
        if indents[-1] < width:
            note("Removed indentation that belongs to no block.", statement)
        if "\t" in statement.code[: _margin(statement.code)] and not findings:
            note("Replaced the tabs in the indentation with spaces.", statement)
    return (_reindent(text, found, indents), list(findings.values())) if findings else (text, [])


def _margin(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def _width(line: str) -> int:
    return len(line[: _margin(line)].expandtabs(4))


def _lies_between(width: int, blocks: list[_Block], deepest: _Block) -> bool:
    """A line between two levels could belong to either, unless it is the first line that lost its own margin."""
    return deepest.last is None and not (len(blocks) == 1 and width % 4 == 0 and deepest.width - width == 4)


def _end_of_lost_body(found: list[Statement], first: int) -> int | None:
    header = found[first - 1].code
    if header.lstrip().startswith("def "):  # only a straight run of statements down to a `return` is sure
        for index in range(first, len(found)):
            if found[index].code.endswith(":"):
                break
            if re.match(r"\s*return\b", found[index].code):
                return index
    if not _WITH.match(header):
        return None
    is_dag = _WITH_DAG.match(header)
    name = None if is_dag else _BOUND_NAME.search(header)
    wired = re.compile(rf"(?:>>|<<)[\s\[]*{name[1]}\b|\b{name[1]}[\s\]]*(?:>>|<<)") if name else None
    for index in range(first + 1, len(found)):
        code = found[index].code
        if _width(code) > _width(header):
            continue
        sibling = (_WITH_DAG if is_dag else _WITH).match(code) or _MAIN.match(code) or (wired and wired.search(code))
        if sibling or _width(code) < _width(found[first].code):
            return index - 1
    return len(found) - 1


def _reindent(text: str, found: list[Statement], indents: list[int]) -> str:
    lines = text.split("\n")
    quoted = lines_in_strings(text)
    for statement, indent in zip(found, indents, strict=True):
        shift = indent - _width(statement.code)
        for index in range(statement.first, statement.last + 1):
            if index not in quoted and (line := lines[index]).strip():
                lines[index] = " " * (_width(line) + shift) + line[_margin(line) :]
    return "\n".join(lines)
