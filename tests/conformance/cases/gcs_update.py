"""GCSObjectUpdateSensor. The emulator stamps objects with the real time, so the replies are scripted."""

from tests.conformance.case import Case, dag, met_late_never
from tests.services.cloud_api import cloud_api
from tests.services.web import Reply

SENSOR = "GCSObjectUpdateSensor"
IMPORTS = f"from airflow.providers.google.cloud.sensors.gcs import {SENSOR}"
PLACE = 'bucket="landing", object="stock.csv"'


def updated(at):
    def given(world):
        api = world.service(cloud_api)
        api.ignored = "/storage/v1/b/landing"  # the client reads the bucket's metadata when it likes
        api.reply("/storage/v1/b/landing/o/stock.csv", Reply(body={"updated": f"2024-03-10T{at}.000Z"}) if at else 404)
        world.gcs.reset()  # for its connection
        world.environment["STORAGE_EMULATOR_HOST"] = api.url

    return given


def case(name, arguments, at, expect):
    source = dag(f'{SENSOR}(task_id="wait", {PLACE}, {arguments}, timeout=60)', IMPORTS)
    return Case(name, source, expect, updated(at), (SENSOR,), expect_checks=1)


CASES = [
    *met_late_never(SENSOR, IMPORTS, PLACE, updated("06:00:01"), updated("06:00:00")),
    case("missing-object-raises", "soft_fail=True", None, "failed"),
    case("own-moment", 'ts_func=lambda run: run["logical_date"] - timedelta(hours=2)', "05:00:00", "success"),
]
