"""The edits that answer ruff's complaints about one definition, where they cannot change what it does."""

from __future__ import annotations

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import accumulate, count

from advisor.linting import Complaint, Spot

Import = ast.Import | ast.ImportFrom
Text = ast.Constant | ast.JoinedStr
Function = ast.FunctionDef | ast.AsyncFunctionDef
# Any other package may register a plug-in, a driver or a codec as it is imported.
_LIBRARIES = "boto3 botocore dateutil numpy pandas pendulum psycopg2 pytz requests sqlalchemy yaml"
_INERT = {*sys.stdlib_module_names, *_LIBRARIES.split()} - {"antigravity", "readline", "rlcompleter", "this"}
_SEE_VARIABLES = {"eval", "exec", "evaluate", "locals", "vars", "dir", "_getframe", "currentframe"}
_TAKE_QUERIES = {"query", "sql", "sqldf"}
# pandas reads `@name`, DuckDB a table's name, and a model's formula any name.
_NAMED_IN_TEXT = re.compile(r"(?:@|\b(?:from|join)\s+)(\w+)", re.IGNORECASE)
_WORD = re.compile(r"\w+")
_NOTED = {ast.Name, ast.AugAssign, ast.Constant, ast.Call, ast.Assign, ast.Nonlocal, ast.Global}


