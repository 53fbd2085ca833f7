"""Tables, partitions and routines in BigQuery."""

from collections.abc import Sequence
from typing import Any

from google.api_core.exceptions import NotFound
from google.cloud.bigquery import Client as BigQueryClient

from advisor.runtime.google import gcp_identity


def bigquery_client(block: str, project: str | None, impersonation_chain: str | Sequence[str] | None = None) -> Any:
    identity = gcp_identity(block, impersonation_chain)
    return BigQueryClient(project or identity["project"], identity["credentials"])


def bigquery_table_exists(client: Any, dataset: str, table: str) -> bool:
    try:
        client.get_table(f"{client.project}.{dataset}.{table}", timeout=60)
    except NotFound:
        return False
    return True


def bigquery_partition_exists(client: Any, dataset: str, table: str, partition_id: str) -> bool:
    """The id is matched as text, so a day is 20240310. A missing table is "not yet"."""
    try:
        return partition_id in client.list_partitions(f"{client.project}.{dataset}.{table}", timeout=60)
    except NotFound:
        return False


def bigquery_routine_exists(client: Any, dataset: str, routine: str) -> bool:
    try:
        client.get_routine(f"{client.project}.{dataset}.{routine}", timeout=60)
    except NotFound:
        return False
    return True


def bigquery_buffer_is_empty(client: Any, dataset: str, table: str) -> bool:
    return client.get_table(f"{client.project}.{dataset}.{table}", timeout=60).streaming_buffer is None
