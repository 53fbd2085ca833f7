"""Whether the stand-in classes offer all that a DAG's code asks of them, and which connections that code opens."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from advisor.lifting import index
from advisor.sensors.call import Block, BlockKind
from advisor.writing.tracing import ATTRIBUTE, Function, Trace, callee_name

BLOCK_KINDS: dict[str, BlockKind] = {"AwsBaseHook": "aws", "GCSHook": "gcp", "DatabaseHook": "sql"}
# An object that stands here is only looked at, or used in a way that is checked elsewhere.
HARMLESS = (ast.Attribute, ast.Expr, ast.Compare, ast.If, ast.UnaryOp, ast.BoolOp, ast.IfExp, ast.FormattedValue)
SET_BY_THE_TASK = {"BaseOperator": ("dag", "dag_id", "params"), "BaseSensorOperator": ("poke",)}


class Held(NamedTuple):
    """An object in the user's code that is of a runtime class."""

    imported: str  # the user's name for the Airflow import that it comes from
    runtime_class: str
    subclass: ast.ClassDef | None = None
    is_instance: bool = True


@cache
def runtime_lineage(name: str) -> tuple[ast.ClassDef, ...]:
    piece = index()[0].get(name)
    if piece is None or not isinstance(piece.node, ast.ClassDef):
        return ()
    return piece.node, *(each for base in piece.node.bases for each in runtime_lineage(ast.unparse(base)))


def members_of(*lineage: ast.ClassDef) -> dict[str, ast.AST]:
    """Methods and attributes, the nearest winning."""
    found: dict[str, ast.AST] = {}
    for cls in reversed(lineage):
        for node in ast.walk(cls):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                found[node.attr] = node
        for node in cls.body:
            for each in getattr(node, "targets", None) or [getattr(node, "target", node)]:
                found[getattr(each, "name", None) or str(getattr(each, "id", ""))] = node
    return found


@cache
def runtime_members(name: str) -> dict[str, ast.AST]:
    later = (member for each in runtime_lineage(name) for member in SET_BY_THE_TASK.get(each.name, ()))
    return members_of(*runtime_lineage(name)) | dict.fromkeys(later, ast.Pass())


@cache
def is_operator(name: str) -> bool:
    return any(each.name == "BaseOperator" for each in runtime_lineage(name))


def parameters_of(name: str) -> set[str]:
    """Those that a stand-in's own constructor names."""
    initialiser = runtime_members(name).get("__init__")
    return {each.arg for each in initialiser.args.args[1:]} if isinstance(initialiser, Function) else set()


