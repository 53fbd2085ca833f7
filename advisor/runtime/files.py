"""Files on the worker's own disk."""

import os
from glob import glob

from advisor.runtime.connections import load_connection


def under_base_path(conn_id: str, path: str) -> str:
    """An absolute path wins over the connection's."""
    return os.path.join(load_connection(conn_id).extra_dejson.get("path", ""), path)


def file_exists(pattern: str, recursive: bool = False) -> bool:
    """The path is always a glob. A folder counts only if a file lies somewhere below it."""
    paths = glob(pattern, recursive=recursive)
    return any(os.path.isfile(path) or any(files for _, _, files in os.walk(path)) for path in paths)
