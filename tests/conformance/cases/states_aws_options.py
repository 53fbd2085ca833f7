"""The arguments, errors and deferral of the AWS sensors that wait for a state."""

from tests.conformance.state_replies import nested, replies
from tests.conformance.state_replies import state_case as case

ECS = "from airflow.providers.amazon.aws.hooks.ecs import EcsTaskStates"
EKS = "from airflow.providers.amazon.aws.hooks.eks import ClusterStates"
PYTHON = "from airflow.operators.python import PythonOperator"
READS_OUTPUT = 'wait >> PythonOperator(task_id="read", python_callable=lambda ti: ti.xcom_pull("wait", key="output"))'
QUALITY = "GlueDataQualityRuleSetEvaluationRunSensor"
BROKEN_RULE = replies(QUALITY, "SUCCEEDED")
BROKEN_RULE["<BatchGetDataQualityResult>"]["Results"][0]["RuleResults"].append({"Name": "unique", "Result": "FAIL"})
DEFERRED = {"uncounted": "deferred"}
INNER_LOOP = {"uncounted": "Airflow polls inside each check"}


def refusal(code):
    return {"": {"refuse": code}}


def throttled(name, state, code="ThrottlingException"):
    """The first three requests are refused."""
    script = [*[refusal(code)] * 3, *[replies(name, state)] * 9]
    return f"stubs.replies = iter({script}).__next__"


def glue_job_running(requests):
    """Counted by requests, since a trigger's first look is no check."""
    script = [replies("GlueJobSensor", state) for state in [*["RUNNING"] * requests, "SUCCEEDED"]]
    return f"stubs.replies = iter({script}).__next__"


