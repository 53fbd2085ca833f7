"""The reader's own positions, against libcst's."""

from pathlib import Path

import libcst as cst
import pytest
from libcst.metadata import MetadataWrapper, PositionProvider

from advisor.reading import syntax
from advisor.reading.syntax import Source, descendants

AWKWARD = """\
i = [n for n in (i) if n is not i]  # i ( "
match match:
    case {"a": [x, *_], **rest} | C(k=1) as case if 1: ...
@a.b  # @c
async def f(a, /, *b: int, c=(1,), **d) -> "#": return -a[1:2, ...], f"#{a!r:>{c}}" '('
x = (  # )
    (yield), lambda: 1if a else 2)
from . import (a as b,  # c
    c)
try: del a, b
except* E as e: raise e from None
"""
FILES = [Path(syntax.__file__).with_name(name) for name in ("syntax.py", "naming.py", "statements.py")]


@pytest.mark.parametrize("text", [AWKWARD, *(path.read_text() for path in FILES)], ids=range(len(FILES) + 1))
def test_every_expression_is_found_where_libcst_puts_it(text):
    source = Source("a.py", text)
    positions = MetadataWrapper(source.tree, unsafe_skip_copy=True).resolve(PositionProvider)
    nodes = list(descendants(source.tree))
    keywords = {node.keyword for node in nodes if isinstance(node, cst.Arg)}

    for node in nodes:
        if isinstance(node, cst.BaseExpression) and node not in keywords:
            assert source.code(node).rstrip(", ") == source.tree.code_for_node(node).rstrip(
                ", "
            ) or "\n" in source.code(node)
            if not node.lpar:
                assert (source.line(node), source.end_line(node)) == (
                    positions[node].start.line,
                    positions[node].end.line,
                )


def test_a_byte_order_mark_and_windows_line_ends_change_nothing():
    assert Source("a.py", "\ufeffa = 1\r\nb = 2\r\n").text == "a = 1\nb = 2\n"
