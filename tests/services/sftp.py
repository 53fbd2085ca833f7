"""An SFTP server over a temporary folder."""

import asyncio
import threading
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import asyncssh

from tests.services.disk import Folder
from tests.services.loopback import HOST

LOGIN, PASSWORD = "courier", "testing"


class Sftp(Folder):
    port: int

    def __init__(self, path):
        super().__init__(path)
        self.host_key = asyncssh.generate_private_key("ssh-ed25519")
        self.client_key = asyncssh.generate_private_key("ssh-ed25519")

    def connection(self, password=PASSWORD, **extra):
        """As the JSON form of AIRFLOW_CONN_<ID>."""
        extra = {"host_key": self.host_key.export_public_key().decode(), "look_for_keys": False, **extra}
        extra = {name: value for name, value in extra.items() if value is not None}
        place = {"conn_type": "sftp", "host": HOST, "port": self.port}
        return place | {"login": LOGIN, "password": password, "extra": extra}


class _Gate(asyncssh.SSHServer):
    def password_auth_supported(self):
        return True

    def validate_password(self, username, password):
        return (username, password) == (LOGIN, PASSWORD)


def _answer(process):
    """No command is run: it is echoed, and ends with status 3."""
    process.stdout.write(f"ran {process.command}")
    process.stderr.write("a warning")
    process.exit(3)


@contextmanager
def sftp_server(answer=_answer):
    async def listen():
        return await asyncssh.listen(
            HOST,
            0,
            server_factory=_Gate,
            server_host_keys=[sftp.host_key],
            authorized_client_keys=asyncssh.import_authorized_keys(sftp.client_key.export_public_key().decode()),
            sftp_factory=lambda channel: asyncssh.SFTPServer(channel, chroot=bytes(sftp.path)),
            process_factory=answer,
            gss_host=None,
            max_startups=1000,  # Airflow leaves the connections that were refused open
        )

    with TemporaryDirectory() as root:
        sftp, loop = Sftp(Path(root, "sftp")), asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, daemon=True).start()
        server = asyncio.run_coroutine_threadsafe(listen(), loop).result()
        sftp.port = server.get_port()
        try:
            yield sftp
        finally:
            loop.call_soon_threadsafe(server.close)
            loop.call_soon_threadsafe(loop.stop)
