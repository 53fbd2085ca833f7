"""The state of a DAG that still runs on Airflow, through its REST API."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any
from urllib.parse import quote

from advisor.runtime.connections import load_connection
from advisor.runtime.dates import in_utc
from advisor.runtime.upstream import states_pass
from advisor.runtime.web import http_request


def airflow_listing(conn_id: str, api: int, path: str, field: str, **query: str) -> Iterator[dict[str, Any]]:
    """Version 1 takes the connection's login as it is. Version 2 trades it for a token."""
    connection, offset = load_connection(conn_id), 0
    token = None if connection.login else connection.password
    if api == 2 and connection.login:
        login = {"username": connection.login, "password": connection.password}
        token = http_request(conn_id, "auth/token", method="POST", json=login).json()["access_token"]
    bearer: dict[str, Any] = {"headers": {"Authorization": f"Bearer {token}"}, "auth_type": lambda *_: None}
    while page := http_request(
        conn_id, f"api/v{api}/{path}", data=query | {"offset": offset}, **(bearer if token else {})
    ).json()[field]:
        yield from page
        offset += len(page)


def airflow_dag_done(
    conn_id: str,
    dag_id: str,
    dates: datetime | list[datetime],
    *,
    api: int,
    tasks: Sequence[str] | None = None,
    group: str | None = None,
    **state_lists: Any,
) -> bool:
    """Whether the DAG, or its tasks, reached an allowed state for every one of these dates."""
    states: list[str | None] = []
    runs, date_field = f"dags/{quote(dag_id, safe='')}/dagRuns", "execution_date" if api == 1 else "logical_date"
    wanted = [in_utc(date).isoformat() for date in (dates if isinstance(dates, list) else [dates])]
    for date in wanted:
        exactly = {f"{date_field}_gte": date, f"{date_field}_lte": date}
        run = next(airflow_listing(conn_id, api, runs, "dag_runs", **exactly), None)
        if run is None or not (tasks or group):
            states.append(run["state"] if run else None)
            continue
        path = f"{runs}/{quote(run['dag_run_id'], safe='')}/taskInstances"
        found = list(airflow_listing(conn_id, api, path, "task_instances"))
        names = tasks or {each["task_id"] for each in found if each["task_id"].startswith(f"{group}.")} or [""]
        for name in names:
            states += [each["state"] for each in found if each["task_id"] == name] or [None]
    return states_pass(f"{dag_id} on Airflow for {', '.join(wanted)}", states, **state_lists)
