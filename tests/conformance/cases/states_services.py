"""Airbyte, dbt Cloud, Livy and Azure Data Factory."""

from tests.conformance.state_replies import late_and_failed
from tests.conformance.state_replies import state_case as case

DATA_FACTORY = "AzureDataFactoryPipelineRunStatusSensor"
DEFERRED = {"arguments": "deferrable=True, timeout=150", "uncounted": "deferred"}

CASES = [
    *late_and_failed("""
        AirbyteJob incomplete succeeded cancelled
        AzureDataFactoryPipelineRunStatus InProgress Succeeded Cancelled
        DbtCloudJobRun Running Success Error
        Livy running dead -
    """, never=("AirbyteJob", "AzureDataFactoryPipelineRunStatus", "DbtCloudJobRun")),
    case("AirbyteJobSensor", "refused", [{"/token": {"refuse": 401}}], "failed", expect_checks=1),
    case("AirbyteJobSensor", "deferred-late", ["running", "succeeded"], "success", **DEFERRED),
    case("AirbyteJobSensor", "deferred-never", ["running"], "failed", **DEFERRED),
    case("DbtCloudJobRunSensor", "own-account", ["Success"], "success", 'account_id=5, run_id="{{ ds_nodash }}"'),
    case("DbtCloudJobRunSensor", "deferred-late", ["Queued", "Running", "Success"], "success",
         stubs="stubs.dbt_trigger()", **DEFERRED),
    case("LivySensor", "prefix", ["success"], "success", 'endpoint_prefix="/gateway/livy/"'),
    case("LivySensor", "missing-batch", [{}], "failed", expect_checks=1),
    case(DATA_FACTORY, "connections-factory", ["Succeeded"], "success", "resource_group_name=None, factory_name=None"),
]  # fmt: skip
