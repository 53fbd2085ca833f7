"""The limits on one expression, checked on the text, since a parser can crash on what lies far past them."""

import re

from advisor.limits import CHAINED_PARTS, NESTED_PARTS
from advisor.reading.intake_lexing import LITERAL, without_literals

_TOKEN = re.compile(
    r"(?P<open>[(\[{])|(?P<close>[)\]}])|(?P<next>[,;])|(?P<line>(?<!\\)\n)"
    r"|(?P<operator>\*\*|//|>>|<<|[<>=!]=|[-+*/%@&|^~<>=]|\b(?:and|or|not|if|in|is|lambda|await)\b)"
    r"|(?P<suffix>\.|\b[a-zA-Z]{0,2}_[_\r]*+(?!\w))"  # an attribute, or one of several adjacent strings
)
_MARKS = b"([{)]}\n.-+*/%@&|^~<>=\0"
_OUTLINE = bytes.maketrans(_MARKS, b"((()))\n".ljust(len(_MARKS), b"+"))
_NO_MARKS = bytes(set(range(256)) - set(_MARKS))
_KEYWORD = re.compile(r"(?:nd|or|ot|if|in|is|da|it)\b")  # how the operators that are words end
_INNERMOST = re.compile(rb"\([^()]*\)")

_NESTED = f"An expression nests more than {NESTED_PARTS} levels deep, which is the limit."
_CHAINED = f"An expression chains more than {CHAINED_PARTS:,} parts, which is the limit. Split it into several."


def past_limit(text: str) -> tuple[str, int] | None:
    """The message and the line."""
    if not _may_be_past_limit(text):
        return None
    code = without_literals(text)
    outer: list[tuple[int, int]] = []
    operators = suffixes = 0
    for token in _TOKEN.finditer(code):
        match token.lastgroup:
            case "open":
                outer.append((operators, suffixes + 1))
                operators = suffixes = 0
            case "close" if outer:
                operators, suffixes = outer.pop()
            case "operator":
                operators, suffixes = operators + (token[0] != "="), 0
            case "suffix":
                suffixes += 1
            case "next":
                operators = suffixes = 0
            case "line" if not outer:
                operators = suffixes = 0
        if len(outer) > NESTED_PARTS or operators >= CHAINED_PARTS or suffixes > CHAINED_PARTS:
            return _NESTED if len(outer) > NESTED_PARTS else _CHAINED, text.count("\n", 0, token.start()) + 1
    return None


def _may_be_past_limit(text: str) -> bool:
    """Clears nearly every real file without a loop in Python."""
    code = LITERAL.sub("\0", text).replace("\\\n", "")
    room = CHAINED_PARTS - len(_KEYWORD.findall(code))
    outline = code.encode().translate(_OUTLINE, _NO_MARKS)
    for _ in range(NESTED_PARTS // 4):
        groups = _INNERMOST.findall(outline)
        if max(map(len, groups or outline.split(b"\n"))) >= room:
            break
        if not groups:
            return b"(" in outline
        outline = _INNERMOST.sub(b"+", outline)
    return True
