"""The suite must notice a conversion that is wrong. Each test breaks generated code that agrees, in one place."""

from dataclasses import replace

import pytest

from tests.conformance.cases import all_cases
from tests.conformance.verdict import faults

CASES = all_cases()

# The case, the text to replace in its conversion, the replacement, and what the comparison has to report.
SABOTAGE = {
    "wrong-key": ("s3_key-met-poke", "orders/day.csv", "orders/night.csv", "wait: state"),
    "check-always-passes": ("file-never-poke", "raise NotReady(", "return None and NotReady(", "wait: state"),
    "one-check-short": ("file-never-poke", "retries=3", "retries=2", "wait: checks"),
    "wrong-interval": ("file-late-poke", "retry_delay_seconds=60", "retry_delay_seconds=50", "seconds until it ended"),
    "errors-wait": ("http-status-401", "isinstance(state.data, NotReady)", "True", "wait: checks"),
    "header-lost": ("http-headers", '"X-Day"', '"X-Night"', "requests GET /state"),
    "skip-succeeds": ("base_loop-soft_fail-not-yet-no-retries", 'name="Skipped"', 'name="Completed"', "wait: state"),
    "value-lost": ("base_loop-value-poke", '"xcom_value", None', '"no_such_value", None', "wait: value"),
    "date-a-tick-late": ("dates-daily", "due.subtract(days=1)", "due", "report: value"),
    "wrong-cron": ("dates-daily", "cron: 0 6 * * *", "cron: 0 7 * * *", "the schedule"),
    "wrong-rule": ("whole_flow-first-of-two", "rule=one_success", "rule=all_success", "either: state"),
    "fails-for-another-reason": ("sql-error", "SqlAlchemyConnector.load", "Undefined.load", "wait: error"),
}


def broken(converted, old, new):
    files = {path: text.replace(old, new) for path, text in converted.files.items()}
    flows = {
        dag_id: flow | {"prefect_yaml": flow["prefect_yaml"].replace(old, new)}
        for dag_id, flow in converted.flows.items()
    }
    assert (files, flows) != (converted.files, converted.flows), f"{old!r} is no longer in the conversion"
    return replace(converted, files=files, flows=flows)


@pytest.mark.parametrize(("case_id", "old", "new", "report"), SABOTAGE.values(), ids=SABOTAGE)
def test_a_broken_conversion_is_noticed(bench, case_id, old, new, report):
    case = CASES[case_id]
    converted = broken(bench.convert(case, "2"), old, new)
    found = faults(case, converted, bench.on_airflow(case, "2"), bench.on_prefect(case, converted))
    assert any(report in fault for fault in found), found


def test_a_known_difference_may_not_be_ready(bench):
    case = replace(CASES["file-never-poke"], differs="checks less often")
    converted = broken(bench.convert(case, "2"), "retries=3", "retries=2")
    found = faults(case, converted, bench.on_airflow(case, "2"), bench.on_prefect(case, converted))
    assert any("no finding says" in fault for fault in found), found
