"""Which names a piece of source binds, and which it takes from around it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import libcst as cst

from advisor.reading.syntax import Node, children, descendants, dotted_name

COMPREHENSIONS = (cst.ListComp, cst.SetComp, cst.DictComp, cst.GeneratorExp)
FUNCTIONS = (cst.FunctionDef, cst.Lambda)
_SCOPES = (*FUNCTIONS, cst.ClassDef)
_IMPORTS = (cst.Import, cst.ImportFrom)


def parameters(function: Node) -> list[Node]:
    return children(function.params)


def _targets(node: Node) -> Iterator[str]:
    if type(node) is cst.Name:
        yield node.value
    elif type(node) in (cst.Tuple, cst.List):
        for element in node.elements:
            yield from _targets(element.value)


def bound_names(
    block: Node, imports: bool = True, hoisted: Callable[[Node], bool] = lambda node: False
) -> dict[str, None]:
    found: dict[str, None] = {}
    declared: set[str] = set()
    for node in (block, *descendants(block, (*_SCOPES, *_IMPORTS))):
        kind = type(node)
        if kind in (cst.AssignTarget, cst.AugAssign, cst.AnnAssign, cst.For, cst.NamedExpr):
            found |= dict.fromkeys(_targets(node.target))
        elif kind in (cst.AsName, cst.FunctionDef, cst.ClassDef, cst.MatchAs, cst.MatchStar, cst.TypeAlias):
            found |= dict.fromkeys(_targets(node.name))
        elif kind is cst.MatchMapping:
            found |= dict.fromkeys(_targets(node.rest))
        elif kind is cst.NameItem:
            declared.add(node.name.value)
        elif kind in _IMPORTS and imports and type(node.names) is not cst.ImportStar and not hoisted(node):
            found |= {dotted_name((each.asname or each).name).partition(".")[0]: None for each in node.names}
    return {name: None for name in found if name not in declared}


def free_names(node: Node, cache: dict[Node, tuple[str, ...]]) -> tuple[str, ...]:
    if node not in cache:
        cache[node] = tuple(dict.fromkeys(use.chain[0].value for use in Uses().scan(node).found))
    return cache[node]


@dataclass
class Use:
    chain: list[Node]  # a name, then each attribute that is read from it
    called: bool = False


@dataclass
class Uses:
    """The free names of some source, in source order."""

    hoisted: Callable[[Node], bool] = lambda node: False  # imports that will be moved out
    passed_over: Callable[[Node], bool] = lambda node: False
    found: list[Use] = field(default_factory=list)
    locals: set[str] = field(default_factory=set)  # bound anywhere inside

    def scan(self, node: Node, bound: frozenset[str] = frozenset(), in_class: frozenset[str] = frozenset()) -> Uses:
        kind = type(node)
        if self.passed_over(node) or kind in _IMPORTS:
            return self
        if kind in (cst.Name, cst.Attribute, cst.Call):
            chain = [node.func if kind is cst.Call else node]
            while type(chain[0]) is cst.Attribute:
                chain.insert(0, chain[0].value)
            if type(chain[0]) is not cst.Name:
                self.scan(chain[0], bound, in_class)
            elif (
                (name := chain[0].value) not in bound and name not in in_class and name not in ("True", "False", "None")
            ):
                self.found.append(Use(chain, kind is cst.Call))
            outer = list(node.args) if kind is cst.Call else []
        elif kind in (cst.Arg, cst.MatchKeywordElement):
            outer = [node.value if kind is cst.Arg else node.pattern]
        elif kind in FUNCTIONS:
            own = {each.name.value for each in parameters(node)} | bound_names(node.body, True, self.hoisted).keys()
            outer = [part for each in parameters(node) for part in (each.annotation, each.default) if part]
            if kind is cst.FunctionDef:
                outer += [*node.decorators, *filter(None, [node.returns])]
            if kind is cst.FunctionDef and bound:
                declared = (each for each in descendants(node.body, _SCOPES) if type(each) is cst.Global)
                bound -= {item.name.value for each in declared for item in each.names}
            self.locals |= own
            self.scan(node.body, bound | own)
        elif kind is cst.ClassDef:
            outer = [*node.decorators, *node.bases, *node.keywords]
            own = set()
            for statement in node.body.body:
                self._scan_in_class(statement, bound, own)
        elif kind in COMPREHENSIONS:
            clauses = [each for each in descendants(node, COMPREHENSIONS) if type(each) is cst.CompFor]
            own = {name for clause in clauses for name in _targets(clause.target)}
            self.locals |= own
            outer = [node.for_in.iter]
            for part in (*children(node), *children(node.for_in)):
                if part is not node.for_in and part is not node.for_in.iter:
                    self.scan(part, bound | own)
        else:
            outer = children(node)
        for part in outer:
            self.scan(part, bound, in_class)
        return self

    def _scan_in_class(self, statement: Node, bound: frozenset[str], own: set[str]) -> None:
        """In a class body, `name = name` reads the outer one."""
        small: Node = statement.body[0] if type(statement) is cst.SimpleStatementLine else statement
        if type(small) in (cst.Assign, cst.AnnAssign) and len(getattr(statement, "body", "1")) == 1:
            targets = [each.target for each in small.targets] if type(small) is cst.Assign else [small.target]
            read = [small.value, getattr(small, "annotation", None), *(t for t in targets if not any(_targets(t)))]
            for part in filter(None, read):
                self.scan(part, bound, frozenset(own))
            own.update(bound_names(statement))
        else:
            own.update(
                [statement.name.value] if type(statement) in _SCOPES else bound_names(statement, True, self.hoisted)
            )
            self.scan(statement, bound, frozenset(own))
