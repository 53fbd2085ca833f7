import ast
from collections import defaultdict

from advisor.lifting import RUNTIME, bound_name, index, lift


def test_each_name_in_the_runtime_means_one_thing():
    """Generated files have one namespace."""
    meanings = defaultdict(set)
    for path in RUNTIME.rglob("*.py"):
        for node in ast.parse(path.read_text()).body:
            if name := bound_name(node):
                meanings[name].add(str(path))
            elif isinstance(node, ast.Import | ast.ImportFrom):
                module = getattr(node, "module", "")
                for alias in node.names if not module.startswith("advisor.") else ():
                    meanings[alias.asname or alias.name.partition(".")[0]].add(f"{module}:{alias.name}")
    assert len(meanings) >= len(index()[0])
    assert {name: places for name, places in meanings.items() if len(places) > 1} == {}


def test_only_what_is_needed_is_lifted_and_each_after_what_it_needs():
    lifted = lift(["poll"])
    assert list(lifted.definitions) == ["Fatal", "TimedOut", "Pace", "pause_after", "poll"]
    assert not any("prefect" in statement for statement in lifted.imports)


def test_a_method_that_nothing_names_is_left_out():
    text = lift(["Variable"], words=["get"]).definitions["Variable"]
    assert "def get(" in text
    assert "def set(" not in text
