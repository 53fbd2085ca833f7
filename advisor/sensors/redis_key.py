"""RedisKeySensor: the exact key exists."""

from advisor.sensors.call import Call, called
from advisor.sensors.family import Check, Family


def check(call: Call) -> Check:
    key = call.required("key")
    return Check(called("redis_key_exists", call.connection("redis_conn_id"), key), key)


REDIS_KEY = Family(
    "RedisKeySensor",
    check,
    templated=("key", "redis_conn_id"),
    example="""RedisKeySensor(task_id="cache_warm", redis_conn_id="cache", key="prices:warm", timeout=600)
""",
)
