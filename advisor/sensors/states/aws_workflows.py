"""Step Functions, and Airflow as AWS runs it."""

from advisor.sensors.states.row import SET, Given, Row, when
from advisor.sensors.states.services import WAITER, aws

DAG_RUNS = "/dags/$external_dag_id/dagRuns"
MWAA_FIELDS = (
    "external_env_name external_dag_id external_dag_run_id success_states failure_states airflow_version deferrable "
    "max_retries poke_interval"
)
MWAA_LOGIN = "This needs the permission `airflow:InvokeRestApi`. It does not fall back on a web login as Airflow did."
MWAA_VERSION = {"airflow_version": "Only Airflow's fallback on a web login read it."}
MWAA_EXAMPLE = 'external_env_name="analytics"; external_dag_id="orders"; external_dag_run_id="nightly"'
LATEST_RUN = f'$external_dag_run_id = mwaa_last_run($client, $external_env_name, "{DAG_RUNS}")'

ROWS = (
    Row("StepFunctionExecutionSensor", "execution", aws("stepfunctions"),
        "describe_execution(executionArn=$execution_arn)", "status",
        failed="FAILED TIMED_OUT ABORTED", waiting="RUNNING", otherwise="done", reason="cause",
        pushes=("output", 'json.loads($reply.get("output", "null"))'),
        example='execution_arn="arn:aws:states:us-east-1:123456789012:execution:orders:nightly"'),
    Row("MwaaServerlessWorkflowRunSensor", "workflow run", aws("mwaa-serverless"),
        "get_workflow_run(WorkflowArn=$workflow_arn, RunId=$run_id)", "RunDetail.RunState",
        done=Given("success_states", "SUCCESS"), failed=Given("failure_states", "FAILED TIMEOUT STOPPED"),
        failure_wins=True, reason="RunDetail.ErrorMessage",
        example='workflow_arn="arn:aws:airflow-serverless:us-east-1:123456789012:workflow/orders"; run_id="nightly"'),
    Row("MwaaDagRunSensor", "MWAA run", aws("mwaa"),
        f'mwaa_get($client, $external_env_name, "{DAG_RUNS}/$external_dag_run_id")', "state",
        done=Given("success_states", "success"), failed=Given("failure_states", "failed"),
        templated=MWAA_FIELDS, defaults={"max_retries": 720}, deferred=WAITER, ignored=MWAA_VERSION, differs=MWAA_LOGIN,
        example=MWAA_EXAMPLE),
    Row("MwaaTaskSensor", "MWAA task", aws("mwaa"),
        f'mwaa_get($client, $external_env_name, "{DAG_RUNS}/$external_dag_run_id/taskInstances/$external_task_id")',
        "state",
        done=Given("success_states", "success"), failed=Given("failure_states", "failed"),
        first=(LATEST_RUN,), variants=(when("external_dag_run_id", SET, first=()),),
        templated=f"{MWAA_FIELDS} external_task_id", defaults={"max_retries": 720}, deferred=WAITER,
        ignored=MWAA_VERSION, differs=MWAA_LOGIN,
        note="With no run id, this takes the last run of all. Airflow took the last on the first page of runs.",
        example=f'{MWAA_EXAMPLE}; external_task_id="load"'),
)  # fmt: skip
