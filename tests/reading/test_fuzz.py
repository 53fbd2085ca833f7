"""Random programs, run by Python and by the reader, and random damage to source."""

import builtins
import os
import random
import re
import symtable
from pathlib import Path
from unittest import mock

import msgspec
import pytest

from advisor.lifting import reserved_names
from advisor.model import RUN_NAMES, Reading
from tests.reading.source import HEADER, argument, evaluate, levels, read_files

START = "a, b = 1, 2\nitems = [1, 2]\nsettings = {'x': 1}\nN = int(os.environ['N'])\n"


class Program:
    """Statements over a few names, some of whose values depend on the environment."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.functions = []

    def fill(self, forms, depth, jumps=()):
        def part(match):
            if match[1] == "block":
                return "".join(f"\n    {line}" for line in self.block(depth - 1, jumps).split("\n"))
            if match[1] == "body":
                inner = (*jumps, "break", "continue")
                return "".join(f"\n    {line}" for line in self.block(depth - 1, inner).split("\n"))
            choices = {"name": "ab", "key": ["'x'", "'y'"], "call": self.functions or ["abs"]}
            return self.random.choice(choices[match[1]]) if match[1] in choices else getattr(self, match[1])(depth - 1)

        return re.sub(r"<(\w+)>", part, self.random.choice(forms))

    def number(self, depth):
        if depth <= 0:
            return self.random.choice(["a", "b", "N", "0", "1", "3", "-1"])
        forms = ["<number>", "(<number> + <number>)", "<number> * 2", "(<number> if <test> else <number>)"]
        forms += ["len(items)", "items[-1]", "sum(items)", "settings['x']", "settings.get(<key>, <number>)"]
        forms += ["<call>(<number>)", "(<number> or <number>)", "len(f'{a}-{b}')", "sum(n for n in <many> if <test>)"]
        return self.fill(forms, depth)

    def test(self, depth):
        return self.fill(["N", "not N", "<number> > <number>", "<key> in settings", "N == 1 and <number>"], depth)

    def many(self, depth):
        return self.fill(["range(N)", "range(2)", "list(items)", "[<number>, <number>]"], depth)

    def block(self, depth, jumps=()):
        forms = ["<name> = <number>", "<name> += <number>", "items.append(<number>)", "items[0] = <number>"]
        forms += ["settings[<key>] = <number>", "settings.update(y=<number>)", "settings.setdefault('y', <number>)"]
        forms += ["settings.pop('y', 0)", "items = items + [<number>]", "settings = {**settings, 'y': <number>}"]
        forms += ["other = items\nother.append(<number>)", *(f"if <test>:\n    {jump}" for jump in jumps)]
        if depth > 1:
            forms += ["if <test>:<block>", "if <test>:<block>\nelse:<block>", "for <name> in <many>:<body>"] * 2
            forms += ["try:\n    a = 6 // N\nexcept ZeroDivisionError:<block>"]
        return "\n".join(self.fill(forms, depth, jumps) for _ in range(self.random.randint(1, 3)))

    def source(self):
        functions = []
        for name in ("f", "g")[: self.random.randint(0, 2)]:
            scope = self.random.choice(["global b, items, settings", "b, items, settings = 5, [3], {'x': 2}"])
            functions.append(
                self.fill([f"def {name}(a):\n    {scope}<block>\n    return <number>\n"], 3, ("return a",))
            )
            self.functions.append(name)
        return START + "".join(functions) + self.block(3)


def check_program(seed):
    """True if the reader vouched for its result."""
    source, expression = Program(seed).source(), "[a, b, items, settings]"
    dag, value = argument(source, expression)
    if levels(dag, value):
        return False
    for number in "012":
        with mock.patch.dict(os.environ, N=number):
            namespace = {"os": os}
            exec(source, namespace)
            assert evaluate(dag, value) == eval(expression, namespace), f"with N={number}:\n{source}"
    return True


def test_a_result_without_findings_is_what_python_computes():
    found_faults_once = [379, 402, 1028, 1796, 2527, 2690]

    assert sum(map(check_program, [*range(300), *found_faults_once])) > 100


def free_names(code):
    tables, found = [symtable.symtable(code, "code", "exec")], set()
    own = {symbol.get_name() for symbol in tables[0].get_symbols() if symbol.is_assigned() or symbol.is_imported()}
    for table in tables:
        tables += table.get_children()
        found |= {each.get_name() for each in table.get_symbols() if each.is_global() and each.is_referenced()}
    return found - own - set(vars(builtins)) - {"__file__"}


def check_reading(reading):
    """What the writer relies on: it can be stored, its code parses, and every name in it has a source."""
    assert msgspec.json.decode(msgspec.json.encode(reading), type=Reading) == reading
    for dag in reading.dags:
        defined = [each.name for each in dag.definitions]
        keys = [task.key for task in dag.tasks]
        assert len(set(defined)) == len(defined) and len(set(keys)) == len(keys)
        known = {*defined, *dag.unknowns, *RUN_NAMES, *reserved_names()}
        pieces = [(each, known) for each in (*dag.definitions, *dag.arguments.values())]
        for task in dag.tasks:
            assert set(task.upstream) <= set(keys)
            own = known.union(*(repeat.names for repeat in task.repeats))
            values = [*task.arguments.values(), task.only_if, *(repeat.over for repeat in task.repeats)]
            pieces += [(each, own) for value in values if value for each in (value, value.rendered) if each]
        for piece, available in pieces:
            assert free_names(piece.code) <= set(piece.names) <= available, piece.code


def damaged(source, chance):
    words = re.findall(r"\w+|\s+|.", source)
    spots = [index for index, word in enumerate(words) if word.isidentifier() or word.isdigit()]
    spare = ["None", "[]", "{}", "()", "0", "''", "os.sep", "dag", "task", "(lambda: 0)", "*x", "missing", "FileSensor"]
    for spot in chance.sample(spots, min(len(spots), chance.randint(1, 4))):
        words[spot] = chance.choice([*spare, *(words[each] for each in chance.choices(spots, k=len(spare)))])
    return "".join(words)


@pytest.mark.parametrize("sample", ["seven_sensors.py", "quality_gate.py"])
def test_damaged_source_gives_a_sound_reading_or_an_error(sample):
    source = HEADER + (Path(__file__).parents[1] / "samples" / sample).read_text()
    for seed in range(100):
        check_reading(read_files({"main.py": damaged(source, random.Random(seed))}))
