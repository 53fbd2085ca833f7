"""Reading and binding names, imports included."""

from __future__ import annotations

import builtins
from dataclasses import replace
from typing import Any

import libcst as cst

from advisor.model import Finding, ReadError
from advisor.reading import recognition, statements
from advisor.reading import values as v
from advisor.reading.drafts import DagDraft
from advisor.reading.residue import (
    has_jinja,
    imported,
    is_local,
    join,
    operand,
    overlay,
    tasks_in,
    to_code,
    under,
    without_missing,
)
from advisor.reading.state import Context, Run, Scope
from advisor.reading.syntax import Node, dotted_name
from advisor.reading.values import MISSING, Binding, Choice, Code, Module, Site, Thing

_BUILTINS = frozenset(vars(builtins)) - {"_", "exit", "quit", "help", "license", "credits", "copyright"}


def read(binding: Binding, run: Run) -> Thing:
    value = binding.value
    if type(value) is v.Deferred:
        binding.value = Code((v.Unknown(binding.name, "comes from modules that import each other"),))
        if type(loaded := value.load()) is not Binding or origin(loaded, run) is not binding:
            binding.value = loaded
        value = binding.value
    if type(value) is Binding:
        return read(value, run)
    return without_missing(under(run.guards, value)) if type(value) is Choice else value


def origin(binding: Binding, run: Run) -> Binding:
    """The assignment behind a name, through any imports of it."""
    read(binding, run)
    return origin(binding.value, run) if type(binding.value) is Binding else binding


def find(scope: Scope, name: str) -> Binding | None:
    return scope.find(name) or _from_stars(scope.top, name, set())


def look_up(scope: Scope, node: Node) -> Thing:
    name = node.value
    if (binding := find(scope, name)) and (value := read(binding, scope.run)) is not MISSING:
        binding.reads += 1
        return value
    if name == "__name__":
        return scope.run.project.dotted(scope.module)
    if name == "__file__":
        message = "`__file__` now means the flow's file, not the DAG's. Check the path that is built from it."
        is_named = scope.source.path.endswith(".py") and scope.source.path != "pasted.py"
        return Code((name, scope.source.finding("review", message, node)), path=scope.source.path if is_named else None)
    if name == "__doc__":
        return scope.source.tree.get_docstring(clean=False)
    if name in _BUILTINS:
        return Code((name,), dotted=f"builtins.{name}")
    if dotted := recognition.customary_origin(name):
        return imported(dotted)
    if stars := [star for star in scope.top.stars if isinstance(star, str)]:
        return outside(f"{stars[-1]}.{name}", name, scope.site(node)) if len(stars) == 1 else _undefined(scope, node)
    return _undefined(scope, node)


def _undefined(scope: Scope, node: Node) -> Code:
    return Code((v.Unknown(node.value, "is not defined in the source", scope.site(node)),))


def _from_stars(scope: Scope, name: str, seen: set[Scope]) -> Binding | None:
    seen.add(scope)
    for star in reversed(scope.stars):
        other = load(scope.run, star) if isinstance(star, Module) else None
        if other and other not in seen and (binding := other.names.get(name) or _from_stars(other, name, seen)):
            return binding
    return None


def bind(scope: Scope, name: str, value: Thing, statement: Node = None) -> None:
    run = scope.run
    home = scope.outer_names.get(name, scope)
    if home is not scope and any(type(guard) is v.Loop for guard in run.guards_since(home.guards)):
        value = _doubted(value, f"`{name}` is set in each round of a loop whose rounds are not known.", None)
    binding = Binding(name, value, MISSING, home, statement)
    kind = type(value)
    if kind is v.Seq or kind is v.Map:
        if value.name in ("items", "settings"):
            value.name = name
    elif kind is v.Instance and value.core is None and not run.guards and _can_stand_alone(value.code):
        binding.held, value.code = value.code, Code((binding,))
    if conditions := _conditions_since(run, home):
        old = read(home.names[name], run) if name in home.names else MISSING
        if name in home.names and type(home.names[name].value) is Choice:
            old = home.names[name].value
        binding.value = value = overlay(conditions, value, old)
        binding.statement = None
        kind = type(value)
    if name in home.names:
        binding.replaced_at = run.now
    if kind is Choice and not value.binding and not home.guards and _can_stand_alone(to_code(value)) and value.code:
        binding.value, binding.held = replace(value, binding=binding), value.code
    elif kind is Code and not run.guards and not value.dotted and _can_stand_alone(value):
        # Under a condition it stays inline: a definition would be worked out whether or not the condition holds.
        binding.value = replace(value, parts=(binding,), atomic=True, opposite=None)
        binding.held = value
    home.names[name] = binding


def doubt(scope: Scope, name: str, site: Site) -> None:
    """Code that was not followed may have set the name, or changed what it holds."""
    if binding := scope.find(name):
        message = f"`{name}` may be changed here, and that change is not carried over."
        bind(binding.scope or scope, name, _doubted(read(binding, scope.run), message, site))


def _doubted(value: Thing, message: str, site: Site | None) -> Thing:
    if type(value) in (v.Function, v.Class, v.Module, DagDraft) or any(tasks_in(value)):
        return value
    return join(
        operand(value), site.source.finding("review", message, site.node) if site else Finding("review", message)
    )


