"""Carries the user's source over as it was written, with each name that it takes from outside made explicit."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

import libcst as cst

from advisor.reading import attributes, names, recognition, scoping, strings
from advisor.reading import values as v
from advisor.reading.drafts import DagDraft, GroupDraft, Output, TaskDraft
from advisor.reading.residue import is_local, join, loop_names, operand, separated, to_code, unwritable
from advisor.reading.state import Scope
from advisor.reading.syntax import Node, Source, children, descendants, dotted_name
from advisor.reading.values import MISSING, PLAIN, Binding, Code, Thing

_DRAFTS = (DagDraft, GroupDraft, TaskDraft)
_STRINGS = (cst.FormattedString, cst.ConcatenatedString)
_IMPORTS = (cst.Import, cst.ImportFrom)
_IMPORT_ERROR = re.compile(r"\b(ImportError|ModuleNotFoundError)\b")
_SYMBOLS = (Binding, v.Import, v.Function, v.Class, v.LoopName, v.Unknown)


def as_it_stands(scope: Scope, node: Node) -> Code:
    """An expression, with the values that its names have now."""
    code = _Carrier(scope, node, inline=True).code()
    bracketed = bool(node.lpar) or type(node) in (cst.ListComp, cst.SetComp, cst.DictComp, cst.Ellipsis)
    return code if bracketed else join("(", code, ")")


def expression(scope: Scope, node: Node) -> Code:
    return _Carrier(scope, node).code()


def definition(thing: v.Function | v.Class) -> Code:
    """A function or class, with the comments around it. Names in it have their last values, as in Python."""
    node = thing.node
    scope = thing.scope.parent if isinstance(thing, v.Class) and thing.scope.parent else thing.scope
    carrier = _Carrier(scope, node, own=thing)
    if type(node) is cst.Lambda:
        code = carrier.code()
        return join("(", code, ")") if "\n" in scope.source.code(node) and not node.lpar else code
    return with_comments(scope.source, node, carrier.code())


def closure(function: v.Function) -> Code | None:
    """For a function that needs a loop's variable: a call of a definition that makes the function from it."""
    if not function.scope.run.has_loops:
        return None
    code = _Carrier(function.scope, function.node, own=function, margin="    ").code()
    variables = tuple(dict.fromkeys(loop_names(code)))
    if not variables:
        return None
    body = Code(tuple(function.name if part is function else part for part in code.parts))
    maker = v.Maker(f"make_{function.name.strip('_')}", function.scope.site(function.node), variables)
    maker.body = join("def ", maker, "(", separated(variables), "):\n    ", body, f"\n    return {function.name}")
    return join(maker, "(", separated(variables), ")")


def recomputed(thing: v.Recomputed) -> Code:
    scope, node = thing.before, thing.statement
    inside = {type(each) for each in descendants(node, scoping.FUNCTIONS)}
    leaving = {cst.Return, cst.Yield} | (set() if type(node) in (cst.For, cst.While) else {cst.Break, cst.Continue})
    if inside & leaving:
        message = f"`{thing.variable}` is set by code that cannot be carried over on its own."
        return join("def ", thing, "():\n    return ", unwritable(message, scope.site(node)))
    own = scoping.bound_names(node)
    lines: list[Thing] = ["def ", thing, "():\n    "]
    for name in own:
        if name in scope.names and (value := names.read(scope.names[name], scope.run)) is not MISSING:
            lines += [f"{name} = ", _unshadowed(to_code(value), set(own)), "\n    "]
    return join(
        *lines, _Carrier(scope, node, bound=frozenset(own), margin="    ").code(), f"\n    return {thing.variable}"
    )


def with_comments(source: Source, node: Node, code: Code) -> Code:
    first, last = source.line(node), source.end_line(node)
    above: list[str] = []
    while first > 1 and (line := source.lines(first - 1, first - 1).strip()).startswith("#"):
        if re.match(r"#!|#.*coding[:=]|#\s*\[(START|END) ", line):
            break
        above.insert(0, f"{line}\n")
        first -= 1
    rest = source.lines(last, last)[source.column(source.span(node)[1]) :]
    return join("".join(above), code, rest if rest.lstrip().startswith("#") else "")


