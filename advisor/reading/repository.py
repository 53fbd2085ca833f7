"""The way in: reads each file of an upload that may hold a DAG, and merges what was found."""

from __future__ import annotations

import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from advisor.limits import CHAINED_PARTS
from advisor.model import READING_FORMAT, Dag, Finding, ReadError, Reading, Record, SourceFile, Task
from advisor.reading import statements, uncalled, wiring
from advisor.reading.drafts import DagDraft, TaskDraft
from advisor.reading.intake_kinds import is_python
from advisor.reading.project import Project
from advisor.reading.records import DagRecorder
from advisor.reading.state import Context, Run, Scope, TooMuch
from advisor.reading.tidying import tidied

_ENTRY = re.compile(r"[Ss]ensor|DAG|(?:[dD]ag\w*|Operator|\.partial)\s*\(|@\S*dag\b|task_id|\bdag\b")
_TOO_DEEP = "An expression or a chain of calls in it goes too deep to follow."


class FileReading(Record, frozen=True):
    path: str
    dags: tuple[Dag, ...] = ()
    errors: tuple[ReadError, ...] = ()
    modules: dict[str, str] = {}
    origins: tuple[str, ...] = ()  # for each DAG: what identifies it, whichever file's reading holds it
    supposed: tuple[tuple[int, str], ...] = ()  # DAG index and task key of what only uncalled code makes


class Repository:
    def __init__(self, files: Sequence[SourceFile]) -> None:
        self._project = Project(files)

    def entry_files(self) -> list[str]:
        """The files that may define a DAG or hold a sensor, by their text alone."""
        sources = {path: text for path, text in self._project.texts.items() if is_python(path)}
        return [path for path, text in sources.items() if len(sources) == 1 or _ENTRY.search(text)]

    def read(self, path: str) -> FileReading:
        try:
            with _room_to_recurse(), warnings.catch_warnings(action="ignore"):
                return self._read(path)
        except TooMuch as error:
            return FileReading(path, errors=(ReadError(path, f"This file was not read. {error}"),))
        except RecursionError:
            return FileReading(path, errors=(ReadError(path, f"This file was not read. {_TOO_DEEP}"),))

    def _read(self, path: str) -> FileReading:
        source = self._project.parse(path, keep=False)
        if isinstance(source, ReadError):
            return FileReading(path, errors=(source,))
        run = Run(self._project, Context(path))
        module = run.modules[path] = Scope(run, source, self._project.module_of(path))
        statements.run_module(module)
        uncalled.suppose_the_rest(module)
        wiring.drop_guessed_cycles(run)
        dags: list[Dag] = []
        modules: dict[str, str] = {}
        origins, supposed = [], []
        for draft, tasks in _by_dag(run, module).items():
            recorder = DagRecorder(run, draft, tasks, modules)
            supposed += [(len(dags), recorder.keys[task]) for task in tasks if task.supposed]
            dags.append(recorder.record())
            origins.append(f"{draft.entry} {draft.site.place} {draft.called_from} {dags[-1].key} {draft.bare}")
        return FileReading(path, tuple(dags), tuple(run.errors.values()), modules, tuple(origins), tuple(supposed))


@contextmanager
def _room_to_recurse() -> Iterator[None]:
    """A chain of tasks is as deep as it is long. Calls between Python functions take no native stack."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, CHAINED_PARTS * 5))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def _by_dag(run: Run, module: Scope) -> dict[DagDraft, list[TaskDraft]]:
    """The DAGs that this file makes or adds to. What a module makes as it is imported is in that module's reading."""
    path = module.source.path
    real = {task.site.node for task in run.tasks if not task.supposed}
    tasks = [task for task in run.tasks if not (task.supposed and task.is_sensor and task.site.node in real)]
    for task in tasks:
        if task.supposed and task.dag and not task.dag.supposed:
            task.dag = None  # it must not join a DAG that it was never added to
    for group in _connected([task for task in tasks if task.dag is None]):
        neighbours = (each for task in group for each in (*task.upstream, *task.downstream))
        dag = next((each.dag for each in neighbours if each.dag and each.supposed == group[0].supposed), None)
        if dag is None and (sensor := next((task for task in group if task.is_sensor and task.entry == path), None)):
            dag = DagDraft(None, sensor.site, path, bare=True)
        for task in group:
            task.dag = dag
    found: dict[DagDraft, list[TaskDraft]] = {dag: [] for dag in run.dags}
    for task in tasks:
        if task.dag:
            found.setdefault(task.dag, []).append(task)
    return {
        dag: own
        for dag, own in found.items()
        if path in (dag.entry, *(task.entry for task in own))
        and (not dag.supposed or any(task.is_sensor for task in own))
    }


