"""One file for each sensor family. Adding a file is all that it takes."""

import importlib
import pkgutil
from dataclasses import replace
from functools import cache

from advisor.model import Task
from advisor.sensors.family import Family


@cache
def by_name() -> dict[str, Family]:
    found: dict[str, Family] = {}
    for module in pkgutil.walk_packages(__path__, f"{__name__}."):
        for value in vars(importlib.import_module(module.name)).values():
            for family in value if isinstance(value, tuple) else (value,):
                if isinstance(family, Family):
                    found[family.name] = family
    return found


def families() -> list[Family]:
    """The sensors that convert natively."""
    return list(by_name().values())


def family_for(sensor: Task) -> Family:
    from advisor.sensors.custom import custom_family
    from advisor.sensors.library import library_family

    family = custom_family(sensor) or by_name().get(sensor.base) or library_family(sensor)
    added = sensor.custom.template_fields if sensor.custom and family.name == sensor.base else ()
    return replace(family, templated=(*family.templated, *added)) if added else family
