"""Sensor objects whose `execute` does more than wait, and their templates."""

from collections.abc import Callable
from typing import Any

from advisor.runtime.outcomes import NotReady
from advisor.runtime.standins.sensor import PokeReturnValue


def execute_once(operator: Any, context: dict[str, Any]) -> Any:
    result = operator.execute(context)
    operator.post_execute(context, result)
    return result


def execute_sensor(sensor: Any, context: dict[str, Any], wait: Callable[[], Any]) -> Any:
    """The sensor's own `execute`, with `wait` in the place of its base class's loop."""
    sensor.wait_for_poke = wait
    return execute_once(sensor, context)


def one_round(execute: Callable[..., Any], sensor: Any, context: dict[str, Any], poke: Callable[[], Any]) -> Any:
    """In reschedule mode Airflow ran the whole of `execute` for each check."""

    def wait() -> Any:
        if not (result := poke()):
            raise NotReady
        return getattr(result, "xcom_value", None)

    try:
        return PokeReturnValue(True, execute(sensor, context, wait))
    except NotReady:
        return False


def fill_templates(sensor: Any, rendered: dict[str, Any]) -> None:
    """Put each template's value into the sensor's `template_fields`."""

    def filled(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: filled(item) for key, item in value.items()}
        if isinstance(value, list | tuple | set):
            return type(value)(map(filled, value))
        for template in sorted(rendered, key=len, reverse=True) if isinstance(value, str) else ():
            value = value.replace(template, str(rendered[template]))
        return value

    fields = sensor.template_fields
    for name in [fields] if isinstance(fields, str) else fields:
        setattr(sensor, name, filled(getattr(sensor, name)))
