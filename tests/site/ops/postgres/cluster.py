"""A throwaway PostgreSQL server on loopback. As a command, it runs its arguments with DATABASE_URL set to one."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

from tests.site.served import free_port, wait_for


def programs():
    """Debian keeps the server's programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = debian[-1] if debian else shutil.which("initdb")
    if not initdb:
        raise RuntimeError("PostgreSQL is not installed. On Debian: apt-get install postgresql")
    return Path(initdb).resolve().parent


def new_database(server):
    name = f"site_{secrets.token_hex(4)}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server}/{name}"


def answers(server):
    with suppress(psycopg.OperationalError), psycopg.connect(f"{server}/postgres"):
        return True
    return False


@contextmanager
def cluster():
    """Yields the server's URL, without a database."""
    with TemporaryDirectory(prefix="sensor-advisor-postgres-") as name:
        folder, password, port = Path(name), secrets.token_hex(16), free_port()
        (folder / "password").write_text(password)
        options = {"cwd": folder, "env": {"LC_ALL": "C"}}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (folder, folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        create = ["-D", "data", "-U", "advisor", "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-sync"]
        subprocess.run([programs() / "initdb", *create], check=True, stdout=subprocess.DEVNULL, **options)
        start = [programs() / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        with (folder / "log").open("w") as log, subprocess.Popen(start, stderr=log, **options) as process:
            try:
                server = f"postgresql://advisor:{password}@127.0.0.1:{port}"
                wait_for(lambda: process.poll() is not None or answers(server))
                assert process.poll() is None, (folder / "log").read_text()
                yield server
            finally:
                process.send_signal(signal.SIGQUIT)


if __name__ == "__main__":
    with cluster() as server:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": new_database(server)}))
