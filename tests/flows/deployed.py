"""An export, deployed on a real Prefect server with a process worker."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.services.loopback import wait_until

BIN = Path(sys.executable).parent
FINAL = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")


class Deployed:
    def __init__(self, server, folder, pool, programs=BIN, **variables):
        self.api, self.folder, self.pool = server.api, folder, pool
        self.home = folder.parent / "home"
        self.environment = server.environment(self.home, PREFECT_WORKER_QUERY_SECONDS="1", **variables)
        self.environment["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"

    def shell(self, command):
        done = subprocess.run(
            ["bash", "-ec", command], cwd=self.folder, env=self.environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def post(self, path, **body):
        def answered():  # a 503 is a busy SQLite, which Prefect's own client also waits out
            return (reply := self.api.post(path, json=body)).status_code != 503 and reply

        reply = wait_until(answered, path).raise_for_status()
        return reply.json() if reply.content else None

    def deployment(self, name):
        return self.api.get(f"/deployments/name/{name}/{name}").raise_for_status().json()

    def deployments(self):
        return self.post("/deployments/filter", work_pools={"name": {"any_": [self.pool]}})

    def pause(self, name, paused=True):
        verb = "pause" if paused else "resume"
        self.post(f"/deployments/{self.deployment(name)['id']}/{verb}_deployment")

    @contextmanager
    def worker(self):
        with (self.folder.parent / "worker.log").open("w") as log:
            command = ["prefect", "worker", "start", "--pool", self.pool]
            process = subprocess.Popen(
                command, cwd=self.folder, env=self.environment, stdout=log, stderr=log, start_new_session=True
            )
        try:
            yield self
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def start(self, name, at=None, **parameters):
        state = {"type": "SCHEDULED", "state_details": {"scheduled_time": at} if at else {}}
        path = f"/deployments/{self.deployment(name)['id']}/create_flow_run"
        return self.post(path, parameters=parameters, state=state)["id"]

    def schedule_last_hour(self, name):
        """The run that the scheduler would have made, for a flow whose schedule is hourly and paused."""
        deployment = self.deployment(name)
        hour_ago = (datetime.now(UTC) - timedelta(hours=1)).isoformat()
        self.post(f"/deployments/{deployment['id']}/schedule", start_time=hour_ago, min_runs=1, max_runs=1)
        return self.runs(name)[0]["id"]

    def run(self, run_id):
        return self.api.get(f"/flow_runs/{run_id}").raise_for_status().json()

    def runs(self, name):
        return self.post("/flow_runs/filter", flows={"name": {"any_": [name]}}, sort="EXPECTED_START_TIME_ASC")

    def reaches(self, run_id, *names):
        """Waits for one of these states, and fails at once if the run ends in another."""
        run = wait_until(
            lambda: (run := self.run(run_id)) and (run["state_name"] in names or run["state_type"] in FINAL) and run,
            f"the run to be {names}",
        )
        assert run["state_name"] in names, self.logs(run_id)
        return run

    def settled(self, name, count):
        """The state names of a flow's runs, once that many have ended."""

        def ended():
            runs = [run for run in self.runs(name) if run["state_type"] in FINAL]
            return len(runs) >= count and [run["state_name"] for run in runs]

        return wait_until(ended, f"{count} runs of {name} to end")

    def logs(self, run_id):
        found = self.post("/logs/filter", logs={"flow_run_id": {"any_": [run_id]}})
        return "\n".join([str(self.run(run_id)["state"]["message"]), *(log["message"] for log in found)])

    def remove_automations(self):
        for automation in self.post("/automations/filter"):
            self.api.delete(f"/automations/{automation['id']}")

    def forget_local_state(self):
        """As a fresh container would."""
        for path in self.home.iterdir() if self.home.exists() else ():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
