"""A long-lived Airflow or Prefect process, as the test process sees it."""

import json
import select
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
PATIENCE = 600  # seconds of silence
MOST_CHECKS = 1500


class Broken(Exception):
    """The side could not run the case at all."""


class Side:
    def __init__(self, python, module, home, environment):
        home.mkdir(parents=True, exist_ok=True)
        self._command = [str(python), "-m", f"tests.conformance.sides.{module}"]
        self._environment = environment | {"PYTHONPATH": str(ROOT)}
        self._home, self.log = home, home / "side.log"
        self._start()

    def _start(self):
        with self.log.open("a") as log:
            self._process = subprocess.Popen(
                self._command,
                env=self._environment,
                cwd=self._home,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self._is_ready = False

    def stop(self):
        self._process.kill()
        self._process.communicate()

    def run(self, job, world):
        """One outcome for each of the job's runs."""
        try:
            if not self._is_ready:
                self._is_ready = self._hear()["ready"]
            self.log.write_text("")
            message = self._say(job)
            while "check" in message or "record" in message:
                self._attend(message, world)
                message = self._say({})
        except BaseException:
            # It is somewhere in the middle of a case, so the next one gets a new process.
            self.stop()
            self._start()
            raise
        if "broken" in message:
            traceback = message["broken"]
            raise Broken(f"{traceback.splitlines()[-1]}\n\n{traceback}\n{self.log_tail()}")
        return message["runs"]

    def log_tail(self):
        return self.log.read_text(errors="replace")[-4000:]

    def _attend(self, message, world):
        if "record" in message:
            world.recorded.append(message["record"])
        elif message["check"][1] > MOST_CHECKS:
            raise Broken(f"{message['check'][0]} checked more than {MOST_CHECKS} times\n{self.log_tail()}")
        else:
            world.before_check(*message["check"])

    def _say(self, message):
        print(json.dumps(message), file=self._process.stdin, flush=True)
        return self._hear()

    def _hear(self):
        readable, _, _ = select.select([self._process.stdout], [], [], PATIENCE)
        line = self._process.stdout.readline() if readable else ""
        if not line:
            raise Broken(f"{self._command[-1]} stopped answering\n{self.log_tail()}")
        return json.loads(line)
