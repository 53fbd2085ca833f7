"""What generated code assumes of outside services, against their own clients and scripted replies."""

import json
from types import SimpleNamespace
from urllib.parse import parse_qsl

import boto3
import pytest
import requests
from botocore.config import Config
from botocore.exceptions import ClientError
from google.auth.credentials import AnonymousCredentials
from google.cloud.storage import Client as StorageClient

from advisor.runtime import azure_blobs, redis_keys, states_aws, states_google
from advisor.runtime.connections import Connection
from advisor.runtime.databricks_sql import warehouse_path
from advisor.runtime.dynamodb import dynamodb_value_is
from advisor.runtime.standins.hook_gcs import GCSHook
from tests.services.loopback import HOST, OFFLINE
from tests.services.web import Reply


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    for name, value in OFFLINE.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def host(web, monkeypatch):
    """The scripted server, for code that insists on HTTPS."""
    send = requests.adapters.HTTPAdapter.send

    def send_plainly(adapter, request, **options):
        request.url = request.url.replace("https://", "http://")
        return send(adapter, request, **options)

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", send_plainly)
    return web.url.removeprefix("http://")


def aws(service, web):
    once = Config(retries={"total_max_attempts": 1}, inject_host_prefix=False)
    return boto3.Session().client(service, endpoint_url=web.url, config=once)


def refusal(code):
    return Reply(400, {"__type": code, "message": "Refused"})


def saved(monkeypatch, module, **fields):
    monkeypatch.setattr(module, "load_connection", lambda conn_id: Connection(conn_id, **fields))


def test_a_command_is_judged_on_every_page_of_its_instances(web):
    first = {"CommandInvocations": [{"Status": "Success"}] * 50, "NextToken": "more"}
    web.reply("/", Reply(body=first), Reply(body={"CommandInvocations": [{"Status": "InProgress"}]}))

    assert states_aws.command_states(aws("ssm", web), "c" * 36) == [*["Success"] * 50, "InProgress"]


@pytest.mark.parametrize("total", [3, 100, 250])
def test_the_last_mwaa_run_is_found_past_the_first_page(web, total):
    def page(request):
        offset = json.loads(request.body)["QueryParameters"].get("offset", 0)
        runs = [{"dag_run_id": f"run-{number}"} for number in range(total)][offset : offset + 100]
        return Reply(body={"RestApiResponse": {"dag_runs": runs, "total_entries": total}})

    web.reply("/restapi/analytics", page)

    assert states_aws.mwaa_last_run(aws("mwaa", web), "analytics", "/dags/orders/dagRuns") == f"run-{total - 1}"


@pytest.mark.parametrize(("code", "tries"), [("ThrottlingException", 9), ("AccessDeniedException", 1)])
def test_only_throttling_is_tried_again_and_not_for_ever(web, monkeypatch, code, tries):
    monkeypatch.setattr(states_aws, "time", SimpleNamespace(sleep=lambda _: None))
    web.reply("/", refusal(code))
    glue = aws("glue", web)

    with pytest.raises(ClientError, match=code):
        states_aws.despite_throttling(lambda: glue.get_job_run(JobName="clean", RunId="1"))
    assert len(web.requests) == tries


@pytest.mark.parametrize(
    "code", ["ProvisionedThroughputExceededException", "RequestLimitExceeded", "ThrottlingException"]
)
def test_each_way_that_dynamodb_throttles_is_not_yet(web, code):
    web.reply("/", refusal(code))

    assert not dynamodb_value_is(aws("dynamodb", web), "loads", {"day": "monday"}, "status", "done")


@pytest.mark.parametrize("status", [429, 502])
def test_google_is_asked_again_after_a_rate_limit_or_an_outage(web, host, monkeypatch, status):
    identity = {"project": "test", "credentials": AnonymousCredentials()}
    monkeypatch.setattr(states_google, "gcp_identity", lambda *_: identity)
    web.reply("/job", status, Reply(body={"state": "DONE"}))

    assert states_google.GoogleApi("google").get(f"https://{host}/job") == {"state": "DONE"}


def test_the_storage_hook_lists_past_max_results(web, monkeypatch):
    client = StorageClient("test", AnonymousCredentials(), client_options={"api_endpoint": web.url})
    monkeypatch.setattr(GCSHook, "get_conn", lambda _: client)
    pages = {"items": [{"name": "a"}], "nextPageToken": "more"}, {"items": [{"name": "b"}]}
    web.reply("/storage/v1/b/landing/o", *(Reply(body=page) for page in pages))

    assert GCSHook().list("landing", max_results=1) == ["a", "b"]


def test_a_warehouse_is_found_past_a_rate_limit_and_the_first_page(web, host):
    first = {"warehouses": [{"name": "Starting"}], "next_page_token": "more"}
    second = {"warehouses": [{"name": "Reports", "odbc_params": {"path": "/sql/2"}}]}
    web.reply("/api/2.0/sql/warehouses", 429, Reply(body=first), Reply(body=second))

    assert warehouse_path(host, "testing", "Reports") == "/sql/2"
    assert dict(parse_qsl(web.requests[-1].query)) == {"page_token": "more"}


def test_a_warehouse_that_is_not_listed_is_named(web, host):
    web.reply("/api/2.0/sql/warehouses", Reply(body={}))

    with pytest.raises(LookupError, match="no SQL warehouse named Reports"):
        warehouse_path(host, "testing", "Reports")


@pytest.mark.parametrize("way", ["connection_string", "sas_token"])
def test_the_extras_of_an_azure_connection_reach_its_client(web, monkeypatch, way):
    secret = {"connection_string": f"BlobEndpoint={web.url}/shop;SharedAccessSignature=sig=x", "sas_token": "sig=x"}
    saved(monkeypatch, azure_blobs, host=f"{web.url}/shop", extra_dejson={way: secret[way], "user_agent": "nightly"})

    assert not azure_blobs.wasb_blob_exists(azure_blobs.wasb_client("wasb"), "landing", "day.csv")
    assert "nightly" in web.requests[0].headers["user-agent"]


def test_a_redis_cluster_is_given_its_other_nodes(monkeypatch):
    extras = {"cluster": True, "startup_nodes": f"{HOST}:7001, {HOST}"}
    saved(monkeypatch, redis_keys, host=HOST, port=7000, extra_dejson=extras)
    monkeypatch.setattr(redis_keys, "RedisCluster", SimpleNamespace)

    assert [node.name for node in redis_keys.redis_client("cache").startup_nodes] == [f"{HOST}:7001", f"{HOST}:6379"]
