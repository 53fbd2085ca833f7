"""Sensor classes that build on a plain operator. Their `execute` does the waiting, so the task calls it once."""

from advisor.model import CustomClass, Task
from advisor.reading.recognition import BASE_ARGUMENTS, is_airflow, is_sensor
from advisor.sensors import library
from advisor.sensors.call import Call, called
from advisor.sensors.context import as_dict
from advisor.sensors.custom_source import ClassSource
from advisor.sensors.family import Check
from advisor.values import seconds_of
from advisor.writing.settings import has_retries

# To a plain operator these mean nothing.
WAIT_ARGUMENTS = BASE_ARGUMENTS - {"retries", "retry_delay", "execution_timeout", "trigger_rule"}


def waits_itself(task: Task) -> bool:
    """A third party's operator may be a sensor under another name, so only Airflow's own count."""
    return is_airflow(library.origin(task)) and task.base.endswith("Operator") and not is_sensor(library.origin(task))


def own_wait(
    call: Call, source: ClassSource, sensor: str, making: list[str], context: dict[str, str], *, stood_in: bool
) -> Check:
    task, custom, variable = call.task, call.task.custom, call.local("context")
    assert custom
    for name in WAIT_ARGUMENTS.intersection([*task.arguments, *custom.arguments]):
        given = custom.arguments.get(name)
        if given and source.takes(name, given):
            call.account(name, "carried", f"{task.class_name} applies it itself.")
        else:
            call.dropped(name, f"{task.base} has no use for it.")
    call.info(f"{task.class_name} does its own waiting, in `execute`. The task calls that, and keeps its worker.")
    if has_retries(call) and call.around.target.airflow_before(2, 2) and "AirflowSensorTimeout" in source.text:
        call.review("Before 2.2, Airflow retried a timeout too, so the whole wait is now shorter.", "retries")
    making = [*making, f"{variable} = {as_dict(context)}"]
    if not stood_in:
        test = called("execute_operator", sensor, variable)
    else:
        making += [f"{sensor}.pre_execute({variable})"] * ("pre_execute" in custom.methods)
        concludes = "post_execute" in custom.methods
        test = called("execute_once", sensor, variable) if concludes else f"{sensor}.execute({variable})"
    return Check(
        test,
        repr(task.key),
        setup=tuple(making),
        gives="result",
        skips=not stood_in,
        interval=seconds(custom, source, "poke_interval"),
        timeout=seconds(custom, source, "timeout"),
        waits_itself=True,
    )


def seconds(custom: CustomClass, source: ClassSource, name: str) -> float | None:
    """For the pages, where the class keeps a sensor's name for the setting. No code depends on it."""
    given = custom.arguments.get(name)
    found = seconds_of(given) if given and source.takes(name, given) else source.default_of(name)
    return found if found is not None and 0 <= found < 1e13 else None
