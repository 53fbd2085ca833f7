"""PythonSensor and @task.sensor: the user's own function is the check."""

import re
from dataclasses import replace

from advisor.sensors.call import Call
from advisor.sensors.context import invocation
from advisor.sensors.family import Check, Family
from advisor.sensors.moments import is_relative, reloaded_for_each_check

ARGUMENTS = ("op_args", "op_kwargs", "templates_dict")
CHANGES_IN_PLACE = re.compile(r"\.(append|add|pop|update|extend|remove|discard|clear|setdefault)\(|\]\s*[-+|]?=[^=]")
CHANGES_GLOBAL = re.compile(r"^\s*global \w", re.MULTILINE)


def check(call: Call) -> Check:
    if call.task.class_name == "task.sensor":
        call.templated = ("op_args", "op_kwargs")
    setup, test = invocation(call)
    function = call.value("python_callable")
    definitions = call.around.closure(function.names if function else ())
    source = "\n".join([test, *(each.code for each in definitions)])
    result = Check(test, repr("The check does not pass yet"), setup)
    if "PokeReturnValue" in source:
        result = replace(result, gives="poke_value")
    if not function or reloaded_for_each_check(call):
        return result
    name, opened, arguments = test.partition("(")
    if name == function.code and (needs_same_arguments(call, source) or CHANGES_GLOBAL.search(source)):
        bound = call.local("same_call")
        return replace(result, test=f"{bound}()", state=(f"{bound} = partial{opened}{name}, {arguments}",))
    return result


def needs_same_arguments(call: Call, source: str) -> bool:
    """Airflow works the arguments out once, and gives every check those very objects."""
    values = [value for name in ARGUMENTS if (value := call.value(name))]
    containers = any(item.kind in ("list", "dict") or item.code == "set()" for each in values for item in each.items)
    return any(is_relative(call, name) for name in ARGUMENTS) or (containers and bool(CHANGES_IN_PLACE.search(source)))


PYTHON = Family(
    "PythonSensor",
    check,
    templated=ARGUMENTS,
    example="""def has_rows(path):
    return Path(path).exists() and len(Path(path).read_text().splitlines()) > 1


PythonSensor(
    task_id="rates_filled",
    python_callable=has_rows,
    op_kwargs={"path": "/srv/drop/rates.csv"},
    poke_interval=30,
    timeout=600,
)
""",
)
DECORATED = replace(
    PYTHON,
    name="DecoratedSensorOperator",
    example="""@task.sensor(poke_interval=30, timeout=600)
def batch_ready():
    batches = sorted(glob.glob("/srv/drop/batch_*.csv"))
    return PokeReturnValue(is_done=bool(batches), xcom_value=batches)


batch_ready()
""",
)
