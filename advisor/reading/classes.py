"""The upload's own classes: operators and sensors, DAG builders, records and enums."""

from __future__ import annotations

import re

import libcst as cst

from advisor.reading import authoring, calls, changes, expressions, names, recognition, statements, tasks
from advisor.reading import values as v
from advisor.reading.residue import call_code, join, operand, overlay, under, without_missing
from advisor.reading.state import Scope
from advisor.reading.syntax import Node, descendants, dotted_name
from advisor.reading.values import MISSING, Arguments, Class, Code, Function, Given, Instance, Native, Thing

_MARKERS = ("builtins.object", "abc.", "typing.", "enum.", "builtins.str", "builtins.int")
_MIXED = ("builtins.str", "builtins.int", "enum.StrEnum", "enum.IntEnum")


def define(scope: Scope, node: Node) -> Class:
    bases = [expressions.evaluate(scope, base.value) for base in node.bases]
    bases = [base.then if type(base) is v.Choice else base for base in bases]
    made = Class(node.name.value, node, scope.child("class"), bases)
    lines = [each for base in bases for each in (base.ancestors if type(base) is Class else [base])]
    made.ancestors = [made, *reversed(dict.fromkeys(reversed([each for each in lines if type(each) in (Class, Code)])))]
    statements.run_block(made.scope, node.body.body)
    for binding in made.scope.names.values():
        if type(binding.value) is Function and binding.value.scope is made.scope:
            binding.value.owner = scope.run.functions[binding.value.node].owner = made
    outside = [each.dotted or "" for each in made.ancestors if type(each) is Code]
    decorators = [dotted_name(getattr(each.decorator, "func", each.decorator)) for each in node.decorators]
    made.is_record = "typing.NamedTuple" in outside or any(name.endswith("dataclass") for name in decorators)
    if any(dotted.startswith("enum.") for dotted in outside):
        made.members = {}
        for name, binding in made.scope.names.items():
            if not name.startswith("_") and type(binding.value) is not Function:
                code = join(made, f".{name}")
                known = {"value": binding.value} if type(binding.value) is not Code else {}
                made.members[name] = Instance(made, code, attributes={"name": name} | known, built=True)
    return made


def outside_base(of: Class, keywords: dict[str, Given] | None = None) -> Code | None:
    """The nearest ancestor from beyond the upload that matters."""
    outside = [each for each in of.ancestors if type(each) is Code and not (each.dotted or "").startswith(_MARKERS)]
    ranked = [each for each in outside if recognition.is_sensor(each.dotted or "")]
    ranked += [each for each in outside if tasks.is_task_class(each, keywords or {})]
    return next(iter(ranked + outside), None)


def own_classes(of: Class) -> list[Class]:
    return [each for each in of.ancestors if type(each) is Class]


def plain_member(value: Thing) -> Thing:
    """A member of an enum of strings or numbers is as good as its value."""
    if (
        type(value) is Instance
        and value.of.members
        and any(getattr(each, "dotted", "") in _MIXED for each in value.of.ancestors)
    ):
        return value.attributes.get("value", value)
    return value


def pokes(of: Class) -> bool:
    """A class with a `poke` of its own, or the name and a wait, is a sensor, whichever operator it builds on."""
    builds_on = any(type(each) is Code and not (each.dotted or "").startswith(_MARKERS) for each in of.ancestors)
    own = own_classes(of)
    texts = (each.scope.source.code(each.node) for each in own if "execute" in each.scope.names)
    waits = re.search(r"Sensor(Operator)?$", of.name) and any(re.search(r"(sleep|defer)\(", text) for text in texts)
    return builds_on and (bool(waits) or any("poke" in each.scope.names for each in own))


def is_wholly_known(value: Instance | Class) -> bool:
    of = value.of if isinstance(value, Instance) else value
    is_dynamic = any("__getattr__" in each.scope.names for each in own_classes(of))
    is_whole = not isinstance(value, Instance) or (value.site is not None and not value.changed)
    return is_whole and not is_dynamic and outside_base(of) is None


