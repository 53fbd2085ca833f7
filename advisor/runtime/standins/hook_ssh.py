"""The common uses of the SSH and SFTP hooks."""

import stat
import subprocess
from datetime import datetime
from fnmatch import fnmatchcase
from select import select as select_readable
from typing import Any

from advisor.runtime.connections import Connection, extra_is_on
from advisor.runtime.ssh import sftp_session, sftp_stat, ssh_connect
from advisor.runtime.standins.hook_base import BaseHook
from advisor.runtime.standins.sensor import AirflowException


def ssh_program(saved: Connection) -> list[str]:
    """The command line up to the host's name. Options may still follow it."""
    extras = saved.extra_dejson
    program = ["sshpass", "-e", "ssh"] if extra_is_on(saved, "sshpass") else ["ssh", "-oBatchMode=yes"]
    options = {"ControlMaster": "no", "Port": saved.port, "User": saved.login}
    options["ConnectTimeout"] = extras.get("connect_timeout")
    if extra_is_on(saved, "tcp_keepalive"):
        options |= {"TCPKeepAlive": "yes", "ServerAliveInterval": extras.get("server_alive_interval", 60)}
    if extra_is_on(saved, "no_host_key_check"):
        options |= {"StrictHostKeyChecking": "no", "UserKnownHostsFile": "/dev/null"}
    program += [f"-o{name}={value}" for name, value in options.items() if value]
    program += ["-i", extras["key_file"]] if extras.get("key_file") else []
    return [*program, *["-t"] * extra_is_on(saved, "tty"), str(saved.host)]


class SSHHook(BaseHook):
    """Reaches the host of a saved connection."""

    def __init__(
        self, ssh_conn_id: str = "ssh_default", *, conn_id: str | None = None, cmd_timeout: float | None = 10
    ) -> None:
        self.ssh_conn_id, self.cmd_timeout = conn_id or ssh_conn_id, cmd_timeout

    @property
    def conn(self) -> Connection:
        return self.get_connection(self.ssh_conn_id)

    def _host_ref(self) -> str:
        saved = self.conn
        return f"{saved.login}@{saved.host}" if saved.login else str(saved.host)

    def Popen(self, cmd: list[Any], **options: Any) -> Any:
        """A command on the host, through the worker's `ssh` program."""
        return subprocess.Popen([*ssh_program(self.conn), *cmd], **options)

    def check_output(self, cmd: list[Any], *, sent: bytes = b"") -> bytes:
        process = self.Popen(cmd, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        output, errors = process.communicate(sent)
        if process.returncode:
            raise AirflowException(f"{cmd} ended with status {process.returncode} on {self._host_ref()}: {errors}")
        return bytes(output)

    def get_conn(self) -> Any:
        return ssh_connect(self.ssh_conn_id)

    def exec_ssh_client_command(
        self, ssh_client: Any, command: str, get_pty: bool, environment: Any, timeout: Any = ...
    ) -> tuple[int, bytes, bytes]:
        patience = self.cmd_timeout if timeout is ... else timeout
        stdin, stdout, stderr = ssh_client.exec_command(command, get_pty=get_pty, environment=environment)
        stdin.close()
        channel, output, errors = stdout.channel, b"", b""
        while not channel.eof_received or channel.recv_ready() or channel.recv_stderr_ready():
            if not select_readable([channel], [], [], patience)[0]:
                channel.close()
                raise AirflowException("The SSH command timed out")
            output += channel.recv(65536) if channel.recv_ready() else b""
            errors += channel.recv_stderr(65536) if channel.recv_stderr_ready() else b""
            if channel.closed:
                return channel.recv_exit_status(), output + stdout.read(), errors + stderr.read()
        return channel.recv_exit_status(), output, errors


class SFTPHook(BaseHook):
    """Each call opens a session of its own."""

    def __init__(self, ssh_conn_id: str = "sftp_default", *, ftp_conn_id: str | None = None) -> None:
        self.ssh_conn_id = ftp_conn_id or ssh_conn_id

    def get_conn(self) -> Any:
        self.ssh = ssh_connect(self.ssh_conn_id)
        return self.ssh.open_sftp()

    def close_conn(self) -> None:
        if hasattr(self, "ssh"):
            self.ssh.close()

    def list_directory(self, path: str) -> list[str] | None:
        with sftp_session(self.ssh_conn_id) as session:
            try:
                return sorted(session.listdir(path))
            except (FileNotFoundError, PermissionError):
                return None

    def get_files_by_pattern(self, path: str, fnmatch_pattern: str) -> list[str]:
        with sftp_session(self.ssh_conn_id) as session:
            return [name for name in session.listdir(path) if fnmatchcase(name, fnmatch_pattern)]

    def get_file_by_pattern(self, path: str, fnmatch_pattern: str) -> str:
        return min(self.get_files_by_pattern(path, fnmatch_pattern), default="")

    def get_mod_time(self, path: str) -> str:
        with sftp_session(self.ssh_conn_id) as session:
            return datetime.fromtimestamp(session.stat(path).st_mtime).strftime("%Y%m%d%H%M%S")

    def mode_of(self, path: str) -> int:
        with sftp_session(self.ssh_conn_id) as session:
            return int(sftp_stat(session, path).st_mode or 0)

    def path_exists(self, path: str) -> bool:
        return bool(self.mode_of(path))

    def isfile(self, path: str) -> bool:
        return stat.S_ISREG(self.mode_of(path))

    def isdir(self, path: str) -> bool:
        return stat.S_ISDIR(self.mode_of(path))

    def retrieve_file(self, remote_full_path: str, local_full_path: Any) -> None:
        with sftp_session(self.ssh_conn_id) as session:
            (session.getfo if hasattr(local_full_path, "write") else session.get)(remote_full_path, local_full_path)

    def store_file(self, remote_full_path: str, local_full_path: Any, confirm: bool = True) -> None:
        with sftp_session(self.ssh_conn_id) as session:
            put = session.putfo if hasattr(local_full_path, "read") else session.put
            put(local_full_path, remote_full_path, confirm=confirm)
