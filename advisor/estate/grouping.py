"""Sensors so alike that one set of answers serves them all."""

from collections import Counter
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from advisor.guide import SHORT_WAIT
from advisor.model import Answers

UPSTREAM_HERE, UPSTREAM_ELSEWHERE = "a DAG in this project", "a DAG outside this project"


class Likeness(NamedTuple):
    """What the guide's four questions turn on. Whether a system can send events is asked once for each system."""

    class_name: str
    system: str
    mode: str
    long: bool

    @property
    def id(self) -> str:
        return sha256(repr(tuple(self)).encode()).hexdigest()[:12]

    @property
    def title(self) -> str:
        return f"{self.class_name} on {self.system}" if self.system else self.class_name


def is_long(typical: float | None, timeout: float | None) -> bool:
    length = timeout if typical is None else typical
    return length is None or length > SHORT_WAIT


def usual_answers(given: Iterable[Answers]) -> Answers:
    """A group's answers are those that most of its sensors have. In a tie, having none wins."""
    counts = Counter(given)
    return max(counts, key=lambda answers: (counts[answers], answers == Answers()))
