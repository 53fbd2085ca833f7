"""Calls: those of the upload are followed, those of Airflow are acted out, and the rest stay code."""

from __future__ import annotations

import sys
from dataclasses import replace

import libcst as cst

from advisor.reading import (
    authoring,
    changes,
    classes,
    containers,
    effects,
    expressions,
    library,
    paths,
    scoping,
    statements,
    tasks,
)
from advisor.reading import values as v
from advisor.reading.residue import call_code, choose, has_jinja, join, operand, tasks_in, to_code, without_missing
from advisor.reading.state import CALL_DEPTH, Fruitless, Scope
from advisor.reading.syntax import Node, dotted_name
from advisor.reading.values import MISSING, Arguments, Choice, Code, Condition, Function, Given, Map, Seq, Thing

_ROLES = {
    "staticmethod": "staticmethod",
    "classmethod": "classmethod",
    "property": "property",
    "cached_property": "property",
}
_TRANSPARENT = {"wraps", "cache", "lru_cache", "abstractmethod", "override", "final", "apply_defaults"}
_SHUFFLERS = ("random.", "heapq.", "bisect.", "operator.")


def define(scope: Scope, node: Node) -> Thing:
    defaults = {
        each.name.value: Given(expressions.evaluate(scope, each.default), scope.site(each.default))
        for each in scoping.parameters(node)
        if each.default
    }
    if type(node) is cst.Lambda:
        return Function("<lambda>", node, scope, defaults)
    result: Thing = Function(node.name.value, node, scope, defaults)
    scope.run.functions[node] = result
    for decorator in reversed(node.decorators):
        result = _decorate(scope, decorator, result)
    return result


def _decorate(scope: Scope, decorator: Node, inner: Thing) -> Thing:
    written = decorator.decorator
    name = dotted_name(written.func if type(written) is cst.Call else written).rpartition(".")[2]
    if type(inner) is not Function or (name not in _ROLES and name not in _TRANSPARENT):
        outer = expressions.evaluate(scope, written)
        result = call(scope, outer, Arguments(scope.site(decorator), [Given(inner)]))
        if type(result) is v.Native or result is inner:
            return result
        if type(inner) is not Function:
            return inner
    role = _ROLES.get(name, inner.role)
    wrapped = inner.wrapped or (name not in _ROLES and name not in _TRANSPARENT)
    return replace(inner, decorators=(decorator, *inner.decorators), role=role, wrapped=wrapped)


def call(scope: Scope, callee: Thing, arguments: Arguments) -> Thing:
    kind = type(callee)
    if kind is Code:
        return _call_outside(scope, callee, arguments)
    if kind is v.Native:
        return callee.call(scope, arguments)
    if kind is Function:
        return follow(scope, callee, arguments, callee, arguments)
    if kind is v.Method:
        given = arguments.after(callee.receiver) if callee.bound else arguments
        return follow(scope, callee.function, given, callee, arguments)
    if kind is v.Class:
        return classes.instantiate(scope, callee, arguments)
    if kind is v.Partial:
        first = callee.arguments
        site = first.site if tasks.is_task_class(callee.function, first.keywords) else arguments.site
        both = [*first.positional, *arguments.positional], first.keywords | arguments.keywords
        if site is not arguments.site:
            scope.run.context.calls.append(arguments.site)
        result = call(
            scope, callee.function, Arguments(site, *both, first.unread + arguments.unread, arguments.starred)
        )
        if site is not arguments.site:
            scope.run.context.calls.pop()
        return result
    if kind is Choice:
        outer, results = scope.run.guards, []
        for holds, side in ((True, callee.then), (False, callee.otherwise)):
            scope.run.guards = (*outer, Condition(callee.test, holds))
            results.append(call(scope, side, arguments))
        scope.run.guards = outer
        return choose(callee.test, *results)
    if kind is v.Instance and type(method := classes.attribute(scope, callee, "__call__", None)) is v.Method:
        return call(scope, method, arguments)
    return as_code(scope, callee, arguments)


def as_code(scope: Scope, callee: Thing, arguments: Arguments) -> Code:
    scope.run.doubts += 1
    code = call_code(callee, arguments)
    code.made_by = [callee, arguments]
    if type(callee) is Code and len(callee.parts) == 1 and type(unknown := callee.parts[0]) is v.Unknown:
        message = f"`{unknown.name}` is called here, but it {unknown.reason}. Add its definition."
        code.parts += (arguments.site.source.finding("manual", message, arguments.site.node),)
    return code


def _call_outside(scope: Scope, callee: Code, arguments: Arguments) -> Thing:
    dotted = callee.dotted or ""
    if dotted.endswith(".__init__") and type(instance := arguments.get("", 0)) is v.Instance:
        return classes.reach_base(scope, instance, replace(arguments, positional=arguments.positional[1:]))
    if (result := authoring.call(scope, callee, arguments)) is not MISSING:
        return result
    if (result := library.call(scope, dotted, arguments)) is not MISSING:
        return result
    code = paths.call(scope, as_code(scope, callee, arguments), dotted, arguments)
    if type(code) is not Code or code.path:
        scope.run.doubts -= 1
        return code
    name = dotted.rpartition(".")[2]
    code.fields = library.fields(callee, arguments)
    top = dotted.partition(".")[0]
    known_harmless = top in sys.stdlib_module_names or (bool(dotted) and scope.run.project.is_published(dotted))
    is_method = not dotted and type(getattr(arguments.site.node, "func", None)) is cst.Attribute
    if dotted.startswith(_SHUFFLERS) or not (known_harmless or is_method or name[:1].isupper()):
        changes.expose(
            scope, [*arguments.values, *(each.value for each in arguments.keywords.values())], arguments.site
        )
    return code


