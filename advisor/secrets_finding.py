"""Finds the secrets in one file by their position. It goes by the text, so the file need not parse."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from advisor.caching import cached_property
from advisor.reading.intake_lexing import STRAIGHT_QUOTES, Literal, literals
from advisor.secrets_formats import known_keys
from advisor.secrets_names import MARKER, is_secret_name, is_secret_value, words

_NAME_CUES = (b"pass", b"pwd", b"secret", b"token", b"key", b"authorization")
_NAME_START = re.compile(r"(?:[\w-]|\.(?=yek)|(?<=yek)\.){0,80}", re.ASCII)  # matched on reversed text
_NAME_END = re.compile(r"(?:[\w-]|\.(?=key\b)){0,80}", re.ASCII)
_STRING_PREFIX = r"(?P<prefix>[rRbBuUfF]{0,2})(?=[\"'])"
_GAP = r"(?:\s|\\\n|#[^\n]*+){0,200}+"
_GIVEN = re.compile(
    rf"\]?\s{{0,80}}(?::[ \w.\[\]|]{{1,40}}=|[=!:]=|[=:]){_GAP}\(?{_GAP}"
    rf"(?:[\w.]{{1,80}}(?:\([^()\n]{{0,80}}\))? or |SecretStr\("
    rf"|[\w.]{{0,40}}(?:getenv|\.get)\([^(),]{{1,80}},{_GAP}(?:\w+ ?= ?)?)?" + _STRING_PREFIX
)
_DEFAULTED_BY = re.compile(r"(?:getenv|putenv|\.get|\.set|setdefault|add_header)\(\s*(?:key ?= ?)?$")
_COMPARED = re.compile(r"(?:[=!]=|\bin|\bcase) ?$")
_KUBERNETES_NAME = re.compile(r"[a-z][a-z3]*(?:[-.][a-z][a-z3]*)+")
_BLOCK_HEADER = re.compile(r"\s*(?:if|elif|while|for|with|class|case|except|def .*->|.*lambda)\b")
_SECOND_ARGUMENT = re.compile(rf"\s{{0,80}},{_GAP}(?:(?:default(?:_var)?|value|password) ?= ?)?{_STRING_PREFIX}")
_ADJACENT = re.compile(rf"{_GAP}\+?{_GAP}{_STRING_PREFIX}")
_LOGIN = re.compile(
    r"(?:auth ?= ?[(\[]|auth\(|login\()\s{0,80}(?:\"[^\"\n]{0,200}\"|'[^'\n]{0,200}'|[\w.]{1,80})", re.I
)
_SCHEME = re.compile(r"(?:(?:Bearer|Basic|Token|Api-?Key|Key|SSWS|OAuth|Splunk)(?:\s+|$))?", re.IGNORECASE)
_SENT_AS_BEARER = re.compile(r"Bearer (?:\{(\w+)\}|[\"'] ?\+ ?(\w+))")

_QUOTED_VALUE = re.compile(
    r"""(?:\\?["']\]?)?(?:\s{0,20}(?:=>|[=:]=?)\s{0,20}|(?P<spaced> {1,4}))"""
    r"""(?P<quote>\\?["'])(?P<value>[^\n]{1,4096}?)(?P=quote)"""
)
_BARE_VALUE = re.compile(
    r"""(?P<sign>=|: ?| = | is | )(?P<value>(?:(?:Bearer|Basic|Token) )?+[^\s"'`&;,\\(){}\[\]<>|]{1,4096}+)(?![({\[])"""
)
_CODE_LIKE = re.compile(r"[A-Za-z_]+(?:\.[A-Za-z_]+)+|[-$@%=].*|\d{1,3}")
_CURL_USER = re.compile(r"""curl (?:.|\n){0,300}?(?:-u|--user) \\?["']?[\w.@-]{0,80}:(?P<value>[^\s"'\\]{1,200})""")
# The cue, the pattern that starts there, and a name for what it finds.
_POSITIONS = (
    (b"://", re.compile(r"""://[^\s/:"'?#]{0,200}:(?P<value>[^\s/"']{1,200})@[\w{\[$%]"""), "url_password"),
    (b"bearer ", re.compile(r"(?i)bearer (?=\w)(?=[\w.~+/=-]{0,200}\d)(?P<value>[\w.~+/=-]{8,})"), "bearer_token"),
    (b"identified by", re.compile(r"(?i)identified by \\?'(?P<value>[^'\\\n]{1,200})"), "password"),
    (b"curl ", _CURL_USER, "password"),
    (b"sig=", re.compile(r"(?<=[?&])sig=(?P<value>[\w%+/=]{16,})"), "signature"),
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----")
_PRIVATE_KEY_BODY = re.compile(r"(?:[^-]|-(?!----)){40,20000}+-----END [A-Z0-9 ]{1,40}-----")


class Found(NamedTuple):
    spans: tuple[tuple[int, int], ...]  # several, where it is written as adjacent strings
    name: str


class Finder:
    def __init__(self, text: str, is_python: bool) -> None:
        self.text, self.is_python = text, is_python
        self.lowered = text.encode("ascii", "replace").lower()  # keeps every position

    @cached_property
    def plain(self) -> str:
        """As it will be once a damaged paste is repaired, which happens after masking."""
        return self.text if self.text.isascii() else self.text.translate(STRAIGHT_QUOTES).replace("\xa0", " ")

    @cached_property
    def _literals(self) -> list[Literal]:
        return list(literals(self.text)) if self.is_python else [Literal(0, len(self.text), "", closed=False)]

    @cached_property
    def _is_about_kubernetes(self) -> bool:
        """There, `secret="team-credentials"` gives a Secret's name."""
        return any(word in self.lowered for word in (b"kubernetes", b"k8s", b"namespace", b"deploy_target"))

    def literal_at(self, position: int) -> Literal | None:
        index = bisect_right(self._literals, position, key=lambda literal: literal.start) - 1
        return self._literals[index] if index >= 0 and position < self._literals[index].end else None

    def secrets(self) -> Iterator[Found]:
        """Where two overlap, the earlier one is the better named."""
        yield from self._private_keys()
        covered = 0
        for start, end in sorted({span for cue in _NAME_CUES for span in self._names(cue)}):
            for found in self._after_name(start, end) if start >= covered else ():
                covered = found.spans[-1][1]
                yield found
        yield from self._sent_as_bearer()
        yield from self._logins()
        for cue, pattern, name in _POSITIONS:
            for position in self._places(cue):
                if match := pattern.match(self.plain, position):
                    yield from self._checked(*match.span("value"), name)
        yield from (Found(((start, end),), name) for start, end, name in known_keys(self.text))

    def _places(self, cue: bytes) -> Iterator[int]:
        position = -1
        while (position := self.lowered.find(cue, position + 1)) >= 0:
            yield position

    def _names(self, cue: bytes) -> Iterator[tuple[int, int]]:
        end = 0
        for position in self._places(cue):
            if position >= end:
                before = _NAME_START.match(self.text[max(position - 80, 0) : position][::-1])
                after = _NAME_END.match(self.text, position)
                assert before and after
                start, end = position - before.end(), after.end()
                if is_secret_name(name := self.text[start:end]) and not MARKER.search(name):
                    yield start, end

    def _after_name(self, start: int, end: int) -> Iterator[Found]:
        name = self.text[start:end]
        around = self.literal_at(start)
        if around is None:
            given = _GIVEN.match(self.plain, end)
            line = self.plain[max(start - 200, 0) : start].rpartition("\n")[2]
            if given and not (re.match(":[^=]", given[0]) and _BLOCK_HEADER.match(line)):
                yield from self._string_after(given, name)
        elif around.closed and around.content[1] == end and not re.search(r"\s", self.text[around.start : start][-80:]):
            given = _GIVEN.match(self.plain, around.end)
            if given and given[0].startswith(":") and _COMPARED.search(self.plain, max(start - 9, 0), around.start):
                return  # the colon ends an `if`
            if not given and _DEFAULTED_BY.search(self.plain[max(around.start - 60, 0) : around.start]):
                given = _SECOND_ARGUMENT.match(self.plain, around.end)
            yield from self._string_after(given, name)
        else:
            yield from self._within_text(start, end, around)

    def _string_after(self, lead: re.Match[str] | None, name: str) -> Iterator[Found]:
        spans = []
        while lead and (literal := self.literal_at(lead.end())) and literal.start == lead.end():
            start, end = literal.content
            if "f" in lead["prefix"].lower() and "{" in self.text[start:end]:
                break
            if self.text.startswith(".join(", literal.end):
                break
            scheme = _SCHEME.match(self.plain, start, end)
            if (start := scheme.end() if scheme else start) < end:
                spans.append((start, end))
            lead = _ADJACENT.match(self.plain, literal.end)
            if lead and "\n" in lead[0] and not self._continues(lead):
                break
        value = "".join(self.text[start:end] for start, end in spans)
        if words(name)[-1:] == ("secret",) and _KUBERNETES_NAME.fullmatch(value) and self._is_about_kubernetes:
            return
        if spans and is_secret_value(name, value):
            yield Found(tuple(spans), name)

    def _continues(self, gap: re.Match[str]) -> bool:
        """A string on the next line is part of the value, unless it is a docstring or starts a statement."""
        return not gap[0].endswith("\n") and not self.plain.startswith(('"""', "'''"), gap.end())

    def _within_text(self, start: int, end: int, around: Literal) -> Iterator[Found]:
        """In a string, a comment or a template: a URL, a command, JSON, SQL, or code that is commented out."""
        name, limit = self.text[start:end], around.content[1]
        is_option = name.startswith("--")
        before = self.text[max(start - 200, around.start) : start]
        if quoted := _QUOTED_VALUE.match(self.plain, end, limit):
            closes_a_string = quoted["quote"] == before[-1:] and not quoted[0].startswith(quoted["quote"])
            if not closes_a_string and (not quoted["spaced"] or is_option or name.isupper() or name == "password"):
                yield from self._checked(*quoted.span("value"), name)
        elif (bare := _BARE_VALUE.match(self.plain, end, limit)) and before.rfind("{") <= before.rfind("}"):
            value = bare["value"]
            if _CODE_LIKE.fullmatch(value) or value.lower() == words(name)[-1]:
                return
            # Outside a URL or a command, only a value that is no word tells a secret from a sentence.
            sure = bare["sign"] == "=" or (bare["sign"] == " " and is_option) or " " in value
            sure |= bare["sign"] == ": " and not self.is_python and not before.rpartition("\n")[2].strip(" -")  # YAML
            likely = bare["sign"] not in (" ", " = " * (around.quote != "#")) and len(value) >= 6
            likely &= len(value) >= 10 or not re.match(r" \w", self.text[bare.end() : bare.end() + 2])
            if sure or (likely and re.search(r"\d", value) and re.search("[A-Za-z]", value)):
                yield from self._checked(*bare.span("value"), name)

    def _checked(self, start: int, end: int, name: str) -> Iterator[Found]:
        scheme = _SCHEME.match(self.plain, start, end)
        start = scheme.end() if scheme else start
        value = self.text[start:end]
        around = self.literal_at(start)
        if around and around.closed and end > around.content[1]:
            return
        formatted = around and "f" in self.text[max(around.start - 2, 0) : around.start].lower()
        if is_secret_value(name, value) and not (formatted and re.search("[{}]", value)) and not value.endswith("\\"):
            yield Found(((start, end),), name)

    def _sent_as_bearer(self) -> Iterator[Found]:
        """`KEY = "..."` is a secret, whatever its name, once `f"Bearer {KEY}"` sends it."""
        if sent := {inside or added for inside, added in _SENT_AS_BEARER.findall(self.text)}:
            for assigned in re.finditer(r"(?m)^[ \t]*+(\w++)(?= ?=)", self.text):
                if assigned[1] in sent and not self.literal_at(assigned.start(1)):
                    yield from self._string_after(_GIVEN.match(self.plain, assigned.end()), assigned[1])

    def _logins(self) -> Iterator[Found]:
        for position in (*self._places(b"auth"), *self._places(b"login(")):
            if user := _LOGIN.match(self.plain, position):
                yield from self._string_after(_SECOND_ARGUMENT.match(self.plain, user.end()), "password")

    def _private_keys(self) -> Iterator[Found]:
        for header in _PRIVATE_KEY.finditer(self.text):
            body = _PRIVATE_KEY_BODY.match(self.text, header.end())
            if not body or MARKER.search(body[0]) or not re.search(r"[A-Za-z0-9+/]{20}", body[0]):
                continue
            spans, position = [], header.start()
            while position < body.end():
                if literal := self.literal_at(position):
                    spans.append((max(position, literal.content[0]), min(body.end(), literal.content[1])))
                position = literal.end if literal else position + 1
            yield Found(
                tuple(spans) if self.literal_at(header.start()) else ((header.start(), body.end()),), "private_key"
            )
