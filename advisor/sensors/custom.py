"""Sensors whose class the upload defines."""

from advisor.model import Task
from advisor.sensors.call import Call
from advisor.sensors.family import Check, Family


def custom_family(sensor: Task) -> Family | None:
    """None for a subclass that only fills in its parent's arguments."""
    if sensor.custom is None or not set(sensor.custom.methods) - {"__init__"}:
        return None
    return Family(sensor.class_name, check, example="")


def check(call: Call) -> Check:
    call.manual(f"{call.task.class_name} has a check of its own. Write it here.")
    return Check("False", repr(call.task.key))