def _conditions_since(run: Run, home: Scope) -> v.Guards:
    guards = run.guards_since(home.guards)
    loops = [index for index, guard in enumerate(guards) if type(guard) is v.Loop]
    return guards[loops[-1] + 1 :] if loops else guards


def _can_stand_alone(code: Code) -> bool:
    is_name = len(code.parts) == 1 and type(code.parts[0]) is Binding
    return not (is_name or is_local(code) or has_jinja(code))


def load(run: Run, module: Module) -> Scope | None:
    """The module's scope, after its top level has been read. In an import cycle it is only partly filled."""
    if scope := run.modules.get(module.path):
        return scope
    if module.path not in run.project.texts:
        return None
    source = run.project.parse(module.path)
    if isinstance(source, ReadError):
        run.errors[module.path] = source
        return None
    scope = run.modules[module.path] = Scope(run, source, module)
    outer = run.context, run.guards
    run.context, run.guards = Context(module.path), ()
    try:
        statements.run_module(scope)
    finally:
        run.context, run.guards = outer
    return scope


def member(run: Run, module: Module, name: str, site: Site) -> Binding | Thing:
    scope = load(run, module)
    binding = scope and (scope.names.get(name) or _from_stars(scope, name, set()))
    submodule = run.project.submodule(module, name)
    if binding and not (submodule and binding.statement is None and type(read(binding, run)) in (Code, Module)):
        return binding
    if submodule:
        return submodule
    dotted = f"{run.project.dotted(module)}.{name}"
    if module.path in run.errors:
        message = f"`{name}` comes from {module.path}, which could not be read. Fix that file and add it again."
    else:
        message = f"`{dotted}` is not in the upload, so its import is kept as it was. Add this file."
    finding = site.source.finding("review", message, site.node)
    return Code((v.Import(name, dotted, None, finding),), dotted=dotted)


def outside(dotted: str, name: str, site: Site, module: str | None = None, project: Any = None) -> Thing:
    """A name that is imported from beyond the upload."""
    if recognition.is_airflow(dotted) and dotted.endswith(".XCOM_RETURN_KEY"):
        return "return_value"
    if recognition.is_airflow(dotted) and module is None:
        return imported(dotted)  # under its own name, whatever the alias
    finding = None
    if project and not project.is_published(dotted):
        wanted = module or dotted.rpartition(".")[0]
        file = wanted.lstrip(".").replace(".", "/") or name
        message = (
            f"`{wanted or name}` is not in the upload, so its import is kept as it was. "
            f"If it is your own, add this file ({file}.py); if it is a package, install it beside the flow."
        )
        finding = site.source.finding("review", message, site.node)
    return Code((v.Import(name, dotted.lstrip("."), module, finding),), dotted=dotted.lstrip("."))


def _bind_import(scope: Scope, name: str, value: Thing) -> None:
    """Settings may come from one module or another. A choice between two paths of a library makes no difference."""
    if type(value) in (v.Deferred, Module) and _conditions_since(scope.run, scope):
        bind(scope, name, read(Binding(name, value), scope.run))
    else:
        scope.names[name] = Binding(name, value)


def import_modules(scope: Scope, node: Node) -> None:
    project = scope.run.project
    for alias in node.names:
        dotted = dotted_name(alias.name)
        bound = dotted if alias.asname else dotted.partition(".")[0]
        name = dotted_name(alias.asname.name) if alias.asname else bound
        value: Thing = project.find(dotted, scope.module)
        if value and bound != dotted:
            value = project.find(bound, scope.module)
        value = value or outside(bound, name, scope.site(node), dotted, project)
        earlier = scope.names[name].value if name in scope.names else None
        if type(earlier) is Code and type(value) is Code and earlier.dotted == bound != dotted:
            value = Code((*earlier.parts, v.AlsoImport(value.parts[0])), dotted=bound)
        _bind_import(scope, name, value)


def import_names(scope: Scope, node: Node) -> None:
    run, project, site = scope.run, scope.run.project, scope.site(node)
    dotted = "." * len(node.relative) + dotted_name(node.module)
    module = project.find(dotted, scope.module)
    if type(node.names) is cst.ImportStar:
        if module and (other := load(run, module)):
            # Names that it replaces, or gives only under a condition, cannot wait to be looked up.
            for name, binding in list(other.names.items()):
                if not name.startswith("_") and (run.guards or name in scope.names):
                    _bind_import(scope, name, v.Deferred(lambda binding=binding: binding))  # type: ignore[misc]
        scope.stars.append(module or dotted)
        return
    for alias in node.names:
        original = alias.name.value
        name = dotted_name(alias.asname.name) if alias.asname else original
        full = f"{dotted}{'' if dotted.endswith('.') else '.'}{original}"
        home = module or project.plugin_with(dotted, original) or project.find_loose(dotted, original, scope.module)
        value: Thing
        if home:
            value = v.Deferred(lambda home=home, original=original: member(run, home, original, site))  # type: ignore[misc]
        else:
            value = (original.islower() and project.find(full, scope.module)) or outside(
                full, name, site, None, project
            )
        _bind_import(scope, name, value)
