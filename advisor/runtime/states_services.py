"""Jobs in services that are reached through a saved connection."""

from typing import Any
from urllib.parse import urljoin

import requests
from azure.identity import ClientSecretCredential
from azure.mgmt.datafactory import DataFactoryManagementClient

from advisor.runtime.azure_blobs import own_azure_identity
from advisor.runtime.connections import load_connection

DBT_STATUSES = {1: "Queued", 2: "Starting", 3: "Running", 10: "Success", 20: "Error", 30: "Cancelled"}


def json_from(url: str, method: str = "GET", timeout: float | None = None, **request: Any) -> Any:
    response = requests.request(method, url, timeout=float(timeout or 120), **request)
    response.raise_for_status()
    return response.json()


def airbyte_job(conn_id: str, job_id: int | str) -> Any:
    """The connection's host is the API's URL, and its schema the path that gives out tokens."""
    connection, headers = load_connection(conn_id), {}
    server = (connection.host or "https://api.airbyte.com/v1").rstrip("/")
    proxies, timeout = (connection.extra_dejson.get(name) for name in ("proxies", "timeout"))
    options: Any = {"timeout": timeout, "proxies": {"all": proxies} if isinstance(proxies, str) else proxies}
    if connection.login and connection.password:
        form = {"grant_type": "client_credentials", "client_id": connection.login, "client_secret": connection.password}
        token = json_from(urljoin(server, connection.schema or "v1/applications/token"), "POST", data=form, **options)
        headers["Authorization"] = f"Bearer {token['access_token']}"
    return json_from(f"{server}/jobs/{job_id}", headers=headers, **options)


def dbt_cloud_run(conn_id: str, run_id: int | str, account_id: int | str | None = None) -> Any:
    """The connection's login is the usual account, and its password the API token."""
    connection = load_connection(conn_id)
    accounts = f"https://{connection.host or 'cloud.getdbt.com'}/api/v2/accounts"
    found = json_from(
        f"{accounts}/{account_id or connection.login}/runs/{run_id}/",
        headers={"Authorization": f"Token {connection.password}"},
        proxies=connection.extra_dejson.get("proxies"),
    )["data"]
    return found | {"status": DBT_STATUSES.get(found["status"], found["status"])}


def dataprep_status(conn_id: str, job_group_id: int | str) -> Any:
    extras = load_connection(conn_id).extra_dejson
    server = extras.get("base_url") or "https://api.clouddataprep.com"
    url = urljoin(server, f"/v4/jobGroups/{int(job_group_id)}/status")
    return json_from(url, headers={"Authorization": f"Bearer {extras.get('token')}"})


def data_factory_run(conn_id: str, run_id: str, resource_group: str | None = None, factory: str | None = None) -> Any:
    connection = load_connection(conn_id)
    extras = connection.extra_dejson
    if connection.login and connection.password:
        credential: Any = ClientSecretCredential(extras["tenantId"], connection.login, connection.password)
    else:
        credential = own_azure_identity(extras)
    with DataFactoryManagementClient(credential, extras["subscriptionId"]) as api:
        resource_group, factory = resource_group or extras["resource_group_name"], factory or extras["factory_name"]
        return api.pipeline_runs.get(resource_group, factory, run_id).as_dict()
