"""Save the Prefect blocks that the flows load, from your Airflow connections.

    python create_blocks.py                     # from AIRFLOW_CONN_<ID>, as a URI or as JSON
    python create_blocks.py connections.json    # from `airflow connections export connections.json`

Running it again updates the blocks.
"""

import json
import os
import re
import sys
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import yaml
from prefect.blocks.system import Secret

# (kind of block, connection id). An empty id is one that a flow works out as it runs.
CONNECTIONS: list[tuple[str, str]] = []
# Secrets that were written into a DAG. Each is read from SECRET_<NAME>.
SECRETS: list[str] = []

SQL_DRIVERS = {
    "postgres": "postgresql+psycopg2",
    "redshift": "postgresql+psycopg2",
    "mysql": "mysql+pymysql",
    "mssql": "mssql+pymssql",
    "oracle": "oracle+oracledb",
    "snowflake": "snowflake",
    "sqlite": "sqlite",
    "trino": "trino",
}
TYPES = {"aws": ["aws", "s3", "emr"], "gcp": ["google_cloud_platform", "gcpbigquery"], "sql": list(SQL_DRIVERS)}
# Airflow needed no saved connection for these.
STOCK: dict[str, dict[str, Any]] = {
    "AWS_DEFAULT": {"conn_type": "aws"},
    "GOOGLE_CLOUD_DEFAULT": {"conn_type": "google_cloud_platform"},
    "FS_DEFAULT": {"conn_type": "fs", "extra": {"path": "/"}},
}
Connection = dict[str, Any]


def from_uri(uri: str) -> Connection:
    conn_type, _, rest = uri.partition("://")
    protocol = re.match(r"(\w+)://(.*)", rest)
    url = urlsplit(f"//{protocol[2] if protocol else rest}")
    host = unquote(re.sub(r":\d*$", "", url.netloc.rpartition("@")[2]))
    query = dict(parse_qsl(url.query, keep_blank_values=True))
    return {
        "conn_type": conn_type.replace("-", "_"),
        "host": f"{protocol[1]}://{host}" if protocol else host,
        "schema": unquote(url.path[1:]),
        "login": unquote(url.username or ""),
        "password": unquote(url.password or ""),
        "port": url.port,
        "extra": query.get("__extra__", query),
    }


def normalised(saved: str | Connection) -> Connection:
    if isinstance(saved, str):
        saved = json.loads(saved) if saved.lstrip().startswith("{") else from_uri(saved)
    assert isinstance(saved, dict)
    extra = saved.get("extra") or saved.get("extra_dejson") or {}
    extra = json.loads(extra) if isinstance(extra, str) else extra
    return {
        **{name: saved.get(name) or None for name in ("host", "schema", "login", "password")},
        "conn_type": (saved.get("conn_type") or "").replace("postgresql", "postgres"),
        "port": int(saved["port"]) if saved.get("port") else None,
        "extra_dejson": {re.sub(r"^extra__\w+?__", "", key): value for key, value in extra.items()},
    }


def known_connections(files: list[str]) -> dict[str, Any]:
    """By upper-case id. As on Airflow, the environment wins."""
    found: dict[str, Any] = {}
    for path in map(Path, files):
        text = path.read_text(encoding="utf-8-sig")
        lines = (line.split("=", 1) for line in text.splitlines() if "=" in line)
        saved = dict(lines) if path.name.endswith(".env") else yaml.safe_load(text)
        found |= {conn_id.upper(): value for conn_id, value in saved.items()}
    prefix = "AIRFLOW_CONN_"
    return found | {name.removeprefix(prefix): value for name, value in os.environ.items() if name.startswith(prefix)}


def aws_block(connection: Connection) -> Any:
    from prefect_aws import AwsCredentials

    extra = connection["extra_dejson"]
    verify = extra.get("verify")
    client = {"endpoint_url": extra.get("endpoint_url"), "config": extra.get("config_kwargs")}
    client["verify" if verify in (None, True, False, "true", "false", "True", "False") else "verify_cert_path"] = verify
    return AwsCredentials.model_validate(
        {
            "aws_access_key_id": connection["login"] or extra.get("aws_access_key_id"),
            "aws_secret_access_key": connection["password"] or extra.get("aws_secret_access_key"),
            **{name: extra.get(name) for name in ("aws_session_token", "profile_name", "region_name")},
            "assume_role_arn": extra.get("role_arn"),
            "assume_role_kwargs": extra.get("assume_role_kwargs", {}),
            "aws_client_parameters": {name: value for name, value in client.items() if value is not None},
        }
    )


