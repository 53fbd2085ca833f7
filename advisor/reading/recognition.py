"""What a name from outside the upload is, going by where it comes from."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache
from importlib.resources import files

from advisor.model import RUN_NAMES

_RENAMED = {
    "DummyOperator": "EmptyOperator",
    "GoogleCloudStorageObjectSensor": "GCSObjectExistenceSensor",
    "GoogleCloudStorageObjectUpdatedSensor": "GCSObjectUpdateSensor",
    "GoogleCloudStoragePrefixSensor": "GCSObjectsWithPrefixExistenceSensor",
    "GCSObjectsWtihPrefixExistenceSensor": "GCSObjectsWithPrefixExistenceSensor",
    "GoogleCloudStorageUploadSessionCompleteSensor": "GCSUploadSessionCompleteSensor",
    "BigQueryTableSensor": "BigQueryTableExistenceSensor",
    "BigQueryTableExistencePartitionSensor": "BigQueryTablePartitionExistenceSensor",
    "GCPTransferServiceWaitForJobStatusSensor": "CloudDataTransferServiceJobStatusSensor",
    "BigtableTableWaitForReplicationSensor": "BigtableTableReplicationCompletedSensor",
    "AwsGlueCatalogPartitionSensor": "GlueCatalogPartitionSensor",
    "AwsGlueJobSensor": "GlueJobSensor",
    "AwsGlueCrawlerSensor": "GlueCrawlerSensor",
    "AwsRedshiftClusterSensor": "RedshiftClusterSensor",
    "EMRContainerSensor": "EmrContainerSensor",
    "EKSClusterStateSensor": "EksClusterStateSensor",
    "EKSFargateProfileStateSensor": "EksFargateProfileStateSensor",
    "EKSNodegroupStateSensor": "EksNodegroupStateSensor",
    "SQSSensor": "SqsSensor",
}
_RENAMED_ARGUMENTS = {
    "task_concurrency": "max_active_tis_per_dag",
    "use_task_execution_day": "use_task_logical_date",
}
_RENAMED_BY_CLASS = {
    "BigQueryTableExistenceSensor": {"bigquery_conn_id": "gcp_conn_id"},
    "BigQueryTablePartitionExistenceSensor": {"bigquery_conn_id": "gcp_conn_id"},
    "PubSubPullSensor": {"project": "project_id"},
    "DataprocJobSensor": {"location": "region"},
    "S3KeySensor": {"s3_conn_id": "aws_conn_id"},
    "GCSObjectExistenceSensor": {"google_cloud_storage_conn_id": "google_cloud_conn_id"},
}
_REMOVED_SENSORS = {"S3PrefixSensor", "S3KeySizeSensor", "HdfsSensor", "HdfsRegexSensor", "HdfsFolderSensor"}
_HUMAN = {"HITLOperator", "ApprovalOperator", "HITLBranchOperator", "HITLEntryOperator"}
_TRUTHOUND = {"DataQualitySensor", "DeferrableDataQualitySensor", "TruthoundSensor"}
BASE_ARGUMENTS = frozenset(
    {"poke_interval", "timeout", "mode", "soft_fail", "silent_fail", "never_fail", "exponential_backoff", "max_wait"}
    | {"retries", "retry_delay", "execution_timeout", "trigger_rule", "deferrable"}
)
CONTEXT_KEYS = RUN_NAMES | {"ti", "task_instance", "dag", "dag_run", "task", "execution_date", "macros", "var", "conn"}
_SENSOR_ARGUMENTS = {"poke_interval", "soft_fail", "exponential_backoff"}

# What a pasted fragment may use without importing it.
_CUSTOMARY = {
    "datetime": "datetime timedelta date timezone",
    "pathlib": "Path",
    "functools": "partial",
    "zoneinfo": "ZoneInfo",
    "typing": "Any Optional Dict List Sequence",
    "airflow": "DAG",
    "airflow.decorators": "task task_group",
    "airflow.models": "Variable BaseOperator Param XComArg",
    "airflow.models.baseoperator": "chain cross_downstream chain_linear",
    "airflow.exceptions": "AirflowException AirflowFailException AirflowSkipException AirflowSensorTimeout",
    "airflow.hooks.base": "BaseHook",
    "airflow.operators.bash": "BashOperator",
    "airflow.operators.empty": "EmptyOperator DummyOperator",
    "airflow.operators.python": "PythonOperator BranchPythonOperator ShortCircuitOperator get_current_context",
    "airflow.operators.trigger_dagrun": "TriggerDagRunOperator",
    "airflow.providers.amazon.aws.hooks.s3": "S3Hook",
    "airflow.providers.google.cloud.hooks.gcs": "GCSHook",
    "airflow.providers.http.hooks.http": "HttpHook",
    "airflow.providers.postgres.hooks.postgres": "PostgresHook",
    "airflow.providers.standard.operators.hitl": " ".join(sorted(_HUMAN)),
    "airflow.sensors.base": "PokeReturnValue",
    "airflow.utils.context": "Context",
    "airflow.utils.dates": "days_ago",
    "airflow.utils.decorators": "apply_defaults",
    "airflow.utils.edgemodifier": "Label",
    "airflow.utils.state": "State DagRunState TaskInstanceState",
    "airflow.utils.task_group": "TaskGroup",
    "airflow.utils.trigger_rule": "TriggerRule",
    "airflow.utils.weekday": "WeekDay",
    "truthound_airflow": " ".join([*sorted(_TRUTHOUND), "DataQualityCheckOperator", "SensorConfig"]),
}
_CUSTOMARY_NAMES = {name: f"{module}.{name}" for module, names in _CUSTOMARY.items() for name in names.split()}
_CUSTOMARY_MODULES = {"os", "re", "sys", "json", "time", "math", "glob", "logging", "pendulum", "requests", "boto3"}


@cache
def official_modules() -> dict[str, str]:
    rows = files("advisor").joinpath("sensors/official.tsv").read_text(encoding="utf-8").splitlines()[1:]
    return {name: module for name, module, *_ in (row.split("\t") for row in rows)}


def is_airflow(dotted: str | None) -> bool:
    return dotted is not None and dotted.partition(".")[0] == "airflow"


def needs_airflow(dotted: str) -> bool:
    return "airflow" in dotted.partition(".")[0] or dotted.startswith(("astronomer", "cosmos", "astro."))


def _is_official_source(dotted: str) -> bool:
    return is_airflow(dotted) or dotted.startswith("astronomer.providers.")


def customary_origin(name: str) -> str | None:
    if name in _CUSTOMARY_MODULES:
        return name
    if module := official_modules().get(todays_class(f"airflow.{name}")[0]):
        return f"{module}.{name}"
    return f"airflow.sensors.{name}" if name in _REMOVED_SENSORS else _CUSTOMARY_NAMES.get(name)


@cache
def todays_class(dotted: str) -> tuple[str, bool]:
    """The class's name today, and whether the old name stood for `deferrable=True`."""
    name = dotted.rpartition(".")[2]
    if not _is_official_source(dotted) or name in official_modules():
        return name, False
    plain = re.sub(r"Async(?=Sensor$)|(?<=Sensor)Async$", "", name)
    today = _RENAMED.get(plain, plain)
    return (today, plain != name) if plain == name or today in official_modules() else (name, False)