def _connected(tasks: list[TaskDraft]) -> Iterator[list[TaskDraft]]:
    order = {task: index for index, task in enumerate(tasks)}
    left = set(tasks)
    for first in tasks:
        if first in left:
            left.remove(first)
            group = [first]
            for task in group:
                group += (reached := left.intersection([*task.upstream, *task.downstream]))
                left -= reached
            yield sorted(group, key=order.__getitem__)


def merge(readings: Iterable[FileReading]) -> Reading:
    readings = sorted(readings, key=lambda reading: reading.path)
    called = set()
    for reading in readings:
        supposed = set(reading.supposed)
        called |= {
            _site(task)
            for index, dag in enumerate(reading.dags)
            for task in dag.sensors
            if (index, task.key) not in supposed
        }
    views: dict[tuple[str, int], list[Dag]] = defaultdict(list)
    for reading in readings:
        seen: dict[str, int] = defaultdict(int)
        for dag, origin in zip(_without_called(reading, called), reading.origins, strict=True):
            seen[origin] += 1
            if dag:
                views[origin, seen[origin]].append(dag)
    errors = dict.fromkeys(error for reading in readings for error in reading.errors)
    modules = {path: text for reading in readings for path, text in reading.modules.items()}
    dags = _with_unique_keys(dag for same in views.values() for dag in _fullest(same))
    return Reading(READING_FORMAT, tidied(dags), tuple(errors), modules=modules)


def _fullest(views: list[Dag]) -> list[Dag]:
    """Each file that imports a DAG sees it anew. Views that add tasks of their own all stay, so that none is lost."""
    kept: list[Dag] = []
    for dag in sorted(views, key=lambda dag: -len(dag.tasks)):
        if not any({task.key for task in dag.tasks} <= {task.key for task in other.tasks} for other in kept):
            kept.append(dag)
    note = "Several files add tasks to this DAG, and each became a flow of its own. Join them into one."
    if len(kept) == 1 or kept[0].bare:
        return kept
    return [replace(dag, findings=(*dag.findings, Finding("review", note, dag.line, dag.file))) for dag in kept]


def _site(task: Task) -> tuple[str, int]:
    return task.file, task.line


def _without_called(reading: FileReading, called: set[tuple[str, int]]) -> Iterator[Dag | None]:
    supposed = set(reading.supposed)
    for index, dag in enumerate(reading.dags):
        own = [task for task in dag.sensors if (index, task.key) in supposed]
        gone = {task.key for task in own if _site(task) in called or (task.file != reading.path and dag.bare)}
        kept = [task for task in dag.tasks if task.key not in gone]
        if own and not any(
            task.is_sensor or (index, task.key) not in supposed for task in kept if task.key not in gone
        ):
            yield None
        elif own:
            note = "Nothing in the upload runs the code that makes this sensor."
            yield replace(
                dag,
                tasks=tuple(
                    replace(
                        task,
                        upstream=tuple(key for key in task.upstream if key not in gone),
                        findings=(*task.findings, Finding("info", note, task.line, task.file))
                        if task in own
                        else task.findings,
                    )
                    for task in (kept if dag.bare else dag.tasks)
                ),
            )
        else:
            yield dag


def _with_unique_keys(dags: Iterable[Dag]) -> tuple[Dag, ...]:
    unique: dict[str, Dag] = {}
    counts: dict[str, int] = defaultdict(int)
    for dag in dags:
        key = dag.key if dag.key not in unique else f"{dag.key}@{dag.file}"
        stem = key
        while key in unique:
            counts[stem] += 1
            key = f"{stem}#{counts[stem] + 1}"
        unique[key] = replace(dag, key=key)
    return tuple(unique.values())
