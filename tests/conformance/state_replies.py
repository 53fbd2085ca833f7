"""What each job-or-resource-state sensor's service says when the state is a given one, and cases made from that.

Most replies follow the row's own path. That proves the path, since Airflow's sensor has to find the state in them.
"""

import csv
import json
import re
from pathlib import Path

import advisor.sensors
from advisor.sensors.states import TABLE
from tests.conformance.case import Case, dag
from tests.conformance.sides.cloud_stubs import FOR_SHOW

with (Path(advisor.sensors.__file__).parent / "official.tsv").open() as listing:
    MODULES = {line["class"]: line["module"] for line in csv.DictReader(listing, delimiter="\t")}

# No request leaves the stubs, whatever host it names.
CONNECTIONS = {
    "aws_default": {"conn_type": "aws", "login": "x", "password": "x", "extra": {"region_name": "us-east-1"}},
    "google_cloud_default": {"conn_type": "google_cloud_platform", "extra": {"is_anonymous": True, "project": "test"}},
    "airbyte": {"conn_type": "airbyte", "host": "http://airbyte.test/api/public/v1/", "login": "id", "password": "pw"},
    "dbt_cloud_default": {"conn_type": "dbt_cloud", "host": "dbt.test", "login": "77", "password": "token"},
    "livy_default": {"conn_type": "livy", "host": "livy.test", "port": 8998, "login": "me", "password": "pw"},
    "dataprep_default": {"conn_type": "dataprep", "extra": {"token": "token", "base_url": "https://dataprep.test"}},
    "azure_data_factory_default": {
        "conn_type": "azure_data_factory",
        "login": "client",
        "password": "secret",
        "extra": {
            "tenantId": "tenant",
            "subscriptionId": "paid",
            "resource_group_name": "usual",
            "factory_name": "own",
        },
    },
}
GOOGLE_CLIENTS = {
    "DataprocJob": "dataproc_v1.JobControllerClient",
    "DataprocBatch": "dataproc_v1.BatchControllerClient",
    "Dataform": "dataform_v1beta1.DataformClient",
    "DataplexTask": "dataplex_v1.DataplexServiceClient",
    "DataplexData": "dataplex_v1.DataScanServiceClient",
    "BigQueryDataTransfer": "bigquery_datatransfer_v1.DataTransferServiceClient",
    "FeatureView": "aiplatform_v1beta1.FeatureOnlineStoreAdminServiceClient",
}
DBT_NUMBERS = {"Queued": 1, "Starting": 2, "Running": 3, "Success": 10, "Error": 20, "Cancelled": 30}
TRAINING = {
    "ResourceConfig": {"InstanceCount": 1},
    "TrainingStartTime": "2024-03-10T05:00:00Z",
    "TrainingEndTime": "2024-03-10T06:00:00Z",
    "LastModifiedTime": "2024-03-10T06:00:00Z",
}


def stub_calls(name):
    """Source that sets up `stubs` for this sensor."""
    special = {"WorkflowExecution": "workflows", "AzureDataFactory": "azure", "SageMakerNotebook": "studio"}
    special |= {"Dataflow": "dataflow", "Airbyte": "airbyte"}
    if method := next((method for start, method in special.items() if name.startswith(start)), None):
        return f"stubs.{method}()"
    if ".amazon." in MODULES[name]:
        return "stubs.aws(); stubs.aws_triggers()"
    clients = [client for start, client in GOOGLE_CLIENTS.items() if name.startswith(start)]
    return f"stubs.google(*{clients})"


def nested(*paths_and_values):
    """nested("a.0.b", 1) is {"a": [{"b": 1}]}."""
    root = {}
    for path, value in zip(paths_and_values[::2], paths_and_values[1::2], strict=True):
        *steps, last = path.replace("?", "").removesuffix(".lower()").replace(".0.", "[].").split(".")
        place = root
        for step in steps:
            place = place.setdefault(step[:-2], [{}])[0] if step.endswith("[]") else place.setdefault(step, {})
        place[last] = value
    return root