def todays_argument(base: str, name: str) -> str:
    return _RENAMED_ARGUMENTS.get(name) or _RENAMED_BY_CLASS.get(base, _RENAMED_ARGUMENTS).get(name, name)


def is_sensor(dotted: str, keywords: Collection[str] = ()) -> bool:
    *packages, name = dotted.split(".")
    if not name.lstrip("_")[:1].isupper():
        return False
    if _is_official_source(dotted):
        if todays_class(dotted)[0] in official_modules() or name in _HUMAN or name in _REMOVED_SENSORS:
            return True
        if name.endswith(("Operator", "Marker")):
            return False
    if dotted.startswith("truthound") and name in _TRUTHOUND:
        return True
    from_sensors = any(re.search(r"(^|_)sensors?($|_)", package) for package in packages)
    if from_sensors and ("task_id" in keywords or "Sensor" in name) and not name.endswith(("Link", "Config")):
        return True
    waits = not _SENSOR_ARGUMENTS.isdisjoint(keywords) or ("mode" in keywords and "Sensor" in name)
    return waits and "task_id" in keywords and not (is_airflow(dotted) and "Sensor" not in name)


def is_operator(dotted: str, keywords: Collection[str] = ()) -> bool:
    *packages, name = dotted.split(".")
    if not name.lstrip("_")[:1].isupper() or name.endswith(("Link", "Hook", "Trigger", "Exception", "Error")):
        return False
    if name.endswith(("Operator", "OperatorAsync", "DbtTaskGroup")):
        return needs_airflow(dotted) or "task_id" in keywords or "operators" in packages or "group_id" in keywords
    if is_airflow(dotted) and not {"operators", "transfers", "sensors"}.intersection(packages):
        return is_sensor(dotted)
    return "task_id" in keywords or is_sensor(dotted, keywords)


def is_dag(dotted: str) -> bool:
    return dotted.endswith(".DAG") and is_airflow(dotted)


def is_group(dotted: str) -> bool:
    return dotted.endswith(".TaskGroup") and is_airflow(dotted)


_STATES = "success running failed skipped queued scheduled upstream_failed up_for_retry up_for_reschedule removed"
_STATES += " restarting deferred shutdown"
_RULES = "all_success all_failed all_done all_done_setup_success all_done_min_one_success one_success one_failed"
_RULES += " one_done none_failed none_skipped always none_failed_min_one_success all_skipped"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_MEMBERS = {
    **{
        each: {name.upper(): name for name in _STATES.split()} for each in ("State", "TaskInstanceState", "DagRunState")
    },
    "TriggerRule": {name.upper(): name for name in _RULES.split()}
    | {"DUMMY": "always", "NONE_FAILED_OR_SKIPPED": "none_failed_min_one_success"},
    "WeekDay": {name.upper(): name.title() for name in _DAYS.split()},
    "WeightRule": {name.upper(): name for name in ("downstream", "upstream", "absolute")},
}


def is_enum(name: str) -> bool:
    return name in _MEMBERS and name != "WeekDay"  # whose members are numbers to the user's own code


def enum_member(dotted: str, member: str) -> str | None:
    return _MEMBERS.get(dotted.rpartition(".")[2], {}).get(member) if is_airflow(dotted) else None
