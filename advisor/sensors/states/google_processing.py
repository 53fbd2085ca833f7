"""Dataproc, Dataflow, Dataform, Data Fusion and Dataprep."""

from advisor.sensors.states.row import SET, Deferred, Given, Row, when
from advisor.sensors.states.services import DEADLINE, connection, google
from advisor.sensors.states.vocabulary import GROUPS

DATAPROC = "https://dataproc.googleapis.com/v1/projects/$project_id"
# With `wait_timeout`, an error of the server's own counts as "not yet" for that long.
OUTAGE = when(
    "wait_timeout",
    SET,
    first=(f"{DEADLINE} $wait_timeout",),
    rescue=(
        "except google_errors.ServerError:",
        "    if time.monotonic() > $deadline:",
        "        raise",
        '    $state = "UNREACHABLE"',
    ),
    reason=None,
)
INVOCATION = (
    "https://dataform.googleapis.com/v1beta1/projects/$project_id/locations/$region/repositories/$repository_id"
    "/workflowInvocations/$workflow_invocation_id"
)
INVOCATION_STATES = "STATE_UNSPECIFIED RUNNING SUCCEEDED CANCELLED FAILED CANCELING"
ACTION_STATES = "PENDING RUNNING SKIPPED DISABLED SUCCEEDED CANCELLED FAILED QUEUED"
INVOCATION_EXAMPLE = (
    'project_id="shop"; region="europe-west1"; repository_id="models"; workflow_invocation_id="17-5c1e"'
)
FUSION_INSTANCE = "https://datafusion.googleapis.com/v1beta1/projects/$project_id/locations/$location/instances"

ROWS = (
    Row("DataprocJobSensor", "Dataproc job", google(impersonates=False),
        f'get("{DATAPROC}/regions/$region/jobs/$dataproc_job_id")', "status.state?",
        done="DONE", failed="ERROR CANCELLED CANCEL_PENDING CANCEL_STARTED", reason="status.details",
        variants=(OUTAGE,), templated="project_id region dataproc_job_id gcp_conn_id",
        example='project_id="shop"; region="europe-west1"; dataproc_job_id="clean-orders-5c1e"'),
    Row("DataprocBatchSensor", "Dataproc batch", google(impersonates=False),
        f'get("{DATAPROC}/locations/$region/batches/$batch_id")', "state?",
        done="SUCCEEDED", failed="FAILED CANCELLED CANCELLING", reason="stateMessage",
        variants=(OUTAGE,), templated="project_id region batch_id gcp_conn_id",
        example='project_id="shop"; region="europe-west1"; batch_id="clean-orders-5c1e"'),
    Row("DataflowJobStatusSensor", "Dataflow job", google(),
        'get("https://dataflow.googleapis.com/v1b3/projects/$project_id/locations/$location/jobs/$job_id")',
        "currentState",
        done=Given("expected_statuses"), failed=GROUPS["DataflowJobStatus.TERMINAL_STATES"],
        templated="job_id gcp_conn_id", defaults={"location": "us-central1", "poll_interval": 10},
        deferred=Deferred(every="poll_interval", result="True"),
        example='project_id="shop"; job_id="2024-03-10_06_00_00-1234"; expected_statuses={"JOB_STATE_DONE"}'),
    Row("DataformWorkflowInvocationStateSensor", "Dataform invocation", google(),
        f'get("{INVOCATION}")', "state?",
        done=Given("expected_statuses", numbered=INVOCATION_STATES),
        failed=Given("failure_statuses", "", numbered=INVOCATION_STATES), failure_wins=True,
        templated="workflow_invocation_id gcp_conn_id",
        example_import="from google.cloud.dataform_v1beta1 import WorkflowInvocation",
        example=f"{INVOCATION_EXAMPLE}; expected_statuses=[WorkflowInvocation.State.SUCCEEDED]; "
                "failure_statuses=[WorkflowInvocation.State.FAILED, WorkflowInvocation.State.CANCELLED]"),
    Row("DataformWorkflowInvocationActionStateSensor", "Dataform action", google(),
        f'dataform_action($client, "{INVOCATION}", $target_name)', "state",
        done=Given("expected_statuses", numbered=ACTION_STATES),
        failed=Given("failure_statuses", numbered=ACTION_STATES), failure_wins=True, reason="failureReason",
        templated="workflow_invocation_id gcp_conn_id",
        example_import="from google.cloud.dataform_v1beta1 import WorkflowInvocationAction",
        example=f'{INVOCATION_EXAMPLE}; target_name="orders"; '
                "expected_statuses=[WorkflowInvocationAction.State.SUCCEEDED]; "
                "failure_statuses=[WorkflowInvocationAction.State.FAILED]"),
    Row("CloudDataFusionPipelineStateSensor", "Data Fusion pipeline", google(),
        'get("$endpoint/v3/namespaces/$namespace/apps/$pipeline_name/workflows/DataPipelineWorkflow/runs/$pipeline_id")',
        "status?",
        done=Given("expected_statuses"), failed=Given("failure_statuses", ""), failure_wins=True,
        guard=(f'$endpoint = $client.get("{FUSION_INSTANCE}/$instance_name")["apiEndpoint"]',),
        rescue=("except google_errors.NotFound:", '    $state = "NOT_FOUND"'),
        templated="pipeline_id gcp_conn_id", defaults={"namespace": "default"},
        example='project_id="shop"; location="europe-west1"; instance_name="etl"; pipeline_name="orders"; '
                'pipeline_id="5c1e"; expected_statuses=["COMPLETED"]; failure_statuses=["FAILED"]'),
    Row("DataprepJobGroupIsFinishedSensor", "Dataprep job group", connection("dataprep_conn_id", "dataprep_default"),
        "dataprep_status($client, $job_group_id)", "",
        waiting="InProgress", otherwise="done", templated="job_group_id dataprep_conn_id",
        note="As on Airflow, every other status ends the wait, a failure included.",
        differs="Airflow tried a failed request five times. Here an error fails the check, and `retries` applies.",
        example="job_group_id=1042"),
)  # fmt: skip