def _model_fields(scope: Scope, of: Class, arguments: Arguments) -> dict[str, Given]:
    """Those fields of a pydantic model that validation leaves as they are."""
    found = {}
    for each in own_classes(of)[::-1]:
        source = each.scope.source
        if arguments.unread or re.search(r"validator|[cC]onfig\b|post_init|__init__", source.code(each.node.body)):
            return {}
        for name, annotation in _annotated(each):
            value = arguments.get(name, None, _inherited(scope, of.ancestors, name))
            if type(value).__name__ == annotation:
                found[name] = Given(value)
    return found


def _annotated(of: Class) -> list[tuple[str, str]]:
    nodes = descendants(of.node.body, (cst.FunctionDef, cst.ClassDef, cst.AnnAssign))
    fields = [node for node in nodes if type(node) is cst.AnnAssign and type(node.target) is cst.Name]
    return [(dotted_name(node.target), of.scope.source.code(node.annotation)) for node in fields]


def _inherited(scope: Scope, ancestors: list[Thing], name: str) -> Thing:
    for each in ancestors:
        if type(each) is Class and name in each.scope.names:
            return names.read(each.scope.names[name], scope.run)
    return MISSING


def attribute(scope: Scope, value: Thing, name: str, node: Node) -> Thing:
    receiver = value.instance if type(value) is v.Super else value
    of: Class = receiver.of if type(receiver) is Instance else receiver
    ancestors = of.ancestors
    if type(value) is v.Super:
        ancestors = ancestors[ancestors.index(value.after) + 1 :] if value.after in ancestors else []
    elif type(value) is Instance and name in value.attributes:
        return without_missing(under(scope.run.guards, value.attributes[name]))
    elif of.members and name in of.members:
        return of.members[name]
    if name in ("__name__", "__class__"):
        return of.name if name == "__name__" else of
    found = _inherited(scope, ancestors, name)
    if type(found) is Function:
        if found.role == "classmethod":
            return v.Method(found, of)
        if found.role == "staticmethod" or type(receiver) is not Instance:
            return found if name == "__init__" else v.Method(found, of, bound=False)
        if found.role == "property":
            code = join(operand(receiver), f".{name}")
            inner = calls.run_function(scope, found, Arguments(scope.site(node or found.node), [Given(receiver)]))
            return without_missing(inner.result) if inner and inner.exact else code
        return v.Method(found, receiver)
    if found is not MISSING:
        return MISSING if type(receiver) is Instance and receiver.changed and not receiver.attributes else found
    if name == "__init__" and type(receiver) is Instance:
        return Native(lambda scope, arguments: reach_base(scope, receiver, arguments))
    if name == "partial" and type(value) is Class and tasks.is_task_class(value, {}):
        return Native(lambda scope, arguments: tasks.partial(value, arguments))
    core = getattr(receiver, "core", None)
    return authoring.attribute(scope, core, name) if core else MISSING


def store(scope: Scope, instance: Instance, name: str, given: Given) -> None:
    guards = scope.run.guards_since(instance.guards)
    old = instance.attributes.get(name, _inherited(scope, instance.of.ancestors, name) if guards else MISSING)
    if any(type(guard) is v.Loop for guard in guards):
        instance.attributes.pop(name, None)
    else:
        instance.attributes[name] = overlay(guards, given.value, old)
    instance.changed |= instance.built


def above(scope: Scope, arguments: Arguments) -> Thing:
    """`super()`."""
    home: Scope | None = scope
    while home and not (home.function and home.function.owner):
        home = home.parent
    owner = arguments.get("", 0) or (home and home.function and home.function.owner)
    receiver = arguments.get("", 1) or (home and home.receiver)
    return v.Super(receiver, owner) if type(owner) is Class and type(receiver) in (Instance, Class) else MISSING


