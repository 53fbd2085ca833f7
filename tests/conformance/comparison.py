"""How two outcomes of one case differ."""

import json

SLACK = 5  # seconds on the case's clock, where a check costs a hundredth of the real time that it takes
# These mean that the generated code is wrong, even where the sensor was going to fail anyway.
CODE_FAULTS = ("NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError", "NotImplementedError")
CODE_FAULTS += ("AttributeError", "TypeError", "SyntaxError")


def differences(airflow, prefect, counted=True):
    """Sentences, one for each difference. Each side is {"runs": [...], "requests": {...}}."""
    found = []
    for number, (expected, actual) in enumerate(zip(airflow["runs"], prefect["runs"], strict=True), 1):
        prefix = f"run {number}: " if len(airflow["runs"]) > 1 else ""
        if expected and actual:
            found += [prefix + difference for difference in _run_differences(expected, actual, counted)]
        elif expected or actual:
            found.append(f"{prefix}happened on one side only")
    if counted:
        for request in sorted(airflow["requests"].keys() | prefect["requests"].keys()):
            found += _unequal(f"requests {request}", *(side["requests"].get(request, 0) for side in (airflow, prefect)))
    return found


def _run_differences(airflow, prefect, counted):
    yield from _unequal("the run's state", airflow["state"], prefect["state"])
    if airflow["firings"] and counted:
        yield from _unequal("the schedule", airflow["firings"], prefect["firings"])
    for task_id, expected in airflow["tasks"].items():
        actual = prefect["tasks"].get(task_id)
        if actual:
            yield from (f"{task_id}: {each}" for each in _task_differences(expected, actual, counted))
        # A task that Airflow passed over needs no task run to say so.
        elif expected["checks"] is not None or not {"skipped", "upstream_failed"} >= set(expected["states"]):
            yield f"{task_id}: {expected['states']} on Airflow, never ran on Prefect"


def _task_differences(airflow, prefect, counted):
    yield from _unequal("state", airflow["states"], prefect["states"])
    if airflow["values"] is not None:
        yield from _unequal("value", _values(airflow), _values(prefect))
    fault = (prefect["error"] or "").partition(":")[0]
    if fault in CODE_FAULTS and not (airflow["error"] or "").startswith(fault):
        yield f"error: {airflow['error']} on Airflow, {prefect['error']} on Prefect"
    if counted and airflow["checks"]:
        yield from _unequal("checks", airflow["checks"], prefect["checks"])
    if counted and airflow["seconds"] is not None and abs(airflow["seconds"] - prefect["seconds"]) > SLACK:
        yield from _unequal("seconds until it ended", round(airflow["seconds"]), round(prefect["seconds"]))


def _values(task):
    """As JSON, so that True is not 1. Mapped tasks end in any order."""
    return ", ".join(sorted(json.dumps(value, sort_keys=True) for value in task["values"]))


def _unequal(what, airflow, prefect):
    return [] if airflow == prefect else [f"{what}: {airflow} on Airflow, {prefect} on Prefect"]
