"""Finds sensors in code that reading the file never reached: functions that nothing calls, and branches not taken."""

from __future__ import annotations

import re
from bisect import bisect_left
from contextlib import suppress
from dataclasses import replace

import libcst as cst

from advisor.reading import attributes, calls, classes, expressions, names, recognition, scoping, statements, tasks
from advisor.reading import values as v
from advisor.reading.state import Context, Fruitless, Scope
from advisor.reading.syntax import Node, children, dotted_name
from advisor.reading.values import Arguments, Code, Given, Thing

# Only nodes that hold one of these are searched: a class that may be called, a sensor decorator, or an import.
_MARK = re.compile(r"\b(?:_?[A-Z]\w*\s*(?:\(|\.partial)|partial\(|sensor\b|import\b)")


def _is_sensor(value: Thing, keywords: list[str]) -> bool:
    if type(value) is v.Class:
        base = classes.outside_base(value)
        return classes.pokes(value) or _is_sensor(base, keywords)
    if type(value) is not Code:
        return False
    dotted = tasks.origin(value).removesuffix(".partial")
    return recognition.is_sensor(dotted, keywords) or (
        recognition.is_airflow(dotted) and dotted.endswith("task.sensor")
    )


class _Search:
    def __init__(self, module: Scope) -> None:
        self.module, self.run, self.source = module, module.run, module.source
        self.imports = replace(module, names={}, parent=module, stars=[])  # takes the imports inside functions
        self.sites: list[tuple[Node, list[Node]]] = []  # each with the statements around it
        self.seen: set[Node] = set()
        self._counted = 0
        made = {self.source.span(task.site.node)[0] for task in self.run.tasks if task.site.source is self.source}
        self._marks = [mark.start() for mark in _MARK.finditer(self.source.text) if mark.start() not in made]
        self.supposed: dict[Node, Scope | None] = {}

    def is_seen(self, node: Node) -> bool:
        self.seen.update(task.site.node for task in self.run.tasks[self._counted :])
        self._counted = len(self.run.tasks)
        return node in self.seen or getattr(node, "decorator", None) in self.seen

    def collect(self, node: Node, around: list[Node]) -> None:
        kind = type(node)
        if kind is cst.Import and around:
            names.import_modules(self.imports, node)
        elif kind is cst.ImportFrom and around:
            names.import_names(self.imports, node)
        elif kind is cst.Decorator and type(node.decorator) is not cst.Call:
            self._consider(node, node.decorator, [], around)
        elif kind is cst.Call:
            keywords = [each.keyword.value for each in node.args if each.keyword]
            is_partial = (
                dotted_name(node.func).rpartition(".")[2] == "partial" and node.args and not node.args[0].keyword
            )
            self._consider(node, node.args[0].value if is_partial else node.func, keywords, around)
        inner = [*around, node] if isinstance(node, cst.BaseCompoundStatement) else around
        for child in (each.value if type(each) is cst.Arg else each for each in children(node)):
            start, end = self.source.span(child)
            if bisect_left(self._marks, start) < bisect_left(self._marks, end):
                self.collect(child, inner)

    def _consider(self, site: Node, callee: Node, keywords: list[str], around: list[Node]) -> None:
        parts = dotted_name(callee).split(".")
        if not (parts[-1] == "sensor" or any(part[:1].isupper() for part in parts[-2:])) or self.is_seen(site):
            return
        chain = [callee]
        while type(chain[0]) is cst.Attribute:
            chain.insert(0, chain[0].value)
        if type(chain[0]) is cst.Name:
            value = names.look_up(self.imports, chain[0])
            for node in chain[1:]:
                if type(value) in (Code, v.Module):
                    value = attributes.read(self.imports, value, node.attr.value, node)
            if _is_sensor(value, keywords):
                self.sites.append((site, around))

    def reach(self, site: Node, around: list[Node]) -> None:
        """Runs ever less of what stands around the site, until the sensor is made."""
        scope = self.imports
        for node in around:
            if type(node) is cst.FunctionDef and not self.is_seen(site):
                scope = self._suppose(node, scope) or scope
        self._call_decorated(site)
        if self.is_seen(site):
            return
        decorated = around[-1] if around and type(around[-1]) is cst.FunctionDef else None
        if decorated and any(site in (each, each.decorator) for each in decorated.decorators):
            statements.run_block(scope.child("function"), [decorated])
            self._call_decorated(site)
        elif type(site) is cst.Call:
            made = expressions.evaluate(self._inside(scope, site, around), site)
            if type(made) in (v.Partial, v.Native):
                calls.call(scope, made, Arguments(scope.site(site)))

    def _inside(self, scope: Scope, site: Node, around: list[Node]) -> Scope:
        """A scope with the assignments that come before the site in the branches that were not taken."""
        inner, start = scope.child("function"), self.source.span(site)[0]
        last = max((index for index, node in enumerate(around) if type(node) is cst.FunctionDef), default=-1)
        for node in around[last + 1 :]:
            if type(node) is cst.For:
                for name in scoping.bound_names(cst.AssignTarget(node.target)):
                    inner.names[name] = v.Binding(
                        name, _unknown(name, "is the variable of a loop that never runs", scope, node)
                    )
            for block in (
                each for part in (node, *children(node)) for each in children(part) if type(each) is cst.IndentedBlock
            ):
                if self.source.span(block)[0] <= start < self.source.span(block)[1]:
                    lines = [line for line in block.body if type(line) is cst.SimpleStatementLine]
                    statements.run_block(
                        inner,
                        [
                            line
                            for line in lines
                            if self.source.span(line)[1] <= start and "task_id" not in self.source.code(line)
                        ],
                    )
        return inner

    def _call_decorated(self, site: Node) -> None:
        made = self.run.decorated.get(site)
        if made and not self.is_seen(site) and type(function := made.origin.function) is v.Function:
            wanted = [name for name in _required(function) if name not in recognition.CONTEXT_KEYS]
            given = {name: Given(_parameter(name, function)) for name in wanted}
            made.call(self.module, Arguments(self.module.site(site), [], given))

    def _suppose(self, node: Node, outer: Scope) -> Scope | None:
        if node in self.supposed:
            return self.supposed[node]
        wrappers = [self.run.decorated.get(each) or self.run.decorated.get(each.decorator) for each in node.decorators]
        if any(made and made.origin.kind.endswith("sensor") for made in wrappers):
            return None
        if node not in self.run.functions:
            calls.define(outer, node)
        function = self.run.functions[node]
        given = {name: Given(_parameter(name, function)) for name in _required(function)}
        if function.owner and function.role != "staticmethod" and node.params.params:
            given[node.params.params[0].name.value] = Given(self._receiver(function, function.owner))
        star = node.params.star_kwarg
        arguments = Arguments(outer.site(node), [], given, (_parameter(star.name.value, function),) if star else ())
        for made in wrappers:
            if made and made.origin.kind == "dag" and node not in self.run.entered:
                made.call(outer, Arguments(outer.site(node)))
                return None
        self.supposed[node] = calls.run_function(outer, function, arguments)
        return self.supposed[node]

    def _receiver(self, method: v.Function, owner: v.Class) -> Thing:
        if method.role == "classmethod":
            return owner
        name = method.node.params.params[0].name.value
        unknown = _parameter("instance" if name == "self" else name, method)
        return v.Instance(owner, unknown, built=True)


def _required(function: v.Function) -> list[str]:
    named = [each.name.value for each in scoping.parameters(function.node) if each.star not in ("*", "**")]
    return [name for name in named if name not in function.defaults]


def _unknown(name: str, reason: str, scope: Scope, node: Node) -> Code:
    return Code((v.Unknown(name, reason, scope.site(node)),))


def _parameter(name: str, function: v.Function) -> Code:
    return _unknown(
        name, f"is a parameter of `{function.name}`, which nothing in the upload calls", function.scope, function.node
    )


def suppose_the_rest(module: Scope) -> None:
    run, search = module.run, _Search(module)
    search.collect(module.source.tree, [])
    entry = run.context
    for site, around in search.sites:
        run.context, run.guards = Context(entry.entry, supposed=True), ()
        if not search.is_seen(site):
            with suppress(Fruitless):
                search.reach(site, around)
    run.context, run.guards = entry, ()
