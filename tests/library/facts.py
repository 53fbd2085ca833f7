"""Reads facts about the official sensors from the providers' source, and rewrites advisor/sensors/library.tsv.

python -m tests.library.facts FOLDER...

Each FOLDER is a site-packages that holds providers. `pip install --no-deps --target FOLDER` is enough to make one.
"""

import ast
import csv
import math
import re
import sys
from functools import cache
from pathlib import Path

SENSORS = Path(__file__).parents[2] / "advisor" / "sensors"
COLUMNS = ("class", "template_fields", "context", "poke_interval", "timeout", "required", "private_methods", "obstacle")
DATABASE = re.compile(r"(provide|create)_session|SUPERVISOR_COMMS|inlet_events|\.get_(ti_count|dr_count|task_states)\(")


def table(name):
    with (SENSORS / name).open(encoding="utf-8", newline="") as file:
        return {row["class"]: row for row in csv.DictReader(file, delimiter="\t")}


@cache
def classes_in(path):
    return {node.name: node for node in ast.parse(path.read_text()).body if isinstance(node, ast.ClassDef)}


def lineage(name, path, paths):
    """The class and those above it, as far as they are in its file or are official sensors."""
    path = path if name in classes_in(path) else paths.get(name)
    if path is None or name == "BaseSensorOperator":
        return []
    node = classes_in(path)[name]
    bases = (re.sub(r"\[.*", "", ast.unparse(base)) for base in node.bases)
    return [node, *(each for base in bases for each in lineage(base, path, paths))]


def template_fields(line):
    for position, cls in enumerate(line):
        for node in cls.body:
            targets = getattr(node, "targets", None) or [getattr(node, "target", None)]
            if getattr(targets[0], "id", "") == "template_fields":
                names = [each.value for each in ast.walk(node.value) if isinstance(each, ast.Constant)]
                if "aws_template_fields" in ast.unparse(node.value):
                    names += ["aws_conn_id", "region_name", "verify"]
                if ".template_fields" in ast.unparse(node.value):
                    names += template_fields(line[position + 1 :])
                return sorted(set(names))
    return []


def parameters_of(methods):
    """Each constructor's parameters with their defaults, the class's own first."""
    for arguments in (each.args for each in methods if each.name == "__init__"):
        positional = arguments.args[1:]
        defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults, *arguments.kw_defaults]
        yield {each.arg: default for each, default in zip([*positional, *arguments.kwonlyargs], defaults, strict=True)}


def default_of(parameter, methods):
    default = next((ast.unparse(each[parameter]) for each in parameters_of(methods) if each.get(parameter)), "")
    return f"{math.prod(map(float, default.split('*'))):g}" if re.fullmatch(r"[\d.* ]+", default) else ""


def facts_of(line):
    methods = [node for cls in line for node in cls.body if isinstance(node, ast.FunctionDef)]
    source = "\n".join(ast.unparse(each) for each in methods if "complete" not in each.name)
    has_poke = any(each.name == "poke" for each in methods)
    return {
        "class": line[0].name,
        "template_fields": " ".join(template_fields(line)),
        "context": " ".join(sorted(set(re.findall(r"context(?:\[|\.get\()'(\w+)'", source)))),
        "poke_interval": default_of("poke_interval", methods),
        "timeout": default_of("timeout", methods),
        "required": " ".join(name for name, default in next(parameters_of(methods), {}).items() if default is None),
        "private_methods": " ".join(sorted({each.name for each in methods if re.match("_[^_]", each.name)})),
        "obstacle": "database" if DATABASE.search(source) else "" if has_poke else "triggerer",
    }


def scan(*folders):
    """The facts of each official sensor whose source is in these folders."""
    paths = {
        name: path
        for name, row in table("official.tsv").items()
        for folder in folders
        if (path := Path(folder, *row["module"].split(".")).with_suffix(".py")).exists()
    }
    return {name: facts_of(line) for name, path in paths.items() if (line := lineage(name, path, paths))}


if __name__ == "__main__":
    rows = [COLUMNS, *([facts[column] for column in COLUMNS] for facts in scan(*sys.argv[1:]).values())]
    (SENSORS / "library.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
