"""A backup is one zip: the database as of one moment, and the secret key if the site made its own."""

import os
import shutil
import sqlite3
import subprocess
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.management import call_command
from django.db import connection

from advisor.limits import Refused
from migrations_app import environment

DUMPS = {"sqlite": "site.sqlite3", "postgresql": "site.pgdump"}
KEY = "secret-key"


@contextmanager
def appearing_whole(path: Path) -> Iterator[Path]:
    """A draft that only its owner can read. It takes the place of `path` once it is complete and on disk."""
    with TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)


def back_up(path: Path) -> None:
    if not connection.introspection.table_names():
        raise Refused("There is no site here. Set SENSOR_ADVISOR_DATA or DATABASE_URL as the server has it.")
    with appearing_whole(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        dump = draft.with_name(DUMPS[connection.vendor])
        if connection.vendor == "sqlite":
            connection.cursor().execute("VACUUM INTO %s", [str(dump)])  # one snapshot, and writers go on meanwhile
        else:
            _run("pg_dump", "--format=custom", f"--file={dump}")
        archive.write(dump, dump.name)
        if not environment.text("SECRET_KEY"):
            archive.write(environment.data_folder() / KEY, KEY)


def restore(path: Path) -> None:
    if connection.introspection.table_names():
        raise Refused(
            "A site is here already, and a restore never overwrites one. "
            "Point SENSOR_ADVISOR_DATA at a new folder, or DATABASE_URL at an empty database."
        )
    with TemporaryDirectory(dir=environment.data_folder()) as folder:
        dump, key = _extract(path, Path(folder))
        if connection.vendor == "sqlite":
            with closing(sqlite3.connect(dump)) as source:
                source.backup(connection.connection)
        else:
            _run("pg_restore", "--single-transaction", "--no-owner", "--no-privileges", str(dump))
    if key:
        with appearing_whole(environment.data_folder() / KEY) as draft:
            draft.write_bytes(key)
    connection.close()
    call_command("migrate", interactive=False, verbosity=0)  # the backup may be an earlier release's


def _extract(path: Path, folder: Path) -> tuple[Path, bytes | None]:
    name = DUMPS[connection.vendor]
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            if name not in names and set(DUMPS.values()) & set(names):
                raise Refused(
                    f"This is not a backup of a {connection.display_name} database. "
                    "To change databases, move each project as a project file."
                )
            return Path(archive.extract(name, folder)), archive.read(KEY) if KEY in names else None
    except (zipfile.BadZipFile, KeyError, EOFError, zlib.error) as error:
        raise Refused(f"{path} is not a backup, or it is damaged or cut short.") from error


def _run(program: str, *arguments: str) -> None:
    if not shutil.which(program):
        raise Refused(f"{program} is not on the PATH. Install PostgreSQL's client, at least as new as the server.")
    # As for psql. The password goes in the environment, where other users cannot list it.
    (_, *options, database), variables = connection.client.settings_to_cmd_args_env(connection.settings_dict, [])
    command = [program, *options, f"--dbname={database}", "--no-password", *arguments]
    result = subprocess.run(command, env=os.environ | (variables or {}), capture_output=True, text=True)
    if result.returncode:
        raise Refused(f"{program} failed: {result.stderr.strip()}")
