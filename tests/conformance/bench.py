"""Puts a case through Airflow, and its conversion through Prefect."""

import sys
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from itertools import count
from textwrap import dedent

from advisor.convert import conversions
from advisor.model import Target
from advisor.reading.intake import from_paths
from advisor.reading.pool import read
from advisor.writing.export import export
from tests.conformance.side import ROOT, Side
from tests.conformance.world import World
from tests.services.loopback import clean_environment
from tests.services.prefect_server import prefect_server

AIRFLOW_SETTINGS = {
    "AIRFLOW__CORE__HOSTNAME_CALLABLE": "socket.gethostname",
    "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
    "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "0",
    "AIRFLOW__DATABASE__LOAD_DEFAULT_CONNECTIONS": "false",
    "AIRFLOW__LOGGING__LOGGING_LEVEL": "WARNING",
    "PYTHONWARNINGS": "ignore",
}
# Flows run here without deployments, so the server only has to keep runs, blocks and variables.
IDLE_SERVICES = ("SCHEDULER", "LATE_RUNS", "TRIGGERS", "EVENT_PERSISTER", "FOREMAN", "CANCELLATION_CLEANUP")
SERVER_SETTINGS = {f"PREFECT_SERVER_SERVICES_{service}_ENABLED": "false" for service in IDLE_SERVICES}
FLOW_SETTINGS = {"PREFECT_LOGGING_TO_API_ENABLED": "false"}


@dataclass(frozen=True)
class Converted:
    files: dict  # path -> text
    flows: dict  # dag id -> its file and its prefect.yaml
    assessments: tuple


class Bench(ExitStack):
    def __init__(self, path, versions, with_prefect=True):
        super().__init__()
        self._path, self._numbers = path, count()
        self.airflow = {version: self._start_airflow(version) for version in versions}
        if with_prefect:
            self._server = self.enter_context(prefect_server(path / "server", wait=False, **SERVER_SETTINGS))
            database = str(path / "server" / "prefect.db")
            environment = self._server.environment(path / "prefect", SERVER_DATABASE=database, **FLOW_SETTINGS)
            self.prefect = Side(sys.executable, "prefect_side", path / "prefect", environment)
            self.callback(self.prefect.stop)
        self.world = self.enter_context(World(path))

    def _start_airflow(self, version):
        home = self._path / f"airflow{version}"
        environment = clean_environment(home, AIRFLOW_HOME=str(home), **AIRFLOW_SETTINGS)
        side = Side(ROOT / ".airflow" / version / "bin" / "python", "airflow_side", home, environment)
        self.callback(side.stop)
        return side

    def on_airflow(self, case, version):
        return self._run(self.airflow[version], case, self._sources(case))

    def on_prefect(self, case, converted):
        self._server.wait_until_up()
        return self._run(self.prefect, case, converted.files, flows=converted.flows)

    def convert(self, case, version):
        reading = read(from_paths([self._write(self._sources(case))]))
        assert not reading.errors, reading.errors
        answers = {dag.sensor_key(sensor): case.answers for dag, sensor in reading.sensors()}
        converted = conversions(reading, answers, Target(airflow=version, data_intervals=case.data_intervals))
        exported = export(converted, reading.modules)
        files = {path: text for path, text in exported.items() if path == "create_blocks.py"} | reading.modules
        flows, assessments = {}, []
        for conversion in (each for each in converted if not each.plan.dag.bare):
            listing, dag = conversion.whole_flow(), conversion.plan.dag
            flows[dag.dag_id] = {"file": f"case_{len(flows)}.py", "prefect_yaml": listing.prefect_yaml}
            files[flows[dag.dag_id]["file"]] = listing.code
            assessments += [conversion.assess(sensor.key) for sensor in dag.sensors]
        return Converted(files, flows, tuple(assessments))

    def _sources(self, case):
        return {path: self.world.fill(dedent(text)) for path, text in {"case.py": case.source, **case.files}.items()}

    def _write(self, files):
        folder = self._path / "sources" / f"{next(self._numbers):05}"
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        return folder

    def _run(self, side, case, files, **details):
        self.world.reset()
        if case.given:
            case.given(self.world)
        job = {
            "folder": str(self._write(files)),
            "runs": [asdict(run) for run in case.runs],
            "environment": self.world.process_environment(),
            "variables": self.world.variables,
            "data_intervals": case.data_intervals,
            "stubs": self.world.fill(dedent(case.stubs)),
        }
        runs = side.run(job | details, self.world)
        return {"runs": runs, "requests": self.world.requests()}
