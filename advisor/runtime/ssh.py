"""SSH and SFTP through a saved connection."""

import io
import posixpath
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Any

import paramiko

from advisor.runtime.connections import Connection, extra_is_on, load_connection
from advisor.runtime.dates import as_moment
from advisor.runtime.standins.sensor import PokeReturnValue


def ssh_private_key(text: str, passphrase: str | None) -> paramiko.PKey:
    for kind in (paramiko.RSAKey, paramiko.ECDSAKey, paramiko.Ed25519Key):
        with suppress(paramiko.SSHException, ValueError):
            return kind.from_private_key(io.StringIO(text), passphrase)
    raise ValueError("The connection's private_key is not an RSA, ECDSA or Ed25519 key")


def trust_ssh_host(client: paramiko.SSHClient, saved: Connection) -> None:
    """The host must be in known_hosts or match `host_key`, unless the connection waives that."""
    extras = saved.extra_dejson
    if not extra_is_on(saved, "allow_host_key_change"):
        client.load_system_host_keys()
    if key := extras.get("host_key", "").strip():
        host = saved.host if saved.port in (None, 22) else f"[{saved.host}]:{saved.port}"
        line = f"{host} {key}" if " " in key else f"{host} ssh-rsa {key}"
        entry: Any = paramiko.hostkeys.HostKeyEntry.from_line(line)
        client.get_host_keys().add(entry.hostnames[0], entry.key.get_name(), entry.key)
    elif extra_is_on(saved, "no_host_key_check") or extra_is_on(saved, "allow_host_key_change"):
        client.set_missing_host_key_policy(paramiko.AutoAddPolicy())


def ssh_sign_in(client: paramiko.SSHClient, saved: Connection) -> None:
    extras = saved.extra_dejson
    key = extras.get("private_key")
    client.connect(
        saved.host or "",
        saved.port or 22,
        saved.login,
        saved.password and saved.password.strip(),
        pkey=ssh_private_key(key, extras.get("private_key_passphrase")) if key else None,
        key_filename=extras.get("key_file"),
        look_for_keys=extra_is_on(saved, "look_for_keys", default=True),
        disabled_algorithms=extras.get("disabled_algorithms"),
        timeout=int(extras.get("conn_timeout", 60)),
        banner_timeout=30,
    )


def ssh_connect(conn_id: str, attempts: int = 3) -> paramiko.SSHClient:
    """Busy servers drop connections, so it tries three times, as Airflow does."""
    saved, client = load_connection(conn_id), paramiko.SSHClient()
    trust_ssh_host(client, saved)
    while True:
        try:
            ssh_sign_in(client, saved)
            return client
        except (paramiko.SSHException, OSError, EOFError):
            client.close()
            if not (attempts := attempts - 1):
                raise
            time.sleep(4)


@contextmanager
def sftp_session(conn_id: str) -> Iterator[Any]:
    with ssh_connect(conn_id) as client, client.open_sftp() as session:
        channel: Any = session.get_channel()
        channel.settimeout(300)
        yield session


def sftp_files(conn_id: str, path: str, *, pattern: str = "", newer_than: str | datetime | None = None) -> list[str]:
    """The regular file at `path`, or whatever fits the pattern in that directory."""
    with sftp_session(conn_id) as session:
        if pattern:
            names = (name for name in session.listdir(path) if fnmatchcase(name, pattern))
            found = [posixpath.join(path, name) for name in names]
        else:
            found = [path] if stat.S_ISREG(sftp_stat(session, path).st_mode or 0) else []
        if newer_than:
            since = as_moment(newer_than).timestamp()
            found = [each for each in found if (sftp_stat(session, each).st_mtime or 0) >= since]
    return found


def sftp_stat(session: Any, path: str) -> Any:
    """As on Airflow, a file that the server will not describe is not there yet."""
    try:
        return session.stat(path)
    except TimeoutError:
        raise
    except OSError:
        return paramiko.SFTPAttributes()


def with_files_found(files: list[str], then: Callable[[list[str]], Any]) -> PokeReturnValue:
    """What `then` returns is passed on. It has no say in whether the wait is over."""
    if not files:
        return PokeReturnValue(False)
    return PokeReturnValue(True, {"files_found": files, "decorator_return_value": then(files)})
