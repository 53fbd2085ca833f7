"""SFTPSensor and its decorator, against a real SSH server."""

import os

from tests.conformance.case import Case, dag, met_late_never
from tests.services.sftp import sftp_server

IMPORTS = "from airflow.decorators import task\nfrom airflow.providers.sftp.sensors.sftp import SFTPSensor"
CHANGED_AT = 1710046800  # 05:00 UTC on 10 March 2024
DECORATED = """
    @task.sftp_sensor(path="/out", file_pattern="*.csv", poke_interval=60, timeout=180)
    def wait(day, files_found=None):
        return [day, files_found]

    wait(day="{{ ds }}")
"""


def holding(*names, connection=lambda sftp: sftp.connection()):
    def given(world):
        sftp = world.service(sftp_server)
        world.connections["sftp_default"] = connection(sftp)
        for name in names:
            sftp.put(name)
            os.utime(sftp.path / name, (CHANGED_AT, CHANGED_AT))

    return given


def case(name, arguments, expect, checks, given=None):
    source = dag(f'SFTPSensor(task_id="wait", {arguments}, poke_interval=60, timeout=60)', IMPORTS)
    return Case(name, source, expect, given or holding("out/a.csv"), ("SFTPSensor",), expect_checks=checks)


def signing_in(name, expect, connection):
    return case(name, 'path="/out/a.csv"', expect, 1, holding("out/a.csv", connection=connection))


def decorated(name, expect, checks, arrives_after):
    def given(world):
        holding("out/")(world)
        world.after_check(arrives_after, holding("out/a.csv"))

    return Case(name, dag(DECORATED, IMPORTS), expect, given, ("_DecoratedSFTPSensor",), expect_checks=checks)


CASES = [
    *met_late_never(
        "SFTPSensor", IMPORTS, 'path="/out/{{ ds }}.csv"', holding("out/2024-03-10.csv"), holding("out/a.csv")
    ),
    case("directory-waits", 'path="/out"', "failed", 2),
    case("no-glob-in-the-path", 'path="/out/*.csv"', "failed", 2),
    case("pattern", 'path="/out", file_pattern="[ab].csv"', "success", 1),
    case("pattern-matches-directories", 'path="/", file_pattern="o*"', "success", 1),
    case("missing-directory-raises", 'path="/in", file_pattern="*", soft_fail=True', "failed", 1),
    case("newer-than-is-inclusive", 'path="/out/a.csv", newer_than="{{ ds }}T05:00:00+00:00"', "success", 1),
    case("too-old", 'path="/out", file_pattern="*", newer_than=datetime(2024, 3, 10, 5, 0, 1)', "failed", 2),
    case("callable-cannot-veto", 'path="/out/a.csv", python_callable=lambda: False', "success", 1),
    signing_in("any-host-key", "success", lambda sftp: sftp.connection(host_key=None, no_host_key_check="true")),
    signing_in(
        "private-key",
        "success",
        lambda sftp: sftp.connection(None, private_key=sftp.client_key.export_private_key().decode()),
    ),
    signing_in("unknown-host-key", "failed", lambda sftp: sftp.connection(host_key=None)),
    signing_in("wrong-password", "failed", lambda sftp: sftp.connection("wrong")),
    decorated("decorated-met", "success", 1, 0),
    decorated("decorated-late", "success", 3, 2),
    decorated("decorated-never", "failed", 4, 9),
]
