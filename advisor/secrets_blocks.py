"""After reading: each marker that masking left in code becomes the value of a Secret block."""

import re
from typing import Any, TypeVar

import libcst
import msgspec
from msgspec.structs import replace

from advisor.model import Definition, Finding, Reading, Record, Value
from advisor.reading.jinja.spelling import constant, is_text, joined, text_code
from advisor.secrets_names import MARKER

Part = TypeVar("Part")


def load_from_blocks(reading: Reading) -> Reading:
    modules = {path: _module(text) if MARKER.search(text) else text for path, text in reading.modules.items()}
    dags = tuple(_converted(dag) if b"__secret_" in msgspec.json.encode(dag) else dag for dag in reading.dags)
    return replace(reading, dags=dags, modules=modules)


def _converted(part: Part) -> Part:
    result: Any = part
    if isinstance(part, tuple):
        result = tuple(map(_converted, part))
    elif isinstance(part, dict):
        result = {key: _converted(item) for key, item in part.items()}
    elif isinstance(part, Record):
        result = replace(part, **{field: _converted(getattr(part, field)) for field in part.__struct_fields__})
        if isinstance(result, Value | Definition) and MARKER.search(result.code):
            result = _loading(result)
    converted: Part = result
    return converted


def _loading(part: Value | Definition) -> Value | Definition:
    loader = _Loader("Secret")
    if isinstance(part, Definition):
        code = libcst.parse_module(part.code).visit(loader).code
    else:
        code = libcst.parse_module(f"_ = ({part.code}\n)").visit(loader).code[5:-2]
    if not loader.blocks:  # the marker is in a comment or a docstring
        return part
    findings = (_finding(block, part) for block in loader.blocks)
    part = replace(part, code=code, names=tuple(sorted({*part.names, "Secret"})), findings=(*part.findings, *findings))
    if isinstance(part, Value) and is_text(part):
        return replace(part, kind="text", data=None, items=_pieces(str(part.data), "Secret"))
    if isinstance(part, Value) and part.kind == "text":
        pieces = (piece for item in part.items for piece in (item.items if item.kind == "text" else (item,)))
        return replace(part, items=tuple(pieces))
    return part


def _finding(block: str, part: Value | Definition) -> Finding:
    message = (
        f'A secret was written in the source. It was masked, and the code loads it from the Secret block "{block}".'
        " Save it there, and consider changing it."
    )
    return Finding("review", message, part.line, part.file)


def _block(marker: re.Match[str]) -> str:
    return marker[1].replace("_", "-")


def _load(marker: re.Match[str], secret: str, quote: str = '"') -> str:
    return f"{secret}.load({quote}{_block(marker)}{quote}).get()"


def _pieces(text: str, secret: str) -> tuple[Value, ...]:
    pieces, position = [], 0
    for marker in MARKER.finditer(text):
        loaded = Value(_load(marker, secret), names=(secret,), source=marker[0])
        pieces += [constant(text[position : marker.start()]), loaded]
        position = marker.end()
    return joined([*pieces, constant(text[position:])])


def _module(text: str) -> str:
    secret = "PrefectSecret" if re.search(r"\bSecret\b", text) else "Secret"
    loader = _Loader(secret)
    module = libcst.parse_module(text).visit(loader)
    if not loader.blocks:
        return text
    line = "from prefect.blocks.system import Secret" + " as PrefectSecret" * (secret != "Secret")
    body = list(module.body)
    futures = [index + 1 for index, one in enumerate(body) if "from __future__ " in module.code_for_node(one)]
    body.insert(max(futures, default=int(module.get_docstring() is not None)), libcst.parse_statement(line))
    return module.with_changes(body=body).code


class _Loader(libcst.CSTTransformer):
    def __init__(self, secret: str) -> None:
        self.secret = secret
        self.blocks: dict[str, None] = {}
        self.in_fields = 0

    def _seen(self, text: str) -> bool:
        blocks = dict.fromkeys(map(_block, MARKER.finditer(text)))
        self.blocks |= blocks
        return bool(blocks)

    def visit_Expr(self, node: libcst.Expr) -> bool:
        return not isinstance(node.value, libcst.SimpleString)  # a docstring

    def visit_MatchValue(self, node: libcst.MatchValue) -> bool:
        return False  # no call can stand there

    def visit_FormattedStringExpression(self, node: libcst.FormattedStringExpression) -> None:
        self.in_fields += 1

    def leave_FormattedStringExpression(
        self, original_node: libcst.FormattedStringExpression, updated_node: libcst.FormattedStringExpression
    ) -> libcst.FormattedStringExpression:
        self.in_fields -= 1
        return updated_node

    def visit_ConcatenatedString(self, node: libcst.ConcatenatedString) -> bool:
        return False

    def leave_ConcatenatedString(
        self, original_node: libcst.ConcatenatedString, updated_node: libcst.ConcatenatedString
    ) -> libcst.BaseExpression:
        """Adjacent strings cannot have a call among them, so they become a sum."""
        if not MARKER.search(libcst.Module([]).code_for_node(updated_node)):
            return updated_node
        left, right = (side.visit(self) for side in (updated_node.left, updated_node.right))
        assert isinstance(left, libcst.BaseExpression) and isinstance(right, libcst.BaseExpression)
        return libcst.BinaryOperation(left, libcst.Add(), right, lpar=[libcst.LeftParen()], rpar=[libcst.RightParen()])

    def leave_SimpleString(
        self, original_node: libcst.SimpleString, updated_node: libcst.SimpleString
    ) -> libcst.BaseExpression:
        if not self._seen(updated_node.value):
            return updated_node
        value = updated_node.evaluated_value
        pieces = _pieces(value if isinstance(value, str) else value.decode("latin-1"), self.secret)
        if self.in_fields:  # only the quote that is already there is sure to be allowed
            quote = updated_node.quote
            sum_of = MARKER.sub(lambda m: f"{quote} + {_load(m, self.secret, quote)} + {quote}", updated_node.value)
            code = f"({sum_of})"
        else:
            code = pieces[0].code if len(pieces) == 1 else text_code(pieces)
        loaded = libcst.parse_expression(code if isinstance(value, str) else f'{code}.encode("latin-1")')
        return loaded.with_changes(lpar=[*updated_node.lpar, *loaded.lpar], rpar=[*loaded.rpar, *updated_node.rpar])

    def leave_FormattedString(
        self, original_node: libcst.FormattedString, updated_node: libcst.FormattedString
    ) -> libcst.FormattedString:
        quote = "'" if '"' in updated_node.end else '"'
        parts = [
            part.with_changes(value=MARKER.sub(lambda marker: f"{{{_load(marker, self.secret, quote)}}}", part.value))
            if isinstance(part, libcst.FormattedStringText) and self._seen(part.value)
            else part
            for part in updated_node.parts
        ]
        return updated_node.with_changes(parts=parts)