def reach_base(scope: Scope, instance: Instance, arguments: Arguments) -> None:
    """The chain of `__init__` calls has left the upload."""
    base = outside_base(instance.of, arguments.keywords)
    if base is None or instance.core is not None:
        return
    dotted = base.dotted or ""
    if recognition.is_dag(dotted):
        instance.core = authoring.make_dag(scope, arguments, instance.site)
    elif recognition.is_group(dotted):
        instance.core = authoring.make_group(scope, arguments)
    elif instance.defaults is not None:
        instance.core = tasks.construct(scope, base, arguments, instance)


def instantiate(scope: Scope, of: Class, arguments: Arguments) -> Thing:
    if of.members is not None:
        wanted = arguments.get("value", 0)
        same = [
            each for each in of.members.values() if each is wanted or each.attributes.get("value", MISSING) == wanted
        ]
        return same[0] if same else calls.as_code(scope, of, arguments)
    base = outside_base(of, arguments.keywords)
    if any(
        getattr(each, "dotted", None) in ("typing.TypedDict", "typing_extensions.TypedDict") for each in of.ancestors
    ):
        return changes.from_arguments(scope, arguments)
    is_task = tasks.is_task_class(of, arguments.keywords)
    dotted = (base and base.dotted) or ""
    if base and not (is_task or recognition.is_dag(dotted) or recognition.is_group(dotted) or "LoggingMixin" in dotted):
        code = calls.as_code(scope, of, arguments)  # a hook or a model, which sets itself up in its own way
        code.fields = _model_fields(scope, of, arguments) if dotted == "pydantic.BaseModel" else None
        return code
    instance = Instance(of, call_code(of, arguments), scope.run.guards, site=arguments.site)
    if is_task:
        instance.defaults, instance.given = tasks.defaults_for(scope, arguments), arguments
    initialiser = _inherited(scope, of.ancestors, "__init__")
    followed = True
    if type(initialiser) is Function:
        followed = bool(calls.run_function(scope, initialiser, arguments.after(instance), instance.defaults))
    elif of.is_record:
        followed = _fill_record(scope, instance, arguments)
    if base and instance.core is None:
        reach_base(scope, instance, arguments)
    instance.built, instance.built_at = True, scope.run.steps
    return instance if followed or instance.core else calls.as_code(scope, of, arguments)


def _fill_record(scope: Scope, instance: Instance, arguments: Arguments) -> bool:
    annotated = (field for each in reversed(own_classes(instance.of)) for field in _annotated(each))
    fields = {name: None for name, annotation in annotated if "ClassVar" not in annotation}
    if arguments.starred or arguments.unread:
        return False
    for position, name in enumerate(fields):
        value = arguments.get(name, position, MISSING)
        if value is MISSING:
            value = _inherited(scope, instance.of.ancestors, name)
            if type(value) is Code and value.made_by and getattr(value.made_by[0], "dotted", "") == "dataclasses.field":
                factory = value.made_by[1].get("default_factory")
                nothing = Arguments(arguments.site)
                value = (
                    calls.call(scope, factory, nothing) if factory else value.made_by[1].get("default", None, MISSING)
                )
        if value is not MISSING:
            instance.attributes[name] = value
    after = _inherited(scope, instance.of.ancestors, "__post_init__")
    return type(after) is not Function or bool(
        calls.run_function(scope, after, Arguments(arguments.site, [Given(instance)]))
    )


def positional_names(of: Class, arguments: Arguments) -> dict[str, Given]:
    """The constructor's positional arguments, by the names of their parameters."""
    for each in own_classes(of):
        if "__init__" in each.scope.names and type(initialiser := each.scope.names["__init__"].value) is Function:
            parameters = [parameter.name.value for parameter in initialiser.node.params.params[1:]]
            return dict(zip(parameters, arguments.positional, strict=False))
    return {}
