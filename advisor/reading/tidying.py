"""Leaves no unused or undefined name in the user's definitions. Ruff finds them, once for a whole upload."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from advisor.lifting import reserved_names
from advisor.linting import Complaint, complaints, formatted
from advisor.model import RUN_NAMES, Dag, Definition, Finding
from advisor.reading.tidying_edits import Mending

# Why a name stays, where changing it could change what the code does.
REASONS = {
    "F401": "the import may matter in itself",
    "F402": "this variable is the function's own",
    "F811": "the later one wins",
    "F821": "may not be set yet",
    "F841": "may be read by name",
}
ROUNDS = 3  # one mend can uncover another
_LOOP_TARGET = re.compile(r"\bfor ([\w, ()]{1,200}?) in\b")


class Carried(NamedTuple):
    code: str
    given: tuple[str, ...]  # names that the flow's file defines
    missing: tuple[str, ...]  # names that nothing does


def tidied(dags: Sequence[Dag]) -> tuple[Dag, ...]:
    keys = [
        [_key(each, missing) for each in dag.definitions] for dag in dags for missing in [{*dag.unknowns, *RUN_NAMES}]
    ]
    results = _tidy({key: key.code for own in keys for key in own if key})
    return tuple(
        replace(
            dag,
            definitions=tuple(_with(each, results.get(key)) for each, key in zip(dag.definitions, own, strict=True)),
        )
        if results.keys() & own
        else dag
        for dag, own in zip(dags, keys, strict=True)
    )


def _key(definition: Definition, missing: set[str]) -> Carried | None:
    """None for what can hold no such name."""
    lacking = tuple(name for name in definition.names if name in missing)
    if not (lacking or "def " in definition.code or "class " in definition.code):
        return None
    return Carried(definition.code, tuple(name for name in definition.names if name not in missing), lacking)


def _with(definition: Definition, result: tuple[str, list[str]] | None) -> Definition:
    if result is None:
        return definition
    code, early = result
    raises = ("left_to_do",) * ("left_to_do(" in code and "left_to_do" not in definition.names)
    messages = (
        f"`{definition.name}` reads `{name}` before it sets it. That can raise, as on Airflow." for name in early
    )
    findings = (Finding("info", message, definition.line, definition.file) for message in messages)
    return replace(
        definition, code=code, names=(*definition.names, *raises), findings=(*definition.findings, *findings)
    )


def _tidy(pending: dict[Carried, str]) -> dict[Carried | None, tuple[str, list[str]]]:
    """The new code of each definition that changes, and the variables that it reads too early."""
    results: dict[Carried | None, tuple[str, list[str]]] = {}
    staying: dict[Carried, str] = {}
    for _ in range(ROUNDS):
        checked, pending = _checked(pending), {}
        for key, code, found in checked:
            mendable = [each for each in found if each.code != "F402"]
            mended = Mending(code, key.missing).of(mendable) if mendable else code
            (staying if mended == code else pending)[key] = mended
            results[key] = mended, []
    staying |= pending
    # A noqa comment belongs to one line, so the lines must be those of the finished file.
    shaped = dict(zip(staying, formatted(list(staying.values())), strict=True)) if staying else {}
    for key, code, found in _checked(shaped):
        results[key] = (
            _excused(code, found),
            Mending(code, ()).read_early(found) if any(each.code == "F821" for each in found) else [],
        )
    return results


def _checked(sources: dict[Carried, str]) -> list[tuple[Carried, str, list[Complaint]]]:
    """Those that ruff complains of."""
    texts = [f"{_first_line(key)}\n{code}" for key, code in sources.items()]
    found = complaints(texts, list(REASONS)) if texts else []
    own = [[complaint for complaint in each if complaint.location.row > 1] for each in found]
    return [(key, code, each) for (key, code), each in zip(sources.items(), own, strict=True) if each]


def _first_line(key: Carried) -> str:
    """Stands for the rest of the flow's file, with those of its imports that a loop variable could hide."""
    looped = re.findall(r"\w+", " ".join(_LOOP_TARGET.findall(key.code)))
    imports = ", ".join(dict.fromkeys(["flow", *filter(reserved_names().get, looped)]))
    return f"{' = '.join([*key.given, 'left_to_do', '0'])}; import {imports}; {imports}"


def _excused(code: str, found: list[Complaint]) -> str:
    lines = code.split("\n")
    rules: dict[int, set[str]] = defaultdict(set)
    for complaint in found:
        rules[(complaint.noqa_row or complaint.location.row) - 2].add(complaint.code or "")
    for row, own in rules.items():
        listed = ", ".join(sorted(own))
        lines[row], joined = re.subn(r"# noqa: ?(?=[A-Z]+\d)", f"# noqa: {listed}, ", lines[row], count=1)
        if not joined and not lines[row].endswith("\\"):
            lines[row] += f"  # noqa: {listed} - {'; '.join(REASONS[rule] for rule in sorted(own))}"
    return "\n".join(lines)
