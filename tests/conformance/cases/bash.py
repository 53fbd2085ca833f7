"""BashSensor."""

from tests.conformance.case import Case, dag, met_late_never

IMPORTS = "from airflow.sensors.bash import BashSensor"


def case(name, arguments, expect, checks, given=None):
    source = dag(f'BashSensor(task_id="wait", {arguments}, poke_interval=60, timeout=60)', IMPORTS)
    return Case(name, source, expect, given, proves=("BashSensor",), expect_checks=checks)


def script(world):
    world.folder.put("probe.sh")
    (world.folder.path / "probe.sh").write_text("#!/bin/sh\nexit 0\n")
    (world.folder.path / "probe.sh").chmod(0o755)


CASES = [
    *met_late_never(
        "BashSensor",
        IMPORTS,
        'bash_command="test -e <FOLDER>/{{ ds }}.csv"',
        arrive=lambda world: world.folder.put("2024-03-10.csv"),
    ),
    case("unknown-command-waits", 'bash_command="no-such-program"', "failed", 2),
    case("99-is-no-skip", 'bash_command="exit 99"', "failed", 2),
    case("retry-code-waits", 'bash_command="exit 3", retry_exit_code=3', "failed", 2),
    case("other-code-is-final", 'bash_command="exit 4", retry_exit_code=3, retries=2', "failed", 1),
    case("other-code-skips", 'bash_command="exit 4", retry_exit_code=3, soft_fail=True', "skipped", 1),
    case("no-set-e", 'bash_command="false; true"', "success", 1),
    case("fresh-folder", 'bash_command="test -e mark || { touch mark; exit 1; }"', "failed", 2),
    case("env-replaces", """bash_command='test "$LANG$DAY" = 2024-03-10', env={"DAY": "{{ ds }}"}""", "success", 1),
    case("renders-once", 'bash_command="test {{ macros.datetime.now().minute }} = 1"', "failed", 2),
    case("script-is-no-template", 'bash_command="<FOLDER>/probe.sh"', "success", 1, script),
]
