"""FTP and FTPS through a saved connection."""

import ftplib
import ssl

from advisor.runtime.connections import load_connection


def ftp_file_exists(conn_id: str, path: str, *, secure: bool = False) -> bool:
    """True if the server gives a modification time. Reply 550 is "not yet", and any other error raises."""
    saved = load_connection(conn_id)
    with ftplib.FTP_TLS(context=ssl.create_default_context()) if secure else ftplib.FTP() as server:
        server.encoding = saved.extra_dejson.get("encoding") or "utf-8"
        server.connect(saved.host or "", saved.port or 21, timeout=60)
        if saved.login:
            server.login(saved.login, saved.password or "")
        try:
            server.sendcmd(f"MDTM {path}")
        except ftplib.error_perm as error:
            if str(error).startswith("550"):
                return False
            raise
    return True
