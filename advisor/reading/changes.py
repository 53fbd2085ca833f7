"""Changes to lists, dicts and objects. One that cannot be followed makes the content unknown."""

from __future__ import annotations

import libcst as cst

from advisor.reading import containers, effects, names, operations, scoping, tasks
from advisor.reading import values as v
from advisor.reading.drafts import TaskDraft
from advisor.reading.residue import (
    call_code,
    from_key,
    is_local,
    join,
    operand,
    overlay,
    tasks_in,
    to_code,
    under,
)
from advisor.reading.state import SIZE, Scope
from advisor.reading.syntax import Node
from advisor.reading.values import (
    CHANGING,
    MISSING,
    PLAIN,
    Binding,
    Choice,
    Code,
    Condition,
    Given,
    Map,
    Seq,
    Site,
    Thing,
)

_LOGGING = frozenset({"debug", "info", "warning", "warn", "error", "exception", "critical", "log"})


def _guarded(guards: v.Guards, statement: Code) -> Code:
    lines: list[Thing] = []
    for depth, guard in enumerate(guards, 1):
        if isinstance(guard, Condition):
            lines += ["if " if guard.holds else "if not ", operand(guard.test)]
        else:
            lines += [guard, "for ", guard.target, " in ", to_code(guard.over.value)]
        lines.append(":\n" + "    " * depth)
    return join(*lines, statement)


def _touch(scope: Scope, box: Seq | Map) -> None:
    box.changed, box.changed_at = True, scope.run.now


def lose(scope: Scope, box: Seq | Map, site: Site, replay: Thing = None) -> None:
    """`replay` writes the change as a statement, given the container's name."""
    if box.lost is None:
        box.lost = Binding(box.name, None, to_code(box))
        if isinstance(box, Map):
            box.unread = (Code((box.lost,)),)
            for key, given in box.entries.items():
                if not any(tasks_in(given.value)):
                    box.entries[key] = Given(join(box.lost, "[", to_code(from_key(key)), "]"), given.site)
    _touch(scope, box)
    if len(box.lost.changes) > 200:
        return
    if replay:
        message = f"`{box.name}` is changed here by code that was carried over, not followed. Check its definition."
        statement = _guarded(scope.run.guards_since(box.guards), replay(Code((box.lost,))))
    else:
        message = f"`{box.name}` may be changed here, and that change is not carried over. Check its definition."
        statement = Code(())
    box.lost.changes.append(join(statement, site.source.finding("review", message, site.node)))


def expose(scope: Scope, things: list[Thing], site: Site) -> None:
    """The things were handed to code that was not followed."""
    seen = set()
    for thing in things:
        if type(thing) in PLAIN or id(thing) in seen:
            continue
        seen.add(id(thing))
        if type(thing) is Choice:
            things += (thing.then, thing.otherwise)
        elif type(thing) in (Seq, Map):
            things += thing.items if type(thing) is Seq else [given.value for given in thing.entries.values()]
            if getattr(thing, "kind", "") != "tuple":
                lose(scope, thing, site)
        elif task := tasks.core_of(thing, TaskDraft):
            tasks.note(
                task, "review", f"Line {site.place.line} hands it to code that could not be read and may change it."
            )
        elif type(thing) is v.Instance and thing.core is None and thing.of.members is None:
            thing.attributes.clear()
            thing.changed = True


def doubt_effects(scope: Scope, node: Node, site: Site) -> None:
    """The code was not followed, so whatever it may have changed is no longer known."""
    for home, each in effects.reached(scope, node):
        bindings = effects.outer_bindings(home, each)
        if changed := effects.changed_names(each):
            through_alias = not changed.isdisjoint(
                scoping.bound_names(each.body if type(each) is cst.FunctionDef else each)
            )
            exposed = [binding for binding in bindings if through_alias or binding.name in changed]
            expose(scope, [names.read(binding, scope.run) for binding in exposed], site)
        for name in effects.global_names(each):
            names.doubt(home.top, name, site)


def note_change(scope: Scope, target: Code, statement: Code, site: Site) -> None:
    """A statement that acts on an object of unknown value joins that object's definition."""
    root = target.parts[0] if target.parts else None
    if type(root) is Binding and not is_local(_guarded(scope.run.guards, statement)):
        root.changes.append(_guarded(scope.run.guards, statement))
        if root.reads > len(root.changes):
            message = f"`{root.name}` is used before it is changed here. The flow makes the change first; check it."
            root.changes[-1].parts += (site.source.finding("review", message, site.node),)
    elif type(root) is Binding:
        message = f"`{root.name}` is changed here, and that change is not carried over. Check its definition."
        root.changes.append(join(site.source.finding("review", message, site.node)))
    elif type(root) is v.Import and (target.dotted or "").startswith(("os.environ", "dotenv.")):
        scope.run.environment_changes.append(site)


