"""One file for each family of cases. Each defines CASES, and is found without being listed."""

import importlib
import pkgutil


def all_cases():
    """By id: the file's name, a dash, and the case's name."""
    cases = {}
    for module in pkgutil.iter_modules(__path__):
        for case in importlib.import_module(f"{__name__}.{module.name}").CASES:
            case_id = f"{module.name}-{case.name}"
            if cases.setdefault(case_id, case) is not case:
                raise ValueError(f"Two cases are named {case_id}")
    return cases
