"""WasbBlobSensor and WasbPrefixSensor: Azure's own client, against scripted replies."""

from urllib.parse import parse_qs

from tests.conformance.case import Case, dag, met_late_never
from tests.services.cloud_api import cloud_api
from tests.services.web import Reply

IMPORTS = "from airflow.providers.microsoft.azure.sensors.wasb import WasbBlobSensor, WasbPrefixSensor"
BLOB = 'container_name="landing", blob_name="{{ ds }}.csv"'
PREFIX = 'container_name="landing", prefix="{{ ds }}"'
KEY = "dGVzdGluZw=="


def by_connection_string(url):
    return {"extra": {"connection_string": f"AccountName=shop;AccountKey={KEY};BlobEndpoint={url}/shop"}}


def holding(name, connection=by_connection_string, status=200):
    def signed(request):
        return "authorization" in request.headers or "sig=testing" in request.query

    def listing(request):
        blob = f"<Blob><Name>{name}</Name><Properties><BlobType>BlockBlob</BlobType></Properties></Blob>"
        blobs = blob * name.startswith(parse_qs(request.query)["prefix"][0])
        body = f"<EnumerationResults><Blobs>{blobs}</Blobs><NextMarker/></EnumerationResults>"
        return Reply(status, body, {"Content-Type": "application/xml"})

    def given(world):
        api = world.service(cloud_api)
        found = Reply(status, headers={"x-ms-blob-type": "BlockBlob"})
        api.reply(f"/shop/landing/{name}", lambda request: found if signed(request) else 403)
        api.reply("/shop/landing", listing)
        world.connections["wasb_default"] = {"conn_type": "wasb", **connection(api.url)}

    return given


def case(name, sensor, arguments, expect, checks=1, **world):
    source = dag(f'{sensor}(task_id="wait", {arguments}, timeout=60)', IMPORTS)
    return Case(name, source, expect, holding("2024-03-10.csv", **world), (sensor,), expect_checks=checks)


def with_token(url):
    return {"host": f"{url}/shop", "extra": {"sas_token": "sig=testing"}}


def with_password(url):
    return {"host": f"{url}/shop", "login": "shop", "password": KEY}


CASES = [
    *met_late_never("WasbBlobSensor", IMPORTS, BLOB, holding("2024-03-10.csv"), holding("old.csv"), "blob"),
    *met_late_never("WasbPrefixSensor", IMPORTS, PREFIX, holding("2024-03-10.csv"), holding("old.csv"), "prefix")[:3],
    case("refused", "WasbBlobSensor", f"{BLOB}, soft_fail=True", "failed", status=403),
    case("sas-token", "WasbBlobSensor", BLOB, "success", connection=with_token),
    case("account-key", "WasbBlobSensor", BLOB, "success", connection=with_password),
    case("missing-container-raises", "WasbPrefixSensor", 'container_name="other", prefix="a"', "failed"),
]