CASES = [
    case("AthenaSensor", "late", ["RUNNING", "SUCCEEDED"], "success", "max_retries=2", **INNER_LOOP),
    case("AthenaSensor", "failed", ["RUNNING", "CANCELLED"], "failed", "max_retries=2", expect_checks=2, **INNER_LOOP),
    case("AthenaSensor", "never", ["QUEUED"], "failed", "max_retries=3, timeout=60", expect_checks=2, **INNER_LOOP),
    case("EmrContainerSensor", "late", ["RUNNING", "COMPLETED"], "success", "max_retries=2", **INNER_LOOP),
    case("EmrContainerSensor", "failed", ["CANCEL_PENDING"], "failed", expect_checks=1),
    case("EmrContainerSensor", "never", ["PENDING"], "failed", "max_retries=3, timeout=60", **INNER_LOOP),
    case("SageMakerNotebookSensor", "completed", ["COMPLETED"], "failed", differs="so it always failed"),
    case("EmrStepSensor", "templated", ["COMPLETED"], "success",
         'step_id="s-{{ ds_nodash }}", region_name="eu-west-1"'),
    case("EmrStepSensor", "old-region", ["COMPLETED"], "success", 'region="eu-west-1"',
         status="review", differs="Today's ignore it"),
    case("EksClusterStateSensor", "old-region", ["ACTIVE"], "success", 'region="eu-west-1"'),
    case("EmrStepSensor", "target-wins", ["FAILED"], "success", 'target_states=["COMPLETED", "FAILED"]'),
    case("EmrStepSensor", "templated-states", ["PENDING", "RUNNING"], "success",
         """target_states=["{{ 'running' | upper }}"]""", expect_checks=2),
    case("EmrStepSensor", "states-rendered-as-text", ["PENDING", "RUNNING"], "success",
         """target_states="{{ ['RUNNING', 'COMPLETED'] }}" """, expect_checks=2),
    case("RdsExportTaskExistenceSensor", "templated-failure-wins", ["CANCELED"], "failed",
         """error_statuses=["{{ 'canceled' ~ ds[:0] }}"]""", expect_checks=1),
    case("EmrStepSensor", "failure-is-retried", ["FAILED", "COMPLETED"], "success", "retries=1", expect_checks=2),
    case("EmrStepSensor", "failure-is-no-skip", ["FAILED"], "failed", "soft_fail=True", expect_checks=1),
    case("EmrStepSensor", "refused", [refusal("AccessDeniedException")], "failed", expect_checks=1),
    case("EmrStepSensor", "rescheduled", ["RUNNING", "COMPLETED"], "success", 'mode="reschedule"', expect_checks=2),
    case("EmrStepSensor", "attempts-only-when-deferred", ["RUNNING", "RUNNING", "COMPLETED"], "success",
         "max_attempts=1"),
    case("EmrServerlessJobSensor", "failure-wins", ["FAILED"], "failed", 'target_states={"FAILED"}', expect_checks=1),
    case("GlueJobSensor", "deferred-last-attempt", [], "success", "deferrable=True, max_retries=3, timeout=1",
         stubs=glue_job_running(2), **DEFERRED),
    case("GlueJobSensor", "deferred-too-late", [], "failed", "deferrable=True, max_retries=3",
         stubs=glue_job_running(3), **DEFERRED),
    case("BedrockKnowledgeBaseActiveSensor", "deferred-late", ["CREATING", "ACTIVE"], "success", "deferrable=True",
         **DEFERRED),
    case("BedrockBatchInferenceSensor", "until-completed", ["Scheduled", "Completed"], "success",
         "success_state=BedrockBatchInferenceSensor.SuccessState.COMPLETED", expect_checks=2),
    case("BatchSensor", "never-listed", [{"": {"jobs": []}}], "failed", uncounted="jitter", expect_checks=1),
    case("BatchSensor", "throttled", [], "success", uncounted="jitter",
         stubs=throttled("BatchSensor", "SUCCEEDED", "TooManyRequestsException")),
    case("GlueJobSensor", "throttled", [], "success", uncounted="backoff",
         stubs=throttled("GlueJobSensor", "SUCCEEDED")),
    case("AthenaSensor", "throttled", [], "success", stubs=throttled("AthenaSensor", "SUCCEEDED"), **INNER_LOOP),
    case("BedrockKnowledgeBaseActiveSensor", "deferred-throttled", [], "success", "deferrable=True",
         stubs=throttled("BedrockKnowledgeBaseActiveSensor", "ACTIVE"), **DEFERRED),
    case("BatchJobQueueSensor", "gone", [{"": {"jobQueues": []}}], "success", "treat_non_existing_as_deleted=True"),
    case("BatchJobQueueSensor", "missing", [{"": {"jobQueues": []}}], "failed", expect_checks=1),
    case("ComprehendCreateDocumentClassifierCompletedSensor", "warning", ["TRAINED_WITH_WARNING"], "failed",
         "fail_on_warnings=True", expect_checks=1),
    case("EcsTaskStateSensor", "enums", ["RUNNING", "STOPPED"], "success",
         "target_state=EcsTaskStates.STOPPED, failure_states={EcsTaskStates.NONE}", ECS, expect_checks=2),
    case("EksClusterStateSensor", "deleted", ["DELETING", refusal("ResourceNotFoundException")], "success",
         "target_state=ClusterStates.NONEXISTENT", EKS, expect_checks=2),
    case("EksNodegroupStateSensor", "missing", [refusal("ResourceNotFoundException")], "failed",
         'target_state="active"', expect_checks=1),
    case("GlueCrawlerSensor", "failed", [{"": nested("Crawler.State", "READY", "Crawler.LastCrawl.Status", "FAILED")}],
         "failed", expect_checks=1),
    case(QUALITY, "rule-broken", [BROKEN_RULE], "failed", expect_checks=1),
    case(QUALITY, "rule-unverified", [BROKEN_RULE], "success", "verify_result_status=False",
         uncounted="Airflow fetches the results to log them"),
    case("LambdaFunctionStateSensor", "qualifier", ["Inactive"], "success",
         'qualifier="7", target_states=["Inactive"]'),
    case("MwaaTaskSensor", "latest-run", ["running", "success"], "success", "external_dag_run_id=None"),
    case("OpenSearchServerlessCollectionActiveSensor", "by-id", ["ACTIVE"], "success",
         'collection_name=None, collection_id="abc123"'),
    case("RdsDbSensor", "cluster",
         [refusal("DBClusterNotFoundFault"), {"": nested("DBClusters.0.Status", "Available")}],
         "success", 'db_type="cluster"', expect_checks=2),
    case("RdsDbSensor", "missing", [refusal("DBInstanceNotFound"), "available"], "success", expect_checks=2),
    case("RdsSnapshotExistenceSensor", "cluster",
         [refusal("DBClusterSnapshotNotFoundFault"), {"": nested("DBClusterSnapshots.0.Status", "available")}],
         "success", 'db_type="cluster"', expect_checks=2),
    case("RdsExportTaskExistenceSensor", "missing", [refusal("ExportTaskNotFound"), "COMPLETE"], "success"),
    case("RedshiftClusterSensor", "deleted", ["deleting", refusal("ClusterNotFound")], "success",
         'target_status="cluster_not_found"', expect_checks=2),
    case("SsmRunCommandCompletedSensor", "exit-code-ignored", [{"": {"CommandInvocations": []}}, "Failed"], "success",
         "fail_on_nonzero_exit=False", expect_checks=2),
    case("StepFunctionExecutionSensor", "output", [{"": {"status": "SUCCEEDED", "output": '{"rows": 3}'}}],
         {"wait": "success", "read": "success"}, imports=PYTHON, after=READS_OUTPUT),
]  # fmt: skip