def _unshadowed(code: Code, local_names: set[str], written: str = "") -> Code:
    """In `bucket = config.bucket`, the lifted `bucket` needs another name."""
    return Code(
        tuple(
            Binding(f"outer_{part.name}", None, Code((part,)))
            if type(part) in _SYMBOLS[:4] and part.name in local_names and part.name != written
            else part
            for part in code.parts
        ),
        code.atomic,
    )


class _Carrier:
    def __init__(
        self,
        scope: Scope,
        node: Node,
        own: v.Function | v.Class | None = None,
        inline: bool = False,
        bound: frozenset[str] = frozenset(),
        margin: str = "",
    ) -> None:
        self.source, self.node, self.own, self.inline = scope.source, node, own, inline
        self.scope = replace(scope, names={}, parent=scope, outer_names={}, stars=[])  # takes the hoisted imports
        self.edits: dict[tuple[int, int], Code] = {}
        self.left_out: set[Node] = set()
        first = self.source.lines(*[self.source.line(node)] * 2)
        self.indent, self.margin = "\n" + first[: len(first) - len(first.lstrip(" \t"))], "\n" + margin
        inside = [node, *descendants(node)]
        self.staying: set[Node] = set()
        self._keep_imports(inside)
        self._tidy(inside)
        self.uses = scoping.Uses(self._is_hoisted, self.left_out.__contains__).scan(node, bound)
        self.uses.locals |= bound
        for use in self.uses.found:
            self._replace(use)
        for each in reversed(inside):
            if type(each) in _STRINGS and self._needs_format(each):
                self.edits[self.source.span(each)] = self._as_format(each)
            elif type(each) is cst.FormattedString and not _has_fields(each):
                self.edits[self.source.span(each)] = self._as_plain(each)

    def code(self, node: Node = None) -> Code:
        position, end = self.source.span(node or self.node)
        pieces: list[Thing] = []
        for (start, stop), code in sorted(self.edits.items(), key=lambda edit: (edit[0][0], -edit[0][1])):
            if position <= start and stop <= end:
                pieces += [self.source.text[position:start].replace(self.indent, self.margin), code]
                position = stop
        return join(*pieces, self.source.text[position:end].replace(self.indent, self.margin))

    def _is_hoisted(self, node: Node) -> bool:
        """Imports of Airflow and of the upload move to the top, where they are swapped or followed like any other."""
        project = self.scope.run.project
        moves = any(recognition.is_airflow(each) or not project.is_published(each) for each in _modules(node))
        return moves and node not in self.staying

    def _is_foreign(self, node: Node) -> bool:
        """An import of what is neither Airflow nor in the upload."""
        find, own = self.scope.run.project.find, self.scope.module
        return type(node) in _IMPORTS and not any(
            each.startswith(".") or recognition.needs_airflow(each) or find(each, own) for each in _modules(node)
        )

    def _keep_imports(self, inside: list[Node]) -> None:
        """Those that test for a package, or that nothing reads, are there for their own sake."""
        for node in inside:
            if type(node) is cst.Try and any(
                _IMPORT_ERROR.search(self.source.code(h.type or h)) for h in node.handlers
            ):
                self.staying.update(filter(self._is_foreign, descendants(node)))
        unknown = [each for each in inside if type(each) is cst.Import and self._is_hoisted(each)]
        read = {each.value for each in descendants(self.node, _IMPORTS) if type(each) is cst.Name} if unknown else set()
        for node in filter(self._is_foreign, unknown):
            project, start = self.scope.run.project, self.source.span(node)[0]
            for alias in (each for each in node.names if not project.is_published(dotted_name(each.name))):
                if dotted_name((alias.asname or alias).name).partition(".")[0] not in read:
                    self.staying.add(node)
                    message = f"`{dotted_name(alias.name)}` is not in the upload. Install it on the worker."
                    self.edits[start, start] = Code((self.source.finding("review", message, node),))

    def _tidy(self, inside: list[Node]) -> None:
        span = self.source.span
        docstrings = set()
        for node in inside:
            kind = type(node)
            if kind is cst.Expr:
                docstrings.add(node.value)
            elif kind in (cst.SimpleString, cst.FormattedStringText) and "\n" in node.value and node not in docstrings:
                self.edits[span(node)] = Code((self.source.code(node),))  # its indentation is part of its value
            elif kind in (cst.IndentedBlock, cst.SimpleStatementSuite):
                self._hoist_imports(node)
            elif kind is cst.Nonlocal and self.own and node in descendants(self.node.body, scoping.FUNCTIONS):
                self.edits[span(node)[0], span(node)[0] + len("nonlocal")] = Code(("global",))
            elif kind is cst.FunctionDef:
                self._tidy_function(node)
        if self.own and type(self.node) is not cst.Lambda:
            self.edits[span(self.node.name)] = Code((self.own,))
        if isinstance(self.own, v.Function):
            for parameter in scoping.parameters(self.node):
                if parameter.default and any(scoping.Uses().scan(parameter.default).found):
                    self.left_out.add(parameter.default)  # it was worked out when the function was defined
                    self.edits[span(parameter.default)] = to_code(self.own.defaults[parameter.name.value].value)

    def _tidy_function(self, node: Node) -> None:
        span, text = self.source.span, self.source.text
        kept = self.own.decorators if node is self.node and isinstance(self.own, v.Function) else node.decorators
        for decorator in node.decorators:
            name = dotted_name(decorator.decorator).rpartition(".")[2]
            if decorator not in kept or name == "apply_defaults":
                self.left_out.add(decorator)
                start, end = span(decorator)
                rest = re.compile(r"[^\n]*\n\s*").match(text, end)
                self.edits[start, rest.end() if rest else end] = Code(())
        annotated = [(each.annotation, ":") for each in scoping.parameters(node)] + [(node.returns, "->")]
        for annotation, mark in annotated:
            if not annotation:
                continue
            quoted = any(
                type(each) is cst.SimpleString for each in descendants(annotation)
            )  # its import is not carried
            if quoted or not all(map(self._is_standard, scoping.Uses().scan(annotation).found)):
                self.left_out.add(annotation)
                start, end = span(annotation)
                self.edits[len(text[: text.rfind(mark, 0, start)].rstrip(" ")), end] = Code(())

    def _is_standard(self, use: scoping.Use) -> bool:
        """Annotations that name anything else are dropped: they would pull Airflow in for nothing."""
        value = names.look_up(self.scope, use.chain[0])
        top = (getattr(value, "dotted", None) or "").partition(".")[0]
        return top in sys.stdlib_module_names

    def _hoist_imports(self, block: Node) -> None:
        lines: list[Node] = [each for each in block.body if type(each) is cst.SimpleStatementLine] or [block]
        staying = len(block.body)
        for line in lines:
            for node in line.body:
                if type(node) not in _IMPORTS or not self._is_hoisted(node):
                    continue
                start, end = self.source.span(node)
                (names.import_modules if type(node) is cst.Import else names.import_names)(self.scope, node)
                text = self.source.text
                if staying > 1 and len(line.body) == 1 and line is not block and not line.trailing_whitespace.comment:
                    staying -= 1
                    self.edits[text.rfind("\n", 0, start), end] = Code(())
                else:
                    self.edits[start, end] = Code(("pass",))

    def _replace(self, use: scoping.Use) -> None:
        scope, run = self.scope, self.scope.run
        node, *rest = use.chain
        written = node.value
        if self.own and written == self.own.name:
            self.edits[self.source.span(node)] = Code((self.own,))
            return
        if written == "__class__":
            return
        binding, value = names.find(scope, written), names.look_up(scope, node)
        while rest and _reduces(value):
            node = rest.pop(0)
            found = names.member(run, value, node.attr.value, scope.site(node)) if type(value) is v.Module else None
            binding = found if type(found) is Binding else None
            value = attributes.read(scope, value, node.attr.value, node)
        code = to_code(value)
        is_name = (
            type(value) in (v.Function, v.Class, v.Module, v.Native, *_DRAFTS)
            and getattr(value, "name", "") != "<lambda>"
        )
        is_name |= type(value) is Code and (bool(value.dotted) or len(value.parts) == 1)
        if (
            binding
            and not is_name
            and not is_local(code)
            and not (self.inline and type(value) in (*PLAIN, v.Seq, v.Map))
        ):
            code = Code((names.origin(binding, run),))
        elif not (type(value) in (int, float) and not rest and value >= 0):
            code = operand(code)
        if type(value) is Code and type(unknown := value.parts[0]) is v.Unknown and use.called and not rest:
            message = f"`{unknown.name}` is called here, but it {unknown.reason}. Add its definition."
            code = join(code, self.source.finding("manual", message, node))
        if binding and binding.scope is None and type(self.own) is v.Function and any(loop_names(code)):
            message = f"In Airflow this function saw the last value of `{written}` in every round. Here it sees each."
            code = join(code, self.source.finding("review", message, node))
        code = _located(_unshadowed(code, self.uses.locals, written), self.source, node)
        self.edits[self.source.span(node)] = join("(", code, ")") if node.lpar else code

    def _needs_format(self, string: Node) -> bool:
        """Python 3.11 allows no quote of the same kind, backslash or line break in an f-string's fields."""
        for each in _leaves(string):
            for part in getattr(each, "parts", ()):
                if type(part) is cst.FormattedStringExpression:
                    parts = self.code(part).parts
                    written = "".join(piece for piece in parts if type(piece) is str)
                    banned = ["\\", "#", each.end, *(["\n"] if len(each.end) == 1 else [])]
                    inner = "".join(piece for piece in self.code(part.expression).parts if type(piece) is str)
                    if any(mark in inner for mark in banned) or each.end in written or inner.startswith("{"):
                        return True
                    if any(type(piece) in (v.Text, Output) for piece in parts):
                        return True
        return False

    def _as_plain(self, string: Node) -> Code:
        text = "".join(part.value for part in string.parts)
        plain = re.sub("[fF]", "", string.start) + re.sub(r"([{}])\1", r"\1", text)
        return Code((self.source.code(string).replace(string.start + text, plain, 1),))

    def _as_format(self, string: Node) -> Code:
        fields: list[Code] = []

        def template(owner: Node, parts: Sequence[Node]) -> str:
            written = ""
            for part in parts:
                if type(part) is cst.FormattedStringText:
                    written += _escaped(strings.literal_text(owner, part))
                    continue
                fields.append(self.code(part.expression))
                conversion = part.conversion or ("r" if part.equal and not part.format_spec else None)
                written += _escaped(strings.echo(self.source, part)) if part.equal else ""
                spec = f":{template(owner, part.format_spec)}" if part.format_spec else ""
                written += f"{{{f'!{conversion}' if conversion else ''}{spec}}}"
            return written

        whole = "".join(
            template(each, each.parts) if type(each) is cst.FormattedString else _escaped(str(each.evaluated_value))
            for each in _leaves(string)
        )
        return join(f"{whole!r}.format(", separated(fields), ")")


