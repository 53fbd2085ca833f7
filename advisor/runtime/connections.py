"""Airflow connections that have no block type of their own are kept whole in a Secret block."""

import json
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote as url_quote
from urllib.parse import urlencode

from prefect.blocks.system import Secret


def block_name(conn_id: str) -> str:
    """Prefect allows only lower-case letters, digits and dashes."""
    return re.sub(r"[^a-z0-9]", "-", conn_id.lower())


@dataclass
class Connection:
    conn_id: str
    conn_type: str | None = None
    host: str | None = None
    schema: str | None = None
    login: str | None = None
    password: str | None = field(default=None, repr=False)
    port: int | None = None
    extra_dejson: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def extra(self) -> str | None:
        return json.dumps(self.extra_dejson) if self.extra_dejson else None

    def get_uri(self) -> str:
        """In Airflow's own form, whose scheme is the connection's type."""
        protocol, separator, host = (self.host or "").rpartition("://")
        login, password, host, schema = (
            url_quote(part or "", safe="") for part in (self.login, self.password, host, self.schema)
        )
        who = f"{login}:{password}@" if password else f"{login}@" if login else ""
        uri = f"{(self.conn_type or '').replace('_', '-')}://{protocol}{separator}{who}{host}"
        uri += (f":{self.port}" if self.port else "") + (f"/{schema}" if schema else "")
        plain = all(isinstance(value, str) for value in self.extra_dejson.values())
        query = urlencode(self.extra_dejson if plain else {"__extra__": self.extra})
        return f"{uri}{'' if schema else '/'}?{query}" if query else uri

    def get_password(self) -> str | None:
        return self.password

    def get_extra(self) -> str | None:
        return self.extra


def load_connection(conn_id: str) -> Connection:
    """The connection that create_blocks.py saved."""
    block: Any = Secret.load(block_name(conn_id))
    return Connection(**block.get())


def extra_is_on(saved: Connection, name: str, default: bool = False) -> bool:
    """A switch among the extras, which a connection URI holds as text."""
    return str(saved.extra_dejson.get(name, default)).lower() in ("true", "1", "yes")
