"""Data transfers, Dataplex, Vertex AI's feature store and Workflows."""

from dataclasses import replace

from advisor.sensors.states.row import SET, Deferred, Given, Row, when
from advisor.sensors.states.services import DEADLINE, google

TRANSFERS = "https://bigquerydatatransfer.googleapis.com/v1/projects/$project_id"
TRANSFER_RUN = "transferConfigs/$transfer_config_id/runs/$run_id"
TRANSFER_STATES = "TRANSFER_STATE_UNSPECIFIED INACTIVE PENDING RUNNING SUCCEEDED FAILED CANCELLED"
EXECUTION_STATES = "STATE_UNSPECIFIED ACTIVE SUCCEEDED FAILED CANCELLED"
DATAPLEX = "https://dataplex.googleapis.com/v1/projects/$project_id/locations/$region"
GRPC = google(takes_grpc_options=True)
API_VERSION = {"api_version": "Airflow's client does not read it."}


def giving_up(argument: str) -> dict[str, tuple[str, ...]]:
    """A second deadline, which unlike `timeout` is an error that may be retried."""
    late = ("if time.monotonic() > $deadline:", f'    raise TimeoutError("No result within {argument}")')
    return {"first": (f"{DEADLINE} ${argument}",), "guard": late}


PROFILE_SCAN = Row(
    "DataplexDataProfileJobStatusSensor", "Dataplex scan", GRPC,
    f'get("{DATAPLEX}/dataScans/$data_scan_id/jobs/$job_id", view="FULL")', "state?",
    done="SUCCEEDED", failed="FAILED CANCELLED", reason="message",
    variants=(when("result_timeout", SET, **giving_up("result_timeout")),
              when("mode", "reschedule", first=(), guard=(),
                   ignored=API_VERSION | {"result_timeout": "Airflow started it anew at every rescheduled check."})),
    templated="job_id gcp_conn_id", defaults={"result_timeout": 600}, ignored=API_VERSION,
    example='project_id="shop"; region="europe-west1"; data_scan_id="orders"; job_id="5c1e"',
)  # fmt: skip

ROWS = (
    PROFILE_SCAN,
    replace(PROFILE_SCAN, name="DataplexDataQualityJobStatusSensor",
            variants=(*PROFILE_SCAN.variants, when("fail_on_dq_failure", True, then="scan_passed($reply)"))),
    Row("DataplexTaskStateSensor", "Dataplex task", GRPC,
        f'get("{DATAPLEX}/lakes/$lake_id/tasks/$dataplex_task_id")', "state?",
        done="ACTIVE", failed="DELETING", templated="dataplex_task_id gcp_conn_id", ignored=API_VERSION,
        example='project_id="shop"; region="europe-west1"; lake_id="sales"; dataplex_task_id="compact"'),
    Row("BigQueryDataTransferServiceTransferRunSensor", "transfer run", GRPC,
        f'get("{TRANSFERS}/{TRANSFER_RUN}", timeout=$request_timeout?)', "state?",
        done=Given("expected_statuses", "SUCCEEDED", upper=True, numbered=TRANSFER_STATES),
        failed="FAILED CANCELLED", failure_wins=True, reason="errorStatus",
        variants=(when("location", SET,
                       request=f'get("{TRANSFERS}/locations/$location/{TRANSFER_RUN}", timeout=$request_timeout?)'),),
        templated="run_id transfer_config_id expected_statuses project_id impersonation_chain",
        example='project_id="shop"; transfer_config_id="5c1e-config"; run_id="5c1e-run"'),
    Row("CloudDataTransferServiceJobStatusSensor", "transfer job", google(),
        "transfer_operations($client, $project_id, $job_name)",
        'deciding_state([each["metadata"]["status"] for each in $reply], first=$done, then={"FAILED", "ABORTED"})'
        ' or "NOT_STARTED"',
        done=Given("expected_statuses"), failed="FAILED ABORTED", pushes=("sensed_operations", "$reply"),
        templated="job_name impersonation_chain",
        deferred=Deferred(differs="Airflow spelled the keys of `sensed_operations` differently"),
        example='project_id="shop"; job_name="transferJobs/1042"; expected_statuses={"SUCCESS"}'),
    Row("FeatureViewSyncSensor", "feature view sync", google(),
        'get("https://$location-aiplatform.googleapis.com/v1beta1/$feature_view_sync_name")',
        '"FINISHED" if $reply.get("runTime", {}).get("endTime") else "RUNNING"',
        done="FINISHED", rescue=("except google_errors.NotFound:", '    $state = "NOT_FOUND"'),
        variants=(when("wait_timeout", SET, **giving_up("wait_timeout")),),
        templated="location feature_view_sync_name gcp_conn_id",
        differs="Airflow waited through every error, a refused credential included. Here only a missing sync waits.",
        example='location="europe-west1"; feature_view_sync_name="projects/shop/locations/europe-west1/'
                'featureOnlineStores/live/featureViews/users/featureViewSyncs/1042"'),
    Row("WorkflowExecutionSensor", "workflow execution", GRPC,
        'get("https://workflowexecutions.googleapis.com/v1/projects/$project_id/locations/$location'
        '/workflows/$workflow_id/executions/$execution_id", timeout=$request_timeout?)', "state?",
        done=Given("success_states", "SUCCEEDED", numbered=EXECUTION_STATES),
        failed=Given("failure_states", "FAILED CANCELLED", numbered=EXECUTION_STATES), failure_wins=True,
        reason="error", templated="location workflow_id execution_id gcp_conn_id",
        example='project_id="shop"; location="europe-west1"; workflow_id="orders"; execution_id="5c1e"'),
)  # fmt: skip
