"""Which names hold a secret, and which values are one."""

import re
from functools import lru_cache

MARKER = re.compile(r"__secret_([a-z0-9]++(?:_[a-z0-9]++){0,12})__")

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_QUALIFIERS = {"prod", "production", "dev", "staging", "stage", "test", "qa", "uat", "value", "str", "v", "old", "new"}
_SECRET_ENDINGS = ("password", "passwd", "passphrase", "secret", "apikey", "secretkey", "accesskey", "authorization")
_SECRET_KEYS = {
    *("api", "access", "secret", "private", "account", "signing", "encryption", "fernet", "license"),
    *("subscription", "auth", "app", "application", "client", "consumer", "master", "functions"),
}
_PLAIN_TOKENS = {
    *("next", "page", "continuation", "pagination", "sync", "resume", "idempotency", "request", "client", "start"),
    *("starting", "end", "stop", "pad", "eos", "bos", "unk", "sep", "mask", "split", "date", "file", "name", "search"),
}
_PLAIN_PASSES = {"first", "second", "last", "single", "one", "must", "should", "on", "status", "result", "qc", "check"}
_NO_SECRET = re.compile(
    r"""(?ix) \s* | [*x.#_-]+ | none | null | true | false | bearer | basic | token | <[^<>]*> | \$\w+ | :\w+ | \?
    | (?-i:[~.]{0,2}(?:/[a-z0-9_.-]+)+/?) | [\w./-]+\.(?:pem|json|key|p8|p12|txt|ya?ml)
    | (?:arn:|projects/|[a-z0-9]+://).*"""
)
_PLACEHOLDER = re.compile(r"\{\{|\{%|\$[{(]|\{\w*\}|%\(\w+\)s|^%s$")


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


def is_secret_name(name: str) -> bool:
    """The last word says what a thing is: `api_token` is a token, `token_conn_id` an id, `secret_name` a name."""
    parts = ["", "", *words(name)]
    while parts[-1] in _QUALIFIERS:
        parts.pop()
    before, last = parts[-2:]
    if {"has", "is", "use", "no"}.intersection(parts[:3]):
        return False
    if last == "key":
        return before in _SECRET_KEYS
    if last.endswith("token"):
        return before not in _PLAIN_TOKENS and last != "nexttoken"
    if last == "pass":
        return before not in _PLAIN_PASSES and name != "PASS"
    return last == "pwd" or last.endswith(_SECRET_ENDINGS) or parts[-3:] == ["access", "key", "id"]


def is_secret_value(name: str, value: str) -> bool:
    """False for what only stands in for a secret or points at one."""
    if MARKER.search(value) or _NO_SECRET.fullmatch(value) or _PLACEHOLDER.search(value):
        return False
    if name.isupper() and value.replace("-", "_").upper() == name:  # a constant that names a field
        return False
    return len(value) >= 6 or words(name) != ("token",)  # a short one is a word or a ticker
