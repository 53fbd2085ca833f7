"""When a sensor object is made and which of its methods run, as Airflow had it."""

from collections.abc import Iterable

from advisor.reading.recognition import BASE_ARGUMENTS
from advisor.sensors.call import Call, called
from advisor.sensors.context import as_dict
from advisor.sensors.family import Check
from advisor.writing.settings import DIFFERENCES, IDLE, REASONS
from advisor.writing.standins import is_keyword

# What the Prefect task itself accounts for.
TASK_ARGUMENTS = frozenset({"task_id", *BASE_ARGUMENTS, *REASONS, *DIFFERENCES, *IDLE})


def keywords_for(call: Call, names: Iterable[str]) -> list[str]:
    """Unlike `Call.keywords`, this passes an explicit None on."""
    return [f"{name}={call.code(name)}" if is_keyword(name) else f"**{{{name!r}: {call.code(name)}}}" for name in names]


def is_rescheduled(call: Call) -> bool:
    """Airflow then made the sensor anew for each check."""
    return bool(call.peek("mode") == "reschedule")


def poked(call: Call, sensor: str, making: list[str], context: dict[str, str], *, prepares: bool, keeps: bool) -> Check:
    """For a sensor whose `execute` is the base class's. `keeps` says that one check may leave something to the next."""
    given = as_dict(context)
    if context or prepares:
        variable = call.local("context")
        making, given = [*making, f"{variable} = {given}", *[f"{sensor}.pre_execute({variable})"] * prepares], variable
    test, what = f"{sensor}.poke({given})", repr(f"{call.task.class_name} is not met yet")
    if is_rescheduled(call) or not (keeps or prepares):
        return Check(test, what, setup=tuple(making))
    return Check(test, what, state=tuple(making))


def executed(
    call: Call, sensor: str, making: list[str], context: dict[str, str], *, library: bool, prepares: bool = False
) -> Check:
    """For a sensor whose `execute` may work before and after the wait."""
    variable, execute = call.local("context"), "execute_provider" if library else "execute_sensor"
    making = [*making, f"{variable} = {as_dict(context)}", *[f"{sensor}.pre_execute({variable})"] * prepares]
    test = called("poke_provider", sensor, variable) if library else f"{sensor}.poke({variable})"
    what = repr(call.task.key)
    if is_rescheduled(call):
        once = called("one_round", execute, sensor, variable, f"lambda: {test}")
        return Check(once, what, setup=tuple(making), gives="poke_value", skips=library)
    return Check(test, what, state=tuple(making), gives="poke_value", skips=library, within=(execute, sensor, variable))
