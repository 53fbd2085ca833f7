"""The builtins and library functions that have no effect, worked out when their arguments are known."""

from __future__ import annotations

import datetime as dt
import json
import math
import posixpath
import re
import textwrap
from collections.abc import Callable
from typing import Any
from zoneinfo import ZoneInfo

import libcst as cst

from advisor.reading import attributes, changes, classes, containers, iteration, names, operations, strings
from advisor.reading import values as v
from advisor.reading.recognition import is_airflow
from advisor.reading.residue import call_code, imported, join, operand, text
from advisor.reading.state import SIZE, Scope
from advisor.reading.values import MISSING, PLAIN, Arguments, Choice, Code, Given, Map, Native, Seq, Text, Thing

_ONE_CLASS = re.compile(r"(\[[^\]]+\]|\\.|[^\\()|*+?{\[])\+?")


def _zone(name: Any) -> Any:
    return name if isinstance(name, dt.tzinfo) or name is None else dt.UTC if name == "UTC" else ZoneInfo(name)


def _pendulum(*numbers: Any, tz: Any = "UTC", **named: Any) -> dt.datetime:
    return v.Pendulum(*numbers, **named, tzinfo=_zone(tz))  # type: ignore[misc]


def _airflow_datetime(*numbers: Any, **named: Any) -> dt.datetime:
    named.setdefault("tzinfo", dt.UTC)
    return dt.datetime(*numbers, **named)


def _parsed(written: str, tz: Any = "UTC") -> dt.datetime:
    moment = v.Pendulum.fromisoformat(written)
    if moment.utcoffset():
        raise ValueError(written)
    return moment if moment.tzinfo else moment.replace(tzinfo=_zone(tz))


def _substitute(pattern: str, replacement: str, subject: str) -> str:
    """`re.sub`, for patterns of one character class: others might take for ever."""
    if not _ONE_CLASS.fullmatch(pattern) or len(replacement) > 10 or len(subject) > SIZE:
        raise ValueError(pattern)
    try:
        return re.sub(pattern, replacement, subject)
    except re.error as error:
        raise ValueError(pattern) from error


_PURE: dict[str, Callable[..., Any]] = {
    **{f"builtins.{each.__name__}": each for each in (int, float, abs, min, max, range, chr, ord, divmod, any, all)},
    **{f"datetime.{each.__name__}": each for each in (dt.timedelta, dt.datetime, dt.date, dt.time, dt.timezone)},
    **{f"os.path.{name}": getattr(posixpath, name) for name in ("join", "basename", "dirname", "splitext")},
    **dict.fromkeys(("zoneinfo.ZoneInfo", "pendulum.timezone", "pendulum.tz.timezone", "dateutil.tz.gettz"), _zone),
    **dict.fromkeys(("airflow.utils.timezone.datetime", "airflow.sdk.timezone.datetime"), _airflow_datetime),
    "builtins.round": lambda number, digits=None: round(number, digits and max(-30, min(30, digits))),
    "datetime.datetime.strptime": dt.datetime.strptime,
    "datetime.datetime.fromisoformat": dt.datetime.fromisoformat,
    "datetime.datetime.combine": dt.datetime.combine,
    "datetime.date.fromisoformat": dt.date.fromisoformat,
    "datetime.time.fromisoformat": dt.time.fromisoformat,
    "json.dumps": lambda value, sort_keys=False: json.dumps(value, sort_keys=sort_keys),
    "json.loads": json.loads,
    "math.ceil": math.ceil,
    "math.floor": math.floor,
    "pendulum.datetime": _pendulum,
    "pendulum.duration": dt.timedelta,
    "pendulum.parse": _parsed,
    "pendulum.time": dt.time,
    "re.sub": _substitute,
    "textwrap.dedent": textwrap.dedent,
}
_METHODS = frozenset(
    [
        "capitalize",
        "casefold",
        "center",
        "count",
        "decode",
        "encode",
        "endswith",
        "find",
        "index",
        "isalnum",
        "isalpha",
        "isdigit",
        "islower",
        "isnumeric",
        "isupper",
        "ljust",
        "lower",
        "lstrip",
        "partition",
        "removeprefix",
        "removesuffix",
        "replace",
        "rfind",
        "rjust",
        "rpartition",
        "rsplit",
        "rstrip",
        "split",
        "splitlines",
        "startswith",
        "strip",
        "swapcase",
        "title",
        "upper",
        "zfill",
        "total_seconds",
        "strftime",
        "isoformat",
        "date",
        "time",
        "weekday",
        "isoweekday",
        "format",
        "join",
    ]
)
_FIELDS = frozenset({"year", "month", "day", "hour", "minute", "second", "days", "seconds", "tzinfo"})
_TYPES = {"str": (str, Text), "int": (int, bool), "float": (float,), "bool": (bool,), "dict": (Map,)}
_TYPES |= {"timedelta": (dt.timedelta,), "datetime": (dt.datetime, v.Pendulum), "bytes": (bytes,)}


