"""S3PrefixSensor. The provider has dropped the class, so Airflow runs its one line on the hook, which remains."""

from tests.conformance.case import Case, dag

STUBS = """
if side == "airflow":
    from airflow.providers.amazon.aws.hooks.s3 import S3Hook
    from airflow.providers.amazon.aws.sensors import s3
    from airflow.sensors.base import BaseSensorOperator

    class S3PrefixSensor(BaseSensorOperator):
        def __init__(self, *, bucket_name, prefix, **kwargs):
            super().__init__(**kwargs)
            self.bucket_name, self.prefix = bucket_name, prefix

        def poke(self, context):
            return S3Hook().check_for_prefix(self.prefix, "/", self.bucket_name)

    s3.S3PrefixSensor = S3PrefixSensor
"""


def case(name, prefix, arrives_after, expect, checks):
    def given(world):
        world.aws.bucket("landing")
        world.after_check(arrives_after, lambda world: world.aws.put("landing", "orders/day=10/part.csv"))

    source = dag(
        f'S3PrefixSensor(task_id="wait", bucket_name="landing", prefix="{prefix}", poke_interval=60, timeout=120)',
        "from airflow.providers.amazon.aws.sensors.s3 import S3PrefixSensor",
    )
    return Case(name, source, expect, given, expect_checks=checks, versions=("2",), stubs=STUBS)


CASES = [
    case("met", "orders/day=10", 0, "success", 1),
    case("late", "orders/", 2, "success", 3),
    case("never-half-a-folder", "orders/day=1", 0, "failed", 3),
    case("a-key-is-no-folder", "orders/day=10/part.csv", 0, "failed", 3),
]