def note_statement(scope: Scope, target: Node) -> None:
    """`target` is set or changed in place. An unknown object with no definition of its own cannot take the change."""
    root = target
    while type(root) in (cst.Attribute, cst.Subscript):
        root = root.value
    if root is not target and type(root) is cst.Name and (binding := scope.find(root.value)):
        value = names.read(binding, scope.run)
        sides = [value]
        for side in sides:
            sides += (side.then, side.otherwise) if type(side) is Choice else ()
        is_defined = type(value) is Code and type(value.parts[0]) is Binding
        if not is_defined and any(type(side) is Code and not side.dotted for side in sides):
            names.doubt(scope, root.value, scope.site(target))


def note_call(scope: Scope, result: Code, node: Node) -> None:
    """A call whose result is thrown away was made for its effect."""
    callee = result.made_by[0] if result.made_by else None
    is_method = type(node.func) is cst.Attribute
    if type(callee) is Code and not result.holds and not (is_method and node.func.attr.value in _LOGGING):
        note_change(scope, callee, result, scope.site(node))
    if is_method and node.func.attr.value not in _LOGGING:
        note_statement(scope, node.func)


def store_item(scope: Scope, box: Thing, key: Thing, given: Given) -> None:
    site = given.site
    assert site

    def statement(name: Code) -> Code:
        return join(name, "[", containers.index_code(key), "] = ", to_code(given.value))

    if type(box) is Choice:
        _on_each_side(scope, box, lambda side: store_item(scope, side, key, given))
    elif type(box) is Code:
        note_change(scope, box, statement(operand(box)), site)
    elif type(box) is Map and box.mirrors:
        if type(key) is str:
            names.bind(box.mirrors, key, given.value)
    elif type(box) in (Seq, Map):
        _touch(scope, box)
        guards, known = scope.run.guards_since(box.guards), containers.as_key(key)
        followed = known is not MISSING and not box.lost and all(type(guard) is Condition for guard in guards)
        if followed and type(box) is Map:
            old = box.entries[known].value if known in box.entries else _unread_entry(box, key) if guards else MISSING
            box.entries[known] = Given(overlay(guards, given.value, old), site)
        elif followed and type(key) is int and -len(box.items) <= key < len(box.items):
            box.items[key] = overlay(guards, given.value, box.items[key])
        else:
            lose(scope, box, site, statement)
            if type(box) is Seq:
                box.items.append(given.value)
            elif known is not MISSING and not guards:
                box.entries[known] = given
            elif type(key) is not slice:
                box.entries.pop(known, None)
                containers.remember(box, key, given.value)


def _unread_entry(box: Map, key: Thing) -> Thing:
    return join(operand(Map({}, box.unread)), ".get(", to_code(key), ")") if box.unread else MISSING


def _on_each_side(scope: Scope, choice: Choice, action: Thing) -> None:
    outer = scope.run.guards
    for holds, side in ((True, choice.then), (False, choice.otherwise)):
        scope.run.guards = (*outer, Condition(choice.test, holds))
        action(side)
    scope.run.guards = outer


def call_method(scope: Scope, box: Thing, name: str, arguments: v.Arguments) -> Thing:
    if type(box) is Choice:
        code = call_code(join(operand(box), f".{name}"), arguments)
        _on_each_side(scope, box, lambda side: call_method(scope, side, name, arguments))
        return code
    if type(box) not in (Seq, Map):
        return call_code(join(operand(box), f".{name}"), arguments)
    result = MISSING
    if not box.lost and not arguments.starred:
        try:
            result = (_seq_method if type(box) is Seq else _map_method)(scope, box, name, arguments)
        except operations.FAILURES:
            result = MISSING
    if result is not MISSING:
        if name in CHANGING:
            _touch(scope, box)
        return result
    scope.run.doubts += 1
    reading = {"pop": "get" if type(box) is Map else "__getitem__", "setdefault": "get"}.get(name, name)
    code = call_code(join(operand(box), f".{reading}"), arguments)
    is_certain = not (box.lost or scope.run.guards_since(box.guards))
    if name == "pop" and type(box) is Map and is_certain and type(key := arguments.get("", 0)) is str:
        box.entries.pop(key, None)
        _touch(scope, box)
        return code
    if name in CHANGING:
        lose(scope, box, arguments.site, lambda own: call_code(join(own, f".{name}"), arguments))
        if type(box) is Seq:
            box.items += [task for value in arguments.values for task in tasks_in(value)]
        else:
            box.stored[len(box.stored)] = Seq(arguments.values)
            box.entries = {key: each for key, each in box.entries.items() if name in ("update", "setdefault")}
    return code


