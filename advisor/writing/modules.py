"""Puts imports, runtime, the user's definitions, tasks and flow together as formatted files."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from advisor.lifting import Lifted, index, lift
from advisor.model import Definition
from advisor.writing.flows import Flow
from advisor.writing.standins import replacement, todays_import

SHARED_MODULE = "_shared"


@dataclass(frozen=True)
class Parts:
    """A flow's own code, and what it needs of the runtime."""

    imports: frozenset[str]
    body: tuple[str, ...]
    runtime_names: frozenset[str]
    words: frozenset[str]
    definitions: tuple[Definition, ...]

    @property
    def own_imports(self) -> frozenset[str]:
        """Without those that only the runtime's definitions need."""
        runtime_imports = index()[1]
        return self.imports | {runtime_imports[name] for name in self.runtime_names if name in runtime_imports}


def parts_of(flow: Flow) -> Parts:
    needed = {each.name for each in flow.plan.around.closure(flow.names)}
    definitions = [each for each in flow.plan.dag.definitions if each.name in needed]
    imports = {statement for function in flow.functions for statement in function.call.imports.values()}
    runtime = flow.names.union(*(each.names for each in definitions)) - needed
    runtime -= {name for function in flow.functions for name in function.call.imports}
    own = []
    for definition in definitions:
        if stand_in := replacement(flow.plan.around, definition):
            runtime.add(stand_in)
            own += [f"{definition.name} = {stand_in}"] * (definition.name != stand_in)
        elif statement := todays_import(definition):
            imports.add(statement)
        elif definition.imports and re.fullmatch(r"(from \S+ )?import [\w. ]+", definition.code.strip()):
            imports.add(definition.code.strip())
        else:
            own.append(definition.code.strip("\n"))
    written = [*(function.text for function in flow.functions if not function.placeholder), flow.text]
    words = {*re.findall(r"\.(\w+)", "\n".join(written)), *(word for each in definitions for word in each.words)}
    body = (*own, *(function.text for function in flow.functions), flow.text)
    return Parts(frozenset(imports), body, frozenset(runtime), frozenset(words), tuple(definitions))


def standalone(flow: Flow, parts: Parts, lifted: Lifted) -> str:
    return assemble(parts.imports | lifted.imports, [*lifted.definitions.values(), *parts.body, *main_block(flow)])


def beside_shared(flow: Flow, parts: Parts) -> str:
    """The flow's file in an export, where the runtime stands once in a module of its own."""
    shared = {f"from {SHARED_MODULE} import {name}" for name in parts.runtime_names if name in index()[0]}
    return assemble(parts.own_imports | shared, [*parts.body, *main_block(flow)])


def shared_runtime(all_parts: Sequence[Parts]) -> Lifted:
    names = {name for parts in all_parts for name in parts.runtime_names if name in index()[0]}
    return lift(names, {word for parts in all_parts for word in parts.words})


def main_block(flow: Flow) -> list[str]:
    if flow.required_parameters:
        return []
    return [f'if __name__ == "__main__":\n    {flow.plan.flow_function}()']


def assemble(imports: Iterable[str], blocks: Sequence[str]) -> str:
    text = import_block(imports)
    for before, block in zip(["\n", *blocks], blocks, strict=False):
        one_liners = "\n" not in before.strip("\n") and "\n" not in block.strip("\n") and before != "\n"
        text += ("" if one_liners else "\n") + block.rstrip("\n") + "\n"
    return text


def import_block(statements: Iterable[str]) -> str:
    """Merged and sorted as isort would."""
    sections: dict[int, dict[tuple[bool, str], list[str]]] = {}
    for statement in set(statements):
        first, module, *rest = statement.split(" ", 3 if statement.startswith("from") else 1)
        top = re.split(r"\W", module)[0]
        section = sections.setdefault(0 if top in sys.stdlib_module_names else 2 if top == SHARED_MODULE else 1, {})
        section.setdefault((first == "from", module), []).extend(rest[1:])
    return "\n".join(
        "".join(
            f"from {module} import {', '.join(sorted(names, key=by_kind))}\n" if names else f"import {module}\n"
            for (_, module), names in sorted(
                section.items(), key=lambda item: (item[0][0], item[0][1].lower(), item[0])
            )
        )
        for _, section in sorted(sections.items())
    )


def by_kind(name: str) -> tuple[bool, bool, str, str]:
    return not name.isupper(), not name[0].isupper(), name.lower(), name
