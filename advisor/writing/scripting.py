"""The set-up scripts, with their tables filled in."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path


@cache
def source_of(name: str) -> str:
    return (Path(__file__).parent / "scripts" / f"{name}.py").read_text(encoding="utf-8")


def script(name: str, **tables: Sequence[object]) -> str:
    def filled(table: re.Match[str]) -> str:
        rows = "".join(f"    {row!r},\n" for row in tables[table[2]])
        return f"{table[1]}[\n{rows}]" if rows else table[0]

    return re.sub(r"^(([A-Z]+): list\[.*\] = )\[\]$", filled, source_of(name), flags=re.MULTILINE)
