"""Undoes what chats, blogs and word processors do to code. Every line keeps its number."""

import re
from collections.abc import Callable, Iterable

from advisor.model import Finding
from advisor.reading.intake_lexing import STRAIGHT_QUOTES, lines_in_strings, literals, statements
from advisor.reading.repair_indentation import restore_indentation
from advisor.reading.repair_parsing import check, parses

Repaired = tuple[str, list[Finding]]

_FENCE = re.compile(r"(?:`{3,}|^[ \t]*~{3,})(?:[ \t]*(?P<language>[\w+-]+)(?: +(?:\w+=|\{)[^\n`(]*+)?[ \t]*$)?", re.M)
_TRIPLE_QUOTE = re.compile("\"\"\"|'''")
_PYTHON = re.compile(r"(?:i?python|py)\w*", re.IGNORECASE)
_AIRFLOW_CODE = re.compile(r"(?:Sensor\w{0,9}|Operator|DAG|\.sensor)\(|^[ \t]*from [\w.]+ import ", re.MULTILINE)
_PROMPT = re.compile(r"[ \t]*(?:>>>|In \[\d+\]:)(?: |$)")
_CONTINUATION = re.compile(r"[ \t]*\.\.\.:?(?: |$)")
_SENTENCE = re.compile(r"[A-Z](?:[a-z'’]*,? [^=]*|[a-z]+[,!:.])")
_ODD_SPACES = str.maketrans(
    dict.fromkeys("\xa0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000", " ")
    | dict.fromkeys("\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\xad", "")
)


def repair(text: str) -> Repaired:
    """Text that parses comes back as it is. Raises Unparsable with the fault that is left when nothing helps."""
    steps: Iterable[Callable[[str], Repaired]] = (
        _drop_colour_codes,
        _take_fenced_code,
        _plain_spaces,
        _drop_prompts,
        _drop_prose,
        _straighten_quotes,
        restore_indentation,
        _straighten_all_quotes,
    )
    findings: list[Finding] = []
    changed = True
    for step in steps:
        if changed and parses(text):
            return text, findings
        text, notes = step(text)
        findings += notes
        changed = bool(notes)
    check(text)
    return text, findings


def _noted(before: str, after: str, message: str) -> Repaired:
    pairs = zip(before.split("\n"), after.split("\n"), strict=True)
    line = next((number for number, (old, new) in enumerate(pairs, start=1) if old != new), None)
    return after, [Finding("info", message, line)] if line else []


def _blank(text: str) -> str:
    return "\n" * text.count("\n")


def _drop_colour_codes(text: str) -> Repaired:
    return _noted(text, re.sub(r"\x1b\[[\d;]*[mK]", "", text), "Removed a terminal's colour codes.")


def _take_fenced_code(text: str) -> Repaired:
    fences = []
    position, open_quote = 0, None
    for fence in _FENCE.finditer(text):
        for quote in _TRIPLE_QUOTE.findall(text, position, fence.start()):
            open_quote = None if quote == open_quote else open_quote or quote
        position = fence.end()
        if not open_quote:  # else it is part of a docstring or of doc_md
            fences.append(fence)
    if not fences:
        return text, []
    if len(fences) == 1 and not _AIRFLOW_CODE.search(text, fences[0].end()):  # the opening fence was not copied
        kept = text[: fences[0].start()] + _blank(text[fences[0].start() :])
    else:
        kept, position = "", 0
        for opening, closing in zip(fences[::2], [*fences[1::2], None], strict=False):
            end = closing.start() if closing else len(text)
            block = text[opening.end() : end]
            if _is_python_block(opening["language"], block):
                kept += _blank(text[position : opening.end()]) + block
                position = end
        kept += _blank(text[position:])
    if not kept.strip():
        return text, []
    return _noted(text, kept, "Read the code between the Markdown fences, and left out the text around it.")


def _is_python_block(language: str | None, block: str) -> bool:
    if language and _PYTHON.fullmatch(language):
        return True
    if "Traceback (most recent call last)" in block:
        return False
    return bool(_AIRFLOW_CODE.search(block)) or (not language and parses(block.strip()))


def _plain_spaces(text: str) -> Repaired:
    """A string keeps its own, unless the whole text has no other kind."""
    pieces, position = [], 0
    for literal in literals(text):
        content = text[literal.start : literal.end]
        pieces += [text[position : literal.start].translate(_ODD_SPACES), content]
        position = literal.end
    plain = "".join(pieces) + text[position:].translate(_ODD_SPACES)
    if plain == text:
        return text, []
    if " " not in text:
        plain = text.translate(_ODD_SPACES)
    plain = re.sub(r"(?m)^[ \xa0]+", lambda indent: " " * len(indent[0]), plain)
    return _noted(text, plain, "Replaced non-breaking and invisible spaces with ordinary ones.")


def _drop_prompts(text: str) -> Repaired:
    lines = text.split("\n")
    quoted = lines_in_strings(text)
    if not any(_PROMPT.match(line) for index, line in enumerate(lines) if index not in quoted):
        return text, []
    prompts = [_PROMPT.match(line) or _CONTINUATION.match(line) for line in lines]
    lines = [line[prompt.end() :] if prompt else line for line, prompt in zip(lines, prompts, strict=True)]
    for first, last, code in statements("\n".join(lines)):
        is_output = not (code[0].isspace() or any(prompts[first : last + 1]) or _AIRFLOW_CODE.search(code))
        if is_output and not re.match(r"[\w.]+ *(?:=|>>|<<)", code):
            lines[first : last + 1] = [""] * (last + 1 - first)
    return _noted(text, "\n".join(lines), "Removed the interpreter's prompts and what it printed.")


def _drop_prose(text: str) -> Repaired:
    """Sentences before and after the code, where no fence marks it."""
    lines = text.split("\n")
    for order in (range(len(lines)), reversed(range(len(lines)))):
        for index in order:
            line = lines[index].rstrip()
            if line and (not _SENTENCE.fullmatch(line) or _AIRFLOW_CODE.search(line) or (" " in line and parses(line))):
                break
            if line:
                lines[index] = ""
    code = "\n".join(lines)
    if not _AIRFLOW_CODE.search(code):
        return text, []
    return _noted(text, code, "Left out the sentences around the code.")


def _straighten_quotes(text: str) -> Repaired:
    """Only in strings that a typographic quote opens: in the others it is a letter."""
    pieces, position = [], 0
    for start, end, _, _ in literals(text):
        if ord(text[start]) in STRAIGHT_QUOTES:
            pieces += [text[position:start], text[start:end].translate(STRAIGHT_QUOTES)]
            position = end
    return _noted(text, "".join(pieces) + text[position:], "Replaced typographic quotes with straight ones.")


def _straighten_all_quotes(text: str) -> Repaired:
    """The last resort, for strings that open with one kind of quote and close with the other."""
    straight, findings = _noted(text, text.translate(STRAIGHT_QUOTES), "Replaced every typographic quote.")
    if findings and not parses(straight):
        straight, more = restore_indentation(straight)
        findings += more
    return (straight, findings) if findings and parses(straight) else (text, [])
