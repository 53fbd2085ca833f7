"""Truthound's sensors and check operator, on the real package."""

from tests.conformance.case import Case, dag, met_late_never

IMPORTS = """
from airflow.operators.python import PythonOperator
from truthound_airflow import (
    DataQualityCheckOperator, DataQualitySensor, DeferrableDataQualitySensor, SensorConfig, TruthoundSensor
)
"""
DATA = 'data_path="<FOLDER>/customers.csv", rules=[{"column": "id", "type": "not_null"}]'
CLEAN = "id,city\n" + "".join(f"{number},lyon\n" for number in range(20))
DIRTY = "id,city\n" + "".join(f"{number if number % 2 else ''},lyon\n" for number in range(20))
DEFERRED = "a deferred sensor checks in the triggerer"


def holding(text):
    return lambda world: world.folder.put("customers.csv", text)


def gate(name, arguments, text, expect, sensor="DataQualitySensor", before="", **fields):
    body = f'{before}\n{sensor}(task_id="wait", {DATA}, poke_interval=60, timeout=30, {arguments})'
    return Case(name, dag(body, IMPORTS), expect, text and holding(text), proves=(sensor,), **fields)


def checked(name, arguments, text, state):
    body = f"""
    def summary(ti):
        report = ti.xcom_pull(task_ids="check", key="data_quality_result")
        return [report[key] for key in ("status", "type", "passed_count", "failed_count")]

    check = DataQualityCheckOperator(task_id="check", {DATA}, do_xcom_push=False, {arguments})
    check >> PythonOperator(task_id="summary", python_callable=summary, trigger_rule="all_done")
    """
    return Case(name, dag(body, IMPORTS), {"check": state, "summary": "success"}, holding(text))


CASES = [
    *met_late_never("DataQualitySensor", IMPORTS, DATA, arrive=holding(CLEAN), before=holding(DIRTY))[:3],
    gate("alias", "", CLEAN, "success", "TruthoundSensor"),
    gate("lower-rate", "min_pass_rate=0.1", DIRTY, "success"),
    gate("too-few-rows", "min_row_count=21", CLEAN, "failed"),
    gate("too-many-failures", "min_pass_rate=0.1, max_failure_count=0", DIRTY, "failed"),
    gate("no-file-waits", "", None, "failed", expect_checks=2),
    gate("no-file-raises", "check_data_exists=False", None, "failed", expect_checks=1),
    gate("shared-config", "min_pass_rate=gate.min_pass_rate", DIRTY, "success", before="gate = SensorConfig(0.1)"),
    gate(
        "shared-config-default",
        "min_pass_rate=gate.min_pass_rate, min_row_count=gate.min_row_count",
        DIRTY,
        "failed",
        before="gate = SensorConfig(min_row_count=5)",
    ),
    gate("deferred", "", CLEAN, "success", "DeferrableDataQualitySensor", uncounted=DEFERRED),
    checked("check-passes", "", CLEAN, "success"),
    checked("check-fails", "", DIRTY, "failed"),
    checked("check-only-warns", "fail_on_error=False", DIRTY, "success"),
]
