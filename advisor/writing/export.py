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
    all_parts = [parts_of(flow) for flow in flows]
    shared = shared_runtime(all_parts)
    code = {
        f"flows/{each.filename}": beside_shared(each.flow, parts)
        for each, parts in zip(conversions, all_parts, strict=True)
    }
    current = {each.filename: each.flow for each in conversions if each.plan.dag.key not in frozen}
    code |= tests_for(current)
    if shared.definitions:
        code[f"flows/{SHARED_MODULE}.py"] = assemble(shared.imports, list(shared.definitions.values()))
    files = dict(zip(code, formatted(list(code.values())), strict=True))
    deployments: list[Document] = []
    for conversion in conversions:
        path = f"flows/{conversion.filename}"
        if listing := frozen.get(conversion.plan.dag.key):
            del files[path]
            files[f"flows/{listing.filename}"] = listing.code
            deployments += yaml.safe_load(listing.prefect_yaml)["deployments"]
        else:
            deployments += deployments_of(conversion.flow, path)
    copied = {path for parts in all_parts for definition in parts.definitions for path in definition.project_files}
    files |= {
        path: CODING_LINE.sub(r"\1utf-8", modules[path]) for path in copied if path in modules and path not in files
    }
    imports = shared.imports.union(*(parts.own_imports for parts in all_parts))
    everything = "\n".join(files.values())
    steps = setup.setup_steps(flows, target, imports, everything)
    files |= {step.filename: step.code for step in steps if step.filename}
    files["create_blocks.py"] = setup.blocks_script(flows, everything)
    files["prefect.yaml"] = prefect_yaml(deployments, target)
    files["requirements.txt"] = "".join(f"{package}\n" for package in [*setup.requirements(flows, imports)[0], PYTEST])
    files["MIGRATION.md"] = migration_notes(conversions, steps)
    return dict(sorted(files.items()))
