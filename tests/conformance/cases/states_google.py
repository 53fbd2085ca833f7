"""Google's sensors that wait for a state. Google's own clients build the URLs that the generated ones must equal."""

from tests.conformance.state_replies import late_and_failed
from tests.conformance.state_replies import state_case as case

DATAFLOW = "from airflow.providers.google.cloud.hooks.dataflow import DataflowJobStatus"
DTS = "BigQueryDataTransferServiceTransferRunSensor"
QUALITY = "DataplexDataQualityJobStatusSensor"
DEFERRED = {"uncounted": "deferred", "stubs": "stubs.dataflow_trigger()"}


def scan(passed):
    return {"": {"state": "SUCCEEDED", "dataQualityResult": {"passed": passed}}}


def refusal(status):
    return {"": {"refuse": status}}


CASES = [
    *late_and_failed("""
        BigQueryDataTransferServiceTransferRun RUNNING SUCCEEDED CANCELLED
        CloudDataFusionPipelineState RUNNING COMPLETED FAILED
        CloudDataTransferServiceJobStatus IN_PROGRESS SUCCESS ABORTED
        DataflowJobStatus JOB_STATE_RUNNING JOB_STATE_DONE JOB_STATE_DRAINED
        DataformWorkflowInvocationActionState PENDING SUCCEEDED FAILED
        DataformWorkflowInvocationState RUNNING SUCCEEDED FAILED
        DataplexDataProfileJobStatus RUNNING SUCCEEDED CANCELLED
        DataplexDataQualityJobStatus PENDING SUCCEEDED FAILED
        DataplexTaskState CREATING ACTIVE DELETING
        DataprepJobGroupIsFinished InProgress Failed -
        DataprocBatch PENDING SUCCEEDED CANCELLING
        DataprocJob ATTEMPT_FAILURE DONE ERROR
        FeatureViewSync RUNNING FINISHED -
        WorkflowExecution ACTIVE SUCCEEDED CANCELLED
    """, never=("DataflowJobStatus", "DataformWorkflowInvocationState", "DataprocJob")),
    case("DataprocJobSensor", "connections-project", ["DONE"], "success", "project_id=None"),
    case("DataprocJobSensor", "templated", ["DONE"], "success", 'dataproc_job_id="orders-{{ ds_nodash }}"'),
    case("DataprocJobSensor", "forbidden-is-no-skip", [refusal(403)], "failed", "soft_fail=True", expect_checks=1),
    case("DataprocJobSensor", "outage-passes", [refusal(502), "DONE"], "success", "wait_timeout=90", expect_checks=2),
    case("DataprocBatchSensor", "outage-lasts", [refusal(502)], "failed", "wait_timeout=90", expect_checks=3),
    case("DataformWorkflowInvocationStateSensor", "enums", ["RUNNING", "CANCELLED"], "success",
         "expected_statuses={WorkflowInvocation.State.CANCELLED}, failure_statuses=None"),
    case("DataformWorkflowInvocationStateSensor", "numbers", ["RUNNING", "CANCELLED"], "failed",
         "expected_statuses=2, failure_statuses={3, 4}", expect_checks=2),
    case("DataflowJobStatusSensor", "enum", ["JOB_STATE_PENDING", "JOB_STATE_RUNNING"], "success",
         'expected_statuses=DataflowJobStatus.JOB_STATE_RUNNING, location="europe-west1"', DATAFLOW),
    case("DataflowJobStatusSensor", "deferred-outlasts-timeout", [*["JOB_STATE_RUNNING"] * 5, "JOB_STATE_DONE"],
         "success", "deferrable=True, timeout=15", **DEFERRED),
    case("CloudDataFusionPipelineStateSensor", "not-listed-yet",
         [{"/instances/": {"apiEndpoint": "https://fusion.test/api"}}, "COMPLETED"], "success", expect_checks=2,
         versions=("3",)),  # the provider's release on Airflow 2.11 lets this 404 through
    case(DTS, "location-and-lower-case", ["RUNNING"], "success", 'location="eu", expected_statuses="running"'),
    case(QUALITY, "result-timeout", ["RUNNING"], "failed", "poke_interval=250", expect_checks=4),
    case(QUALITY, "no-result-timeout", [*["RUNNING"] * 3, "SUCCEEDED"], "success",
         "poke_interval=250, result_timeout=None"),
    case(QUALITY, "rescheduled", [*["RUNNING"] * 3, "SUCCEEDED"], "success", 'poke_interval=250, mode="reschedule"'),
    case(QUALITY, "rules-broken", [scan(False)], "failed", "fail_on_dq_failure=True", expect_checks=1),
    case(QUALITY, "rules-kept", [scan(True)], "success", "fail_on_dq_failure=True"),
    case("FeatureViewSyncSensor", "refused", [refusal(403), "FINISHED"], "success", differs="a refused credential"),
]  # fmt: skip