def _modules(statement: Node) -> list[str]:
    if type(statement) is cst.ImportFrom:
        return ["." * len(statement.relative) + dotted_name(statement.module)]
    return [dotted_name(alias.name) for alias in statement.names]


def _has_fields(string: Node) -> bool:
    return any(type(part) is cst.FormattedStringExpression for part in string.parts)


def _escaped(literal: str) -> str:
    return literal.replace("{", "{{").replace("}", "}}")


def _leaves(string: Node) -> Iterator[Node]:
    if type(string) is cst.ConcatenatedString:
        for side in children(string):
            yield from _leaves(side)
    else:
        yield string


def _reduces(value: Thing) -> bool:
    """Whether an attribute of the value can be carried over where the value itself cannot, or should not."""
    if type(value) is Code:
        last = (value.dotted or "").rpartition(".")[2]
        return (
            recognition.is_airflow(value.dotted)
            and len(value.parts) == 1
            and (last.islower() or recognition.is_enum(last))
        )
    return type(value) in (v.Module, v.Native, *_DRAFTS) or (type(value) is v.Instance and value.core is not None)


def _located(code: Code, source: Source, node: Node) -> Code:
    parts = (
        source.finding(part.level, part.message, node) if getattr(part, "line", 0) is None else part
        for part in code.parts
    )
    return Code(tuple(parts), code.atomic)
