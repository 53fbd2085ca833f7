"""Redis through a saved connection."""

from typing import Any

from redis import Redis, RedisCluster
from redis.cluster import ClusterNode

from advisor.runtime.connections import extra_is_on, load_connection


def redis_client(conn_id: str) -> Any:
    saved = load_connection(conn_id)
    options = {name: value for name, value in saved.extra_dejson.items() if name.startswith("ssl_")}
    options |= {
        "host": saved.host,
        "port": saved.port or 6379,
        "username": saved.login,
        "password": None if str(saved.password).lower() in ("none", "false") else saved.password,
        "ssl": extra_is_on(saved, "ssl"),
        "socket_timeout": 60,
    }
    if extra_is_on(saved, "cluster"):
        listed = (each.strip().partition(":") for each in (saved.extra_dejson.get("startup_nodes") or "").split(","))
        node: Any = ClusterNode
        nodes = [node(host, int(port or 6379)) for host, _, port in listed if host]
        return RedisCluster(startup_nodes=nodes, **options)
    return Redis(db=saved.extra_dejson.get("db") or 0, **options)


def redis_key_exists(conn_id: str, key: str) -> bool:
    with redis_client(conn_id) as client:
        return bool(client.exists(key))
