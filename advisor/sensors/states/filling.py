"""Fills a row's code templates with one call's arguments."""

import re
from collections.abc import Iterable

from advisor.lifting import reserved_names
from advisor.model import RUN_NAMES
from advisor.sensors.call import Call
from advisor.sensors.states.row import HOLE, VARIABLES, Row
from advisor.sensors.states.verdicts import as_code, grouped, states_of

STRING_OR_HOLE = re.compile(r'"[^"]*"|\$\w+')
OPTIONAL = re.compile(r", \w+=\$(\w+)\?")
LINE = re.compile(r".{1,78}(?=/|$)|/?[^/]+")  # a long URL breaks before a slash
PLAIN_TEXT = re.compile(r"[\w./:@+=~ -]*", re.ASCII)  # needs no escape in any string literal


class Filler:
    def __init__(self, row: Row, call: Call) -> None:
        self.row, self.call = row, call
        self.variables = {name: call.local(name) for name in VARIABLES}
        self.assigned: set[str] = set()  # arguments that the row's own statements have given a value
        self.needed: dict[str, str] = {}  # variables to define before the statements, with their code
        self.client = row.service.client(call)

    def __call__(self, template: str) -> str:
        template = OPTIONAL.sub(lambda found: found[0][:-1] if self.call.use(found[1]) else "", template)
        return STRING_OR_HOLE.sub(
            lambda found: self.code(found[0][1:]) if found[0].startswith("$") else self.text(found[0]), template
        )

    def statements(self, templates: Iterable[str]) -> tuple[str, ...]:
        """The statements, after the variables that they need."""
        lines, self.needed = [], {}
        for template in templates:
            if (target := re.match(r"\$(\w+) = ", template)) and target[1] not in VARIABLES:
                self.assigned.add(target[1])
            lines.append(self(template))
        return (*(f"{name} = {code}" for name, code in self.needed.items()), *lines)

    def code(self, name: str) -> str:
        if name == "client":
            return self.client if "(" not in self.client else self.define(self.variables[name], self.client)
        if name in VARIABLES:
            return self.variables[name]
        if name == "done":
            return as_code(states_of(self.call, self.row.done))
        if name in self.assigned:
            return self.variable(name)
        if lookup := self.row.service.lookups.get(name):
            return self.define(self.variable(name), lookup(self.call))
        value, fallback = self.call.use(name), self.row.service.fallbacks.get(name)
        if fallback and not (value and value.data != ""):
            return self(fallback)
        if fallback and value and value.kind == "code":
            return f"{grouped(value.code)} or {self(fallback)}"
        if name in self.row.defaults:
            return grouped(self.call.code(name, self.row.defaults[name]))
        return grouped(self.call.required(name))

    def text(self, literal: str) -> str:
        """A string with holes, as a plain string if the source settles them all."""
        filled = HOLE.sub(lambda found: self.piece(found[1]), literal)
        lines = LINE.findall(filled[1:-1]) if len(filled) > 80 else [filled[1:-1]]
        return " ".join(f'f"{line}"' if "{" in line else f'"{line}"' for line in lines)

    def piece(self, name: str) -> str:
        code = self.code(name)
        constant = None if name in self.assigned else self.call.peek(name)
        constant = self.row.defaults.get(name) if constant is None else constant
        if isinstance(constant, str | int) and constant != "" and PLAIN_TEXT.fullmatch(str(constant)):
            return str(constant)
        is_name = all(part.isidentifier() for part in code.split("."))
        return f"{{{code if is_name else self.define(self.variable(name), code)}}}"

    def variable(self, argument: str) -> str:
        taken = argument in RUN_NAMES or argument in reserved_names()
        return self.call.local(f"awaited_{argument}" if taken else argument)

    def define(self, variable: str, code: str) -> str:
        self.needed[variable] = code
        return variable
