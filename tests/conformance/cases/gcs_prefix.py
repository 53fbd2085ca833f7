"""GCSObjectsWithPrefixExistenceSensor, against the storage emulator."""

from advisor.model import Answers
from tests.conformance.case import Case, Run, dag, met_late_never

SENSOR = "GCSObjectsWithPrefixExistenceSensor"
IMPORTS = f"from airflow.providers.google.cloud.sensors.gcs import {SENSOR}"


def two_parts(world):
    for name in ("stock/part-1", "stock/part-2"):
        world.gcs.put("landing", name)


def case(name, arguments, expect, checks):
    source = dag(f'{SENSOR}(task_id="wait", {arguments}, poke_interval=60, timeout=60)', IMPORTS)
    return Case(name, source, expect, two_parts, (SENSOR,), expect_checks=checks)


CASES = [
    *met_late_never(
        SENSOR, IMPORTS, 'bucket="landing", prefix="stock/p"', two_parts, lambda world: world.gcs.put("landing", "a")
    ),
    *met_late_never(
        SENSOR,
        IMPORTS,
        'bucket="landing", prefix="{{ macros.datetime.now().strftime(\'%Y-%m-%d\') }}/"',
        lambda world: world.gcs.put("landing", "2024-03-09/part"),
        lambda world: world.gcs.bucket("landing"),
        "todays-name-outlasts-midnight",
        runs=(Run("2024-03-09T23:59"),),
        answers=Answers(pattern="reschedule"),
    )[1:2],
    case("literal-star", 'bucket="landing", prefix="stock/*"', "failed", 2),
    case("missing-bucket-raises", 'bucket="elsewhere", prefix="stock/"', "failed", 1),
    case("deferrable-met", 'bucket="landing", prefix="stock/", deferrable=True', "success", 1),
]