def _attempt(scope: Scope, function: Callable[..., Any], arguments: Arguments) -> Thing:
    given = containers.to_python(Seq([Seq(arguments.values), Map(arguments.keywords, arguments.unread)]))
    if given is MISSING or any(type(each) is range and each[SIZE:] for each in given[0]):
        return MISSING
    try:
        return containers.from_python(scope, function(*given[0], **given[1]))
    except (*operations.FAILURES, RecursionError):
        return MISSING


def call(scope: Scope, dotted: str, arguments: Arguments) -> Thing:
    """MISSING where the call has to stay code."""
    if dotted in _PURE:
        return _attempt(scope, _PURE[dotted], arguments)
    action = _STRUCTURAL.get(dotted) or iteration.FUNCTIONS.get(dotted)
    if action is None or arguments.starred:
        return MISSING
    try:
        return action(scope, arguments)
    except (IndexError, TypeError):  # a wrong call, which Python would refuse too
        return MISSING


def fields(callee: Code, arguments: Arguments) -> dict[str, Given] | None:
    """The attributes of what the call makes, where they are just its arguments."""
    if (callee.dotted or "").endswith((".SensorConfig", "types.SimpleNamespace")):
        return dict(arguments.keywords)
    maker, given = callee.made_by[:2] if callee.made_by else (None, None)
    if given and getattr(maker, "dotted", None) == "collections.namedtuple" and not arguments.starred:
        listed = containers.to_python(given.get("field_names", 1))
        named = (
            listed.replace(",", " ").split() if type(listed) is str else listed if type(listed) in (list, tuple) else ()
        )
        return dict(zip(map(str, named), arguments.positional, strict=False)) | arguments.keywords
    return None


def _default_dict(scope: Scope, arguments: Arguments) -> Thing:
    if len(arguments.positional) != 1 or arguments.keywords:
        return MISSING
    return Map({}, guards=scope.run.guards, factory=arguments.values[0])


def plain_attribute(value: Thing, name: str) -> Thing:
    if name == "value" and type(value) is str:
        return value  # of one of Airflow's enums, whose members are read as their strings
    if name in _FIELDS:
        return getattr(value, name, MISSING)
    if name not in _METHODS:
        return MISSING

    def method(scope: Scope, arguments: Arguments) -> Thing:
        result = MISSING
        if name == "format":
            result = strings.formatted(scope, value, arguments)
        elif name == "join":
            items = containers.items_of(arguments.get("", 0))
            if items is not None and type(value) in (str, Text) and getattr(arguments.get("", 0), "kind", "") != "set":
                result = strings.joined(value, items)
        elif type(value) is Text:
            result = strings.text_method(value, name, arguments)
        elif not (containers.is_masked(value) or strings.grows_too_much(value, name, arguments.values)) and hasattr(
            value, name
        ):
            result = _attempt(scope, getattr(value, name), arguments)
        scope.run.doubts += result is MISSING
        return call_code(join(operand(value), f".{name}"), arguments) if result is MISSING else result

    return Native(method)


def _truth(scope: Scope, arguments: Arguments) -> Thing:
    truth = operations.truth(scope, arguments.get("", 0))
    return MISSING if truth is None else truth


def _str(scope: Scope, arguments: Arguments) -> Thing:
    value = arguments.get("", 0, "")
    return (
        MISSING
        if len(arguments.positional) > 1 or type(value) in (Code, v.Instance)
        else text(strings.field(scope, value))
    )


def _isinstance(scope: Scope, arguments: Arguments) -> Thing:
    value, wanted = arguments.values[0], arguments.values[1]
    if type(value) in (Code, Choice):
        return MISSING
    answers = set()
    for kind in wanted.items if type(wanted) is Seq else [wanted]:
        name = (getattr(kind, "dotted", None) or "").rpartition(".")[2]
        if type(kind) is v.Class:
            answers.add(type(value) is v.Instance and kind in value.of.ancestors)
        elif name in ("list", "tuple", "set", "List") and type(value) is not v.Instance:
            answers.add(type(value) is Seq and value.kind == name.lower())
        elif name in _TYPES and type(value) is not v.Instance:
            answers.add(type(value) in _TYPES[name])
        else:
            answers.add(False if value is None and name[:1].isupper() else MISSING)
    return True if True in answers else MISSING if MISSING in answers else False


