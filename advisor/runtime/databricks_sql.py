"""Queries in a Databricks SQL warehouse, through a saved connection."""

from collections.abc import Callable, Mapping
from typing import Any

import requests
from databricks import sql as databricks_sql

from advisor.runtime.connections import load_connection
from advisor.runtime.web import patient_session


def warehouse_path(host: str, token: str, name: str | None) -> str:
    url = f"https://{host}/api/2.0/sql/warehouses"
    page: dict[str, Any] = {}
    with patient_session(requests.Session()) as session:
        session.headers["Authorization"] = f"Bearer {token}"
        while True:
            reply = session.get(url, params={"page_token": page.get("next_page_token")}, timeout=60)
            reply.raise_for_status()
            page = reply.json()
            for each in page.get("warehouses", []):
                if each["name"] == name:
                    return str(each["odbc_params"]["path"])
            if not page.get("next_page_token"):
                raise LookupError(f"The token can see no SQL warehouse named {name}")


def databricks_connect(
    conn_id: str, *, http_path: str | None = None, warehouse: str | None = None, schema: str = "default", **options: Any
) -> Any:
    saved = load_connection(conn_id)
    extras = saved.extra_dejson
    host = (extras.get("host") or saved.host or "").split("://")[-1].partition("/")[0]
    if not (token := extras.get("token") or (None if saved.login else saved.password)):
        raise ValueError(f"The connection {conn_id} holds no access token")
    options.setdefault("session_configuration", extras.get("session_configuration"))
    path = http_path or warehouse_path(host, token, warehouse)
    return databricks_sql.connect(host, path, token, schema=schema, **options)


def databricks_has_rows(
    connection: Any, query: str, handler: Callable[[Any], Any] = lambda cursor: cursor.fetchone() is not None
) -> bool:
    """Any row counts, whatever it holds: `SELECT COUNT(*)` always passes."""
    with connection, connection.cursor() as cursor:
        cursor.execute(query)
        return bool(handler(cursor))


def databricks_partition_found(connection: Any, table: str, partitions: Mapping[str, Any], operator: str = "=") -> bool:
    """As on Airflow, a partition that is not there is an error, and so uses up a retry."""
    tests: list[str] = []
    values: list[Any] = []
    for column, wanted in partitions.items():
        many = isinstance(wanted, list)
        tests.append(f"{column} IN ({', '.join('?' * len(wanted))})" if many else f"{column} {operator} ?")
        values += wanted if many else [wanted]
    with connection, connection.cursor() as cursor:
        cursor.execute(f"DESCRIBE DETAIL {table}")
        columns = list(cursor.fetchone()[7])
        if not partitions or set(partitions) - set(columns):
            raise ValueError(f"{table} is partitioned by {columns}, not by {list(partitions)}")
        cursor.execute(f"SELECT 1 FROM {table} WHERE {' AND '.join(tests)} LIMIT 1", values)
        if cursor.fetchone() is None:
            raise LookupError(f"{table} has no partition {partitions}")
    return True
