"""FTPSensor and FTPSSensor, against a real server."""

from tests.conformance.case import Case, dag, met_late_never
from tests.services.ftp import ftp_server

IMPORTS = "from airflow.providers.ftp.sensors.ftp import FTPSensor, FTPSSensor"


def holding(name, trusted=True, **connection):
    def given(world):
        ftp = world.service(ftp_server)
        ftp.put(name)
        world.connections["ftp_default"] = ftp.connection(**connection)
        world.environment |= {"SSL_CERT_FILE": str(ftp.certificate)} if trusted else {}

    return given


def case(name, path, checks, sensor="FTPSensor", **connection):
    source = dag(f'{sensor}(task_id="wait", path="{path}", poke_interval=60, timeout=60)', IMPORTS)
    return Case(name, source, "failed", holding("out/a.csv", **connection), (sensor,), expect_checks=checks)


DATED = ('path="/out/{{ ds }}.csv"', holding("out/2024-03-10.csv"), holding("out/a.csv"))
CASES = [
    *met_late_never("FTPSensor", IMPORTS, *DATED),
    *met_late_never("FTPSSensor", IMPORTS, *DATED, name="tls")[:3],
    case("no-globs", "/out/*.csv", 2),
    case("directory-waits", "/out", 2),
    case("wrong-password", "/out/a.csv", 1, password="wrong"),
    case("untrusted-certificate", "/out/a.csv", 1, "FTPSSensor", trusted=False),
]
