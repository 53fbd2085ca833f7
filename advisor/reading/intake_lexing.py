"""Where the strings and comments are, also in source that does not parse. Takes time in step with the text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# An unclosed string runs to the end of its line, or of the text if it is triple-quoted.
LITERAL = re.compile(
    "|".join(
        [
            r"#[^\n]*",
            *(rf"{q * 3}[^{q}\\]*+(?:(?:\\.?|{q}(?!{q}{q}))[^{q}\\]*+)*+(?:{q * 3})?" for q in "\"'"),
            *(rf"{q}[^{q}\\\n]*+(?:\\.?[^{q}\\\n]*+)*+{q}?" for q in "\"'"),
        ]
    ),
    re.DOTALL,
)
STRAIGHT_QUOTES = str.maketrans("“”„‟″«»‘’‚‛′", '"' * 7 + "'" * 5)
_OPENING = re.compile("[#\"'" + "".join(map(chr, STRAIGHT_QUOTES)) + "]")
_STRUCTURE = re.compile(r"[(\[{]|[)\]}]|\\?\n")


class Literal(NamedTuple):
    start: int
    end: int
    quote: str  # straight, or "#" for a comment
    closed: bool

    @property
    def content(self) -> tuple[int, int]:
        return self.start + len(self.quote), self.end - self.closed * len(self.quote)


class Statement(NamedTuple):
    """A logical line."""

    first: int  # indexes of physical lines
    last: int
    code: str  # with its indentation; strings are filled with "_" and comments with spaces


def literals(text: str) -> Iterator[Literal]:
    """A typographic quote opens a string too, but is only a letter inside one with straight quotes."""
    straight = text if text.isascii() else text.translate(STRAIGHT_QUOTES)
    position = 0
    while opening := _OPENING.search(text, position):
        start = opening.start()
        literal = _literal_at(text if text[start] == straight[start] else straight, start)
        yield literal
        position = literal.end


def _literal_at(text: str, start: int) -> Literal:
    match = LITERAL.match(text, start)
    assert match is not None
    if text[start] == "#":
        return Literal(start, match.end(), "#", closed=False)
    quote = text[start] * (3 if text.startswith(text[start] * 3, start) else 1)
    return Literal(start, match.end(), quote, closed=match[0][len(quote) :].endswith(quote))


def without_literals(text: str) -> str:
    """The same length, with strings as "_" and comments as spaces. A line break in a string becomes a "\\r"."""

    def fill(match: re.Match[str]) -> str:
        if match[0][0] == "#":
            return " " * len(match[0])
        return "\r".join("_" * len(line) for line in match[0].split("\n"))

    return LITERAL.sub(fill, text)


def statements(text: str) -> Iterator[Statement]:
    code = without_literals(text) + "\n"
    depth = start = line = 0
    for mark in _STRUCTURE.finditer(code):
        if mark[0] in "([{":
            depth += 1
        elif mark[0] in ")]}":
            depth = max(depth - 1, 0)
        elif mark.end() == len(code) or (mark[0] == "\n" and not depth):
            own = code[start : mark.start()]
            last = line + own.count("\n") + own.count("\r")
            if own.strip():
                yield Statement(line, last, own.rstrip())
            start, line = mark.end(), last + 1


def lines_in_strings(text: str) -> set[int]:
    """The indexes of the lines that begin inside a string."""
    breaks = re.findall("[\r\n]", without_literals(text))
    return {index for index, mark in enumerate(breaks, start=1) if mark == "\r"}
