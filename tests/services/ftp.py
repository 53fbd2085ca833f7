"""An FTP server over a temporary folder, which also speaks TLS."""

import ipaddress
import logging
import threading
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import TLS_FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

from tests.services.disk import Folder
from tests.services.loopback import HOST

LOGIN, PASSWORD = "courier", "testing"


class Ftp(Folder):
    port: int
    certificate: Path  # for SSL_CERT_FILE

    def connection(self, password=PASSWORD):
        """As the JSON form of AIRFLOW_CONN_<ID>."""
        return {"conn_type": "ftp", "host": HOST, "port": self.port, "login": LOGIN, "password": password}


def _self_signed():
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, HOST)])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, datetime(2020, 1, 1), datetime(2120, 1, 1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(HOST))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem) + private


@contextmanager
def ftp_server():
    logging.getLogger("pyftpdlib").addHandler(logging.NullHandler())
    with TemporaryDirectory() as root:
        ftp, users, stopped = Ftp(Path(root, "ftp")), DummyAuthorizer(), threading.Event()
        ftp.certificate = Path(root, "server.pem")
        ftp.certificate.write_bytes(_self_signed())
        users.add_user(LOGIN, PASSWORD, str(ftp.path))
        settings = {"authorizer": users, "certfile": str(ftp.certificate), "auth_failed_timeout": 0.01}
        server = FTPServer((HOST, 0), type("Handler", (TLS_FTPHandler,), settings), ioloop=IOLoop())
        ftp.port = server.address[1]

        def serve():
            while not stopped.is_set():
                server.ioloop.loop(timeout=0.1, blocking=False)
            server.close_all()

        threading.Thread(target=serve, daemon=True).start()
        try:
            yield ftp
        finally:
            stopped.set()
