"""Does this text parse? Python's own parser is asked first, as it is ten times faster, and libcst has the last word."""

import ast
import re

import libcst

from advisor.reading.intake_depth import past_limit

_TYPE_PARAMETERS = re.compile(r"\s*(?:type \w+|(?:async def|def|class) \w+\[)")


class Unparsable(Exception):
    def __init__(self, message: str, line: int | None, past_limit: bool = False) -> None:
        super().__init__(message)
        self.message, self.line, self.past_limit = message, line, past_limit


def parse(text: str) -> ast.Module | None:
    """None for source that only libcst can read: syntax newer than this interpreter, or a very long chain."""
    if excess := past_limit(text):
        raise Unparsable(*excess, past_limit=True)
    plain_error = None
    try:
        return ast.parse(text)
    except SyntaxError as error:
        if not (error.msg.startswith("f-string") or _TYPE_PARAMETERS.match(error.text or "")):
            plain_error = error
    except (RecursionError, MemoryError, ValueError):
        pass
    try:
        libcst.parse_module(text)
    except (libcst.ParserSyntaxError, SyntaxError, libcst.CSTLogicError) as error:
        if plain_error:  # its words are the ones that people know
            raise Unparsable(f"Syntax error: {plain_error.msg.rstrip('.')}.", plain_error.lineno) from error
        line = min(error.raw_line, text.count("\n") + 1) if isinstance(error, libcst.ParserSyntaxError) else None
        raise Unparsable("Syntax error: invalid syntax.", line) from error
    return None


def parses(text: str) -> bool:
    try:
        parse(text)
    except Unparsable:
        return False
    return True
