"""A Hive metastore that speaks Thrift and knows a list of partitions."""

import re
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer

from hmsclient.genthrift.hive_metastore import ThriftHiveMetastore, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport, TTransportException

from tests.services.loopback import HOST, serving


class Metastore:
    port: int

    def reset(self):
        self.tables = {("sales", "orders"): []}  # partition names, as "ds=2024-03-10"

    def connection(self):
        """As the JSON form of AIRFLOW_CONN_<ID>."""
        return {"conn_type": "hive_metastore", "host": HOST, "port": self.port}

    def get_partitions_by_filter(self, database, table, condition, most):
        if (database, table) not in self.tables:
            raise ttypes.NoSuchObjectException(table)
        wanted = {f"{key}={value}" for key, value in re.findall(r"(\w+)='([^']*)'", condition)}
        return [ttypes.Partition([name]) for name in self.tables[database, table] if wanted <= set(name.split("/"))]

    def get_partition_by_name(self, database, table, name):
        if name not in self.tables.get((database, table), ()):
            raise ttypes.NoSuchObjectException(name)
        return ttypes.Partition([name])


class _Handler(StreamRequestHandler):
    def handle(self):
        line = TSocket()
        line.setHandle(self.request)
        protocol = TBinaryProtocol(TBufferedTransport(line))
        with suppress(TTransportException):
            while True:
                self.server.processor.process(protocol, protocol)


@contextmanager
def hive_server():
    metastore, server = Metastore(), ThreadingTCPServer((HOST, 0), _Handler)
    server.daemon_threads, server.processor = True, ThriftHiveMetastore.Processor(metastore)
    metastore.port = server.server_address[1]
    with serving(server):
        yield metastore
