"""Paths to files of the upload, and the SQL and settings that a DAG loads from them.

Where the DAG folder lies on the Airflow host is not known, but the names below it are.
"""

from __future__ import annotations

import json
import posixpath
from fnmatch import fnmatchcase

from advisor.reading import containers
from advisor.reading.intake_kinds import is_settings, is_template
from advisor.reading.residue import call_code, imported, join, operand, to_code
from advisor.reading.state import Scope
from advisor.reading.values import MISSING, Arguments, Code, Native, Seq, Text, Thing

_SAME = frozenset({"Path", "PurePath", "str", "abspath", "realpath", "normpath", "resolve", "absolute", "as_posix"})
_HOMES = ("pathlib.", "os.path.", "os.listdir", "glob.glob", "builtins.str", "builtins.open")
_LOADERS = frozenset({"json.load", "yaml.load", "yaml.safe_load", "yaml.full_load"})


def _locate(code: Code, path: str | None) -> Code:
    """The same code, known to mean this path in the upload."""
    path = None if path is None else posixpath.normpath(path)
    code.path = None if path is None or path.startswith(("..", "/")) else path
    return code


def path_of(scope: Scope, parts: list[Thing]) -> str | None:
    """Where the joined parts lead: from `__file__`, or else by their last names, as in `/opt/airflow/dags/q.sql`."""
    path = _lead(scope, parts)
    return path and posixpath.normpath(path)


def _lead(scope: Scope, parts: list[Thing]) -> str | None:
    names: list[str] = []
    for part in reversed(parts):
        if type(part) is Code and part.path:
            return posixpath.join(part.path, *names)
        if type(part) is Text and len(part.pieces) == 2 and isinstance(start := part.pieces[0], Code) and start.path:
            return posixpath.join(f"{start.path}/{part.pieces[1]}", *names) if type(part.pieces[1]) is str else None
        last = part.pieces[-1] if type(part) is Text else part
        if type(last) is str:
            names.insert(0, last)
        if type(part) is not str:
            break
    return scope.run.project.by_ending(posixpath.join(*names)) if names else None


def call(scope: Scope, code: Code, dotted: str, arguments: Arguments) -> Thing:
    """`code` is the call as it would be carried over."""
    first, name = arguments.get("", 0), dotted.rpartition(".")[2]
    if dotted in _LOADERS:
        return _load(scope, code, dotted, first)
    if not dotted.startswith(_HOMES):
        return code
    path = path_of(scope, arguments.values if name in ("Path", "join") else [first])
    if name == "open":
        return _locate(code, path) if path in scope.run.project.texts else _unread(code, arguments)
    if path is None:
        return code
    if name == "basename":
        return code if path == "." else posixpath.basename(path)
    if name == "listdir":
        return _listing(scope, path, "*", lambda entry: entry) or code
    if name == "glob":
        folder, pattern = posixpath.split(path)
        parent = join(imported("os"), ".path.dirname(", to_code(first), ")")
        return _listing(scope, folder, pattern, lambda entry: join(parent, f" + {'/' + entry!r}", atomic=False)) or code
    return _locate(code, {"dirname": f"{path}/..", "join": path}.get(name, path if name in _SAME else None))


def attribute(scope: Scope, value: Code, name: str) -> Thing:
    path, code = value.path or ".", join(operand(value), f".{name}")
    if name in ("name", "stem", "suffix") and path != ".":
        stem, suffix = posixpath.splitext(posixpath.basename(path))
        return {"name": stem + suffix, "stem": stem, "suffix": suffix}[name]
    if name == "parent":
        return _locate(code, f"{path}/..")

    def method(scope: Scope, arguments: Arguments) -> Thing:
        written, pattern = call_code(code, arguments), arguments.get("", 0, "*")
        if name in ("read", "read_text"):
            return _text(scope, path) if path in scope.run.project.texts else _unread(written, arguments)
        if name in ("glob", "iterdir"):
            inside = _listing(scope, path, str(pattern), lambda entry: join("(", operand(value), f" / {entry!r})"))
            return inside or written
        return _locate(written, path_of(scope, [value, *arguments.values]) if name == "joinpath" else path)

    acted = name in _SAME or name in ("joinpath", "open", "read", "read_text", "glob", "iterdir")
    return Native(method, code) if acted else MISSING


def divide(scope: Scope, code: Code, left: Thing, right: Thing) -> Code:
    return _locate(code, path_of(scope, [left, right]))


def _text(scope: Scope, path: str) -> str:
    scope.run.files_read[path] = None
    return scope.run.project.texts[path]


def _unread(code: Code, arguments: Arguments) -> Code:
    message = "The DAG reads a file here that is not in the upload. Add this file, or put it where the flow runs."
    code.parts += (arguments.site.source.finding("review", message, arguments.site.node),)
    return code


def _listing(scope: Scope, folder: str, pattern: str, spell: Thing) -> Seq | None:
    """Only settings and templates are listed: of other kinds of file, the upload may hold just some."""
    prefix = "" if folder in ("", ".") else f"{posixpath.normpath(folder)}/"
    below = (path.removeprefix(prefix) for path in scope.run.project.texts if path.startswith(prefix))
    entries = sorted(entry for entry in below if fnmatchcase(entry, pattern))
    if not entries or not all("/" not in entry and (is_settings(entry) or is_template(entry)) for entry in entries):
        return None
    scope.run.folders_listed[prefix or "./"] = None
    spelled = [(entry, spell(entry)) for entry in entries]
    items = [_locate(item, prefix + entry) if type(item) is Code else item for entry, item in spelled]
    return Seq(items, guards=scope.run.guards)


def _load(scope: Scope, code: Code, dotted: str, given: Thing) -> Thing:
    if type(given) is Code and given.path in scope.run.project.texts:
        given = _text(scope, given.path)
    if type(given) is not str:
        return code
    import yaml

    scope.run.step(len(given) // 50)
    try:
        return containers.from_python(scope, json.loads(given) if dotted == "json.load" else yaml.safe_load(given))
    except (yaml.YAMLError, ValueError, TypeError, RecursionError):
        return code
