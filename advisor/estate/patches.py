"""The smallest diff that frees a sensor's worker slot on Airflow, for the file as it is on the user's disk."""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from operator import itemgetter

from advisor.caching import cached_property
from advisor.estate.patch_safety import Unsafe, Way, holds_a_slot, safe_way
from advisor.model import Dag, Record, SourceFile, Target, Task
from advisor.secrets_names import MARKER

CONTEXT = 3
_MASKED_COMMENT = re.compile(rf"{MARKER.pattern}\n+")  # the rest of a secret that ran on over several lines
SETTINGS: dict[Way, tuple[str, str]] = {"deferrable": ("deferrable", "True"), "reschedule": ("mode", '"reschedule"')}


class Edit(Record, frozen=True):
    file: str
    line: int
    text: str  # in place of that line: one line or two


class Offer(Record, frozen=True):
    """For one sensor that holds a worker slot: a change, or the reason for none."""

    key: str  # Dag.sensor_key
    way: Way | None = None
    edit: Edit | None = None
    watch: tuple[str, ...] = ()
    reason: str = ""


def offers(dags: Iterable[Dag], files: Iterable[SourceFile], repaired: Collection[str], target: Target) -> list[Offer]:
    """A call in a loop or a factory makes many sensors, and is changed only if the same change suits them all."""
    exact = {file.path: file for file in files if file.saved_as and file.path not in repaired}
    source_of = lru_cache(maxsize=1)(lambda path: _Source(exact[path]))  # syntax trees are too large to keep
    calls = defaultdict(list)
    for dag in dags:
        for sensor in dag.sensors:
            calls[sensor.file, sensor.line].append((dag, sensor))
    found: list[Offer] = []
    for (path, _), made in sorted(calls.items(), key=itemgetter(0)):
        keys = [dag.sensor_key(sensor) for dag, sensor in made if holds_a_slot(sensor)]
        if not keys:
            continue
        try:
            ways = [safe_way(dag, sensor, target) for dag, sensor in made]
            way = ways[0][0]
            if len(keys) < len(made) or any(other != way for other, _ in ways):
                raise Unsafe("One call makes several sensors, and no one change suits them all.")
            if path not in exact:
                raise Unsafe(
                    "Its file was pasted, edited, repaired, or has mixed line endings or an encoding other than UTF-8, "
                    "so a patch might not fit the real one."
                )
            edit = source_of(path).edit([sensor for _, sensor in made], *SETTINGS[way])
            found += (Offer(key, way, edit, watch) for key, (_, watch) in zip(keys, ways, strict=True))
        except Unsafe as unsafe:
            found += (Offer(key, reason=str(unsafe)) for key in keys)
    return found


def patch(edits: Iterable[Edit], files: Iterable[SourceFile]) -> str:
    """No `diff --git` lines: without them, git takes paths from the folder that it is run in."""
    by_file: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for edit in edits:
        by_file[edit.file][edit.line] = edit.text
    return "".join(
        f"--- {_quoted('a/' + file.path)}\n+++ {_quoted('b/' + file.path)}\n"
        + "".join(_Source(file).hunks(by_file[file.path]))
        for file in sorted(files, key=lambda file: file.path)
        if file.path in by_file
    )


def _quoted(path: str) -> str:
    return '"{}"'.format(path.replace('"', '\\"')) if re.search(r'[" ]', path) else path


