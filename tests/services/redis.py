"""Redis as fakeredis plays it, over TCP."""

from contextlib import contextmanager

from fakeredis import TcpFakeServer
from redis import Redis

from tests.services.loopback import HOST, serving


class Cache:
    def __init__(self, port):
        self.port = port

    def put(self, key, db=0):
        with Redis(HOST, self.port, db) as client:
            client.set(key, "data")

    def reset(self):
        with Redis(HOST, self.port) as client:
            client.flushall()

    def connection(self, **extra):
        """As the JSON form of AIRFLOW_CONN_<ID>."""
        return {"conn_type": "redis", "host": HOST, "port": self.port, "extra": extra}


@contextmanager
def redis_server():
    server = TcpFakeServer((HOST, 0))
    server.daemon_threads = True
    with serving(server):
        yield Cache(server.server_address[1])
