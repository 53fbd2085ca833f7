"""AWS as moto plays it, over HTTP so that other processes can reach it."""

import logging
from contextlib import contextmanager
from functools import cache

import boto3
from moto.core.model_instances import reset_model_data
from moto.moto_api._internal.models import moto_api_backend
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

from tests.services.loopback import HOST, serving

_SEEDING = "seeding"  # marks the tests' own requests, which are not counted


class Aws:
    url: str

    def __init__(self):
        self.requests = []  # "HEAD /landing/orders.csv"
        self.refusals = []  # statuses that the next requests get in place of moto's answer; the last repeats
        self.client = cache(self._client)
        self._moto = DomainDispatcherApplication(create_backend_app)

    def _client(self, service):
        client = boto3.client(
            service, endpoint_url=self.url, region_name="us-east-1", aws_access_key_id="x", aws_secret_access_key="x"
        )
        client.meta.events.register("before-send", lambda request, **_: request.headers.update({_SEEDING: "1"}))
        return client

    def bucket(self, name):
        self.client("s3").create_bucket(Bucket=name)

    def put(self, bucket, key, body="data"):
        self.bucket(bucket)
        self.client("s3").put_object(Bucket=bucket, Key=key, Body=body)

    def refuse(self, *statuses):
        """Answers the next requests with these statuses. None lets a request through, and the last repeats."""
        self.refusals = list(statuses)

    def reset(self):
        self.requests.clear()
        self.refusals.clear()
        moto_api_backend.reset()
        reset_model_data()

    def connection(self, **extra):
        """As the JSON form of AIRFLOW_CONN_<ID>."""
        extra = {"endpoint_url": self.url, "region_name": "us-east-1", **extra}
        return {"conn_type": "aws", "login": "testing", "password": "testing", "extra": extra}

    def __call__(self, environ, start_response):
        if f"HTTP_{_SEEDING.upper()}" not in environ:
            self.requests.append(f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']}")
            status = self.refusals.pop(0) if len(self.refusals) > 1 else next(iter(self.refusals), None)
            if status:
                start_response(f"{status} Refused", [("Content-Length", "0")])
                return []
        return self._moto(environ, start_response)


@contextmanager
def aws_server():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    aws = Aws()
    with serving(make_server(HOST, 0, aws, threaded=True)) as aws.url:
        yield aws
