"""The base of all hooks."""

from typing import Any

from advisor.runtime.connections import Connection, load_connection
from advisor.runtime.standins.logs import LoggingMixin
from advisor.runtime.standins.sensor import AirflowException


class AirflowNotFoundException(AirflowException):
    """No block was saved for a connection."""


class BaseHook(LoggingMixin):
    """Connections come from the blocks that create_blocks.py saves."""

    def __init__(self, source: Any = None, logger_name: str | None = None) -> None:
        pass

    @classmethod
    def get_connection(cls, conn_id: str) -> Connection:
        try:
            return load_connection(conn_id)
        except ValueError as error:
            raise AirflowNotFoundException(f"No block holds the connection {conn_id}") from error


class FSHook(BaseHook):
    def __init__(self, fs_conn_id: str = "fs_default") -> None:
        self.conn_id = fs_conn_id

    def get_path(self) -> str:
        return str(self.get_connection(self.conn_id).extra_dejson.get("path", ""))
