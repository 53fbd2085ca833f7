"""The site as `sensor-advisor serve` runs it, in a process of its own."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import requests


def free_port():
    """Left in TIME_WAIT, so that the system gives it to nobody else while a server starts on it."""
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]


def environment(folder, **settings):
    """A fresh site on SQLite, whatever the tests themselves run on."""
    inherited = {
        k: v for k, v in os.environ.items() if not k.startswith(("SENSOR_ADVISOR_", "DATABASE_URL", "DJANGO_"))
    }
    return inherited | {f"SENSOR_ADVISOR_{name}": str(value) for name, value in {"DATA": folder, **settings}.items()}


def serve_command(port):
    return [Path(sys.executable).with_name("sensor-advisor"), "serve", "--port", str(port)]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(requests.ConnectionError):
            if found := condition():
                return found
        time.sleep(0.2)
    raise TimeoutError(condition)


@contextmanager
def served(folder, **settings):
    """Yields the site's address, and the file that it prints to."""
    port, output = free_port(), folder / "output.txt"
    with output.open("w") as log:
        env = environment(folder / "data", **settings)
        process = subprocess.Popen(serve_command(port), env=env, cwd=folder, stdout=log, stderr=log)
    try:
        url = f"http://127.0.0.1:{port}"
        wait_for(lambda: process.poll() is not None or requests.get(f"{url}/health").ok)
        assert process.poll() is None, output.read_text()
        yield url, output
    finally:
        process.terminate()
        process.wait(60)
