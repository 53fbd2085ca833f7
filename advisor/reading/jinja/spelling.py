"""Writes text with computed pieces as Python that is valid on 3.11, whose f-strings are strict about quotes."""

import ast
from collections.abc import Iterable, Sequence

from advisor.model import Value

_LONGEST_FIELD = 200  # a formatter cannot break a line inside an f-string


def quoted(text: str) -> str:
    """Like repr, with double quotes where that needs no more escapes."""
    written = repr(text)
    return f'"{written[1:-1]}"' if '"' not in text else written


def constant(text: str) -> Value:
    return Value(quoted(text), "constant", text, source=text)


def is_text(piece: Value) -> bool:
    return piece.kind == "constant" and isinstance(piece.data, str)


def joined(pieces: Iterable[Value]) -> tuple[Value, ...]:
    """Without empty pieces, and with neighbouring constant ones as one."""
    runs: list[list[Value]] = []
    for piece in pieces:
        if is_text(piece) and runs and is_text(runs[-1][0]):
            runs[-1].append(piece)
        elif not is_text(piece) or piece.data:
            runs.append([piece])
    return tuple(run[0] if len(run) == 1 else constant("".join(str(piece.data) for piece in run)) for run in runs)


def text_code(pieces: Sequence[Value]) -> str:
    """One f-string where that can be, and else a sum in brackets."""
    terms: list[str] = []
    run: list[str | tuple[str]] = []  # constant text, and fields
    for piece in pieces:
        if is_text(piece):
            run.append(str(piece.data))
        elif field := _field(piece.code):
            run.append((field,))
        else:
            terms += [*_f_string(run), f"str({piece.code})"]
            run = []
    terms += _f_string(run)
    if len(terms) > 50:  # a long sum is too deep for Python's compiler
        return f'"".join([{", ".join(terms)}])'
    return f"({' + '.join(terms)})" if len(terms) > 1 else terms[0] if terms else '""'


def _field(code: str) -> str | None:
    if len(code) > _LONGEST_FIELD:
        return None
    try:
        tree = ast.parse(f"({code})", mode="eval").body
    except SyntaxError:
        return None
    if any(isinstance(node, ast.JoinedStr) for node in ast.walk(tree)):
        return None
    field = ast.unparse(tree)  # with single quotes, on one line
    if any(letter in field for letter in '"\\#\n'):
        return None
    return f"({field})" if field.startswith(("{", "lambda")) else field


def _f_string(run: Sequence[str | tuple[str]]) -> list[str]:
    if all(isinstance(part, str) for part in run):
        return [quoted("".join(map(str, run)))] if run else []
    body = "".join(_escaped(part) if isinstance(part, str) else f"{{{part[0]}}}" for part in run)
    return [f'f"{body}"']


def _escaped(text: str) -> str:
    inside = repr(text + '"')[1:-2].replace("\\'", "'")  # the added quote makes repr escape only single ones
    return inside.replace('"', '\\"').replace("{", "{{").replace("}", "}}")