def entered(scope: Scope, manager: Code, node: Node) -> Thing:
    """What `with` binds for a value of unknown kind."""
    if dag := authoring.unread_dag(scope, manager):
        return dag
    is_file = manager.made_by and dotted_name(getattr(node, "func", None)).rpartition(".")[2] == "open"
    return manager if is_file else join(operand(manager), ".__enter__()")


def bind_parameters(inner: Scope, function: Function, arguments: Arguments, supplied: Map | None = None) -> bool:
    """False if the arguments do not fit. `supplied` is an operator's default_args."""
    params = function.node.params
    positional, keywords = list(arguments.positional), dict(arguments.keywords)
    if arguments.starred:
        return False
    for each in (*params.posonly_params, *params.params, *params.kwonly_params):
        name = each.name.value
        if positional and each not in params.kwonly_params:
            value = positional.pop(0).value
        elif name in keywords:
            value = keywords.pop(name).value
            if name in function.defaults:
                value = containers.or_else(value, function.defaults[name].value)
        elif supplied and name in supplied.entries:
            value = supplied.entries[name].value
        elif arguments.unread:
            value = operand(arguments.unread[0] if len(arguments.unread) == 1 else Map({}, arguments.unread))
            default = function.defaults.get(name)
            value = (
                join(value, f".get({name!r}, ", to_code(default.value), ")") if default else join(value, f"[{name!r}]")
            )
        elif name in function.defaults:
            value = function.defaults[name].value
        else:
            value = Code((v.Unknown(name, f"is not passed to {function.name}", arguments.site),))
        inner.names[name] = v.Binding(name, value, MISSING, inner)
    if type(params.star_arg) is cst.Param:
        rest = Seq([given.value for given in positional], "tuple")
        inner.names[params.star_arg.name.value] = v.Binding(params.star_arg.name.value, rest, MISSING, inner)
    if params.star_kwarg:
        others = Map(keywords, arguments.unread, inner.guards)
        inner.names[params.star_kwarg.name.value] = v.Binding(params.star_kwarg.name.value, others, MISSING, inner)
    return True


def run_function(scope: Scope, function: Function, arguments: Arguments, supplied: Map | None = None) -> Scope | None:
    """The function's scope after it ran, or None if it could not be followed."""
    run, calls = scope.run, scope.run.context.calls
    inner = function.scope.child("function")
    inner.function, inner.receiver = function, arguments.get("", 0)
    if len(calls) >= CALL_DEPTH or getattr(function.node, "asynchronous", None):
        return None
    if run.guards and sum(each.node is arguments.site.node for each in calls) > 1:
        return None  # a recursion whose end is not known
    if not bind_parameters(inner, function, arguments, supplied):
        return None
    run.entered.add(function.node)
    outer, made, depth = run.guards, run.made, len(calls)
    if not calls:
        run.fruitful_step = run.steps
    calls.append(arguments.site)
    try:
        run.step()
        if type(function.node) is cst.Lambda:
            inner.result = expressions.evaluate(inner, function.node.body)
        elif not statements.run_block(inner, function.node.body.body):
            statements.give_back(inner, None)
    except Fruitless:
        if depth and run.made == made:
            raise
        run.fruitful_step = run.steps
        return None
    finally:
        del calls[depth:]
        run.guards = outer
    return inner


def follow(scope: Scope, function: Function, arguments: Arguments, callee: Thing, as_written: Arguments) -> Thing:
    """What the call gives. Where that is not known anyway, the call reads better than what was made of its body."""
    run = scope.run
    run.step()
    made, moment = run.made, v.Moment(function.scope, function.node, run.steps, arguments.site)
    written = as_code(scope, callee, as_written)  # before the function changes its arguments
    run.doubts -= 1
    receiver = arguments.get("", 0)
    supplied = receiver.defaults if type(receiver) is v.Instance and function.name == "__init__" else None
    inner = run_function(scope, function, arguments, supplied)
    if inner is None:
        give_up(scope, function, arguments)
    elif run.made > made and inner.open_at_yield and _is_context_manager(function):
        return inner.open_at_yield
    elif (result := inner.yielded or without_missing(inner.result)) is not MISSING:
        if run.made > made or any(tasks_in(result)) or type(result) is v.Native:
            return result
        if inner.exact and not function.wrapped and (not _is_opaque(result) or _is_unwritable(written, moment)):
            return result
    run.doubts += 1
    written.parts += (moment,)
    return written


def _is_context_manager(function: Function) -> bool:
    return any(dotted_name(each.decorator).endswith("contextmanager") for each in function.decorators)


def _is_opaque(result: Thing) -> bool:
    if type(result) is Code:
        return not (result.dotted or result.fields or result.path or has_jinja(result))
    if type(result) is Choice:
        return type(result.then) not in (Map, Function) and not has_jinja(to_code(result))
    return bool(getattr(result, "lost", None))


def _is_unwritable(call: Code, moment: v.Moment) -> bool:
    """The call takes one of Airflow's objects, or changes what it reads."""
    return any(getattr(part, "level", None) == "manual" for part in call.parts) or bool(effects.staleness(moment))


def give_up(scope: Scope, function: Function, arguments: Arguments) -> None:
    site = arguments.site
    changes.expose(scope, [*arguments.values, *(given.value for given in arguments.keywords.values())], site)
    changes.doubt_effects(function.scope, function.node, site)
    for dag in scope.run.context.dags[-1:]:
        message = (
            f"The call of `{function.name}` could not be followed to its end. Any tasks that it makes may be missing."
        )
        finding = site.source.finding("review", message, site.node)
        if finding not in dag.findings:
            dag.findings.append(finding)
