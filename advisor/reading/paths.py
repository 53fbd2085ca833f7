"""Paths that start from `__file__`. Where the DAG folder lies is not known, but the names below it are."""

from __future__ import annotations

import posixpath

from advisor.reading.residue import call_code, join, operand
from advisor.reading.state import Scope
from advisor.reading.values import MISSING, Arguments, Code, Native, Thing

_SAME = frozenset({"Path", "PurePath", "str", "abspath", "realpath", "normpath", "resolve", "absolute", "as_posix"})
_HOMES = ("pathlib.", "os.path.", "builtins.str", "builtins.open")


def locate(code: Code, path: str | None) -> Code:
    """The same code, known to mean this path in the upload."""
    path = None if path is None else posixpath.normpath(path)
    code.path = None if path is None or path.startswith(("..", "/")) else path
    return code


def _parent(path: str) -> str:
    return posixpath.join(path, "..")


def _joined(path: str, rest: list[Thing]) -> str | None:
    return posixpath.join(path, *rest) if all(type(each) is str for each in rest) else None


def call(code: Code, dotted: str, arguments: Arguments) -> Thing:
    """`code` is the call as it would be carried over."""
    path, name = getattr(arguments.get("", 0), "path", None), dotted.rpartition(".")[2]
    if type(arguments.get("", 0)) is not Code or path is None or not dotted.startswith(_HOMES):
        return code
    if name == "basename":
        return code if path == "." else posixpath.basename(path)
    if name == "open":
        return locate(code, path)
    if name == "dirname":
        return locate(code, _parent(path))
    return locate(code, _joined(path, arguments.values[1:]) if name in _SAME or name == "join" else None)


def attribute(scope: Scope, value: Code, name: str) -> Thing:
    path, code = value.path or ".", join(operand(value), f".{name}")
    if name in ("name", "stem") and path != ".":
        return posixpath.basename(path if name == "name" else posixpath.splitext(path)[0])
    if name == "parent":
        return locate(code, _parent(path))
    if name in ("read", "read_text") and path in scope.run.project.texts:
        return Native(lambda scope, arguments: scope.run.project.texts[path], code)
    if name in _SAME or name in ("joinpath", "open"):

        def method(scope: Scope, arguments: Arguments) -> Code:
            return locate(call_code(code, arguments), _joined(path, arguments.values if name == "joinpath" else []))

        return Native(method, code)
    return MISSING


def divide(code: Code, left: Thing, right: Thing) -> Code:
    return locate(code, _joined(left.path, [right])) if type(left) is Code and left.path else code
