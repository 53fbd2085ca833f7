"""Google Cloud clients, and objects in Cloud Storage."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from google.auth import impersonated_credentials
from google.cloud.storage import Client as StorageClient
from prefect_gcp import GcpCredentials


def gcs_client(block: str) -> Any:
    credentials: Any = GcpCredentials.load(block)
    return credentials.get_cloud_storage_client()


def gcp_identity(block: str, impersonation_chain: str | Sequence[str] | None = None) -> dict[str, Any]:
    """A client's credentials and project, acting as the last account of the chain."""
    saved: Any = GcpCredentials.load(block)
    credentials = saved.get_credentials_from_service_account()
    if impersonation_chain:
        chain = impersonation_chain.split(",") if isinstance(impersonation_chain, str) else impersonation_chain
        *delegates, account = [name.strip() for name in chain]
        impersonate: Any = impersonated_credentials.Credentials
        credentials = impersonate(credentials, account, ["https://www.googleapis.com/auth/cloud-platform"], delegates)
    return {"credentials": credentials, "project": saved.project}


def gcs_client_as(block: str, impersonation_chain: str | Sequence[str] | None) -> Any:
    return StorageClient(**gcp_identity(block, impersonation_chain))


def gcs_object_exists(gcs: Any, bucket: str, name: str, **options: Any) -> bool:
    return bool(gcs.bucket(bucket).blob(name).exists(**options))


def gcs_glob_exists(gcs: Any, bucket: str, pattern: str) -> bool:
    return any(True for _ in gcs.list_blobs(bucket, match_glob=pattern))


def gcs_names(gcs: Any, bucket: str, prefix: str | list[str] | None) -> list[str]:
    """The objects whose names start with the prefix, or with each of several."""
    starts = prefix if isinstance(prefix, list) else [prefix]
    return [blob.name for start in starts for blob in gcs.bucket(bucket).list_blobs(prefix=start)]


def gcs_updated_after(gcs: Any, bucket: str, name: str, moment: datetime) -> bool:
    """As on Airflow, an object that is not there is an error."""
    blob = gcs.bucket(bucket).get_blob(name)
    if blob is None:
        raise FileNotFoundError(f"gs://{bucket}/{name}")
    return bool(blob.updated > (moment if moment.tzinfo else moment.replace(tzinfo=UTC)))