class Fit:
    """`classes` maps the user's name for each Airflow import to its stand-in."""

    def __init__(self, sources: Mapping[str, str], classes: Mapping[str, str]) -> None:
        self.trace, self.classes = Trace(sources), classes
        self.lacks: dict[str, str] = {}  # import -> the first use that its stand-in cannot serve
        self.blocks: dict[tuple[str, str], set[Block]] = defaultdict(set)  # by source and import
        self.own = cache(lambda cls: members_of(*self.trace.lineage(cls)) if cls else {})
        self.objects: dict[ast.AST, list[Held]] = {}
        for node in self.trace.at if "SSHHook" in classes.values() else ():
            self.follow_ssh_hook(node)
        for node in self.trace.at:
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
                self.check_attribute(node)
            if isinstance(node, ast.Call):
                self.check_construction(node)
            if isinstance(node, ast.Name | ast.Attribute | ast.Call):
                self.check_escape(node)

    def follow_ssh_hook(self, node: ast.AST) -> None:
        """Two stand-ins take one: the operator keeps it as `self.hook`, and the file only uses it."""
        if isinstance(node, ast.keyword) and node.arg == "ssh_hook" and "SSHExecuteOperator" in self.classes.values():
            self.trace.give((ATTRIBUTE, "hook"), node.value)
        elif isinstance(node, ast.Call) and callee_name(node) == "SSHTempFileContent":
            self.trace.followed.update([*node.args, *(each.value for each in node.keywords)])

    def below(self, cls: ast.ClassDef | None, *, is_instance: bool = True) -> list[Held]:
        bases = (ast.unparse(base) for each in (self.trace.lineage(cls) if cls else ()) for base in each.bases)
        return [Held(base, self.classes[base], cls, is_instance) for base in bases if base in self.classes][:1]

    def held(self, node: ast.AST) -> list[Held]:
        if node in self.objects:
            return self.objects[node]
        found = self.objects[node] = []
        for origin in self.trace.origins(node):
            match origin:
                case ast.ClassDef():
                    found += self.below(origin)
                case ast.Name(id=name) if name in self.classes:
                    found.append(Held(name, self.classes[name], is_instance=False))
                case ast.Name(id=name) if name in self.trace.classes:
                    found += self.below(self.trace.classes[name], is_instance=False)
                case ast.Call(func=ast.Name(id="super")):
                    found += self.below(self.trace.at[origin].cls)
                case ast.Call(func=ast.Name(id=name)):
                    found += [Held(name, self.classes[name])] if name in self.classes else []
                    found += self.below(self.trace.classes.get(name))
                case ast.Call(func=ast.Attribute(attr="get_connection", value=receiver)):
                    found += [Held(each.imported, "Connection") for each in self.held(receiver)]
        return found

    def own_members(self, cls: ast.ClassDef | None) -> set[str]:
        """Of the class, and of those below it, whose objects its `self` may be."""
        family = [each for each in self.trace.classes.values() if cls in self.trace.lineage(each)]
        return {name for each in family for name in self.own(each)}

    def check_attribute(self, node: ast.Attribute) -> None:
        parent = self.trace.at[node].parent
        through_super = isinstance(node.value, ast.Call) and callee_name(node.value) == "super"
        for held in self.held(node.value):
            above = self.trace.lineage(held.subclass)[1:] if held.subclass and through_super else None
            if node.attr in (self.own_members(held.subclass) if above is None else members_of(*above)):
                continue
            member = runtime_members(held.runtime_class).get(node.attr)
            if member is None and not node.attr.startswith("__"):
                self.lacks.setdefault(held.imported, f"`.{node.attr}`")
            elif isinstance(member, Function) and isinstance(parent, ast.Call) and parent.func is node:
                self.check_call(held, member, parent, unbound=not held.is_instance and node.attr == "__init__")

    def check_construction(self, call: ast.Call) -> None:
        if not isinstance(call.func, ast.Name):
            return
        for held in self.held(call.func):
            if held.is_instance or (held.subclass and self.trace.initialisers(held.subclass)):
                continue
            if isinstance(initialiser := runtime_members(held.runtime_class).get("__init__"), Function):
                self.check_call(held, initialiser, call)

    def check_escape(self, node: ast.expr) -> None:
        """An object that goes where it cannot be followed may be asked for anything."""
        parent = self.trace.at[node].parent
        entered = isinstance(parent, ast.withitem) and parent.context_expr is node
        if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del) or isinstance(parent, HARMLESS):
            return
        for held in self.held(node) if entered or node not in self.trace.followed else ():
            if not held.is_instance or held.runtime_class == "LoggingMixin" or is_operator(held.runtime_class):
                continue
            if not (held.subclass and isinstance(node, ast.Name) and node.id in ("self", "cls")) and not (
                entered and "__enter__" in {*runtime_members(held.runtime_class), *self.own(held.subclass)}
            ):
                self.lacks.setdefault(held.imported, f"`{ast.unparse(node)[:60]}` in a way that cannot be followed")

    def check_call(self, held: Held, function: Function, call: ast.Call, *, unbound: bool = False) -> None:
        static = any(ast.unparse(each) == "staticmethod" for each in function.decorator_list)
        positional = function.args.args[not static :]
        parameters = {each.arg: each for each in (*positional, *function.args.kwonlyargs)}
        defaults = dict(zip([each.arg for each in positional[::-1]], function.args.defaults[::-1], strict=False))
        values = [each for each in call.args[unbound:] if not isinstance(each, ast.Starred)]
        given: dict[str, ast.expr] = dict(zip(parameters, values, strict=False))
        given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
        spread = len(values) < len(call.args[unbound:]) or any(not keyword.arg for keyword in call.keywords)
        is_base = held.runtime_class.startswith(("Base", "Logging")) or is_operator(held.runtime_class)
        passes_on = spread and callee_name(call) == "__init__" and is_base
        unknown = [name for name in given if name not in parameters and not function.args.kwarg]
        # A parameter whose type is None is accepted only for code that leaves it unset.
        only_none = [name for name, each in parameters.items() if getattr(each.annotation, "value", "") is None]
        unknown += [name for name in only_none if name in given and self.trace.constants(given[name]) != {None}]
        missing = any(each.arg not in {*given, *defaults} for each in positional)
        if unknown or len(values) > len(positional) or (not passes_on and (spread or missing)):
            shown = f"{unknown[0]}=..." if unknown else "..."
            self.lacks.setdefault(held.imported, f"`{callee_name(call)}({shown})` with these arguments")
        self.note_connection(held, function, call, given, defaults)

    def note_connection(
        self, held: Held, function: Function, call: ast.Call, given: dict[str, ast.expr], defaults: dict[str, ast.expr]
    ) -> None:
        named = [value for name, value in given.items() if name.endswith("conn_id")]
        stock = [value for name, value in defaults.items() if name.endswith("conn_id") and ast.literal_eval(value)]
        if not (named or stock):
            return
        ids = self.trace.constants(named[0]) if named else {ast.literal_eval(stock[0])}
        lineage = runtime_lineage(held.runtime_class) if function.name == "__init__" else ()
        kinds = [BLOCK_KINDS[each.name] for each in lineage if each.name in BLOCK_KINDS]
        kind: BlockKind = kinds[0] if kinds else "connection"
        wanted = {""} if not ids else {each for each in ids if isinstance(each, str) and each}
        self.blocks[self.trace.at[call].owner, held.imported] |= {Block(kind, each) for each in wanted}
