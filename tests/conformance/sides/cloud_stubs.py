"""Answers cloud clients at their last step before the network, so that the requests which they build are compared.

`replies()` maps an AWS operation, or a piece of a URL, to a body or to {"refuse": status or error code}.
"""

import importlib
import io
import json
import re
import sys
from contextlib import asynccontextmanager
from datetime import datetime
from types import SimpleNamespace
from unittest import mock
from urllib.parse import parse_qsl, unquote, urlsplit

# Calls that only one side makes, for Airflow's links and logs.
FOR_SHOW = "for show"
AWS_HOOK = "airflow.providers.amazon.aws.hooks.base_aws.AwsGenericHook"


class Stubs:
    def __init__(self, side, patch, record, replies):
        self.side, self.patch, self.replies = side, patch, replies
        self._record, self._seen = record, set()

    def answer(self, key, request):
        """Airflow repeats some requests within one check, so each distinct one is recorded once."""
        body = next((body for part, body in self.replies().items() if part in key), {"refuse": 404})
        if request not in self._seen and not (isinstance(body, dict) and FOR_SHOW in body):
            self._seen.add(request)
            self._record(request)
        return body

    def aws(self):
        def make_request(client, operation, request, context):
            sent = request["body"]
            sent = json.dumps(json.loads(sent) if sent and isinstance(sent, bytes) else sent or None, sort_keys=True)
            body = self.answer(f"<{operation.name}>", f"{operation.name} {request['url']} {sent}")
            if "refuse" in body:
                error = {"Code": body["refuse"], "Message": body.get("message", "Refused")}
                return SimpleNamespace(status_code=400), {"Error": error, "ResponseMetadata": {"HTTPStatusCode": 400}}
            times = {name: datetime.fromisoformat(value) for name, value in body.items() if name.endswith("Time")}
            return SimpleNamespace(status_code=200), body | times | {"ResponseMetadata": {"HTTPStatusCode": 200}}

        self.patch("botocore.client.BaseClient._make_request", make_request)

    def aws_triggers(self):
        """aiobotocore does not install beside Airflow's pinned botocore. The same waiters run on the plain client."""
        if self.side != "airflow":
            return
        from airflow.providers.amazon.aws.hooks.base_aws import AwsGenericHook

        get_waiter = AwsGenericHook.get_waiter

        @asynccontextmanager
        async def no_client():
            yield None

        async def get_async_conn(hook):
            return no_client()

        def awaitable_waiter(hook, name, deferrable=False, client=None, **options):
            waiter = get_waiter(hook, name, **options)

            async def wait(**arguments):
                waiter.wait(**arguments)

            return SimpleNamespace(wait=wait) if deferrable else waiter

        self.patch(f"{AWS_HOOK}.get_async_conn", get_async_conn)
        self.patch(f"{AWS_HOOK}.get_waiter", awaitable_waiter)

    def http(self, method, url, headers, sent):
        """The status and the content. Google serves one API under several names and encodings."""
        parts = urlsplit(unquote(url).replace("view=10", "view=FULL"))
        host = re.sub(r"^[\w-]+-dataproc\.", "dataproc.", parts.hostname)
        query = sorted((name, value) for name, value in parse_qsl(parts.query) if name not in ("$alt", "alt"))
        token = {name.lower(): value for name, value in headers.items()}.get("authorization")
        sent = sorted(parse_qsl(sent.decode() if isinstance(sent, bytes) else sent or ""))
        body = self.answer(url, f"{method} {parts.scheme}://{host}{parts.path} {query} {token} {sent}")
        status = body.get("refuse", 200) if isinstance(body, dict) else 200
        return status, json.dumps(body if status == 200 else {"error": {"message": "Refused"}}).encode()

    def web(self):
        import httpx
        import urllib3

        json_type = {"Content-Type": "application/json"}

        def send(adapter, request, **_):
            status, content = self.http(request.method, request.url, request.headers, request.body)
            raw = urllib3.HTTPResponse(io.BytesIO(content), json_type, status, preload_content=False)
            return adapter.build_response(request, raw)

        def handle_request(transport, request):
            status, content = self.http(request.method, str(request.url), request.headers, request.read())
            return httpx.Response(status, content=content, headers=json_type)

        def request(http, uri, method="GET", body=None, headers=None, **_):
            status, content = self.http(method, uri, headers or {}, body)
            return importlib.import_module("httplib2").Response({"status": status}), content

        self.patch("requests.adapters.HTTPAdapter.send", send)
        if self.side == "airflow":  # Prefect itself talks through httpx
            self.patch("httpx.HTTPTransport.handle_request", handle_request)
            self.patch("httplib2.Http.request", request)

    def google(self, *clients):
        """Google's gRPC clients can speak REST too, and so show the URL that each call stands for."""
        self.web()
        for path in clients if self.side == "airflow" else ():
            module, _, name = f"google.cloud.{path}".rpartition(".")
            rest = getattr(importlib.import_module(module), name).get_transport_class("rest")
            self.patch(f"{module}.{name}.get_transport_class", lambda label=None, rest=rest: rest)

    def workflows(self):
        """This client has no REST form, so only the name that it asks for is compared."""

        def get_execution(client, request, **_):
            from google.cloud.workflows.executions_v1beta import Execution

            _, content = self.http("GET", f"https://workflowexecutions.googleapis.com/v1/{request['name']}", {}, None)
            return Execution.from_json(content, ignore_unknown_fields=True)

        self.web()
        if self.side == "airflow":
            self.patch("google.cloud.workflows.executions_v1beta.ExecutionsClient.get_execution", get_execution)

    def dataflow(self):
        """The hook imports Apache Beam, which only starts jobs."""
        self.web()
        sys.modules.setdefault("airflow.providers.apache.beam.hooks.beam", mock.Mock(__file__=None))

    def airbyte(self):
        """Its client keeps a token for the life of the process, which on Airflow is one task."""
        self.web()
        if self.side == "airflow":
            self.patch("airbyte_api._hooks.clientcredentials.ClientCredentialsHook._sessions", {})

    def azure(self):
        from azure.core.credentials import AccessTokenInfo

        def token(credential, *scopes, **_):
            return AccessTokenInfo(f"{credential._tenant_id}-{credential._client_id}", 2**40)

        self.web()
        self.patch("azure.identity.ClientSecretCredential.get_token_info", token)

    def studio(self):
        client = SimpleNamespace(get_execution=lambda execution_id: self.answer("", execution_id))
        module = "sagemaker_studio.sagemaker_studio_api"
        if self.side == "airflow":
            module = "airflow.providers.amazon.aws.hooks.sagemaker_unified_studio"
        self.patch(f"{module}.SageMakerStudioAPI", lambda config: SimpleNamespace(execution_client=client))

    def dbt_trigger(self):
        """Its own client is aiohttp."""

        async def get_job_status(hook, run_id, account_id=None):
            return self.answer("", "")["data"]["status"]

        if self.side == "airflow":
            self.patch("airflow.providers.dbt.cloud.hooks.dbt.DbtCloudHook.get_job_status", get_job_status)

    def dataflow_trigger(self):
        """Its own client is asynchronous gRPC."""

        async def get_job_status(hook, **_):
            return SimpleNamespace(name=self.answer("", "")["currentState"])

        if self.side == "airflow":
            self.patch("airflow.providers.google.cloud.hooks.dataflow.AsyncDataflowHook.get_job_status", get_job_status)
