"""A real Prefect server on SQLite, in its own process."""

import subprocess
import sys
from contextlib import contextmanager

import httpx

from tests.services.loopback import HOST, clean_environment, free_port, wait_until

# With the stock threshold, much of the server's start goes on collecting garbage.
UVICORN = "import gc; gc.set_threshold(200_000); import uvicorn; uvicorn.main()"


class PrefectServer:
    def __init__(self, port, process, log):
        self.api_url = f"http://{HOST}:{port}/api"
        self.api = httpx.Client(base_url=self.api_url, trust_env=False, timeout=120)
        self._process, self._log = process, log

    def environment(self, home, **variables):
        """For a flow, a worker or the prefect command. An empty `home` is as good as a fresh container."""
        return clean_environment(
            home,
            PREFECT_HOME=str(home),
            PREFECT_API_URL=self.api_url,
            PREFECT_API_REQUEST_TIMEOUT="300",
            **variables,
        )

    def wait_until_up(self):
        wait_until(self._is_up, "the Prefect server", seconds=600)

    def _is_up(self):
        if self._process.poll() is not None:
            raise RuntimeError(f"The Prefect server stopped:\n{self._log.read_text()}")
        try:
            return self.api.get("/health").is_success
        except httpx.TransportError:
            return False


@contextmanager
def prefect_server(home, *, wait=True, **settings):
    """`settings` are environment variables. With wait=False, call wait_until_up() before the first use."""
    home.mkdir(parents=True, exist_ok=True)
    port, log = free_port(), home / "server.log"
    environment = clean_environment(
        home,
        PREFECT_HOME=str(home),
        PREFECT_SERVER_UI_ENABLED="false",
        PREFECT_SERVER_DATABASE_TIMEOUT="120",
        PREFECT_SERVER_DATABASE_CONNECTION_TIMEOUT="120",
    )
    command = [sys.executable, "-c", UVICORN, "--factory", "prefect.server.api.server:create_app"]
    command += ["--host", HOST, "--port", str(port), "--log-level", "warning", "--timeout-keep-alive", "600"]
    with log.open("w") as output:
        process = subprocess.Popen(command, env=environment | settings, cwd=home, stdout=output, stderr=output)
    try:
        server = PrefectServer(port, process, log)
        if wait:
            server.wait_until_up()
        yield server
        server.api.close()
    finally:
        process.kill()  # its database is thrown away, so there is nothing to flush
        process.wait()
