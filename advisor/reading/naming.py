"""Gives everything that one DAG's code refers to a name of its own, and writes its definition."""

from __future__ import annotations

import ast
import builtins
import keyword
import re
import symtable
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, lru_cache

import libcst as cst
import msgspec

from advisor.lifting import reserved_names, stand_in
from advisor.model import RUN_NAMES, Definition, Finding, Value, pull_code
from advisor.reading import carrying, effects, names, recognition, scoping
from advisor.reading import values as v
from advisor.reading.drafts import Output, TaskDraft
from advisor.reading.residue import JINJA, join, to_code, unwritable
from advisor.reading.state import Run
from advisor.reading.values import MISSING, Binding, Code, Thing

_ALIASES = {"datetime": "dt"}
_FIELD_BREAKERS = re.compile(r"""["\\\n#]""")


@dataclass
class Needs:
    """What some code turned out to need, as it was written."""

    loops: set[v.LoopName] = field(default_factory=set)  # that are in scope
    in_definition: bool = False
    translate: Callable[[v.Text], Value] | None = None  # set while writing for a template field
    names: dict[str, None] = field(default_factory=dict)
    pulls: dict[str, None] = field(default_factory=dict)
    findings: dict[Finding, None] = field(default_factory=dict)

    def take(self, value: Value) -> None:
        self.names |= dict.fromkeys(value.names)
        self.pulls |= dict.fromkeys(value.pulls)
        self.findings |= dict.fromkeys(value.findings)


@cache
def _reserved() -> dict[str, str | None]:
    return dict(reserved_names()) | dict.fromkeys([*RUN_NAMES, *keyword.kwlist])


def words_in(code: str, needs: Needs, is_expression: bool) -> tuple[str, tuple[str, ...]]:
    """The code and the attributes and keys that it reads. Code that this Python cannot read is left to a person."""
    if (words := _words(code, "eval" if is_expression else "exec")) is None:
        needs.findings[Finding("manual", "This code could not be carried over as Python 3.11. Rewrite it.")] = None
        return "", ()
    return code, words


@lru_cache(maxsize=4096)
def _words(code: str, mode: str) -> tuple[str, ...] | None:
    try:
        tree = ast.parse(code, mode=mode, feature_version=(3, 11))
        if "def " in code or "lambda" in code:
            symtable.symtable(code, "carried", mode)  # finds what the parser lets through, such as a repeated parameter
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    found: dict[str, None] = {}
    for node in ast.walk(tree):
        key = None
        if isinstance(node, ast.Attribute):
            found[node.attr] = None
        elif isinstance(node, ast.Subscript):
            key = node.slice
        elif isinstance(node, ast.Call) and node.args and getattr(node.func, "attr", "") == "get":
            key = node.args[0]
        if isinstance(key, ast.Constant) and isinstance(key.value, str):
            found[key.value] = None
    return tuple(found)


