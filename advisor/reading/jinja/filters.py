"""Jinja's and Airflow's filters and tests."""

from collections.abc import Mapping, Sequence

from jinja2.filters import FILTERS
from jinja2.tests import TESTS

from advisor.reading.jinja.code import (
    FALSE,
    TRUE,
    Code,
    Rank,
    as_text,
    build,
    call,
    choice,
    left_to_do,
    listed,
    literal,
)
from advisor.reading.jinja.context import entries, user_defined
from advisor.reading.jinja.environment import Environment

_DATE_FILTERS = {
    "ds": "{0:ATOM}.strftime('%Y-%m-%d')",
    "ds_nodash": "{0:ATOM}.strftime('%Y%m%d')",
    "ts": "{0:ATOM}.isoformat()",
    "ts_nodash": "{0:ATOM}.strftime('%Y%m%dT%H%M%S')",
    "ts_nodash_with_tz": "{0:ATOM}.isoformat().replace('-', '').replace(':', '')",
}
_STRING_METHODS = {"upper": "upper", "lower": "lower", "capitalize": "capitalize", "trim": "strip"}
_WITHOUT_ARGUMENTS = {
    "length": "len({0})",
    "count": "len({0})",
    "list": "list({0})",
    "abs": "abs({0})",
    "sum": "sum({0})",
}
_ENDS = {"first": "next(iter({0}))", "last": "list({0})[-1]"}
_OWN_FUNCTIONS = {"int": "$to_int", "float": "$to_float", "tojson": "$to_json"}
_PLAIN_TESTS = {
    "none": "{0:SUM} is None",
    "true": "{0:SUM} is True",
    "false": "{0:SUM} is False",
    "even": "{0:PRODUCT} % 2 == 0",
    "odd": "{0:PRODUCT} % 2 == 1",
    "string": "isinstance({0}, str)",
}


def filtered(
    name: str, value: Code, args: Sequence[Code], kwargs: Mapping[str, Code], environment: Environment
) -> Code:
    is_known = name in FILTERS or name in _DATE_FILTERS
    if (name in entries(environment.filters) or not is_known) and (own := user_defined(environment.filters, name)):
        return call(own, [value, *args], kwargs)
    if not is_known:
        return left_to_do(f"The template uses the filter {name}, which is neither built in nor a filter of this DAG.")
    if name in ("default", "d"):
        given = {**dict(zip(("default_value", "boolean"), args, strict=False)), **kwargs}
        return _default(value, given.get("default_value", literal("")), given.get("boolean", FALSE))
    if name in _DATE_FILTERS:
        written = build(_DATE_FILTERS[name], value, sort="str")
        is_none = build(_PLAIN_TESTS["none"], value, rank=Rank.COMPARISON)
        return written if value.sort == "object" else choice(is_none, literal(None), written)
    if plain := None if kwargs else _plain(name, value, args):
        return plain
    if name == "map" and args and (args[0].string not in FILTERS or args[0].string in entries(environment.filters)):
        item = Code("each")
        if args[0].string is None or any("each" in arg.text for arg in (*args, *kwargs.values())):
            return left_to_do("The template maps a filter whose name is computed.")
        return build("[{0} for each in {1:OR}]", filtered(args[0].string, item, args[1:], kwargs, environment), value)
    return call(build("$jinja_filter"), [literal(name), value, *args], kwargs)


def _plain(name: str, value: Code, args: Sequence[Code]) -> Code | None:
    """The filters that read well as ordinary Python."""
    if name in _STRING_METHODS and len(args) <= (name == "trim"):
        return build(f"{{0:ATOM}}.{_STRING_METHODS[name]}({{1}})", as_text(value), listed(args), sort="str")
    if name in _OWN_FUNCTIONS and len(args) <= 1:
        return call(build(_OWN_FUNCTIONS[name]), [value, *args], {}, sort="str" if name == "tojson" else "unknown")
    match name, args:
        case "string" | "safe", []:
            return as_text(value)
        case _, [] if name in _WITHOUT_ARGUMENTS:
            return build(_WITHOUT_ARGUMENTS[name], value)
        case _, [] if name in _ENDS:
            end = build(_ENDS[name], value, sort="data" if value.sort == "data" else "unknown")
            return Code(end.text, sort=end.sort, needs=end.needs, defined=build("bool(list({0}))", value))
        case "replace", [old, new]:
            return build("{0:ATOM}.replace({1}, {2})", as_text(value), as_text(old), as_text(new), sort="str")
        case "join", [] | [_]:
            return build("{0:ATOM}.join(map(str, {1}))", as_text(args[0] if args else literal("")), value, sort="str")
        case "round", [] | [_]:
            return build("round({0}, {1})", value, args[0] if args else literal(0))
        case "format", [_, *_]:
            return build("{0:PRODUCT} % ({1},)", as_text(value), listed(args), rank=Rank.PRODUCT, sort="str")
    return None


def _default(value: Code, default: Code, also_if_false: Code) -> Code:
    if value.lookup:
        found = build("{0:ATOM}.get({1}, {2})", *value.lookup, default, sort=value.sort)
    else:
        found = choice(value.defined or TRUE, value, default)
    either = build("{0:OR} or {1:AND}", found, default, rank=Rank.OR)
    result = choice(also_if_false, either, found)
    return Code(result.text, result.rank, result.sort, result.needs, result.string)


def tested(name: str, value: Code, args: Sequence[Code]) -> Code:
    if name in ("defined", "undefined"):
        # Whether one of Airflow's own objects has a part is not known here.
        defined = value.defined or (value if value.path and "." in value.path and value.path != "params" else TRUE)
        return defined if name == "defined" else negated(defined)
    if value.defined == FALSE and name in ("none", "true", "false", "string"):
        return FALSE
    if name in _PLAIN_TESTS and not args:
        result = build(_PLAIN_TESTS[name], value, rank=Rank.COMPARISON)
        if value.defined and name not in ("even", "odd"):  # these only look at the value, so undefined does not raise
            return build("{0:AND} and {1:NOT}", value.defined, result, rank=Rank.AND)
        return result
    if name not in TESTS:
        return left_to_do(f"The template uses the test {name}, which Jinja does not have.")
    result = call(build("$jinja_test"), [literal(name), value, *args], {})
    is_type_test = name in ("number", "integer", "float", "boolean", "mapping", "sequence")
    return choice(value.defined, result, FALSE) if value.defined and is_type_test else result


def negated(test: Code) -> Code:
    if test in (TRUE, FALSE):
        return FALSE if test == TRUE else TRUE
    return build("not {0:NOT}", test, rank=Rank.NOT)
