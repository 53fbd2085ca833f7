"""`sensor-advisor serve`: the database, the web server and a job worker, from one command."""

import os
import socket
import subprocess
import sys
import threading
from typing import Any

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from migrations_app import environment

EVERY_ADDRESS = ("0.0.0.0", "::")
MIGRATION_LOCK = 0x5E4504


def serve(host: str, port: int) -> None:
    address = _free_address(host, port)
    name = "localhost" if host in EVERY_ADDRESS else f"[{host}]" if ":" in host else host
    os.environ["DJANGO_SETTINGS_MODULE"] = "migrations_app.settings"
    # The current folder may be someone's DAG repository. No child process may import from it.
    os.environ["PYTHONSAFEPATH"] = "1"
    # Whoever listens on every address and names no host means to be reached by any name.
    unnamed = host in EVERY_ADDRESS and not environment.text("URL") and not environment.text("HOSTS")
    os.environ["SENSOR_ADVISOR_HOSTS"] = "*" if unnamed else f"{environment.text('HOSTS')},{name}"
    django.setup()
    _migrate()
    _announce(settings.PUBLIC_URL or f"http://{name}:{port}")
    connection.close()

    server = Granian(
        "migrations_app.wsgi:application",
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        workers=environment.number("WEB_PROCESSES", 1),
        blocking_threads=8,
        websockets=False,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
        log_level=LogLevels.error,
    )
    worker = JobWorker()
    if environment.flag("WORKER", True):
        worker.start()
    try:
        server.serve(target_loader=_application, wrap_loader=False)
    finally:
        worker.stop()


def _application() -> Any:
    """Granian's own loader puts the current folder on the import path."""
    from migrations_app.wsgi import application

    return application


def _free_address(host: str, port: int) -> str:
    """Granian shares a port with another Granian, which would split requests between two sites without a word."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server((host, port), family=family) as probe:
            return str(probe.getsockname()[0])
    except (OSError, OverflowError) as error:
        sys.exit(f"Cannot listen on {host}:{port}: {error}. Choose another with --host or --port.")


def _migrate() -> None:
    if connection.vendor == "postgresql":  # machines that start together take turns, until the connection closes
        connection.cursor().execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
    call_command("migrate", interactive=False, verbosity=0)


def _announce(url: str) -> None:
    from migrations_app.operations.teams import first_account_path

    print(f"Sensor Advisor is at {url}/", flush=True)
    if path := first_account_path():
        print(f"To save plans, create the first account with this one-time link:\n  {url}{path}", flush=True)


class JobWorker(threading.Thread):
    """Keeps one huey consumer running."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.stopping = threading.Event()
        self.process: subprocess.Popen[bytes] | None = None

    def run(self) -> None:
        while not self.stopping.is_set():
            self.process = subprocess.Popen([sys.executable, "-m", "migrations_app", "run_huey", "--quiet"])
            self.process.wait()
            self.stopping.wait(2)

    def stop(self) -> None:
        self.stopping.set()
        if self.process:
            self.process.terminate()
            self.process.wait()