def gcp_block(connection: Connection) -> Any:
    from prefect_gcp import GcpCredentials

    extra = connection["extra_dejson"]
    if unsupported := [
        name for name in ("key_secret_name", "credential_config_file", "impersonation_chain") if extra.get(name)
    ]:
        raise ValueError(f"a GcpCredentials block has no `{unsupported[0]}`: make this block by hand")
    return GcpCredentials(
        service_account_info=extra.get("keyfile_dict") or None,
        service_account_file=extra.get("key_path") or None,
        project=extra.get("project") or None,
    )


def sql_block(connection: Connection) -> Any:
    from prefect_sqlalchemy import SqlAlchemyConnector

    kind, host, database = connection["conn_type"], connection["host"], connection["schema"]
    if kind not in SQL_DRIVERS:
        raise ValueError(f"add SQLAlchemy's driver for {kind!r} to SQL_DRIVERS")
    if kind == "sqlite":
        return SqlAlchemyConnector(connection_info=f"sqlite:///{host or '/' + (database or '')}")
    airflows_own = ("cursor", "iam", "redshift", "aws_conn_id", "cluster-identifier", "sqlalchemy_scheme")
    query = {name: str(value) for name, value in connection["extra_dejson"].items() if name not in airflows_own}
    if kind == "snowflake":
        host = ".".join(filter(None, [query.pop("account", host), query.pop("region", None)]))
        database = "/".join(filter(None, [query.pop("database", None), database]))
    # In parts, so that the password is stored as a secret field.
    parts = {"driver": SQL_DRIVERS[kind], "host": host, "port": connection["port"], "database": database or ""}
    login = {"username": connection["login"], "password": connection["password"], "query": query or None}
    return SqlAlchemyConnector.model_validate({"connection_info": parts | login})


def secret_block(value: Any) -> Any:
    return Secret(value=value)


def block_for(kind: str, conn_id: str, connection: Connection) -> Any:
    if kind == "connection":
        return secret_block({"conn_id": conn_id, **connection})
    return {"aws": aws_block, "gcp": gcp_block, "sql": sql_block}[kind](connection)


def block_name(conn_id: str) -> str:
    """The name that the flows load."""
    return re.sub(r"[^a-z0-9]", "-", conn_id.lower())


def main(files: list[str]) -> list[str]:
    """Saves all that it can, and returns what it could not."""
    saved, problems = STOCK | known_connections(files), []
    wanted = {(kind, conn_id) for kind, conn_id in CONNECTIONS if conn_id}
    for kind in {kind for kind, conn_id in CONNECTIONS if not conn_id}:
        fitting = (name for name in saved if kind not in TYPES or normalised(saved[name])["conn_type"] in TYPES[kind])
        wanted |= {(kind, name.lower()) for name in fitting}
    owners: dict[tuple[str, str], str] = {}
    for kind, conn_id in sorted(wanted):
        name = block_name(conn_id)
        try:
            if (owner := owners.setdefault((kind, name), conn_id)).upper() != conn_id.upper():
                raise ValueError(f"its block name, {name}, is taken by {owner}: rename one of them")
            if conn_id.upper() not in saved:
                raise ValueError(f"set AIRFLOW_CONN_{conn_id.upper()}, or pass an export file that holds it")
            block_for(kind, conn_id, normalised(saved[conn_id.upper()])).save(name, overwrite=True)
            print(f"Saved {name}")
        except Exception as error:
            problems.append(f"{conn_id}: {error}")
    for name in SECRETS:
        if value := os.environ.get(variable := f"SECRET_{name.upper().replace('-', '_')}"):
            secret_block(value).save(name, overwrite=True)
            print(f"Saved {name}")
        else:
            problems.append(f"{name}: set {variable}")
    return problems


if __name__ == "__main__":
    sys.exit("\n".join(main(sys.argv[1:])) or 0)
