"""Runs beside the snippets: saves their blocks, then runs each flow while counting its real checks."""

import importlib
import json
import sys
from datetime import UTC, datetime
from pathlib import Path

from prefect.variables import Variable


def run(name, probe, meet, when):
    module = importlib.import_module(name)
    check, outcome = getattr(module, probe), {"error": None, "checks": 0}

    def counted(*args, **kwargs):
        result = check(*args, **kwargs)
        outcome["checks"] += 1
        if when == "late" and outcome["checks"] == 2:
            exec(meet, vars(module))
        return result

    setattr(module, probe, counted)
    Variable.set(f"opens_{when}", "2999-01-01T00:00:00", overwrite=True)
    if when == "met":
        exec(meet, vars(module))
    try:
        getattr(module, name)(datetime(2024, 3, 9, tzinfo=UTC))
    except Exception as error:
        outcome["error"] = type(error).__name__
    return outcome


if __name__ == "__main__":
    assert importlib.import_module("create_blocks").main([]) == []
    Path("outcomes.json").write_text(json.dumps({job["name"]: run(**job) for job in json.load(sys.stdin)}))
