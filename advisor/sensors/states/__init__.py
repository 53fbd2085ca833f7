"""Sensors that wait for a job or a resource to reach a state. Any module here may define `ROWS`."""

import importlib
import pkgutil
from functools import partial

from advisor.sensors.family import Family
from advisor.sensors.states.check import check
from advisor.sensors.states.row import Row


def family(row: Row) -> Family:
    arguments = "".join(f"    {each.strip()},\n" for each in [f'task_id="{row.task_id}"', *row.example.split(";")])
    return Family(
        row.name,
        partial(check, row),
        example=f"{row.example_import}\n\n{row.name}(\n{arguments})\n".lstrip(),
        templated=row.template_fields,
        poke_interval=row.poke_interval,
        mode=row.mode,
    )


TABLE: dict[str, Row] = {
    row.name: row
    for module in pkgutil.iter_modules(__path__)
    for row in getattr(importlib.import_module(f"{__name__}.{module.name}"), "ROWS", ())
}
FAMILIES = tuple(map(family, TABLE.values()))
