"""S3KeySensor, against moto."""

from tests.conformance.case import Case, dag, met_late_never

IMPORTS = "from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor"
SIZE_CHECK = "check_fn=lambda files: all(file['Size'] > 5 for file in files)"
DATED_CHECK = """
def is_for_this_day(files, **context):
    return any(context["ds"] in file["Key"] for file in files)
"""


def case(name, arguments, keys, expect, also=None, definitions="", **fields):
    def given(world):
        world.aws.bucket("landing")
        for key, body in (keys if isinstance(keys, dict) else dict.fromkeys(keys, "data")).items():
            world.aws.put("landing", key, body)
        if also:
            also(world)

    source = dag(f'S3KeySensor(task_id="wait", {arguments}, poke_interval=60, timeout=60)', IMPORTS + definitions)
    return Case(name, source, expect, given, proves=("S3KeySensor",), **fields)


def in_landing(key, more=""):
    return f'bucket_name="landing", bucket_key={key!r}' + (f", {more}" if more else "")


def wildcard(key, more=""):
    return in_landing(key, "wildcard_match=True" + (f", {more}" if more else ""))


def refused(*statuses):
    return lambda world: world.aws.refuse(*statuses)


def second_account(world):
    world.connections["Partner_AWS"] = world.connections.pop("aws_default")


def second_key_arrives(world):
    world.after_check(1, lambda world: world.aws.put("landing", "b.csv"))


CASES = [
    *met_late_never(
        "S3KeySensor",
        IMPORTS,
        'bucket_key="s3://landing/orders/day.csv"',
        before=lambda world: world.aws.bucket("landing"),
        arrive=lambda world: world.aws.put("landing", "orders/day.csv"),
    ),
    case("bucket-and-key", in_landing("orders/day.csv"), ["orders/day.csv"], "success"),
    case("longer-key", in_landing("output.parquet"), ["output.parquet.tmp"], "failed"),
    case("folder", in_landing("orders/"), ["orders/day.csv"], "failed"),
    case("leading-slash", in_landing("/orders/day.csv"), ["orders/day.csv"], "failed"),
    case("literal-star", in_landing("orders/*.csv"), ["orders/day.csv"], "failed"),
    case("empty-object", in_landing("_SUCCESS"), {"_SUCCESS": ""}, "success"),
    case("list-all-there", in_landing(["a.csv", "b.csv"]), ["a.csv", "b.csv"], "success"),
    case("list-one-missing", in_landing(["a.csv", "b.csv"]), ["a.csv"], "failed"),
    case("list-completed-late", in_landing(["a.csv", "b.csv"]), ["a.csv"], "success", second_key_arrives),
    case("list-empty", in_landing([]), [], "success"),
    case("list-of-urls", 'bucket_key=["s3://landing/a.csv", "s3://landing/b.csv"]', ["a.csv", "b.csv"], "success"),
    case("wildcard-crosses-slashes", wildcard("orders/*.csv"), ["orders/archive/old.csv"], "success"),
    case("wildcard-suffix-counts", wildcard("orders/*.csv"), ["orders/day.json"], "failed"),
    case("wildcard-range", wildcard("part-[0-3].csv"), ["part-2.csv"], "success"),
    case("wildcard-outside-range", wildcard("part-[0-3].csv"), ["part-7.csv"], "failed"),
    case("wildcard-question-mark", wildcard("part-?.csv"), ["part-7.csv"], "success"),
    case("wildcard-case-counts", wildcard("*.CSV"), ["day.csv"], "failed"),
    case("url-question-mark", 'bucket_key="s3://landing/part-?.csv", wildcard_match=True', ["part-7.csv"], "failed"),
    case("url-with-a-hash", 'bucket_key="s3://landing/batch#7.csv"', ["batch#7.csv"], "success"),
    case("url-and-bucket", in_landing("s3://landing/a.csv"), ["a.csv"], "failed", expect_checks=1),
    case("no-bucket-at-all", 'bucket_key="a.csv"', ["a.csv"], "failed", expect_checks=1),
    case("missing-bucket-waits", 'bucket_key="s3://elsewhere/a.csv"', [], "failed", expect_checks=2),
    case(
        "missing-bucket-wildcard", 'bucket_key="s3://elsewhere/*", wildcard_match=True', [], "failed", expect_checks=1
    ),
    case("regex-open-ended", in_landing(r"part-\d+", "use_regex=True"), ["part-12.tmp"], "success"),
    case("regex-anchored-at-the-start", in_landing(r"part-\d+", "use_regex=True"), ["old/part-12"], "failed"),
    case("regex-ignores-check-fn", in_landing("a", f"use_regex=True, {SIZE_CHECK}"), {"a.csv": "x"}, "success"),
    case("check-fn-passes", in_landing("a.csv", SIZE_CHECK), {"a.csv": "long enough"}, "success"),
    case("check-fn-refuses", in_landing("a.csv", SIZE_CHECK), {"a.csv": "x"}, "failed", expect_checks=2),
    case("check-fn-sees-every-match", wildcard("*.csv", SIZE_CHECK), {"a.csv": "long enough", "b.csv": "x"}, "failed"),
    case(
        "check-fn-exact-has-no-key", in_landing("a", "check_fn=lambda files: files[0]['Key'] is None"), ["a"], "success"
    ),
    case("check-fn-context", wildcard("*", "check_fn=is_for_this_day"), ["2024-03-10"], "success", None, DATED_CHECK),
    case(
        "check-fn-metadata-keys",
        in_landing("a", "metadata_keys=['ContentLength'], check_fn=lambda files: files == [{'ContentLength': 4}]"),
        ["a"],
        "success",
    ),
    case("forbidden", in_landing("a.csv"), [], "failed", refused(403), expect_checks=1),
    case("forbidden-is-no-skip", in_landing("a.csv", "soft_fail=True"), [], "failed", refused(403), expect_checks=1),
    case("forbidden-once", in_landing("a.csv", "retries=1"), ["a.csv"], "success", refused(403, None), expect_checks=2),
    case("templated", 'bucket_key="s3://landing/dt={{ ds }}/_SUCCESS"', ["dt=2024-03-10/_SUCCESS"], "success"),
    case("templated-list", in_landing(["{{ ds }}/a", "{{ ds }}/b"]), ["2024-03-10/a", "2024-03-10/b"], "success"),
    case(
        "bucket-from-a-variable",
        'bucket_name="{{ var.value.landing_bucket }}", bucket_key="a.csv"',
        ["a.csv"],
        "success",
        lambda world: world.variables.update(landing_bucket="landing"),
    ),
    case("named-connection", in_landing("a.csv", 'aws_conn_id="Partner_AWS"'), ["a.csv"], "success", second_account),
    case("deferrable-met", in_landing("a.csv", "deferrable=True"), ["a.csv"], "success"),
]
