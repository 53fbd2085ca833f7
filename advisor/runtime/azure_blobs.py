"""Blobs in Azure Storage, through a saved connection."""

from typing import Any
from urllib.parse import urlsplit

from azure.core.credentials import AzureSasCredential
from azure.core.exceptions import ResourceNotFoundError
from azure.identity import ClientSecretCredential, DefaultAzureCredential
from azure.storage.blob import BlobServiceClient

from advisor.runtime.connections import Connection, load_connection


def wasb_credential(saved: Connection, public_read: bool) -> Any:
    """The first way to sign in that the connection offers, in Airflow's order."""
    extras = saved.extra_dejson
    if tenant := extras.get("tenant_id"):
        options = extras.get("client_secret_auth_config", {})
        return ClientSecretCredential(tenant, saved.login or "", saved.password or "", **options)
    if public_read:
        return None
    if token := extras.get("sas_token"):
        token = AzureSasCredential(urlsplit(token).query if token.startswith("https") else token)
    if secret := extras.get("shared_access_key") or token or saved.password or extras.get("account_key"):
        return secret
    identity = ("managed_identity_client_id", "workload_identity_tenant_id")
    return DefaultAzureCredential(**{name: extras[name] for name in identity if extras.get(name)})


def wasb_client(conn_id: str, *, public_read: bool = False) -> Any:
    saved = load_connection(conn_id)
    if text := saved.extra_dejson.get("connection_string"):
        return BlobServiceClient.from_connection_string(text)
    token = saved.extra_dejson.get("sas_token") or ""
    url = token.partition("?")[0] if token.startswith("https") else saved.host or ""
    url = url if "." in url else f"{saved.login}.blob.core.windows.net"
    return BlobServiceClient(url if "://" in url else f"https://{url}", wasb_credential(saved, public_read))


def wasb_blob_exists(wasb: Any, container: str, name: str, **options: Any) -> bool:
    try:
        wasb.get_blob_client(container, name).get_blob_properties(**options)
    except ResourceNotFoundError:
        return False
    return True


def wasb_prefix_exists(wasb: Any, container: str, prefix: str, **options: Any) -> bool:
    return any(True for _ in wasb.get_container_client(container).walk_blobs(prefix, **options))
