"""DMS, Glacier, RDS and Redshift."""

from advisor.sensors.states.row import Deferred, Given, Row, when
from advisor.sensors.states.services import aws, when_missing

DMS_TASK = (
    'describe_replication_tasks(Filters=[{"Name": "replication-task-arn", "Values": [$replication_task_arn]}], '
    "WithoutSettings=True)"
)
DMS_EXAMPLE = 'replication_task_arn="arn:aws:dms:us-east-1:123456789012:task:ORDERS"'
AVAILABLE = Given("target_statuses", "available")
NO_HOOK = {"hook_params": "Airflow does not read it."}

ROWS = (
    Row("DmsTaskCompletedSensor", "DMS task", aws("dms"), DMS_TASK, "ReplicationTasks.0.Status",
        done="stopped", failed="creating deleting failed failed-move modifying moving ready testing",
        reason="ReplicationTasks.0.LastFailureMessage",
        ignored=dict.fromkeys(("target_statuses", "termination_statuses"), "This sensor replaces it with its own."),
        example=DMS_EXAMPLE),
    Row("DmsTaskBaseSensor", "DMS task", aws("dms"), DMS_TASK, "ReplicationTasks.0.Status",
        done=Given("target_statuses", ""), failed=Given("termination_statuses", ""),
        reason="ReplicationTasks.0.LastFailureMessage",
        example=f'{DMS_EXAMPLE}; target_statuses=["running"]; termination_statuses=["failed"]'),
    Row("GlacierJobOperationSensor", "Glacier job", aws("glacier"),
        "describe_job(vaultName=$vault_name, jobId=$job_id)", "StatusCode",
        done="Succeeded", waiting="InProgress", otherwise="failed", reason="StatusMessage",
        poke_interval=1200, mode="reschedule",
        example='vault_name="archive"; job_id="HkF9p6o7yjhFx"'),
    Row("RdsDbSensor", "database", aws("rds"),
        "describe_db_instances(DBInstanceIdentifier=$db_identifier)", "DBInstances.0.DBInstanceStatus.lower()",
        done=AVAILABLE, rescue=when_missing("DBInstanceNotFoundFault", "not found"),
        variants=(when("db_type", "cluster", request="describe_db_clusters(DBClusterIdentifier=$db_identifier)",
                       state="DBClusters.0.Status.lower()",
                       rescue=when_missing("DBClusterNotFoundFault", "not found")),),
        defaults={"db_type": "instance"}, templated="db_identifier db_type target_statuses", ignored=NO_HOOK,
        example='db_identifier="orders"'),
    Row("RdsSnapshotExistenceSensor", "snapshot", aws("rds"),
        "describe_db_snapshots(DBSnapshotIdentifier=$db_snapshot_identifier)", "DBSnapshots.0.Status.lower()",
        done=AVAILABLE, rescue=when_missing("DBSnapshotNotFoundFault", "not found"),
        variants=(when("db_type", "cluster",
                       request="describe_db_cluster_snapshots(DBClusterSnapshotIdentifier=$db_snapshot_identifier)",
                       state="DBClusterSnapshots.0.Status.lower()",
                       rescue=when_missing("DBClusterSnapshotNotFoundFault", "not found")),),
        templated="db_snapshot_identifier target_statuses", ignored=NO_HOOK,
        example='db_type="instance"; db_snapshot_identifier="orders-nightly"'),
    Row("RdsExportTaskExistenceSensor", "export task", aws("rds"),
        "describe_export_tasks(ExportTaskIdentifier=$export_task_identifier)", "ExportTasks.0.Status.lower()",
        done=Given("target_statuses", "starting in_progress complete canceling canceled"),
        failed=Given("error_statuses", "failed"), failure_wins=True,
        rescue=when_missing("ExportTaskNotFoundFault", "not found"),
        templated="export_task_identifier target_statuses error_statuses", ignored=NO_HOOK,
        example='export_task_identifier="orders-export"'),
    Row("RedshiftClusterSensor", "Redshift cluster", aws("redshift"),
        "describe_clusters(ClusterIdentifier=$cluster_identifier)", "Clusters.0.ClusterStatus",
        done=Given("target_status", "available", single=True),
        rescue=when_missing("ClusterNotFoundFault", "cluster_not_found"),
        templated="cluster_identifier target_status", deferred=Deferred(timeout=True),
        example='cluster_identifier="warehouse"'),
)  # fmt: skip
