"""Sensors with no native conversion."""

from advisor.model import Task
from advisor.sensors.call import Call
from advisor.sensors.family import Check, Family


def library_family(sensor: Task) -> Family:
    return Family(sensor.base, check, example="")


def check(call: Call) -> Check:
    call.manual(f"{call.task.base} has no conversion. Write its check here.")
    return Check("False", repr(call.task.key))