def _hasattr(scope: Scope, arguments: Arguments) -> Thing:
    value, name = arguments.values[0], arguments.values[1]
    if type(name) is not str or name.startswith("__"):
        return MISSING
    if type(value) is v.Module and (home := names.load(scope.run, value)):
        return names.find(home, name) is not None
    if type(value) in (v.Instance, v.Class):
        if classes.attribute(scope, value, name, arguments.site.node) is not MISSING:
            return True
        return False if classes.is_wholly_known(value) else MISSING
    return MISSING


def _getattr(scope: Scope, arguments: Arguments) -> Thing:
    value, name = arguments.values[0], arguments.values[1]
    found = len(arguments.positional) == 2 or _hasattr(scope, arguments)
    if type(name) is not str or not name.isidentifier() or found is MISSING:
        return MISSING
    return attributes.read(scope, value, name, arguments.site.node) if found else arguments.values[2]


def _setattr(scope: Scope, arguments: Arguments) -> Thing:
    target, name = arguments.values[:2]
    if type(name) is not str or not name.isidentifier():
        changes.expose(scope, [target], arguments.site)
    else:
        attributes.store(scope, target, name, Given(arguments.values[2], arguments.site))
    return None


def _copy(scope: Scope, value: Thing, depth: int) -> Thing:
    scope.run.step()
    if type(value) not in (Seq, Map, Choice) or depth == 0:
        return value
    if type(value) is Choice:
        return Choice(value.test, _copy(scope, value.then, depth), _copy(scope, value.otherwise, depth), value.size)
    if value.lost:
        return call_code(imported("copy.deepcopy"), Arguments(scope.site(None), [Given(value)]))
    if type(value) is Seq:
        return containers.sequence(scope, [_copy(scope, item, depth - 1) for item in value.items], value.kind)
    entries = {key: Given(_copy(scope, each.value, depth - 1), each.site) for key, each in value.entries.items()}
    return Map(entries, value.unread, scope.run.guards)


def _copier(depth: int) -> Callable[[Scope, Arguments], Thing]:
    return lambda scope, given: (
        _copy(scope, given.values[0], depth) if type(given.values[0]) in (*PLAIN, Seq, Map, Choice) else MISSING
    )


def _import_module(scope: Scope, arguments: Arguments) -> Thing:
    dotted = arguments.get("name", 0)
    if type(dotted) is not str or not all(part.isidentifier() for part in dotted.split(".")):
        return MISSING
    return scope.run.project.find(dotted, scope.module) or (imported(dotted) if is_airflow(dotted) else MISSING)


def _namespace(scope: Scope, arguments: Arguments) -> Thing:
    """`globals()` and `locals()`, as `"{name}".format(**locals())` and `globals()[name] = task` use them."""
    home = scope.top if scope.source.code(arguments.site.node).startswith("globals") else scope
    if arguments.positional or type(arguments.site.node) is not cst.Call:
        return MISSING
    loaded = {name: each for name, each in home.names.items() if type(each.value) is not v.Deferred}
    view = Map({name: Given(names.read(each, scope.run)) for name, each in loaded.items()}, guards=scope.run.guards)
    view.mirrors = home
    return view


_STRUCTURAL: dict[str, Callable[[Scope, Arguments], Thing]] = {
    **dict.fromkeys(("builtins.dict", "collections.OrderedDict"), lambda *call: changes.from_arguments(*call)),
    **dict.fromkeys(("builtins.globals", "builtins.locals", "builtins.vars"), _namespace),
    "builtins.bool": _truth,
    "builtins.callable": lambda scope, given: (
        MISSING if type(given.values[0]) not in (*PLAIN, v.Function) else type(given.values[0]) is v.Function
    ),
    "builtins.getattr": _getattr,
    "builtins.isinstance": _isinstance,
    "builtins.print": lambda scope, arguments: None,
    "builtins.setattr": _setattr,
    "builtins.str": _str,
    "builtins.super": lambda *call: classes.above(*call),
    "collections.defaultdict": _default_dict,
    "builtins.hasattr": _hasattr,
    "copy.copy": _copier(1),
    "copy.deepcopy": _copier(20),
    "functools.partial": lambda scope, given: v.Partial(
        given.values[0], Arguments(given.site, given.positional[1:], given.keywords, given.unread)
    ),
    "importlib.import_module": _import_module,
    "typing.cast": lambda scope, arguments: arguments.values[1],
}
