"""Whether a sensor that stays on Airflow can give up its worker slot there, and how."""

import ast
import re
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from advisor.model import Dag, Definition, Target, Task, Value
from advisor.reading.recognition import official_modules
from advisor.sensors.family import DEFAULT_POKE_INTERVAL, DEFAULT_TIMEOUT
from advisor.values import UNKNOWN, known, seconds_of

Way = Literal["deferrable", "reschedule"]


@dataclass(frozen=True)
class Deferral:
    since: tuple[int, int]  # the first Airflow release whose own providers defer this as they poke it
    needs: str = ""
    lost: tuple[str, ...] = ()  # arguments that the trigger does not honour
    watch: str = ""


GOOGLE = Deferral((2, 7), "apache-airflow-providers-google 10.1 or later")
BIGQUERY = Deferral(
    GOOGLE.since,
    GOOGLE.needs,
    watch="A deferred BigQuery sensor checks every 5 seconds, unless `poke_interval` is set.",
)
DEFERRALS = {
    "S3KeySensor": Deferral((2, 7), "apache-airflow-providers-amazon[aiobotocore] 8.3 or later", ("check_fn",)),
    "GCSObjectExistenceSensor": GOOGLE,
    "GCSObjectsWithPrefixExistenceSensor": GOOGLE,
    "BigQueryTableExistenceSensor": BIGQUERY,
    "BigQueryTablePartitionExistenceSensor": BIGQUERY,
    "HttpSensor": Deferral(
        (2, 9),
        "apache-airflow-providers-http 4.10 or later",
        ("response_check", "auth_type", "response_error_codes_allowlist", "request_kwargs"),
        "A deferred HttpSensor keeps polling through a server error, where a poking one failed.",
    ),
    "FileSensor": Deferral((2, 10), watch="A deferred FileSensor looks at the triggerer's disk: mount the path there."),
    "ExternalTaskSensor": Deferral((3, 0)),  # deferred on Airflow 2, it ignores `timeout` and `failed_states`
    "TimeSensor": Deferral((3, 0), lost=("timeout",)),
    "TimeDeltaSensor": Deferral((3, 0), lost=("timeout",)),
}
LOST_WHEN_DEFERRED = ("soft_fail", "silent_fail", "never_fail", "exponential_backoff")
# Each keeps something between checks, or does not wait in the base sensor's loop.
POKE_ONLY = {
    *("S3KeysUnchangedSensor", "GCSUploadSessionCompleteSensor", "RedisPubSubSensor", "WaitSensor"),
    *("AwaitMessageSensor", "AwaitMessageTriggerFunctionSensor", "DatabricksSQLStatementsSensor", "MSGraphSensor"),
    "BigQueryStreamingBufferEmptySensor",
}
WATCH: dict[Way, tuple[str, ...]] = {
    "deferrable": (
        "Run two triggerers. While none runs, every deferred task stands still.",
        "Triggers share one event loop. A blocking call in any of them, such as a slow secrets backend, stalls all.",
        "A deferred wait is silent: it holds no slot and is not listed as running. Alert on late arrival.",
    ),
    "reschedule": (
        "Each check starts a new task process, and queues for a slot like any other task.",
        "The timeout now also counts the time spent queued, and on Airflow 2 it runs on through retries.",
        "A rescheduled wait is silent: it is not listed as running between checks. Alert on late arrival.",
    ),
}
_CHANGES_WITH_EACH_PARSE = re.compile(r"\b(?:now|utcnow|today|days_ago|uuid[14]|time|time_ns)\(\)|\b(?:now|random)[.(]")
_KEEPS_STATE = re.compile(r"\b(?:global|nonlocal)\s|xcom_push|^[ \t]+(?!self\.)\w+\.\w+\s*[-+]?=[^=]", re.MULTILINE)
_MUTATION = (
    r"\b{0}(?:\.(?:append|add|update|extend|insert|pop|remove|setdefault|clear)\(|\[.*\]\s*[-+]?=[^=])|next\({0}"
)


class Unsafe(Exception):
    """The message says why the sensor is left as it is."""


def holds_a_slot(sensor: Task) -> bool:
    return not (
        _value(sensor, "mode") == "reschedule"
        or _value(sensor, "deferrable") is True
        or sensor.base.endswith("Async")
        or sensor.base.startswith(("HITL", "Approval"))
    )


