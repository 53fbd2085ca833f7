"""Bash commands."""

import os
import subprocess
from tempfile import TemporaryDirectory

from prefect import get_run_logger

from advisor.runtime.outcomes import Fatal, Skip


def bash(
    command: str,
    *,
    env: dict[str, str] | None = None,
    append_env: bool = False,
    cwd: str | None = None,
    output_encoding: str = "utf-8",
) -> subprocess.CompletedProcess[str]:
    """Run in a fresh folder. Unless it is appended, `env` replaces the whole environment."""
    with TemporaryDirectory() as folder:
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=cwd or folder,
            env={**os.environ, **(env or {})} if append_env else env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding=output_encoding,
            errors="backslashreplace",
            check=False,
        )
    get_run_logger().info("Exit code %s\n%s", done.returncode, done.stdout)
    return done


def command_passes(done: subprocess.CompletedProcess[str], retry_exit_code: int | None = None) -> bool:
    """Any exit code but 0 is "not yet". With `retry_exit_code`, only that one is."""
    if retry_exit_code is not None and done.returncode not in (0, retry_exit_code):
        raise Fatal(f"The command ended with exit code {done.returncode}")
    return done.returncode == 0


def last_line(done: subprocess.CompletedProcess[str], skip_on_exit_code: int | list[int] | None = 99) -> str:
    """A Bash task's result, if its command succeeded."""
    if done.returncode in ([skip_on_exit_code] if isinstance(skip_on_exit_code, int) else skip_on_exit_code or []):
        raise Skip(f"Exit code {done.returncode}")
    if done.returncode:
        raise RuntimeError(f"The command ended with exit code {done.returncode}")
    return (done.stdout.splitlines() or [""])[-1].rstrip()
