"""Airflow's own classes, run as a library inside a task."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from airflow.sdk import BaseSensorOperator as AirflowsSensor
from airflow.sdk import exceptions as airflows_exceptions
from airflow.sdk.bases.operator import ExecutorSafeguard
from prefect import get_run_logger

from advisor.runtime.executing import execute_once, execute_sensor
from advisor.runtime.outcomes import Fatal, Skip, TimedOut


@contextmanager
def airflow_outcomes() -> Iterator[None]:
    """Airflow's ways to end a task become this flow's."""
    try:
        yield
    except airflows_exceptions.AirflowSkipException as error:
        raise Skip(str(error)) from error
    except airflows_exceptions.AirflowSensorTimeout as error:
        raise TimedOut(str(error)) from error
    except airflows_exceptions.AirflowFailException as error:
        raise Fatal(str(error)) from error


@airflow_outcomes()
def poke_provider(sensor: Any, context: dict[str, Any]) -> Any:
    return sensor.poke(context)


@airflow_outcomes()
def execute_provider(sensor: Any, context: dict[str, Any], wait: Callable[[], Any]) -> Any:
    """Run an Airflow sensor, with `wait` in the place of Airflow's loop and of its triggerer."""
    waiting = type("Waiting", (AirflowsSensor,), {"execute": lambda self, context: wait()})
    sensor.__class__ = type(type(sensor).__name__, (type(sensor), waiting), {"log": get_run_logger()})
    ExecutorSafeguard.tracker.set(sensor)  # or Airflow warns that no task runner called it
    sensor.pre_execute(context)
    with suppress(airflows_exceptions.TaskDeferred):
        return execute_sensor(sensor, context, wait)
    return wait()


@airflow_outcomes()
def execute_operator(operator: Any, context: dict[str, Any]) -> Any:
    """Run an Airflow operator that does its own waiting."""
    operator.__class__ = type(type(operator).__name__, (type(operator),), {"log": get_run_logger()})
    ExecutorSafeguard.tracker.set(operator)  # or Airflow warns that no task runner called it
    operator.pre_execute(context)
    return execute_once(operator, context)
