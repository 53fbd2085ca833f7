"""GCSObjectExistenceSensor, against the storage emulator."""

from tests.conformance.case import Case, dag, met_late_never

SENSOR = "GCSObjectExistenceSensor"
IMPORTS = f"from airflow.providers.google.cloud.sensors.gcs import {SENSOR}"


def case(name, arguments, objects, expect, refusal=None, connection="google_cloud_default", **fields):
    def given(world):
        world.gcs.bucket("landing")
        for object_name in objects:
            world.gcs.put("landing", object_name)
        world.gcs.refusal = refusal
        world.connections[connection] = world.connections.pop("google_cloud_default")

    source = dag(f'{SENSOR}(task_id="wait", {arguments}, poke_interval=60, timeout=60)', IMPORTS)
    return Case(name, source, expect, given, proves=(SENSOR,), **fields)


CASES = [
    *met_late_never(
        SENSOR,
        IMPORTS,
        'bucket="landing", object="stock/day.csv"',
        before=lambda world: world.gcs.put("landing", "stock/other.csv"),
        arrive=lambda world: world.gcs.put("landing", "stock/day.csv"),
    ),
    case("longer-name", 'bucket="landing", object="day.csv"', ["day.csv.tmp"], "failed"),
    case("folder", 'bucket="landing", object="stock/"', ["stock/day.csv"], "failed"),
    case("literal-star", 'bucket="landing", object="*.csv"', ["day.csv"], "failed"),
    case("missing-bucket-waits", 'bucket="elsewhere", object="day.csv"', [], "failed", expect_checks=2),
    case("templated", 'bucket="landing", object="{{ ds_nodash }}/day.csv"', ["20240310/day.csv"], "success"),
    case("forbidden", 'bucket="landing", object="a"', ["a"], "failed", refusal=403, expect_checks=1),
    case("forbidden-is-no-skip", 'bucket="landing", object="a", soft_fail=True', ["a"], "failed", refusal=403),
    case("soft-fail", 'bucket="landing", object="a", soft_fail=True', [], "skipped"),
    case("named-connection", 'bucket="landing", object="a", google_cloud_conn_id="gcp"', ["a"], "success", None, "gcp"),
    case("deferrable-met", 'bucket="landing", object="a", deferrable=True', ["a"], "success"),
]
