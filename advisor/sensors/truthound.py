"""Truthound's quality sensors and check operator, on its own engine and with its package's defaults."""

from dataclasses import replace

from advisor.sensors.call import Call, called
from advisor.sensors.context import task_name
from advisor.sensors.family import Check, Family
from advisor.values import known_start

PACKAGES = ("truthound==3.2.0", "truthound-orchestration==3.0.3")
TEMPLATED = ("rules", "data_path", "sql", "connection_id")
CHECK_OPERATORS = ("DataQualityCheckOperator", "TruthoundCheckOperator")
ENGINE = ("rules", "timeout_seconds", "engine", "engine_name")


def data(call: Call) -> str:
    """Code that loads what is to be checked."""
    call.packages.update(PACKAGES)
    if call.value("observability"):
        call.review("Truthound's lineage events are not sent.", "observability")
    if not call.value("rules"):
        call.info("With no rules, Truthound keeps the schema that it learns in .truthound/, on the worker's disk.")
    if sum(bool(call.value(name)) for name in ("data_path", "sql", "stream")) != 1:
        call.manual("Truthound needs exactly one of `data_path`, `sql` and `stream`.")
    if path := call.use("data_path"):
        start, whole = known_start(path)
        local = (whole or "/" in start) and not start.startswith(("s3:", "gs:"))
        if local:
            call.dropped("connection_id", "A local file needs no connection.")
        elif call.value("connection_id") or start.startswith(("s3:", "gs:")):
            return called("read_frame", path.code, call.connection("connection_id", "truthound_default"))
        return called("read_frame", path.code)
    if query := call.use("sql"):
        call.review("The query now runs through a SQL block, so the connection's own type must name the database.")
        return called("query_frame", query.code, call.block("sql", "connection_id", "truthound_default"))
    return call.code("stream")


def check(call: Call) -> Check:
    options = call.keywords(*ENGINE, "min_pass_rate", "min_row_count", "max_failure_count")
    if call.value("quality_threshold") and not call.value("min_pass_rate"):
        options += call.keywords(min_pass_rate="quality_threshold")
        call.review(
            "Truthound's documentation names `quality_threshold`, which its package rejects. "
            "It is taken as `min_pass_rate`: the share of checks that pass, not of rows.",
            "quality_threshold",
        )
    source = data(call)
    state: tuple[str, ...] = ()
    if call.value("stream"):
        stream = call.local("stream")
        source, state = stream, (f"{stream} = {source}",)
    deferred = call.task.base == DEFERRABLE.name and not state
    if deferred:
        call.dropped("check_data_exists", "Once deferred, the sensor always waits for a missing file.")
    options += ["wait_on_errors=False"] if deferred else call.keywords("check_data_exists")
    test = called("quality_gate_passes", f"lambda: {source}", *options)
    gate = Check(test, repr("The quality gate is not met"), state=state)
    return replace(gate, limit=None, gives="result") if deferred else gate  # once deferred it has no timeout


def check_operator(call: Call) -> str:
    """Code for DataQualityCheckOperator's work and result."""
    options = call.keywords(*ENGINE, "fail_on_error", "warning_threshold", "sample_size")
    key, dag = call.known("xcom_push_key", "data_quality_result"), call.around.dag
    values = (each.code for task in dag.tasks if task is not call.task for each in task.arguments.values())
    if not isinstance(key, str) or any(key in code for code in (*values, *(each.code for each in dag.definitions))):
        key_code = call.code("xcom_push_key", key)
        options.append(f"keep={called('partial', 'xcom.push', task_name(call), key_code)}")
    return called("check_quality", data(call), *options)


def example(name: str) -> str:
    return f"""{name}(
    task_id="customers_clean",
    data_path="/srv/data/customers.parquet",
    rules=[{{"column": "customer_id", "type": "not_null"}}],
    min_pass_rate=0.98,
    poke_interval=300,
    timeout=7200,
)
"""


QUALITY = Family("DataQualitySensor", check, example("DataQualitySensor"), TEMPLATED)
ALIAS = replace(QUALITY, name="TruthoundSensor", example=example("TruthoundSensor"))
DEFERRABLE = replace(
    QUALITY, name="DeferrableDataQualitySensor", example=example("DeferrableDataQualitySensor"), deferrable=True
)
