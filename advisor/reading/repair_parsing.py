"""Does this text parse? Python's own parser is asked first, as it is ten times faster, and libcst has the last word."""

import re
import symtable

import libcst

from advisor.reading.intake_depth import past_limit

_TYPE_PARAMETERS = re.compile(r"\s*(?:type \w+|(?:async def|def|class) \w+\[)")


class Unparsable(Exception):
    def __init__(self, message: str, line: int | None, past_limit: bool = False) -> None:
        super().__init__(message)
        self.message, self.line, self.past_limit = message, line, past_limit


def check(text: str) -> None:
    """Raises Unparsable. Syntax that is newer than this interpreter passes, as libcst reads it."""
    if excess := past_limit(text):
        raise Unparsable(*excess, past_limit=True)
    plain_error = None
    try:
        symtable.symtable(text, "source", "exec")  # parses without the cost of a tree of Python objects
        return
    except SyntaxError as error:
        if not (error.msg.startswith("f-string") or _TYPE_PARAMETERS.match(error.text or "")):
            plain_error = error
    except (RecursionError, MemoryError, ValueError):
        pass
    try:
        libcst.parse_module(text)
    except (libcst.ParserSyntaxError, SyntaxError, libcst.CSTLogicError) as error:
        if plain_error:  # its words are the ones that people know
            raise Unparsable(
                f"Syntax error: {plain_error.msg}{'.' * (plain_error.msg[-1] not in '.?')}", plain_error.lineno
            ) from error
        line = min(error.raw_line, text.count("\n") + 1) if isinstance(error, libcst.ParserSyntaxError) else None
        raise Unparsable("Syntax error: invalid syntax.", line) from error


def parses(text: str) -> bool:
    try:
        check(text)
    except Unparsable:
        return False
    return True
