"""S3KeysUnchangedSensor and GCSUploadSessionCompleteSensor. Checks fall a minute apart."""

from tests.conformance.case import Case, dag

STORES = {
    "s3": (
        "S3KeysUnchangedSensor",
        "from airflow.providers.amazon.aws.sensors.s3 import S3KeysUnchangedSensor",
        "bucket_name",
        lambda world: world.aws,
    ),
    "gcs": (
        "GCSUploadSessionCompleteSensor",
        "from airflow.providers.google.cloud.sensors.gcs import GCSUploadSessionCompleteSensor",
        "bucket",
        lambda world: world.gcs,
    ),
}


def case(store, name, arguments, uploads, expect, checks):
    """`uploads` gives the name that arrives after each check."""
    sensor, imports, bucket, service = STORES[store]

    def given(world):
        service(world).put("landing", "elsewhere")
        for check, key in uploads.items():
            world.after_check(check, lambda world, key=key: service(world).put("landing", f"2024-03-10/{key}"))

    place = f'{bucket}="landing", prefix="{{{{ ds }}}}/"'
    source = dag(f'{sensor}(task_id="wait", {place}, {arguments}, poke_interval=60, timeout=240)', imports)
    return Case(f"{store}-{name}", source, expect, given, (sensor,), expect_checks=checks)


QUIET = "inactivity_period=100"
GONE = 'previous_objects={"2024-03-10/gone"}'
CASES = [
    *(
        case(store, *row)
        for store in STORES
        for row in [
            ("met", "inactivity_period=0", {0: "a"}, "success", 2),
            ("late", QUIET, {0: "a", 1: "b"}, "success", 4),
            ("never", QUIET, {0: "a", 2: "b", 4: "c"}, "failed", 5),
            ("too-few", f"{QUIET}, min_objects=2", {0: "a"}, "failed", 5),
            ("deletion-raises", f"{QUIET}, {GONE}, allow_delete=False", {0: "a"}, "failed", 1),
        ]
    ),
    case("s3", "overwrite-goes-unnoticed", QUIET, {0: "a", 2: "a"}, "success", 3),
    case("s3", "deletion-restarts", f"{QUIET}, {GONE}", {0: "a"}, "success", 3),
    case("s3", "known-objects", 'inactivity_period=0, previous_objects={"2024-03-10/a"}', {0: "a"}, "success", 1),
    case("s3", "none-needed", f"{QUIET}, min_objects=0", {}, "success", 3),
]
