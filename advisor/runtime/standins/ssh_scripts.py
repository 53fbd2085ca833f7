"""Scripts on another host, as Airflow 1.8 ran them."""

import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from advisor.runtime.standins.base_operator import BaseOperator
from advisor.runtime.standins.hook_ssh import SSHHook
from advisor.runtime.standins.sensor import AirflowException


@contextmanager
def SSHTempFileContent(ssh_hook: SSHHook, content: str, prefix: str = "tmp") -> Iterator[str]:
    """The path of a file on the host, which holds `content` until the block ends."""
    path = ssh_hook.check_output(["-q", "mktemp", "-t", shlex.quote(f"{prefix}_XXXXXX")]).decode().strip()
    try:
        ssh_hook.check_output(["-q", "tee", shlex.quote(path)], sent=content.encode())
        yield path
    finally:
        ssh_hook.check_output(["-q", "rm", "-f", "--", shlex.quote(path)])


class SSHExecuteOperator(BaseOperator):
    """Runs a script with bash on the hook's host."""

    template_fields: Any = ("bash_command", "env")

    def __init__(
        self, ssh_hook: SSHHook, bash_command: Any, xcom_push: bool = False, env: Any = None, **settings: Any
    ) -> None:
        super().__init__(**settings)
        self.hook, self.bash_command, self.env = ssh_hook, bash_command, env
        vars(self)["xcom_push"] = xcom_push  # as in Airflow, this flag hides the method

    def execute(self, context: Any) -> Any:
        line = ""
        with SSHTempFileContent(self.hook, self.bash_command, self.task_id) as path:
            self.sp = self.hook.Popen(
                ["-q", "bash", path], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=self.env
            )
            for output in self.sp.stdout:
                self.log.info(line := output.decode().strip())
            if self.sp.wait():
                raise AirflowException(f"The script ended with status {self.sp.returncode}")
        return line if vars(self).get("xcom_push") else None
