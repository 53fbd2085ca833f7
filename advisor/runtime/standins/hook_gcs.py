"""The common uses of the Cloud Storage hook."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from advisor.runtime.connections import block_name
from advisor.runtime.google import gcs_client, gcs_client_as
from advisor.runtime.standins.hook_base import BaseHook


class GCSHook(BaseHook):
    """Cloud Storage, through a GcpCredentials block."""

    def __init__(
        self,
        gcp_conn_id: str = "google_cloud_default",
        delegate_to: None = None,
        impersonation_chain: str | Sequence[str] | None = None,
        google_cloud_storage_conn_id: str | None = None,
    ) -> None:
        self.gcp_conn_id, self.impersonation_chain = google_cloud_storage_conn_id or gcp_conn_id, impersonation_chain

    def get_conn(self) -> Any:
        block = block_name(self.gcp_conn_id)
        return gcs_client_as(block, self.impersonation_chain) if self.impersonation_chain else gcs_client(block)

    def exists(self, bucket_name: str, object_name: str) -> bool:
        return bool(self.get_conn().bucket(bucket_name).blob(object_name).exists())

    def existing_blob(self, bucket_name: str, object_name: str) -> Any:
        if (blob := self.get_conn().bucket(bucket_name).get_blob(object_name)) is None:
            raise ValueError(f"There is no gs://{bucket_name}/{object_name}")
        return blob

    def get_size(self, bucket_name: str, object_name: str) -> Any:
        return self.existing_blob(bucket_name, object_name).size

    def get_blob_update_time(self, bucket_name: str, object_name: str) -> Any:
        return self.existing_blob(bucket_name, object_name).updated

    def is_updated_after(self, bucket_name: str, object_name: str, ts: datetime) -> bool:
        updated = self.get_blob_update_time(bucket_name, object_name)
        return bool(updated and updated > (ts if ts.tzinfo else ts.replace(tzinfo=UTC)))

    def download(self, bucket_name: str, object_name: str, filename: str | None = None) -> Any:
        blob = self.get_conn().bucket(bucket_name).blob(object_name)
        if not filename:
            return blob.download_as_bytes()
        blob.download_to_filename(filename)
        return filename

    def list(
        self,
        bucket_name: str,
        versions: bool | None = None,
        max_results: int | None = None,
        prefix: str | Sequence[str] | None = None,
        delimiter: str | None = None,
        match_glob: str | None = None,
    ) -> Any:
        """As on Airflow, `max_results` sizes the pages, and folders hide the files."""
        bucket, names = self.get_conn().bucket(bucket_name), []
        for each in [prefix] if prefix is None or isinstance(prefix, str) else prefix:
            filters = {"prefix": each, "delimiter": None if match_glob else delimiter, "match_glob": match_glob}
            blobs = bucket.list_blobs(page_size=max_results, versions=versions, **filters)
            found = [blob.name for blob in blobs]
            names += [*blobs.prefixes] or found
        return names
