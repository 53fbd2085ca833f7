"""RedisKeySensor."""

from tests.conformance.case import Case, dag, met_late_never
from tests.services.redis import redis_server

IMPORTS = "from airflow.providers.redis.sensors.redis_key import RedisKeySensor"


def holding(key, db=0):
    def given(world):
        cache = world.service(redis_server)
        cache.put(key, db)
        world.connections["cache"] = cache.connection(db=2)

    return given


CASES = [
    *met_late_never(
        "RedisKeySensor",
        IMPORTS,
        'redis_conn_id="cache", key="warm:{{ ds }}"',
        arrive=holding("warm:2024-03-10", db=2),
        before=holding("warm:2024-03-10", db=0),
    ),
    Case(
        "no-patterns",
        dag('RedisKeySensor(task_id="wait", redis_conn_id="cache", key="warm:*", timeout=60)', IMPORTS),
        "failed",
        holding("warm:today", db=2),
        ("RedisKeySensor",),
        expect_checks=2,
    ),
]
