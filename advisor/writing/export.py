"""A Prefect project that deploys: what `convert --out` writes and the site's zip holds."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import yaml

from advisor.linting import formatted
from advisor.model import Listing, Target
from advisor.writing import setup
from advisor.writing.deployments import Document, deployments_of, prefect_yaml
from advisor.writing.handover import migration_notes
from advisor.writing.modules import SHARED_MODULE, assemble, beside_shared, parts_of, shared_runtime
from advisor.writing.tests import tests_for

if TYPE_CHECKING:
    from advisor.convert import Conversion

PYTEST = "pytest==9.2.0"
CODING_LINE = re.compile(r"\A((?:.*\n)?[ \t]*#.*?coding[:=][ \t]*)[-\w.]+")


def export(
    conversions: Sequence[Conversion], modules: Mapping[str, str], frozen: Mapping[str, Listing] | None = None
) -> dict[str, str]:
    """Path -> text. A DAG whose key is in `frozen` is exported as that listing has it."""
    frozen = frozen or {}
    target = conversions[0].plan.target if conversions else Target()
    flows = [conversion.flow for conversion in conversions]
    parts = {each: parts_of(each.flow) for each in conversions}
    current = [each for each in conversions if each.plan.dag.key not in frozen]
    code = {f"flows/{each.filename}": beside_shared(each.flow, parts[each]) for each in current}
    code |= tests_for({each.filename: each.flow for each in current})
    shared = shared_runtime([parts[each] for each in current])
    if shared.definitions:
        code[f"flows/{SHARED_MODULE}.py"] = assemble(shared.imports, list(shared.definitions.values()))
    files = dict(zip(code, formatted(list(code.values())), strict=True))
    deployments: list[Document] = []
    for conversion in conversions:
        if listing := frozen.get(conversion.plan.dag.key):
            files[f"flows/{listing.filename}"] = listing.code
            deployments += yaml.safe_load(listing.prefect_yaml)["deployments"]
        else:
            deployments += deployments_of(conversion.flow, f"flows/{conversion.filename}")
    copied = {path for each in parts.values() for definition in each.definitions for path in definition.project_files}
    files |= {
        path: CODING_LINE.sub(r"\1utf-8", modules[path]) for path in copied if path in modules and path not in files
    }
    runtime = shared_runtime(list(parts.values())) if frozen else shared  # a frozen flow holds its own copy
    needed = setup.requirements(flows, runtime.imports.union(*(each.own_imports for each in parts.values())))
    everything = "\n".join(files.values())
    steps = setup.setup_steps(flows, target, needed, everything)
    scripts = {step.filename: step.code for step in steps if step.filename}
    files |= scripts | {"create_blocks.py": scripts.get("create_blocks.py") or setup.blocks_script(flows, everything)}
    files["prefect.yaml"] = prefect_yaml(deployments, target)
    files["requirements.txt"] = "".join(f"{package}\n" for package in [*needed.packages, PYTEST])
    files["MIGRATION.md"] = migration_notes(conversions, steps)
    return dict(sorted(files.items()))
