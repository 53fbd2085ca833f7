"""SageMaker, and its Unified Studio."""

from advisor.sensors.call import Call
from advisor.sensors.clients import AWS_TEMPLATED, aws_client
from advisor.sensors.states.row import Row, Service
from advisor.sensors.states.services import ONLY_LOGS, aws

LABEL = {"resource_type": "It only labels Airflow's log lines."}
STOPPED = "As on Airflow, the wait also succeeds if the work was stopped."
STUDIO = Service(lambda call: "SageMakerStudioAPI(ClientConfig()).execution_client")


def datazone(call: Call) -> str:
    return aws_client(call, "datazone", *call.keywords("endpoint_url"))


def job(name: str, kind: str, method: str, failed: str = "Failed", **ignored: str) -> Row:
    """The five kinds of job differ in little but their names."""
    return Row(
        f"SageMaker{name}Sensor", f"SageMaker {name.lower()} job", aws("sagemaker"),
        f"describe_{method}_job({kind}JobName=$job_name)", f"{kind}JobStatus",
        failed=failed, waiting="InProgress Stopping", otherwise="done", reason="FailureReason",
        note=None if "Stopped" in failed else STOPPED, ignored=LABEL | ignored, example='job_name="churn-model"',
    )  # fmt: skip


ROWS = (
    job("Training", "Training", "training", "Failed Stopped", print_log=ONLY_LOGS),
    job("Processing", "Processing", "processing", "Failed Stopped"),
    job("Transform", "Transform", "transform"),
    job("Tuning", "HyperParameterTuning", "hyper_parameter_tuning"),
    job("AutoML", "AutoML", "auto_ml"),
    Row("SageMakerEndpointSensor", "SageMaker endpoint", aws("sagemaker"),
        "describe_endpoint(EndpointName=$endpoint_name)", "EndpointStatus",
        failed="Failed", waiting="Creating Updating SystemUpdating RollingBack Deleting", otherwise="done",
        reason="FailureReason", ignored=LABEL,
        example='endpoint_name="churn"'),
    Row("SageMakerPipelineSensor", "SageMaker pipeline", aws("sagemaker"),
        "describe_pipeline_execution(PipelineExecutionArn=$pipeline_exec_arn)", "PipelineExecutionStatus",
        failed="Failed", waiting="Executing Stopping", otherwise="done", reason="FailureReason",
        note=STOPPED, ignored={"verbose": ONLY_LOGS},
        example='pipeline_exec_arn="arn:aws:sagemaker:us-east-1:123456789012:pipeline/churn/execution/5c1e"'),
    Row("SageMakerNotebookSensor", "notebook", STUDIO,
        "get_execution(execution_id=$execution_id)", "status",
        done="COMPLETED", waiting="PENDING RUNNING IN_PROGRESS STOPPING", otherwise="failed", reason="error_details",
        templated="", ignored={"execution_name": "It only labels Airflow's log lines."},
        packages=("sagemaker-studio==1.0.28",),
        imports={"ClientConfig": "from sagemaker_studio import ClientConfig",
                 "SageMakerStudioAPI": "from sagemaker_studio.sagemaker_studio_api import SageMakerStudioAPI"},
        differs="Airflow's sensor calls a method that its hook lacks, so it always failed. This asks SageMaker Studio, "
                "and has to run inside a Unified Studio project.",
        example='execution_id="5c1e-notebook"; execution_name="churn"'),
    Row("SageMakerUnifiedStudioNotebookSensor", "notebook run", Service(datazone, AWS_TEMPLATED),
        "get_notebook_run(domainIdentifier=$domain_identifier, identifier=$notebook_run_id)", "status",
        done="SUCCEEDED", waiting="QUEUED STARTING RUNNING STOPPING", otherwise="failed",
        templated="domain_identifier endpoint_url notebook_identifier notebook_run_id owning_project_identifier",
        ignored=dict.fromkeys(("notebook_identifier", "owning_project_identifier"), "It located the outputs."),
        differs="Airflow also read the notebook's outputs from S3 and pushed them as XComs. This only waits.",
        example='domain_identifier="dzd_5c1e"; owning_project_identifier="churn"; notebook_identifier="train"; '
                'notebook_run_id="run-5c1e"'),
)  # fmt: skip
