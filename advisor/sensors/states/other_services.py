"""Airbyte, dbt Cloud, Livy and Azure Data Factory."""

from advisor.sensors.call import Call
from advisor.sensors.states.row import SET, Deferred, Row, Service, when
from advisor.sensors.states.services import connection

LIVY = (
    'http_request($client, "{}/batches/$batch_id/state", auth_type=$livy_conn_auth_type?, '
    "extra_options=$extra_options?).json()"
)


def airbyte(call: Call) -> str:
    call.report(
        "review" if call.around.target.airflow_before(2, 10) else "info",
        "This uses Airbyte's public API, as its provider does from 4.0 on. The connection's host must be that API's "
        "URL, and its login and password a client id and secret.",
        "airbyte_conn_id",
    )
    return call.connection("airbyte_conn_id", "airbyte_default")


ROWS = (
    Row("AirbyteJobSensor", "Airbyte job", Service(airbyte),
        "airbyte_job($client, $airbyte_job_id)", "status",
        done="succeeded", waiting="pending queued running incomplete", otherwise="failed",
        templated="airbyte_job_id airbyte_conn_id", ignored={"api_version": "Airflow's client does not read it."},
        deferred=Deferred(timeout=True, every=60, changes={"waiting": "pending running incomplete"}),
        example='airbyte_conn_id="airbyte"; airbyte_job_id=1042'),
    Row("DbtCloudJobRunSensor", "dbt Cloud run", connection("dbt_cloud_conn_id", "dbt_cloud_default"),
        "dbt_cloud_run($client, $run_id, account_id=$account_id?)", "status",
        done="Success", waiting="Queued Starting Running", otherwise="failed", reason="status_message",
        templated="dbt_cloud_conn_id run_id account_id",
        variants=(when("hook_params", SET, ignored={"hook_params": "It is not applied."},
                       differs="`hook_params` is not applied: each request is tried once, for up to two minutes."),),
        deferred=Deferred(timeout=True, poke_interval=5, result="int($run_id)"),
        example="run_id=1042"),
    Row("LivySensor", "Livy batch", connection("livy_conn_id", "livy_default"),
        LIVY.format(""), "state",
        done="success dead killed error", waiting="not_started starting running idle busy shutting_down",
        otherwise="failed", templated="batch_id", note="As on Airflow, the wait succeeds however the batch ends.",
        variants=(when("endpoint_prefix", SET, guard=('$prefix = str($endpoint_prefix).strip("/")',),
                       request=LIVY.format("/$prefix")),),
        example="batch_id=1042"),
    Row("AzureDataFactoryPipelineRunStatusSensor", "Data Factory run",
        connection("azure_data_factory_conn_id", "azure_data_factory_default"),
        "data_factory_run($client, $run_id, resource_group=$resource_group_name?, factory=$factory_name?)", "status",
        done="Succeeded", failed="Failed Cancelled", reason="message",
        templated="azure_data_factory_conn_id resource_group_name factory_name run_id",
        packages=("azure-identity==1.27.1", "azure-mgmt-datafactory==10.0.0"),
        deferred=Deferred(timeout=True),
        example='run_id="5c1e-run"; resource_group_name="analytics"; factory_name="orders"'),
)  # fmt: skip