def _seq_method(scope: Scope, box: Seq, name: str, arguments: v.Arguments) -> Thing:
    given = arguments.values
    if name == "copy":
        return containers.sequence(scope, list(box.items), box.kind)
    if name in CHANGING and (scope.run.guards_since(box.guards) or len(box.items) > SIZE):
        return MISSING
    if name in ("append", "extend", "add", "update"):
        added = given[:1] if name in ("append", "add") else containers.items_of(given[0])
        if added is not None and box.kind != "set":
            box.items += added
            return None
        if added is None or type(grown := containers.sequence(scope, box.items + added, "set")) is not Seq:
            return MISSING
        scope.run.step(len(box.items) // 100)
        box.items = grown.items
        return None
    if name in ("insert", "pop", "reverse", "clear") and box.kind == "list":
        return getattr(box.items, name)(*given)
    if name in ("index", "remove") and not {type(each) for each in (*box.items, *given)} & {
        Code,
        Choice,
        v.Text,
        Seq,
        Map,
    }:
        return getattr(box.items, name)(*given)
    plain = containers.to_python(Seq([box, Seq(given), Map(arguments.keywords)]))
    if plain is MISSING or name.startswith("_"):
        return MISSING
    result = containers.from_python(scope, getattr(plain[0], name)(*plain[1], **plain[2]))
    if name in CHANGING:
        box.items = containers.from_python(scope, plain[0]).items
    return result


def _map_method(scope: Scope, box: Map, name: str, arguments: v.Arguments) -> Thing:
    guards = scope.run.guards_since(box.guards)
    if name == "copy":
        return Map(dict(box.entries), box.unread, scope.run.guards)
    if name in ("keys", "values", "items") and containers.is_certain(box):
        pairs = [(from_key(key), given.value) for key, given in box.entries.items()]
        items = [Seq(list(pair), "tuple") if name == "items" else pair[name == "values"] for pair in pairs]
        return containers.sequence(scope, items)
    if name == "update":
        other = from_arguments(scope, arguments)
        if not guards:
            containers.merge(box, other)
        elif other.unread or not containers.is_certain(other):
            return MISSING
        else:
            for key, given in other.entries.items():
                store_item(scope, box, from_key(key), Given(given.value, given.site or arguments.site))
        return None
    key = containers.as_key(arguments.get("", 0, MISSING))
    if name not in ("get", "pop", "setdefault") or key is MISSING:
        return MISSING
    if key not in box.entries and box.unread:
        return _unread_method(box, name, arguments) if not guards else MISSING
    if name == "pop" and key not in box.entries and len(arguments.positional) < 2:
        return MISSING
    old = box.entries[key].value if key in box.entries else MISSING
    value = containers.or_else(under(scope.run.guards, old), arguments.get("", 1))
    if name == "setdefault" and value is not old:
        store_item(scope, box, from_key(key), Given(value, arguments.positional[-1].site or arguments.site))
    elif name == "pop" and key in box.entries:
        if guards:
            store_item(scope, box, from_key(key), Given(MISSING, arguments.site))
        else:
            del box.entries[key]
    return value


def _unread_method(box: Map, name: str, arguments: v.Arguments) -> Code:
    """`kwargs.get("timeout", 60)` and the like, where only the unknown part can hold the key."""
    unread = box.unread[0] if len(box.unread) == 1 else to_code(Map({}, box.unread))
    value = call_code(join(operand(unread), ".get"), arguments)
    if name == "setdefault":
        box.entries[arguments.values[0]] = Given(value, arguments.site)
    return value


def from_arguments(scope: Scope, arguments: v.Arguments) -> Map:
    """`dict(...)`."""
    pairs: list[tuple[Thing, Given]] = []
    for given in arguments.positional:
        rows = containers.items_of(given.value) if type(given.value) is Seq else None
        split = [containers.items_of(row) for row in rows or ()]
        if rows is not None and all(row and len(row) == 2 for row in split):
            pairs += [(row[0], Given(row[1], given.site)) for row in split if row]
        elif type(given.value) in (Map, Choice):
            pairs.append((MISSING, given))
        else:
            pairs.append((MISSING, Given(join("dict(", to_code(given.value), ")"))))
    return containers.mapping(scope, [*pairs, (MISSING, Given(Map(arguments.keywords, arguments.unread)))])
