"""Where Airflow's classes live today, and the packages that hold them."""

import re

from advisor.reading.recognition import official_modules, todays_class

AIRFLOW = "apache-airflow==3.4.1"
RENAMED = {
    "GoogleCloudStorageHook": "GCSHook",
    "AwsHook": "AwsBaseHook",
    "AwsGenericHook": "AwsBaseHook",
}
HOOKS = {
    "AwsBaseHook": "amazon.aws.hooks.base_aws",
    "S3Hook": "amazon.aws.hooks.s3",
    "BigQueryHook": "google.cloud.hooks.bigquery",
    "GCSHook": "google.cloud.hooks.gcs",
    "DbApiHook": "common.sql.hooks.sql",
    "FSHook": "standard.hooks.filesystem",
    "FTPHook": "ftp.hooks.ftp",
    "HiveMetastoreHook": "apache.hive.hooks.hive",
    "HttpHook": "http.hooks.http",
    "JdbcHook": "jdbc.hooks.jdbc",
    "MongoHook": "mongo.hooks.mongo",
    "MsSqlHook": "microsoft.mssql.hooks.mssql",
    "MySqlHook": "mysql.hooks.mysql",
    "OracleHook": "oracle.hooks.oracle",
    "PostgresHook": "postgres.hooks.postgres",
    "PrestoHook": "presto.hooks.presto",
    "RedisHook": "redis.hooks.redis",
    "SFTPHook": "sftp.hooks.sftp",
    "SSHHook": "ssh.hooks.ssh",
    "SlackWebhookHook": "slack.hooks.slack_webhook",
    "SnowflakeHook": "snowflake.hooks.snowflake",
    "SqliteHook": "sqlite.hooks.sqlite",
    "WasbHook": "microsoft.azure.hooks.wasb",
}
IN_THE_SDK = ("BaseHook", "BaseSensorOperator", "BaseOperator", "Variable")
# Airflow 3 keeps a few of Airflow 2's paths under these, and none of Airflow 1's.
GONE = re.compile(
    r"airflow\.(contrib\.|utils\.(dates|decorators)\."
    r"|hooks\.(?!(base|filesystem|subprocess)\.)"
    r"|operators\.(?!(bash|branch|datetime|empty|latest_only|python|trigger_dagrun|weekday)\.)"
    r"|sensors\.(?!(base|bash|date_time|external_task|filesystem|python|time_delta|time_sensor|weekday)\.))"
)
NAMESPACES = ("apache", "atlassian", "cncf", "common", "dbt", "microsoft")


def todays_path(dotted: str) -> str | None:
    """None for what Airflow 3 no longer has."""
    written = todays_class(dotted)[0]
    name = RENAMED.get(written, written)
    if name in IN_THE_SDK:
        return f"airflow.sdk.{name}"
    if name in official_modules():
        return f"{official_modules()[name]}.{name}"
    if name in HOOKS:
        return f"airflow.providers.{HOOKS[name]}.{name}"
    return None if GONE.match(dotted) else dotted


def import_statement(dotted: str, name: str) -> str:
    module, _, last = dotted.rpartition(".")
    return (f"from {module} import {last}" if module else f"import {last}") + f" as {name}" * (name != last)


def packages_for(dotted: str) -> list[str]:
    """The one that holds it comes last."""
    if not dotted.startswith("airflow.providers."):
        return [AIRFLOW]
    parts = dotted.split(".")[2:]
    provider = "-".join(parts[: 2 if parts[0] in NAMESPACES else 1]).replace("_", "-")
    return [AIRFLOW, f"apache-airflow-providers-{provider}"]
