"""Partitions in a Hive metastore or the Glue catalog."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from hmsclient import HMSClient
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport, TTransportException

from advisor.runtime.connections import load_connection
from advisor.runtime.sql import first_row, sql_text


def database_and_table(database: str, table: str) -> tuple[str, str]:
    """A table written as `database.table` names its own database."""
    if "." in table:
        database, table = table.split(".")
    return database, table


def glue_partition_exists(glue: Any, table: str, expression: str, database: str = "default") -> bool:
    database, table = database_and_table(database, table)
    pages = glue.get_paginator("get_partitions").paginate(DatabaseName=database, TableName=table, Expression=expression)
    return any(page["Partitions"] for page in pages)


@contextmanager
def hive_metastore(conn_id: str) -> Iterator[Any]:
    """A client of the first of the connection's hosts that answers."""
    saved = load_connection(conn_id)
    for host in (saved.host or "").split(","):
        line = TSocket(host, saved.port)
        line.setTimeout(300_000)
        try:
            line.open()
        except TTransportException:
            continue
        try:
            yield HMSClient(iprot=TBinaryProtocol(TBufferedTransport(line)))
        finally:
            line.close()
        return
    raise ConnectionError(f"No metastore answers at {saved.host}")


def hive_partition_exists(conn_id: str, table: str, condition: str, database: str = "default") -> bool:
    with hive_metastore(conn_id) as metastore:
        return bool(metastore.get_partitions_by_filter(*database_and_table(database, table), condition, 1))


def hive_named_partitions_exist(conn_id: str, names: Iterable[str]) -> bool:
    """Each name is `database.table/key=value/...`, and the database may be left out."""
    with hive_metastore(conn_id) as metastore:
        for name in names:
            database, rest = name.split(".", 1) if "." in name else ("default", name)
            table, partition = rest.split("/", 1)
            if not metastore.check_for_named_partition(database, table, partition):
                return False
    return True


def metastore_row_exists(block: str, table: str, partition: str, database: str = "default") -> bool:
    """Asks the metastore's own database."""
    database, table = database_and_table(database, table)
    query = sql_text(
        "SELECT 1 FROM PARTITIONS p JOIN TBLS t ON t.TBL_ID = p.TBL_ID JOIN DBS d ON d.DB_ID = t.DB_ID "
        "WHERE d.NAME = :db AND t.TBL_NAME = :tbl AND p.PART_NAME = :part"
    )
    return first_row(block, query, {"db": database, "tbl": table, "part": partition}) is not None