def replies(name, state):
    row = TABLE[name]
    match name.removesuffix("Sensor"):
        case "Batch":
            return {"": {"jobs": [{"jobId": re.search('"(.*)"', row.example)[1], "status": state}]}}
        case "CloudFormationCreateStack" | "CloudFormationDeleteStack":
            missing = {"refuse": "ValidationError", "message": "Stack with id warehouse does not exist"}
            return {"": missing if state == "NONEXISTENT" else nested("Stacks.0.StackStatus", state)}
        case "EmrStep":
            return {"<DescribeCluster>": {"Cluster": {}, FOR_SHOW: True}, "": nested(row.state, state)}
        case "GlueCrawler":
            return {"": nested("Crawler.State", state, "Crawler.LastCrawl.Status", "SUCCEEDED")}
        case "GlueDataQualityRuleSetEvaluationRun":
            rules = nested("Results.0.RuleResults.0.Result", "PASS", "Results.0.RulesetName", "r", "Results.0.Score", 1)
            return {"<BatchGetDataQualityResult>": rules, "": {"Status": state, "ResultIds": ["result"]}}
        case "ComprehendCreateDocumentClassifierCompleted":
            logged = {"Message": "Few examples", "OutputDataConfig": {"S3Uri": "s3://models"}, "ClassifierMetadata": {}}
            return {"": {"DocumentClassifierProperties": {"Status": state, **logged}}}
        case "QuickSight":
            return {"<GetCallerIdentity>": {"Account": "123456789012"}, "": nested(row.state, state)}
        case "SsmRunCommandCompleted":
            return {"": {"CommandInvocations": [{"Status": "Success"}, {"Status": state}]}}
        case "MwaaDagRun" | "MwaaTask":
            runs = [{"dag_run_id": "older"}, {"dag_run_id": "latest"}]
            return {"": {"RestApiResponse": {"state": state, "dag_runs": runs}}}
        case "SageMakerTraining":
            history = {"SecondaryStatusTransitions": [{"Status": state, "StatusMessage": state}]}
            job = nested(row.state, state, row.reason, "Out of memory") | TRAINING | history
            return {"<DescribeLogStreams>": {"logStreams": [], FOR_SHOW: True}, "": job}
        case "SageMakerPipeline":
            steps = {"PipelineExecutionSteps": [], FOR_SHOW: True}
            return {"<ListPipelineExecutionSteps>": steps, "": nested(row.state, state)}
        case "SageMakerAutoML":
            return {"": {"AutoMLJobStatus": state, "AutoMLJobSecondaryStatus": state}}
        case "SageMakerUnifiedStudioNotebook":
            return {"<GetNotebookRun>": {"status": state}, "": {"refuse": "AccessDenied", FOR_SHOW: True}}
        case "GlacierJobOperation":
            return {"": {"StatusCode": state, "Action": "InventoryRetrieval"}}
        case "DataformWorkflowInvocationActionState":
            others = nested("workflowInvocationActions.0.target.name", "other", "nextPageToken", "2")
            action = {"target": {"name": "orders"}, "state": state}
            return {"pageToken=2": {"workflowInvocationActions": [action]}, "": others}
        case "CloudDataFusionPipelineState":
            return {"/instances/": {"apiEndpoint": "https://fusion.test/api"}, "": {"status": state}}
        case "CloudDataTransferServiceJobStatus":
            operations = [{"name": each, "metadata": {"status": each, "counters": {}}} for each in ("PAUSED", state)]
            return {"": {"operations": operations}}
        case "FeatureViewSync":
            ended = {"endTime": "2024-03-10T06:00:00Z"} if state == "FINISHED" else {}
            return {"": {"runTime": {"startTime": "2024-03-10T05:00:00Z", **ended}}}
        case "DataprepJobGroupIsFinished":
            return {"": state}
        case "AirbyteJob":
            job = {"connectionId": "c", "jobId": 1042, "jobType": "sync", "startTime": "06:00", "status": state}
            return {"/token": {"token_type": "Bearer", "access_token": "granted"}, "": job}
        case "DbtCloudJobRun":
            return {"run_steps": {"data": {}, FOR_SHOW: True}, "": {"data": {"status": DBT_NUMBERS.get(state, 99)}}}
    if "aws" in MODULES[name] and row.reason:  # Airflow's own message needs it
        text = not row.reason.endswith(("Details", "ChangeReason", "Reasons")) or "Emr" not in name
        return {"": nested(row.state, state, row.reason, "Out of memory" if text else {"Message": "Out of memory"})}
    return {"": nested(row.state, state)}


def imports_of(name):
    return f"from {MODULES[name]} import {name}\n{TABLE[name].example_import}"


def call_of(name, arguments=""):
    """The row's example with these arguments as well, or in place of its own."""
    own = [each.strip() for each in TABLE[name].example.split(";")]
    kept = [each for each in own if not re.search(rf"\b{each.partition('=')[0]}=", arguments)]
    return f"""{name}({", ".join(['task_id="wait"', *kept, arguments])})"""


def state_case(name, label, states, expect, arguments="", imports="", after="", stubs="", **fields):
    """Each check meets the next of `states`, and the last repeats. One that is no text is the replies themselves."""

    def given(world):
        world.connections |= CONNECTIONS
        for number, state in enumerate(states):
            text = json.dumps(replies(name, state) if isinstance(state, str) else state)
            world.after_check(number, lambda world, text=text: world.folder.put("replies.json", text))

    setup = f"""
        import json, pathlib
        from tests.conformance.sides.cloud_stubs import Stubs
        stubs = Stubs(side, patch, record, lambda: json.loads(pathlib.Path("<FOLDER>/replies.json").read_text()))
        {stub_calls(name)}
        {stubs}
    """
    source = dag(f"wait = {call_of(name, arguments)}\n{after}", f"{imports_of(name)}\n{imports}")
    fields = {"status": "review" if TABLE[name].differs else "ready", **fields}
    return Case(f"{name.removesuffix('Sensor')}-{label}", source, expect, given, (name,), stubs=setup, **fields)


def late_and_failed(table, never=()):
    """Cases for each line of `table`: a sensor, then a waiting, a done and a failed state ("-" if it has none).

    They leave the interval to the class's own default. The loop that times out is the same for every row, so only
    the sensors in `never`, and those with no other way to fail, are also left waiting.
    """
    cases = []
    for line in table.strip().splitlines():
        short_name, waiting, done, failed = line.split()
        name = f"{short_name}Sensor"
        cases.append(state_case(name, "late", [waiting, done], "success", expect_checks=2))
        if failed != "-":
            cases.append(state_case(name, "failed", [failed], "failed", expect_checks=1))
        if failed == "-" or short_name in never:
            cases.append(
                state_case(name, "never", [waiting], "failed", "poke_interval=60, timeout=60", expect_checks=2)
            )
    return cases
