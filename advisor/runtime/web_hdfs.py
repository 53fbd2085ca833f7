"""HDFS over HTTP, through a saved connection."""

from typing import Any

import requests
from hdfs import HdfsError, InsecureClient

from advisor.runtime.connections import extra_is_on, load_connection


def webhdfs_client(conn_id: str) -> Any:
    """A client of the first of the connection's name nodes that is active."""
    saved, session = load_connection(conn_id), requests.Session()
    extras, errors = saved.extra_dejson, []
    session.auth = (saved.login or "", saved.password) if saved.password else None
    session.verify = extras.get("verify", False)  # Airflow's default: set `verify` in the connection
    session.cert = (extras["cert"], extras["key"]) if extras.get("key") else extras.get("cert")
    session.cookies.update(extras.get("cookies") or {})
    session.headers.update(extras.get("headers") or {})
    scheme = "https" if extra_is_on(saved, "use_ssl") else "http"
    for host in (saved.host or "").split(","):
        url = f"{scheme}://{host}:{saved.port}/{saved.schema or ''}"
        client = InsecureClient(url, user=saved.login, session=session, timeout=60)
        try:
            client.status("/")
            return client
        except (HdfsError, requests.ConnectionError) as error:
            errors.append(f"{host}: {error}")
    raise ConnectionError(f"No name node answers. {'; '.join(errors)}")
