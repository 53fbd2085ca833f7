"""The export's own tests: each sensor with its condition met, met late and never met."""

from collections.abc import Mapping

from advisor.writing.flows import Flow
from advisor.writing.functions import names_in, run_time_names
from advisor.writing.plan import PlannedSensor
from advisor.writing.scripting import source_of

TEN_YEARS = 3650 * 86400
# Running a check takes time too, which a timeout of a few seconds leaves no room for.
MARGIN = 60


def tests_for(flows: Mapping[str, Flow]) -> dict[str, str]:
    """`flows` is by file name."""
    files = {}
    for filename, flow in flows.items():
        module = filename.removesuffix(".py")
        if tests := [test for sensor in flow.sensors if is_testable(sensor) for test in sensor_tests(module, sensor)]:
            files[f"tests/test_{filename}"] = "\n\n".join(tests)
    return files | {"tests/conftest.py": source_of("flow_fixtures")} if files else {}


def is_testable(sensor: PlannedSensor) -> bool:
    """Not a form for a person, a loop of the user's own, or a wait whose pace only a run knows."""
    if sensor.facts.waits_itself:
        return False
    function, wait = sensor.function, sensor.wait
    is_form = "asks" in function.settings and "require" not in function.names
    known = wait.timeout is not None and wait.interval is not None
    return not is_form and (known or not run_time_names(function.call, names_in([wait.every, wait.until])))


def sensor_tests(module: str, sensor: PlannedSensor) -> list[str]:
    name, timeout = sensor.function.name, sensor.wait.timeout

    def test(title: str, answers: list[bool], takes: float, ending: tuple[str, int]) -> str:
        slow = f", first_check_takes={takes:.0f}" if takes else ""
        return f"def test_{name}_{title}(wait):\n    assert wait({module!r}, {name!r}, {answers}{slow}) == {ending}\n"

    tests = [test("met", [True], 0, ("Completed", 1))]
    if timeout != 0:
        unhurried = timeout and timeout < TEN_YEARS and not sensor.function.call.value("execution_timeout")
        tests.append(
            test("met_late", [False, True], max((timeout or 0) - MARGIN, 0) * bool(unhurried), ("Completed", 2))
        )
    if timeout is None or timeout < TEN_YEARS:
        ending = "Skipped" if sensor.wait.soft_fail else "Failed"
        tests.append(test("never_met", [False], TEN_YEARS if timeout is None else timeout + 1, (ending, 1)))
    return tests