class _Source:
    def __init__(self, file: SourceFile) -> None:
        self.file = file

    @cached_property
    def lines(self) -> list[str]:
        return self.file.text.removesuffix("\n").split("\n")

    @cached_property
    def tree(self) -> ast.Module:
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(self.file.text)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise Unsafe("Its file uses syntax that this server's Python does not have.") from error

    @cached_property
    def calls(self) -> Mapping[int, list[ast.Call]]:
        found = defaultdict(list)
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Call):
                found[node.lineno].append(node)
        return found

    @cached_property
    def masked(self) -> set[int]:
        """Lines that may differ from the real file's. A marker stands on just the first line of its secret."""
        marked = {number for number, line in enumerate(self.lines, 1) if MARKER.search(line)}
        found = set(marked)
        for node in ast.walk(self.tree) if marked else ():
            if isinstance(node, ast.Constant | ast.JoinedStr | ast.BinOp):
                span = range(node.lineno, (node.end_lineno or node.lineno) + 1)
                found.update(() if marked.isdisjoint(span) else span)
        for comment in _MASKED_COMMENT.finditer(self.file.text) if marked else ():
            first = self.file.text.count("\n", 0, comment.start()) + 1
            found.update(range(first, first + comment[0].count("\n") + 1))
        return found

    def edit(self, sensors: list[Task], name: str, value: str) -> Edit:
        call = self.call_of(sensors[0])
        given = {keyword.arg: keyword.value for keyword in call.keywords}
        own = any(name in each.arguments and not each.arguments[name].inherited for each in sensors)
        if None in given:
            raise Unsafe("Its call takes `**` arguments, which may set the mode too.")
        if quote := re.search("['\"]", self.lines[call.keywords[0].lineno - 1]):
            value = value.replace('"', quote[0])
        if (old := given.get(name)) or own:
            if not isinstance(old, ast.Constant) or old.lineno != old.end_lineno:
                raise Unsafe(f"Its `{name}` comes from somewhere else. Change it there.")
            number, line = old.lineno, self.lines[old.lineno - 1].encode()
            text = line[: old.col_offset].decode() + value + line[old.end_col_offset :].decode()
        else:
            number, text = self.added(call.keywords[-1], f"{name}={value}")
        if self.masked.intersection(range(number - 1, number + 2)):
            raise Unsafe("A masked secret stands next to the place to change, so a patch would not fit the real file.")
        return Edit(self.file.path, number, text)

    def call_of(self, sensor: Task) -> ast.Call:
        """The one call on the sensor's first line that names a task, or else the decorator."""
        calls = [call for call in self.calls.get(sensor.line, []) if call.keywords]
        named = [
            call
            for call in calls
            if any(keyword.arg in ("task_id", None) for keyword in call.keywords)
            or (isinstance(call.func, ast.Attribute) and call.func.attr == "sensor")
        ]
        if len(named) != 1:
            raise Unsafe("Its line holds several tasks, or a decorator with no arguments. Add the mode by hand.")
        return named[0]

    def added(self, last: ast.keyword, argument: str) -> tuple[int, str]:
        """On a line of its own where the last argument has one, and otherwise right after that argument."""
        number = last.end_lineno or last.lineno
        line = self.lines[number - 1]
        before = line.encode()[: last.end_col_offset].decode()
        after = line[len(before) :]
        indent = self.lines[last.lineno - 1].encode()[: last.col_offset].decode()
        if not indent.strip() and (ending := re.fullmatch(r"\s*+(,?)\s*+(?:#.*)?", after)):
            return number, f"{line if ending[1] else f'{before},{after}'}\n{indent}{argument}{ending[1]}"
        return number, f"{before}, {argument}{after}"

    def hunks(self, edits: Mapping[int, str]) -> Iterator[str]:
        spans: list[list[int]] = []
        for number in sorted(edits):
            first = last = number
            while first > max(number - CONTEXT, 1) and first - 1 not in self.masked:
                first -= 1
            while last < min(number + CONTEXT, len(self.lines)) and last + 1 not in self.masked:
                last += 1
            if spans and first <= spans[-1][1] + 1:
                spans[-1][1] = last
            else:
                spans.append([first, last])
        grown = 0
        for first, last in spans:
            body = []
            for number in range(first, last + 1):
                old = self.lines[number - 1]
                new = edits.get(number, old).split("\n")
                if new[0] == old:
                    body += [self.real(" ", old, number), *(self.real("+", line, 0) for line in new[1:])]
                else:
                    body += [self.real("-", old, number), self.real("+", new[0], number)]
                    body += (self.real("+", line, 0) for line in new[1:])
            added = sum(edits.get(number, "").count("\n") for number in range(first, last + 1))
            length = last - first + 1
            yield f"@@ -{first},{length} +{first + grown},{length + added} @@\n{''.join(body)}"
            grown += added

    def real(self, sign: str, line: str, number: int) -> str:
        """A line of the diff, with the byte order mark and the line ending that the real file has there."""
        saved_as = self.file.saved_as or ""
        mark = "\ufeff" if number == 1 and saved_as.startswith("bom") else ""
        if number == len(self.lines) and not self.file.text.endswith("\n"):
            return f"{sign}{mark}{line}\n\\ No newline at end of file\n"
        return sign + mark + line + ("\r\n" if saved_as.endswith("crlf") else "\n")