def safe_way(dag: Dag, sensor: Task, target: Target) -> tuple[Way, tuple[str, ...]]:
    """The change, and what to watch after it."""
    _check_class(dag, sensor)
    if UNKNOWN in (_value(sensor, "mode"), _value(sensor, "deferrable")):
        raise Unsafe("Its mode is worked out when the DAG loads, so the source does not show it.")
    if target.airflow_before(1, 10):
        raise Unsafe("This Airflow release has neither mode.")
    deferral = DEFERRALS.get(sensor.base)
    on = target if target.airflow else replace(target, airflow="2")  # it must then hold for 2 and 3
    if (
        deferral
        and not on.airflow_before(*deferral.since)
        and not sensor.custom  # a trigger would not run the subclass's code
        and not any(_value(sensor, name) for name in (*LOST_WHEN_DEFERRED, *deferral.lost))
    ):
        needs = f"Deferring {sensor.base} needs {deferral.needs}." if deferral.needs else ""
        retried = on.airflow_before(3) and _value(sensor, "retries")
        timeouts = "Airflow 2 retries a timeout while deferred, so a sensor with retries can wait that many times over."
        return "deferrable", (*WATCH["deferrable"], *filter(None, [needs, deferral.watch, timeouts if retried else ""]))
    _check_reschedule(dag, sensor, target)
    interval = sensor.arguments.get("poke_interval")
    hasty = ((seconds_of(interval) if interval else None) or DEFAULT_POKE_INTERVAL) < 60
    advice = "A `poke_interval` under a minute loads the scheduler in reschedule mode. Raise it."
    return "reschedule", (*WATCH["reschedule"], *[advice] * hasty)


def _check_class(dag: Dag, sensor: Task) -> None:
    if sensor.base in POKE_ONLY or (sensor.custom and sensor.custom.stateful):
        raise Unsafe("It keeps something between checks, which a new process would lose.")
    if sensor.base not in {"task.sensor", *official_modules()}:
        raise Unsafe("Its class is neither Airflow's nor in the upload, so how it waits is not known.")
    if any(repeat.mapped for repeat in sensor.repeats):
        raise Unsafe("It is a mapped task. Set the mode in its `partial()`.")
    if custom := sensor.custom:
        if {"execute", "pre_execute"}.intersection(custom.methods):
            raise Unsafe("Its class has its own `execute`, which would run again for each check.")
        classes = [each.code for each in _reached(dag, [custom.name]) if re.search(r"^class ", each.code, re.MULTILINE)]
        if not classes or not all(map(_passes_mode_on, classes)):
            raise Unsafe("Its class sets its own mode, or may not pass one on.")


def _passes_mode_on(code: str) -> bool:
    if re.search(r"\bmode\b|poke_mode_only", code):
        return False
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.FunctionDef) and node.name == "__init__":
            rest = node.args.kwarg
            return bool(rest and re.search(rf"__init__\(.*\*\*{rest.arg}\b", "\n".join(map(ast.unparse, node.body))))
    return True


def _check_reschedule(dag: Dag, sensor: Task, target: Target) -> None:
    if _value(sensor, "exponential_backoff"):
        raise Unsafe("It backs off, and the pace of that differs once it leaves its worker.")
    if sensor.base == "TimeSensor" and not target.airflow_before(3):
        raise Unsafe("Rescheduled on Airflow 3, it would work out its date again for each check.")
    if _value(sensor, "execution_timeout"):
        limit = seconds_of(sensor.arguments["execution_timeout"])
        timeout = seconds_of(sensor.arguments["timeout"]) if "timeout" in sensor.arguments else DEFAULT_TIMEOUT
        if limit is None or timeout is None or limit < timeout:
            raise Unsafe("`execution_timeout` ends its wait, and would then limit just one check. Set `timeout` first.")
    values = [value for value in sensor.arguments.values() if not value.inherited]
    names = [*(name for value in values for name in value.names), *([sensor.custom.name] if sensor.custom else [])]
    reached = _reached(dag, names)
    variables = [each for each in reached if not re.search(r"^(?:async )?(?:def|class) ", each.code, re.MULTILINE)]
    at_load = [value.code for value in values if value.kind != "function"] + [each.code for each in variables]
    if any(_CHANGES_WITH_EACH_PARSE.search(code) for code in at_load):
        raise Unsafe("An argument depends on when the file is loaded, and each check would load it again.")
    code = "\n".join([*(each.code for each in reached), *(value.code for value in values if value.kind == "function")])
    defaults = re.findall(r"[(,]\s*(\w+)\s*=\s*(?:\[\]|\{|set\()", code)
    shared = "|".join(map(re.escape, [*(each.name for each in variables if not each.imports), *defaults]))
    if any(each.kind in ("list", "dict") for name in ("op_args", "op_kwargs") for each in _items(sensor, name)):
        shared = r"\w+"  # under whatever name the function takes it
    if _KEEPS_STATE.search(code) or (shared and re.search(_MUTATION.format(f"(?:{shared})"), code)):
        raise Unsafe("Its code may keep something between checks, which a new process would lose.")


def _items(sensor: Task, name: str) -> tuple[Value, ...]:
    return sensor.arguments[name].items if name in sensor.arguments else ()


def _value(sensor: Task, name: str) -> object:
    return known(sensor.arguments[name]) if name in sensor.arguments else None


def _reached(dag: Dag, names: list[str]) -> list[Definition]:
    definitions = {each.name: each for each in dag.definitions}
    found = []
    while names:
        if definition := definitions.pop(names.pop(), None):
            found.append(definition)
            names += definition.names
    return found