class Mending:
    """Ruff saw the code below one line of its own. Places are offsets into the code's bytes, as ast has them."""

    def __init__(self, code: str, missing: Collection[str]) -> None:
        self.code, self.missing, self.tree = code, missing, ast.parse(code)
        self.text = code.encode()
        self.lines = self.text.splitlines(keepends=True)
        self.starts = [0, *accumulate(map(len, self.lines))]
        self.parents: dict[ast.AST, ast.AST] = {}
        self.scopes: dict[ast.AST, Variables] = {self.tree: Variables(self.tree, None)}
        self.survey()
        self.taken = set(re.findall(r"\b_\w+", code))
        self.edits: dict[tuple[int, int], str] = {}
        self.dropped: dict[Import, set[ast.alias]] = defaultdict(set)

    def survey(self) -> None:
        """One pass, in source order: some functions are thousands of lines long."""
        pending: list[tuple[ast.AST, Variables]] = [(self.tree, self.scopes[self.tree])]
        while pending:
            node, variables = pending.pop()
            if isinstance(node, Function | ast.ClassDef | ast.Lambda):
                variables = self.scopes[node] = Variables(node, variables)
            elif type(node) in _NOTED:
                variables.note(node)
            if type(node) not in (ast.Name, ast.Constant):
                for child in reversed([*ast.iter_child_nodes(node)]):
                    self.parents[child] = node
                    pending.append((child, variables))
        for variables in reversed(self.scopes.values()):
            variables.finish()

    def of(self, found: list[Complaint]) -> str:
        named = self.named(found)
        for complaint in found:
            start, end = self.offset(complaint.location), self.offset(complaint.end_location)
            node = named.get(end)
            if complaint.code == "F821" and (name := self.text[start:end].decode()) in self.missing:
                self.raise_at(start, end, name)
            elif complaint.code == "F841" and isinstance(node, ast.Name):
                self.rename(node)
            elif complaint.code == "F841" and isinstance(node, ast.ExceptHandler) and node.type:
                if not self.variables(node).may_read(node.name or ""):
                    self.edits[self.text.rindex(b"as", 0, start), end] = ""
            elif isinstance(node, ast.alias) and self.is_needless(node, again=complaint.code == "F811"):
                self.dropped[self.statement_of(node)].add(node)
        self.rewrite_imports()
        return self.edited()

    def read_early(self, found: list[Complaint]) -> list[str]:
        named = self.named(found)
        nodes = (named.get(self.offset(each.end_location)) for each in found if each.code == "F821")
        return sorted({node.id for node in nodes if isinstance(node, ast.Name)})

    def offset(self, spot: Spot) -> int:
        line = self.lines[spot.row - 2]
        within = spot.column - 1 if line.isascii() else len(line.decode()[: spot.column - 1].encode())
        return self.starts[spot.row - 2] + within

    def span(self, node: ast.stmt | ast.expr | ast.alias) -> tuple[int, int]:
        end = self.starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)
        return self.starts[node.lineno - 1] + node.col_offset, end

    def is_in_place(self, node: ast.Name) -> bool:
        """Python 3.11 misplaces some of those in f-strings."""
        return self.text[slice(*self.span(node))] == node.id.encode()

    def named(self, found: list[Complaint]) -> dict[int, ast.AST]:
        """The names, imported names and `except ... as name` on those lines, by where the name ends."""
        rows = {each.location.row - 1 for each in found}
        nodes: dict[int, ast.AST] = {}
        for node in (
            each for each in self.parents if getattr(each, "lineno", 0) in rows or type(each) is ast.ExceptHandler
        ):
            if isinstance(node, ast.alias) or (isinstance(node, ast.Name) and self.is_in_place(node)):
                nodes[self.span(node)[1]] = node
            elif isinstance(node, ast.ExceptHandler) and node.name and node.type:
                clause = re.compile(rb"[\s,)]*as +[^\s:]+").match(self.text, self.span(node.type)[1])
                nodes |= {clause.end(): node} if clause else {}
        return nodes

    def above(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            yield (node := self.parents[node])

    def variables(self, node: ast.AST) -> Variables:
        return next(self.scopes[each] for each in self.above(node) if each in self.scopes)

    def raise_at(self, start: int, end: int, name: str) -> None:
        opened = re.findall(rb"""\b(?:fr?|rf)(["'])""", self.text[max(start - 2000, 0) : start], re.IGNORECASE)
        quote = '"' if opened[-1:] == [b"'"] else "'"  # in an f-string, Python 3.11 wants the other kind
        self.edits[start, end] = f"left_to_do({quote}{name} has no value{quote})"

    def rename(self, node: ast.Name) -> None:
        """The right-hand side still runs, and its result lives as long."""
        variables = self.variables(node)
        places = variables.stored.pop(node.id, [])
        if node.id in variables.loaded or variables.may_read(node.id) or not all(map(self.is_in_place, places)):
            return
        stem = "_" + (re.sub(r"\W", "", node.id, flags=re.ASCII).strip("_") or "unused")
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        name = next(each for each in names if each not in self.taken and each not in variables.added)
        variables.added.add(name)
        for each in places:
            self.edits[self.span(each)] = name

    def statement_of(self, alias: ast.alias) -> Import:
        statement = self.parents[alias]
        assert isinstance(statement, Import)
        return statement

    def block_of(self, statement: ast.stmt) -> list[ast.stmt]:
        blocks = (getattr(self.parents[statement], field, []) for field in ("body", "orelse", "finalbody"))
        return next(each for each in blocks if each and self.span(each[-1]) >= self.span(statement))

    @cached_property
    def repeats(self) -> set[ast.alias]:
        """Those that import what the same block last imported under that name."""
        found, latest = set(), dict[tuple[int, str], tuple[object, ...]]()
        for statement in sorted((each for each in self.parents if isinstance(each, Import)), key=self.span):
            for alias in statement.names:
                slot = id(self.block_of(statement)), alias.asname or alias.name.partition(".")[0]
                origin = getattr(statement, "module", None), alias.name
                found |= {alias} if latest.get(slot) == origin else set()
                latest[slot] = origin
        return found

    def is_needless(self, alias: ast.alias, *, again: bool) -> bool:
        statement = self.statement_of(alias)
        if again:
            return alias in self.repeats
        is_probe = any(_catches_import_error(each) for each in self.above(statement))
        module = getattr(statement, "module", None) or alias.name
        loads_a_part = "." in alias.name  # which other code may reach through the package
        if is_probe or loads_a_part or not isinstance(self.variables(alias).scope, Function):
            return False
        if self.variables(alias).may_read(alias.asname or alias.name):
            return False
        is_member = isinstance(statement, ast.ImportFrom) and alias.name[0].isupper()  # and so no module
        still_imported = is_member and len(self.dropped[statement]) + 1 < len(statement.names)
        return still_imported or module.partition(".")[0] in _INERT

    def rewrite_imports(self) -> None:
        staying: dict[int, int] = {}
        for statement, gone in (each for each in self.dropped.items() if each[1]):
            (start, end), block = self.span(statement), self.block_of(statement)
            line_start, line_end = self.starts[statement.lineno - 1], self.starts[statement.end_lineno or 1]
            margin, rest = self.text[line_start:start].decode(), self.text[end:line_end].decode()
            comments = re.findall("#.*", self.text[start:end].decode())
            if comments and margin.strip():
                continue
            statement.names = [each for each in statement.names if each not in gone]
            if statement.names:
                written = [ast.unparse(statement)]
            elif margin.strip() or rest.lstrip().startswith(";") or staying.setdefault(id(block), len(block)) == 1:
                written = ["pass"]
            else:
                staying[id(block)] -= 1
                written, end = [rest.strip()] * bool(rest.strip()), end + len(rest.rstrip("\n").encode())
            if comments or written:
                self.edits[start, end] = f"\n{margin}".join([*comments, *written])
            else:
                self.edits[line_start, line_end] = ""

    def edited(self) -> str:
        """The code as it was, if the edits would not parse."""
        pieces, position = [], 0
        for (start, end), new in sorted(self.edits.items()):
            pieces += [self.text[position:start].decode(), new]
            position = end
        code = "".join([*pieces, self.text[position:].decode()])
        try:
            ast.parse(code)
        except SyntaxError:
            return self.code
        return code


class Variables:
    """How one function uses its names. What the functions inside it read counts as read here."""

    def __init__(self, scope: ast.AST, outer: Variables | None) -> None:
        self.scope, self.outer = scope, outer
        self.stored: dict[str, list[ast.Name]] = defaultdict(list)
        self.loaded: set[str] = set()
        self.added: set[str] = set()
        self.texts: list[str] = []
        self.written_out: set[str] = set()  # variables that are given a string here
        self.queries: set[str] = set()  # variables that are run as a query
        self.all_seen = False

    def note(self, node: ast.AST) -> None:
        match node:
            case ast.Name(id=name, ctx=ast.Store()):
                self.stored[name].append(node)
            case ast.Name(id=name) | ast.AugAssign(target=ast.Name(id=name)):
                self.loaded.add(name)
            case ast.Constant(value=str(text)):
                self.texts.append(text)
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=arguments):
                self.all_seen |= name in _SEE_VARIABLES
                if name in _TAKE_QUERIES:
                    self.queries.update(getattr(each, "id", "") for each in arguments[:1] if not isinstance(each, Text))
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Constant() | ast.JoinedStr()):
                self.written_out.add(name)
            case ast.Nonlocal(names=names) | ast.Global(names=names):
                self.loaded.update(names)

    def finish(self) -> None:
        self.all_seen |= not self.queries <= self.written_out
        if self.outer:
            self.outer.loaded |= self.loaded

    @cached_property
    def in_text(self) -> set[str]:
        return {name for text in self.texts for name in (_WORD if " ~ " in text else _NAMED_IN_TEXT).findall(text)}

    def may_read(self, name: str) -> bool:
        """Through a string, which ruff cannot see."""
        return self.all_seen or name in self.in_text


def _catches_import_error(node: ast.AST) -> bool:
    if isinstance(node, ast.With):
        return any("suppress" in ast.unparse(item.context_expr) for item in node.items)
    handlers = getattr(node, "handlers", ())
    wide = r"\b(ImportError|ModuleNotFoundError|Exception|BaseException)\b"
    return any(each.type is None or re.search(wide, ast.unparse(each.type)) for each in handlers)
