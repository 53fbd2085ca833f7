"""What it takes for a case to pass."""

import json

from tests.conformance.comparison import differences

STATUSES = ("ready", "review", "manual")


def check_premise(case, airflow):
    """Airflow did what the case says it does. Otherwise both sides could agree by failing for some other reason."""
    tasks = airflow["runs"][-1]["tasks"]
    expected = {"wait": case.expect} if isinstance(case.expect, str) else dict(case.expect)
    actual = {task_id: ",".join(tasks[task_id]["states"]) for task_id in expected if task_id in tasks}
    assert actual == expected, f"The case is wrong about Airflow: {json.dumps(airflow)}"
    if case.expect_checks is not None:
        assert tasks["wait"]["checks"] == case.expect_checks, f"The case is wrong about Airflow: {json.dumps(airflow)}"


def faults(case, converted, airflow, prefect):
    found = differences(airflow, prefect, counted=not case.uncounted)
    status = max((each.status for each in converted.assessments), key=STATUSES.index, default="ready")
    findings = [
        finding.message for each in converted.assessments for finding in each.findings if finding.level != "info"
    ]
    if case.differs:
        admitted = any(case.differs in finding for finding in findings)
        found = [] if found else ["the case claims a difference, and there is none"]
        if status == "ready" or not admitted:
            found.append(f"it differs from Airflow, and no finding says {case.differs!r}: {findings}")
    if case.says and not any(case.says in f.message for each in converted.assessments for f in each.findings):
        found.append(f"no finding says {case.says!r}")
    if status != case.status:
        found.append(f"the status is {status}, not {case.status}: {findings}")
    return found


def check(bench, case):
    report, flow, prefect = [], None, None
    for version in case.versions:
        airflow = bench.on_airflow(case, version)
        check_premise(case, airflow)
        converted = bench.convert(case, version)
        if (converted.files, converted.flows) != flow:
            flow, prefect = (converted.files, converted.flows), bench.on_prefect(case, converted)
        if found := faults(case, converted, airflow, prefect):
            report += [f"Airflow {version}: {fault}" for fault in found]
            code = [converted.files[each["file"]] for each in converted.flows.values()]
            # pytest shows this beside the failure.
            print(f"Airflow {version}: {airflow}", f"Prefect: {prefect}", *code, bench.prefect.log_tail(), sep="\n\n")
    assert not report, "\n".join(report)