class Namer:
    def __init__(self, run: Run, entry: str, keys: dict[TaskDraft, str], modules: dict[str, str]) -> None:
        self.run, self.entry, self.keys, self.modules = run, entry, keys, modules
        self.definitions: dict[str, Definition] = {}
        self.unknowns: dict[str, None] = {}
        self._names: dict[Thing, str] = {}
        self._taken: set[str] = set()
        self._counts: dict[str, int] = {}
        self._written: dict[tuple[str, str], str] = {}  # wanted name and code -> name
        self._assigned: set[str] = set()  # definitions whose code runs at once
        self._closures: dict[v.Function, Code | None] = {}
        self._lambdas: set[v.Function] = set()

    def in_order(self) -> tuple[Definition, ...]:
        """Each after what it needs. In a cycle the function comes first, since its body runs later."""
        placed: dict[str, Definition] = {}
        waiting: list[Definition] = []
        for definition in self.definitions.values():
            waiting.append(definition)
            while ready := [each for each in waiting if self._can_follow(each, placed)]:
                placed |= {each.name: each for each in ready}
                waiting = [each for each in waiting if each.name not in placed]
        return (*placed.values(), *waiting)

    def _can_follow(self, definition: Definition, placed: dict[str, Definition]) -> bool:
        needed = (name for name in definition.names if name in self.definitions)
        return definition.name not in self._assigned or all(name in placed for name in needed)

    def write(self, code: Code, needs: Needs) -> str:
        return "".join([part if type(part) is str else self._part(part, needs) for part in code.parts])

    def _part(self, part: Thing, needs: Needs) -> str:
        kind = type(part)
        if kind is Finding:
            needs.findings[part] = None
            return ""
        if kind is v.Moment:
            needs.findings |= dict.fromkeys(filter(None, [effects.staleness(part)]))
            return ""
        if kind is v.Loop:
            needs.loops = needs.loops | set(part.names)
            return ""
        if kind is v.AlsoImport:
            self.name_of(part.statement)
            return ""
        if kind is v.Text:
            return self._text(part, needs)
        if kind is Output:
            return self._pull(part, needs)
        if kind is v.Function and part.name == "<lambda>":
            return self._lambda(part, needs)
        if kind is v.Function and not needs.in_definition:
            if part not in self._closures:
                self._closures[part] = carrying.closure(part)
            if call := self._closures[part]:
                return self.write(call, needs)
        name = part.name if kind is v.RunName else self.name_of(part)
        needs.names[name] = None
        if kind is v.RunName or kind is v.Unknown or (kind is v.LoopName and part not in needs.loops):
            self._without_value(part, name, needs)
        return name

    def _without_value(self, part: Thing, name: str, needs: Needs) -> None:
        place = part.place if type(part) is v.LoopName else part.site.place if getattr(part, "site", None) else None
        reason = getattr(part, "reason", "takes a new value for each DAG, task or run")
        if type(part) is not v.RunName:
            self.unknowns[name] = None
        where = (place.line, place.file) if place else ()
        if needs.in_definition:
            message = f"`{part.name}` {reason}, and a definition needs it. Give it a value there."
            needs.findings[Finding("manual", message, *where)] = None
        elif type(part) is not v.RunName:
            needs.findings[
                Finding("review", f"`{part.name}` {reason}, so it becomes a parameter of the flow.", *where)
            ] = None

    def _lambda(self, function: v.Function, needs: Needs) -> str:
        if function in self._lambdas:
            return self.write(unwritable("This lambda refers to itself.", function.scope.site(function.node)), needs)
        self._lambdas.add(function)
        translate, needs.translate = needs.translate, None
        code = self.write(carrying.definition(function), needs)
        needs.translate = translate
        self._lambdas.remove(function)
        return code

    def _pull(self, output: Output, needs: Needs) -> str:
        key = self.keys.get(output.task)
        if key is None or needs.in_definition:
            return self.write(
                unwritable("This task's output is used where a flow cannot pass it on.", output.task.site), needs
            )
        needs.names["xcom"] = needs.pulls[key] = None
        return (
            pull_code(key)
            if output.key is None
            else f"xcom.pull({key!r}, key={self.write(to_code(output.key), needs)})"
        )

    def _text(self, text: v.Text, needs: Needs) -> str:
        if needs.translate and any(isinstance(piece, str) and JINJA.search(piece) for piece in text.pieces):
            needs.take(value := needs.translate(text))
            return f"({value.code})"
        if len(text.pieces) == 1 and isinstance(text.pieces[0], str):
            return repr(text.pieces[0])
        literals = [
            piece.replace("{", "{{").replace("}", "}}") if isinstance(piece, str) else None for piece in text.pieces
        ]
        fields = [self.write(piece, needs) for piece in text.pieces if isinstance(piece, Code)]
        if any(_FIELD_BREAKERS.search(each) for each in fields):
            return f"{''.join('{}' if each is None else each for each in literals)!r}.format({', '.join(fields)})"
        codes = iter(f"{{({each})}}" if re.search(r"^\{|\}$|lambda|:=", each) else f"{{{each}}}" for each in fields)
        # repr picks single quotes for a string that holds both kinds, and escapes only those.
        escaped = (
            next(codes) if each is None else repr(f"'\"{each}")[4:-1].replace("\\'", "'").replace('"', '\\"')
            for each in literals
        )
        return f'f"{"".join(escaped)}"'

    def name_of(self, thing: Thing) -> str:
        if name := self._names.get(thing):
            return name
        if type(thing) is v.Import:
            return self._import(thing)
        if type(thing) in (v.Unknown, v.LoopName):
            name = self._names[thing] = self._claim(thing.name)
            return name
        return self._from_project(thing) or self._define(thing)

    def _claim(self, wanted: str, origin: str | None = None) -> str:
        reserved = _reserved()
        name = wanted
        if wanted in reserved and not (
            origin
            and (reserved[wanted] == origin or (recognition.is_airflow(origin) and stand_in(wanted)))
            and wanted not in RUN_NAMES
        ):
            name = ""
        elif wanted in vars(builtins) and origin is None:
            name = ""  # other code in the flow may mean the builtin
        while not name or name in self._taken:
            count = self._counts[wanted] = self._counts.get(wanted, 0) + 1
            first = _ALIASES.get(wanted, "" if wanted in self._taken else f"{wanted}_")
            name = first if count == 1 else f"{wanted}_{count}"
            if name in reserved or any(name in scope.source.words for scope in self.run.modules.values()):
                name = ""
        self._taken.add(name)
        return name

    def _import(self, thing: v.Import, files: tuple[str, ...] = ()) -> str:
        # Airflow's paths for one class differ by version, and the flow needs only one.
        same = (thing.name, "airflow" if recognition.is_airflow(thing.dotted) and not thing.module else thing.dotted)
        if (name := self._written.get(same)) is None:
            name = self._written[same] = self._claim(thing.name, thing.dotted)
        self._names[thing] = name
        module, _, last = thing.dotted.rpartition(".")
        if thing.module is None and module:
            code = f"from {module} import {last}" + (f" as {name}" if name != last else "")
        elif name == thing.dotted:
            code = f"import {thing.module or name}"
        else:
            code = f"import {thing.dotted} as {name}"
            code += f"\n__import__({thing.module!r})" if thing.module not in (None, thing.dotted) else ""
        if earlier := self.definitions.get(name):
            if thing.module and code not in earlier.code.split("\n"):
                self.definitions[name] = msgspec.structs.replace(earlier, code=f"{earlier.code}\n{code}")
            return name
        findings = [thing.finding] if thing.finding else []
        if thing.dotted in ("os", "os.environ", "os.getenv"):
            message = "The DAG file changes the environment here, and that is not carried over. Set it on the worker."
            findings += [site.source.finding("review", message, site.node) for site in self.run.environment_changes[:1]]
        self.definitions[name] = Definition(name, code, thing.dotted, project_files=files, findings=tuple(findings))
        return name

    def _from_project(self, thing: Thing) -> str | None:
        """What stands at the top of a module that is free of Airflow is imported from there."""
        project = self.run.project
        if type(thing) is v.Module:
            module, name = thing, ""
        else:
            scope = getattr(thing, "scope", None)
            scope = thing.scope.parent if type(thing) is v.Class else scope
            if scope is None or scope.kind != "module" or scope.source.path == self.entry or not _is_last(thing, scope):
                return None
            module, name = scope.module, thing.name
        if (files := project.files_to_copy(module)) is None:
            return None
        self.modules |= files
        dotted = project.dotted(module) + (name and f".{name}")
        name = self._names[thing] = self._import(v.Import(dotted.rpartition(".")[2], dotted), tuple(files))
        return name

    def _define(self, thing: Thing) -> str:
        wanted = getattr(thing, "name", "module")
        name = self._names[thing] = self._claim(wanted if wanted.isidentifier() else "value")
        needs = Needs(
            set(getattr(thing, "parameters", ())),
            in_definition=True,
            findings=dict.fromkeys(getattr(thing, "findings", ())),
        )
        site, carried = self._source_of(thing)
        code = self.write(carried, needs)
        same = wanted, re.sub(rf"\b{name}\b", wanted, code)
        is_shared = same in self._written and not getattr(thing, "changes", None)
        if is_shared and not any(
            name in each.names for each in list(self.definitions.values())[-len(needs.names) * 4 :]
        ):
            self._names[thing] = self._written[same]
            self._taken.remove(name)
            self._counts[wanted] = max(self._counts.get(wanted, 1) - 1, 0)
            return self._written[same]
        self._written[same] = name
        if type(thing) is Binding:
            self._assigned.add(name)
        code, words = words_in(code, needs, is_expression=False)
        file, line = (site.source.path, site.source.line(site.node)) if site else (None, None)
        findings = tuple(
            each if each.line else Finding(each.level, each.message, line, file) for each in needs.findings
        )
        used = tuple(
            each for each in needs.names if each != name and each not in {self._names.get(loop) for loop in needs.loops}
        )
        self.definitions[name] = Definition(name, code or f"{name} = None", None, used, words, (), findings, file, line)
        return name

    def _source_of(self, thing: Thing) -> tuple[v.Site | None, Code]:
        if type(thing) in (v.Function, v.Class):
            return thing.scope.site(thing.node), carrying.definition(thing)
        if type(thing) is v.Maker:
            return thing.site, thing.body
        if type(thing) is v.Recomputed:
            return thing.before.site(thing.statement), carrying.recomputed(thing)
        if type(thing) is v.Module:
            message = f"The module {thing.path} needs Airflow and is used here as a whole. Import its names one by one."
            return None, join(thing, " = ", unwritable(message))
        value = names.read(thing, self.run) if thing.held is MISSING else thing.held
        statement, scope = thing.statement, thing.scope
        if type(statement) not in (cst.Assign, cst.AnnAssign):
            site, code = None, join(thing, " = ", to_code(value))
        else:
            site = scope.site(statement)
            exact = _is_untouched(value) and all(
                getattr(names.look_up(scope, use.chain[0]), "dotted", None)
                for use in scoping.Uses().scan(statement.value).found
            )
            written = carrying.expression(scope, statement.value) if exact else to_code(value)
            code = carrying.with_comments(scope.source, statement, join(thing, " = ", written))
        for change in thing.changes:
            code = join(code, "\n" if any(type(part) is str for part in change.parts) else "", change)
        return site, code


def _is_last(thing: Thing, scope: Thing) -> bool:
    """Whether the module's name still means this, as the module left it."""
    binding = scope.names.get(thing.name)
    if type(thing) is Binding:
        return binding is thing and thing.statement is not None and not thing.changes and _is_untouched(thing.value)
    return binding is not None and binding.value is thing


def _is_untouched(value: Thing, depth: int = 20) -> bool:
    if type(value) is v.Instance:
        return not value.changed
    if type(value) not in (v.Seq, v.Map):
        return True
    inner = value.items if type(value) is v.Seq else [given.value for given in value.entries.values()]
    return depth > 0 and not value.changed and all(_is_untouched(each, depth - 1) for each in inner)
