"""Code as HTML, one span a line, whose text is exactly the code's."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache
from html import escape

from django.utils.safestring import SafeString, mark_safe
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Token, _TokenType

LONGEST_BLOCK = 20_000  # characters; past this, colour is not worth the wait
COLOURED_LINES = 3_000
CLASSES = (
    (Token.Comment, "c"),
    (Token.Literal.String.Doc, "c"),
    (Token.Literal.String, "s"),
    (Token.Literal.Number, "n"),
    (Token.Keyword.Constant, "n"),
    (Token.Keyword, "k"),
    (Token.Operator.Word, "k"),
    (Token.Name.Decorator, "f"),
    (Token.Name.Function, "f"),
    (Token.Name.Class, "f"),
    (Token.Name.Tag, "f"),
    (Token.Generic.Inserted, "added"),
    (Token.Generic.Deleted, "removed"),
    (Token.Generic.Subheading, "c"),
)


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language)


@cache
def _class(kind: _TokenType) -> str | None:
    return next((name for family, name in CLASSES if kind[: len(family)] == family), None)


@lru_cache(maxsize=4096)
def _coloured(block: str, language: str) -> list[str]:
    lines = [""]
    for _, kind, text in _lexer(language).get_tokens_unprocessed(block + "\n"):
        name = _class(kind)
        for index, piece in enumerate(escape(text, quote=False).split("\n")):
            if index:
                lines.append("")
            lines[-1] += f'<span class="{name}">{piece}</span>' if name and piece else piece
    return lines[:-1]


def _blocks(lines: Sequence[str], language: str) -> Iterator[range]:
    """Python is coloured a paragraph at a time. Most paragraphs of generated code recur, and come from the cache."""
    start = quotes = 0
    if language == "python":
        for index, line in enumerate(lines):
            quotes += line.count('"""') + line.count("'''")
            if not line and quotes % 2 == 0:
                yield range(start, index + 1)
                start = index + 1
    yield range(start, len(lines))


def highlight(
    code: str,
    language: str,
    *,
    shown: Collection[int] | None = None,
    marked: Collection[int] = (),
    anchors: bool = False,
) -> SafeString:
    """`shown` and `marked` hold line numbers. With `anchors`, line 12 can be linked to as #L12."""
    lines = code.removesuffix("\n").split("\n")
    html, last = list[str](), 0
    for block in _blocks(lines, language):
        numbers = [index + 1 for index in block if shown is None or index + 1 in shown]
        if not numbers:
            continue
        text = "\n".join(lines[block.start : block.stop])
        plain = len(text) > LONGEST_BLOCK or len(html) > COLOURED_LINES
        rows = escape(text, quote=False).split("\n") if plain else _coloured(text, language)
        for number in numbers:
            classes = "line" + " marked" * (number in marked) + " gap" * (0 < last < number - 1)
            anchor = f' id="L{number}"' if anchors else ""
            row = rows[number - 1 - block.start]
            html.append(f'<span class="{classes}" data-line="{number}"{anchor}>{row}\n</span>')
            last = number
    return mark_safe("".join(html))
