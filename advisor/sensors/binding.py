"""Turns the template values in a query into bound parameters and checked names."""

import re

from advisor.model import Value
from advisor.naming import identifier, unused_name
from advisor.sensors.call import Call
from advisor.sensors.context import as_dict

HOLE = "\0"  # stands for one computed piece
TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?\*/)
      | (?:\b(?P<type>DATE|TIMESTAMP|DATETIME|TIME)\s*)?(?P<literal>'(?:[^']|'')*')
      | (?P<quoted>"[^"]*"|`[^`]*`)
      | (?P<placeholder>%\((?P<key>\w+)\)s|%s|\?|(?<![:\w]):(?P<name>\w+))
      | (?P<word>[\w.$\0]+)
      | ::|.""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
BEFORE_NAME = {"FROM", "JOIN", "INTO", "UPDATE", "TABLE"}
BEFORE_VALUE = {"=", "<", ">", "+", "-", "*", "/", "LIMIT", "OFFSET", "BETWEEN"}


def query_and_parameters(call: Call, name: str = "sql") -> list[str]:
    """The arguments of `first_row` after the block."""
    code, query = call.required(name), call.value(name)
    if query and query.kind == "list":
        call.manual("A list of statements is not converted. Run all but the last of them here.", name)
    if query is None or query is call.task.arguments[name] or query.kind == "constant":
        return [code, *([call.code("parameters")] if call.value("parameters") else [])]
    binder = Binder(call, name, query)
    text = binder.text()
    call.changed(name, "Template values are bound parameters, and templated names are checked.")
    return [f"sql_text({text})", *([as_dict(binder.bound)] if binder.bound else [])]


class Binder:
    def __init__(self, call: Call, name: str, query: Value) -> None:
        self.call, self.name = call, name
        pieces = query.items if query.kind == "text" else (query,)
        self.sql = "".join(str(p.data).replace(HOLE, "") if p.kind == "constant" else HOLE for p in pieces)
        self.holes = iter([piece for piece in pieces if piece.kind != "constant"])
        self.in_python = {piece.code for piece in call.task.arguments[name].items}  # not from the template
        self.parameters = call.use("parameters")
        self.positions = 0
        self.bound: dict[str, str] = {}
        self.taken = set(self.parameters.keys if self.parameters else ())
        self.inserts: list[str] = []

    def text(self) -> str:
        out, before = [], ["", "", ""]
        for token in TOKEN.finditer(self.sql):
            cast_follows = self.sql.startswith(":", token.end())
            written = self.token(token, before)
            out.append(f"({written})" if cast_follows and written.startswith(":") and written != "::" else written)
            if not (token[0].isspace() or token["comment"]):
                before = [*before[1:], token[0].upper()]
        parts = "".join(out).split(HOLE)
        if not self.inserts:
            return multiline(parts[0])
        template = "{}".join(part.replace("{", "{{").replace("}", "}}") for part in parts)
        return f"{multiline(template)}.format({', '.join(self.inserts)})"

    def token(self, token: re.Match[str], before: list[str]) -> str:
        text = token[0]
        pieces = [next(self.holes) for _ in range(text.count(HOLE))]
        if token["placeholder"] and self.parameters:
            return self.users_own(token)
        if self.parameters and "%s" in self.sql.replace("%(", "%s"):
            text = text.replace("%%", "%")
        escaped = text if text == "::" else text.replace(":", r"\:")
        if not pieces or token["comment"]:
            return escaped.replace(HOLE, "...")
        if token["literal"] and before[-1] not in ("INTERVAL", "E", "N", "R", "B", "X") and "\\" not in text:
            bound = self.bind(pieces[0], joined(token["literal"][1:-1].replace("''", "'"), pieces))
            return f"CAST({bound} AS {token['type'].upper()})" if token["type"] else bound
        statement = any(piece.source.startswith("{%") for piece in pieces)
        if all(piece.code in self.in_python for piece in pieces) or (statement and not token["literal"]):
            if statement:
                self.call.review("A `{% ... %}` block builds part of the SQL, so it stays text, unbound.", self.name)
            self.inserts += [f"sql_fragment({piece.code})" for piece in pieces]
        elif text == HOLE and (before[-1] in BEFORE_VALUE or before[0] == "BETWEEN"):
            if not re.search(r"ds_nodash|\.(year|month|day|hour|int_timestamp)$|^int\(|%Y%m", pieces[0].code):
                self.call.review(f"`{pieces[0].code}` stands unquoted, so it is bound as a number.", self.name)
            return self.bind(pieces[0], f"sql_number({pieces[0].code})")
        elif text != HOLE or before[-1] in BEFORE_NAME:
            if token["literal"] or text == f'"{HOLE}"':
                self.call.review(
                    "A quoted template value cannot be bound there, so it is checked as a name.", self.name
                )
            self.inserts += [f"sql_identifier({piece.code})" for piece in pieces]
        else:
            self.call.review(f"`{pieces[0].code}` may be any SQL, so it stays text, unbound.", self.name)
            self.inserts.append(f"sql_fragment({pieces[0].code})")
        return escaped

    def bind(self, piece: Value, code: str) -> str:
        if existing := next((name for name, bound in self.bound.items() if bound == code), None):
            return f":{existing}"
        name = unused_name(identifier(piece.code if piece.code.isidentifier() else "value"), self.taken, "too")
        self.bound[name] = code
        return f":{name}"

    def users_own(self, token: re.Match[str]) -> str:
        """One query cannot mix the driver's placeholders with SQLAlchemy's."""
        assert self.parameters
        key: str | int = token["key"] or token["name"] or self.positions
        self.positions += isinstance(key, int)
        items = dict(zip(self.parameters.keys or range(len(self.parameters.items)), self.parameters.items, strict=True))
        item = items.get(key) or Value(f"({self.parameters.code})[{key!r}]")
        return self.bind(Value("parameter"), item.code)


def joined(text: str, pieces: list[Value]) -> str:
    """Code for a string literal's content."""
    if text == HOLE:
        is_text = pieces[0].code in ("ds", "ds_nodash", "ts", "ts_nodash")
        return pieces[0].code if is_text else f"str({pieces[0].code})"
    template = text.replace("{", "{{").replace("}", "}}").replace(HOLE, "{!s}")
    return f"{template!r}.format({', '.join(piece.code for piece in pieces)})"


def multiline(text: str) -> str:
    """A string literal that keeps the query's lines apart."""
    return " ".join(repr(line) for line in text.splitlines(keepends=True) or [""])
