"""Runs in Airflow's environment: reports what each state sensor's real class takes, and how it judges each state."""

import inspect
import json
import os
import re
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

from tests.conformance.sides.cloud_stubs import Stubs
from tests.conformance.sides.serving import prepare_process

prepare_process()

from airflow.sdk import BaseSensorOperator  # noqa: E402
from airflow.sdk.exceptions import TaskDeferred  # noqa: E402
from botocore.exceptions import WaiterError  # noqa: E402

PLACEHOLDER = "<STATE>"
# Text in a sensor's source, and members of enums, that could be a state that the table has never heard of.
WORDS = re.compile(r"""["']([A-Za-z][\w-]{3,30})["']|(?:State|Status)\w*\.([A-Z_]+)\b""")


def parameters(sensor_class):
    """The defaults of the class's own arguments, by name."""
    found = {}
    for each in reversed(sensor_class.__mro__):
        if issubclass(each, BaseSensorOperator) and each is not BaseSensorOperator:
            for name, parameter in inspect.signature(each.__init__).parameters.items():
                if name != "self" and parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
                    default = parameter.default
                    found[name] = "required" if default is parameter.empty else getattr(default, "value", default)
    return found


def vocabulary(sensor):
    classes = [each for each in type(sensor).__mro__ if ".providers." in each.__module__]
    words = {"".join(pair) for each in classes for pair in WORDS.findall(inspect.getsource(each))}
    for owner in [*classes, getattr(sensor, "aws_hook_class", object)]:
        for name, value in vars(owner).items():
            if re.search("state|status", name, re.IGNORECASE) and isinstance(value, tuple | set | frozenset):
                words.update(each for each in value if isinstance(each, str))
    return words


def poked(sensor):
    try:
        return "done" if sensor.poke(mock.MagicMock()) else "waiting"
    except Exception:
        return "failed"


def waited(trigger, waiter):
    try:
        waiter.wait(**trigger.waiter_args, WaiterConfig={"MaxAttempts": 1})
    except WaiterError as error:
        return "failed" if "terminal failure" in str(error) else "waiting"
    return "done"


def facts(job, stack):
    current = {}
    stubs = Stubs("airflow", lambda target, new: stack.enter_context(mock.patch(target, new)), id, lambda: current)
    names = {"stubs": stubs}
    exec(f"{job['stubs']}\n{job['imports']}\nsensor = {job['call']}", names)
    sensor = names["sensor"]

    def meeting(state):
        current.clear()
        current.update(job["replies"].get(state) or json.loads(job["any_reply"].replace(PLACEHOLDER, state)))

    found = {"parameters": parameters(type(sensor)), "template_fields": list(sensor.template_fields), "verdicts": {}}
    found |= {name: getattr(sensor, name) for name in ("poke_interval", "timeout", "mode")}
    judge = lambda: poked(sensor)  # noqa: E731
    if job["waiting"]:  # the sensor defers, to one of AWS's waiters
        meeting(job["waiting"])
        try:
            sensor.execute(mock.MagicMock())
        except TaskDeferred as deferral:
            trigger, checks_again = deferral.trigger, deferral.method_name == "poke"
            found |= {"attempts": trigger.attempts, "delay": trigger.waiter_delay, "checks_again": checks_again}
        waiter = trigger.hook().get_waiter(trigger.waiter_name, config_overrides=trigger.waiter_config_overrides)

        def judge():
            verdict = waited(trigger, waiter)
            return poked(sensor) if verdict == "done" and checks_again else verdict

    for state in sorted({*job["replies"], *(vocabulary(sensor) if job["any_reply"] else ())}):
        meeting(state)
        found["verdicts"][state] = judge()
    return found


if __name__ == "__main__":
    results = {}
    for key, job in json.loads(Path(sys.argv[1]).read_text()).items():
        with ExitStack() as stack, mock.patch("time.sleep"):
            try:
                results[key] = facts(job, stack)
            except Exception as error:
                results[key] = {"broken": repr(error)}
    Path(sys.argv[2]).write_text(json.dumps(results, default=repr))
    os._exit(0)
