"""Lifts definitions out of advisor/runtime, as text, with only what they need."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

RUNTIME = Path(__file__).parent / "runtime"
STAND_INS = RUNTIME / "standins"

# Names that generated flows use and that the runtime does not.
FLOW_IMPORTS = {
    "flow": "from prefect import flow",
    "task": "from prefect import task",
    "NO_CACHE": "from prefect.cache_policies import NO_CACHE",
    "partial": "from functools import partial",
    "asyncio": "import asyncio",
    "SimpleNamespace": "from types import SimpleNamespace",
}
FLOW_LOCALS = ("graph", "timetable", "poke", "poked", "answer", "upstream_date", "lag_seconds")


@dataclass(frozen=True, eq=False)
class Piece:
    """A top-level definition of the runtime."""

    order: tuple[str, int]
    node: ast.stmt
    lines: list[str]  # of its whole file
    stand_in: bool  # takes the place of the Airflow name that it shares

    @cached_property
    def members(self) -> dict[str, Piece]:
        """A class's methods, which are left out unless something names them."""
        body = self.node.body if isinstance(self.node, ast.ClassDef) else []
        return {
            member.name: Piece(self.order, member, self.lines, False)
            for member in body
            if isinstance(member, ast.FunctionDef) and not member.name.startswith("__")
        }

    @cached_property
    def mentions(self) -> tuple[set[str], set[str]]:
        """The global names and the attributes that it reads, its methods apart."""
        names: set[str] = set()
        words: set[str] = set()
        optional = {member.node for member in self.members.values()}
        for part in ast.iter_child_nodes(self.node):
            if part not in optional:
                for node in ast.walk(part):
                    if isinstance(node, ast.Attribute):
                        words.add(node.attr)
                    elif isinstance(node, ast.Name):
                        names.add(node.id)
        return names - self.locals, words

    @property
    def locals(self) -> set[str]:
        own = self.node.body if isinstance(self.node, ast.ClassDef) else [self.node]
        optional = {member.node for member in self.members.values()}
        nodes = [node for part in own if part not in optional for node in ast.walk(part)]
        assigned = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        return assigned | {node.arg for node in nodes if isinstance(node, ast.arg)}

    @cached_property
    def span(self) -> range:
        """Its lines, with decorators and the comment above."""
        first = min(node.lineno for node in (self.node, *getattr(self.node, "decorator_list", ()))) - 1
        while first and self.lines[first - 1].lstrip().startswith("#"):
            first -= 1
        return range(first, self.node.end_lineno or first)

    def text(self, words: set[str]) -> str:
        unused = {line for name, member in self.members.items() if name not in words for line in member.span}
        return "".join(self.lines[line] for line in self.span if line not in unused)


@dataclass(frozen=True)
class Lifted:
    imports: frozenset[str]  # statements
    definitions: dict[str, str]  # name -> text, each after what it needs


@cache
def index() -> tuple[dict[str, Piece], dict[str, str]]:
    """The runtime's definitions and import statements, by the name that each binds."""
    pieces, imports = {}, dict(FLOW_IMPORTS)
    for path in sorted(RUNTIME.rglob("*.py")):
        text = path.read_text(encoding="utf-8")
        lines = text.splitlines(keepends=True)
        for node in ast.parse(text).body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = getattr(node, "module", "")
                if not module.startswith("advisor."):
                    for alias in node.names:
                        statement = f"from {module} import " if module else "import "
                        imports[alias.asname or alias.name.partition(".")[0]] = statement + ast.unparse(alias)
            elif name := bound_name(node):
                pieces[name] = Piece((path.name, node.lineno), node, lines, path.parent == STAND_INS)
    return pieces, imports


def bound_name(node: ast.stmt) -> str | None:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return None


@cache
def reserved_names() -> Mapping[str, str | None]:
    """Names that a user's definition must leave free, unless it imports the same thing."""
    pieces, imports = index()
    origins = {
        name: statement.split(" ", 1)[1].split(" as ")[0].replace(" import ", ".")
        for name, statement in imports.items()
    }
    return dict.fromkeys([*pieces, *FLOW_LOCALS]) | origins


def stand_in(name: str) -> Piece | None:
    piece = index()[0].get(name)
    return piece if piece and piece.stand_in else None


def lift(names: Iterable[str], words: Iterable[str] = ()) -> Lifted:
    """`names` with all that they need. Of classes, the methods that `words` or the lifted code name."""
    pieces, imports = index()
    used_names, used_words = set(names), set(words)
    followed: set[Piece] = set()
    while True:
        used = {name: pieces[name] for name in used_names if name in pieces}
        members = {member for piece in used.values() for word, member in piece.members.items() if word in used_words}
        if not (new := {*used.values(), *members} - followed):
            break
        followed |= new
        for piece in new:
            used_names |= piece.mentions[0]
            used_words |= piece.mentions[1]
    return Lifted(
        frozenset(imports[name] for name in used_names if name in imports),
        {name: used[name].text(used_words) for name in in_order(used, used_words)},
    )


def in_order(pieces: dict[str, Piece], words: set[str]) -> list[str]:
    """In the runtime's own order, but each after what it needs: annotations are evaluated at once."""
    placed: dict[str, None] = {}
    entered: set[str] = set()

    def place(name: str) -> None:
        if name not in entered:
            entered.add(name)
            piece = pieces[name]
            parts = [piece, *(member for word, member in piece.members.items() if word in words)]
            needed = {other for part in parts for other in part.mentions[0] if other in pieces}
            for other in sorted(needed, key=lambda other: pieces[other].order):
                place(other)
            placed[name] = None

    for name in sorted(pieces, key=lambda name: pieces[name].order):
        place(name)
    return list(placed)
