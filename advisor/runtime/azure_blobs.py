"""Blobs in Azure Storage, through a saved connection."""

from typing import Any
from urllib.parse import urlsplit

from azure.core.credentials import AzureSasCredential
from azure.core.exceptions import ResourceNotFoundError
from azure.identity import ClientSecretCredential, DefaultAzureCredential
from azure.storage.blob import BlobServiceClient

from advisor.runtime.connections import Connection, load_connection


def own_azure_identity(extras: dict[str, Any]) -> Any:
    """The worker's, for a connection that holds no secret."""
    names = ("managed_identity_client_id", "workload_identity_tenant_id")
    return DefaultAzureCredential(**{name: extras[name] for name in names if extras.get(name)})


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
    return own_azure_identity(extras)


def wasb_client(conn_id: str, *, public_read: bool = False) -> Any:
    """The extras are also the client's options, such as `proxies` and `connection_verify`."""
    saved = load_connection(conn_id)
    extras = saved.extra_dejson
    if text := extras.get("connection_string"):
        return BlobServiceClient.from_connection_string(text, **extras)
    token = extras.get("sas_token") or ""
    url = token.partition("?")[0] if token.startswith("https") else saved.host or ""
    url = url if "." in url else f"{saved.login}.blob.core.windows.net"
    url = url if "://" in url else f"https://{url}"
    return BlobServiceClient(url, wasb_credential(saved, public_read), **extras)


def wasb_blob_exists(wasb: Any, container: str, name: str, **options: Any) -> bool:
    try:
        wasb.get_blob_client(container, name).get_blob_properties(**options)
    except ResourceNotFoundError:
        return False
    return True


def wasb_prefix_exists(wasb: Any, container: str, prefix: str, **options: Any) -> bool:
    return any(True for _ in wasb.get_container_client(container).walk_blobs(prefix, **options))
