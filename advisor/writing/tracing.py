"""Where a value in the user's code may come from. It goes by names alone, and errs towards too many origins."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef
Slot = tuple[object, str]  # a variable of a function or of the module, an attribute, or a function's result
ATTRIBUTE, RESULT = object(), object()


class Position(NamedTuple):
    owner: str  # the key of the source that holds the node
    parent: ast.AST
    cls: ast.ClassDef | None
    functions: tuple[Function, ...]  # around it, outermost first


class Trace:
    def __init__(self, sources: Mapping[str, str]) -> None:
        self.at: dict[ast.AST, Position] = {}
        for owner, source in sources.items():
            self.place(ast.parse(source), owner)
        self.classes = {node.name: node for node in self.at if isinstance(node, ast.ClassDef)}
        self.functions: dict[str, list[Function]] = defaultdict(list)
        self.given: dict[Slot, list[ast.AST]] = defaultdict(list)
        self.followed: set[ast.AST] = set()  # expressions whose destination is known
        self.found: dict[ast.AST, set[ast.AST]] = {}
        for node, position in self.at.items():
            if isinstance(node, Function):
                self.functions[node.name].append(node)
            elif isinstance(node, ast.arg) and position.functions:
                self.given[position.functions[0], node.arg] += []
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and position.functions:
                self.given[position.functions[0], node.id] += []
        self.supplied: dict[Function, list[set[str]]] = defaultdict(list)  # the parameters that each call fills
        for node in self.at:
            self.connect(node)
        for function in (each for named in self.functions.values() for each in named):
            self.defaults(function)

    def place(self, tree: ast.AST, owner: str) -> None:
        pending: list[tuple[ast.AST, ast.ClassDef | None, tuple[Function, ...]]] = [(tree, None, ())]
        while pending:
            node, cls, functions = pending.pop()
            cls = node if isinstance(node, ast.ClassDef) else cls
            functions = (*functions, node) if isinstance(node, Function) else functions
            for child in ast.iter_child_nodes(node):
                if not isinstance(child, ast.expr_context):
                    self.at[child] = Position(owner, node, cls, functions)
                    pending.append((child, cls, functions))

    def slot(self, node: ast.Name | ast.Attribute) -> Slot:
        if isinstance(node, ast.Attribute):
            return ATTRIBUTE, node.attr
        _, _, cls, functions = self.at[node]
        if functions and (functions[0], node.id) in self.given:
            return functions[0], node.id
        return ATTRIBUTE if cls and not functions and isinstance(node.ctx, ast.Store) else None, node.id

    def give(self, slot: Slot, value: ast.AST) -> None:
        self.given[slot].append(value)
        self.followed.add(value)

    def parameter(self, function: Function, name: str) -> Slot:
        return (*self.at[function].functions, function)[0], name

    def connect(self, node: ast.AST) -> None:
        _, parent, _, functions = self.at[node]
        match node:
            case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                assigns = isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr | ast.withitem)
                written = getattr(parent, "context_expr", None) or getattr(parent, "value", None)
                if value := written if assigns else self.unpacked(node):
                    self.give(self.slot(node), value)
            case ast.Return(value=ast.expr() as result) if functions:
                self.give((RESULT, functions[-1].name), result)
            case ast.Call():
                self.arguments(node)
            case ast.Name(id=name) if name in self.functions and getattr(parent, "func", None) is not node:
                for function in self.functions[name]:  # handed on, so that anything may call it
                    self.unknown_arguments(function)

    def unpacked(self, target: ast.expr) -> ast.AST:
        """The partner in `a, b = x, y`. For any other binding, the statement or clause that makes it."""
        around = self.at[target].parent
        statement = self.at[around].parent if isinstance(around, ast.Tuple) else around
        match around, statement:
            case ast.Tuple(elts=targets), ast.Assign(value=ast.Tuple(elts=values)) if len(targets) == len(values):
                return values[targets.index(target)]
        return statement

    def defaults(self, function: Function) -> None:
        positional = [*function.args.posonlyargs, *function.args.args]
        pairs = [*zip(positional[::-1], function.args.defaults[::-1], strict=False)]
        for parameter, default in [*pairs, *zip(function.args.kwonlyargs, function.args.kw_defaults, strict=True)]:
            if default and not all(parameter.arg in filled for filled in self.supplied[function] or [set()]):
                self.give(self.parameter(function, parameter.arg), default)
        if self.is_method(function) and positional:
            self.give(self.parameter(function, positional[0].arg), self.at[function].parent)

    def is_method(self, function: Function) -> bool:
        static = any(getattr(each, "id", "") == "staticmethod" for each in function.decorator_list)
        return isinstance(self.at[function].parent, ast.ClassDef) and not static

    def unknown_arguments(self, function: Function) -> None:
        for parameter in (*function.args.args[self.is_method(function) :], *function.args.kwonlyargs):
            self.give(self.parameter(function, parameter.arg), parameter)

    def lineage(self, cls: ast.ClassDef) -> list[ast.ClassDef]:
        """The class and the user's own classes above it."""
        line = [cls]
        for each in line:
            above = (self.classes.get(getattr(base, "id", "")) for base in each.bases)
            line += [base for base in above if base and base not in line]
        return line

    def initialisers(self, cls: ast.ClassDef) -> list[Function]:
        own = (node for each in self.lineage(cls) for node in each.body)
        return [node for node in own if isinstance(node, Function) and node.name == "__init__"]

    def callees(self, call: ast.Call) -> list[Function]:
        name, cls = callee_name(call), self.at[call].cls
        if name in self.classes:
            return self.initialisers(self.classes[name])
        if name == "__init__":
            return [each for each in self.initialisers(cls) if self.at[each].parent is not cls] if cls else []
        is_attribute = isinstance(call.func, ast.Attribute)
        named = self.functions.get(name, ())
        return [each for each in named if isinstance(self.at[each].parent, ast.ClassDef) == is_attribute]

    def is_unbound(self, call: ast.Call, function: Function) -> bool:
        """As in `Parent.method(self, ...)`."""
        receiver = getattr(getattr(call.func, "value", None), "id", "")
        gives_self = [getattr(each, "id", "") for each in call.args[:1]] == ["self"]
        return gives_self and receiver.lstrip("_")[:1].isupper() and self.is_method(function)

    def arguments(self, call: ast.Call) -> None:
        spread = any(isinstance(each, ast.Starred) for each in call.args) or any(not k.arg for k in call.keywords)
        for position, function in enumerate(self.callees(call)):
            names = [each.arg for each in (*function.args.posonlyargs, *function.args.args)][self.is_method(function) :]
            direct = [] if position and function.name == "__init__" else call.args[self.is_unbound(call, function) :]
            filled = {n: value for n, value in zip(names, direct, strict=False) if not isinstance(value, ast.Starred)}
            names += [each.arg for each in function.args.kwonlyargs]
            filled |= {each.arg: each.value for each in call.keywords if each.arg and each.arg in names}
            for name, value in filled.items():
                self.give(self.parameter(function, name), value)
            if callee_name(call) != "__init__":
                self.supplied[function].append(set(filled))
                if spread:
                    self.unknown_arguments(function)

    def steps_back(self, node: ast.AST) -> Iterator[ast.AST | None]:
        """What the node takes its value from. None where it may also be an origin itself."""
        match node:
            case ast.Name():
                yield from self.given.get(self.slot(node)) or (None,)
            case ast.Attribute(attr=name):
                sources = [*self.given.get((ATTRIBUTE, name), ())]
                if any(each.decorator_list for each in self.functions.get(name, ())):  # a property
                    sources += self.given.get((RESULT, name), ())
                yield from sources
                if not sources or getattr(node.value, "id", "") not in ("self", "cls"):
                    yield None
            case ast.Call() if (RESULT, callee_name(node)) in self.given and self.callees(node):
                yield from self.given[RESULT, callee_name(node)]
                if isinstance(node.func, ast.Attribute) and getattr(node.func.value, "id", "") != "self":
                    yield None
            case ast.IfExp():
                yield from (node.body, node.orelse)
            case ast.BoolOp():
                yield from node.values
            case ast.NamedExpr() | ast.Await():
                yield node.value
            case _:
                yield None

    def origins(self, node: ast.AST) -> set[ast.AST]:
        """The constants, calls, imports and other sources that this may be. A class stands for its `self`."""
        if node not in self.found:
            found, seen, pending = set(), {node}, [node]
            while pending:
                for source in self.steps_back(current := pending.pop()):
                    if source is None:
                        found.add(current)
                    elif source not in seen:
                        seen.add(source)
                        pending.append(source)
            self.found[node] = found
        return self.found[node]

    def constants(self, node: ast.AST) -> set[object] | None:
        """All the values that this may have, if each is written out."""
        origins = self.origins(node)
        written = {each.value for each in origins if isinstance(each, ast.Constant)}
        return set(written) if all(isinstance(each, ast.Constant) for each in origins) else None


def callee_name(call: ast.Call) -> str:
    return getattr(call.func, "id", None) or str(getattr(call.func, "attr", ""))
