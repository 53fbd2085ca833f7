"""A folder of files and a SQLite database, both temporary."""

import shutil
import sqlite3
from contextlib import closing


class Folder:
    def __init__(self, path):
        self.path = path
        self.reset()

    def put(self, name, text="data"):
        """A name that ends in a slash makes an empty directory."""
        target = self.path / name
        (target if name.endswith("/") else target.parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            target.write_text(text)

    def reset(self):
        shutil.rmtree(self.path, ignore_errors=True)
        self.path.mkdir(parents=True)

    def connection(self):
        """As the JSON form of AIRFLOW_CONN_<ID>."""
        return {"conn_type": "fs", "extra": {"path": str(self.path)}}


class Database:
    def __init__(self, path):
        self.path = path

    def run(self, script):
        with closing(sqlite3.connect(self.path, timeout=60)) as database:
            database.executescript(f"PRAGMA synchronous = OFF; {script}")

    def reset(self):
        # Emptied in place, since a client may still hold the file open.
        with closing(sqlite3.connect(":memory:")) as empty, closing(sqlite3.connect(self.path, timeout=60)) as database:
            empty.backup(database)

    def connection(self):
        """As the JSON form of AIRFLOW_CONN_<ID>."""
        return {"conn_type": "sqlite", "host": str(self.path)}
