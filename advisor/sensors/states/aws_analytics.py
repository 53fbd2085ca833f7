"""Athena, Glue, Kinesis Analytics, OpenSearch and QuickSight."""

from dataclasses import replace
from functools import partial

from advisor.sensors.clients import aws_client
from advisor.sensors.states.row import SET, InnerLoop, Row, Service, when
from advisor.sensors.states.services import ONLY_LOGS, RESUMED, WAITER, aws

QUICKSIGHT = Service(
    partial(aws_client, service="quicksight"),
    templated=("aws_conn_id",),
    lookups={"account": lambda call: f'{aws_client(call, "sts")}.get_caller_identity()["Account"]'},
)
QUALITY_FAILURES = "FAILED STOPPED STOPPING TIMEOUT"

ROWS = (
    Row("AthenaSensor", "Athena query", aws("athena"),
        "get_query_execution(QueryExecutionId=$query_execution_id)", "QueryExecution.Status.State",
        failed="FAILED CANCELLED", waiting="QUEUED RUNNING", otherwise="done",
        reason="QueryExecution.Status.StateChangeReason", patient=True,
        defaults={"sleep_time": 10, "max_retries": None}, inner_loop=InnerLoop("sleep_time", "max_retries", 120),
        example='query_execution_id="7f3c9a52-query"'),
    Row("AthenaSparkSensor", "Athena calculation", aws("athena"),
        "get_calculation_execution(CalculationExecutionId=$calculation_execution_id)", "Status.State",
        done="COMPLETED", waiting="CREATING CREATED QUEUED RUNNING CANCELING", otherwise="failed",
        reason="Status.StateChangeReason",
        example='calculation_execution_id="7f3c9a52-calculation"'),
    Row("GlueJobSensor", "Glue job", aws("glue"),
        "get_job_run(JobName=$job_name, RunId=$run_id, PredecessorsIncluded=True)", "JobRun.JobRunState",
        done="SUCCEEDED", failed="FAILED STOPPED TIMEOUT", reason="JobRun.ErrorMessage", patient=True,
        poke_interval=120, defaults={"max_retries": 60}, ignored={"verbose": ONLY_LOGS},
        deferred=replace(WAITER, changes={"failed": "FAILED STOPPED TIMEOUT ERROR"}),
        example='job_name="clean_orders"; run_id="jr_5c1e"'),
    Row("GlueCrawlerSensor", "Glue crawler", aws("glue"),
        'get_crawler(Name=$crawler_name)["Crawler"]', "State",
        done="READY", then='state_reached($reply["LastCrawl"]["Status"], done={"SUCCEEDED"}, otherwise="failed")',
        example='crawler_name="orders"'),
    Row("GlueDataQualityRuleSetEvaluationRunSensor", "Glue quality run", aws("glue"),
        "get_data_quality_ruleset_evaluation_run(RunId=$evaluation_run_id)", "Status",
        done="SUCCEEDED", failed=QUALITY_FAILURES, reason="ErrorString",
        then='quality_rules_pass($client, $reply["ResultIds"])',
        variants=(when("verify_result_status", False, None, then=None),),
        poke_interval=120, defaults={"max_retries": 60, "verify_result_status": True}, deferred=WAITER,
        ignored={"show_results": ONLY_LOGS},
        example='evaluation_run_id="dqrun-5c1e"'),
    Row("GlueDataQualityRuleRecommendationRunSensor", "Glue recommendation run", aws("glue"),
        "get_data_quality_rule_recommendation_run(RunId=$recommendation_run_id)", "Status",
        done="SUCCEEDED", failed=QUALITY_FAILURES, reason="ErrorString",
        poke_interval=120, defaults={"max_retries": 60}, deferred=WAITER, ignored={"show_results": ONLY_LOGS},
        example='recommendation_run_id="dqrun-5c1e"'),
    Row("KinesisAnalyticsV2StartApplicationCompletedSensor", "Flink application", aws("kinesisanalyticsv2"),
        "describe_application(ApplicationName=$application_name)", "ApplicationDetail.ApplicationStatus",
        done="RUNNING", failed="DELETING STOPPING READY FORCE_STOPPING ROLLING_BACK MAINTENANCE ROLLED_BACK",
        poke_interval=120, defaults={"max_retries": 75}, deferred=RESUMED,
        example='application_name="clicks"'),
    Row("KinesisAnalyticsV2StopApplicationCompletedSensor", "Flink application", aws("kinesisanalyticsv2"),
        "describe_application(ApplicationName=$application_name)", "ApplicationDetail.ApplicationStatus",
        done="READY", failed="DELETING ROLLING_BACK MAINTENANCE ROLLED_BACK",
        poke_interval=120, defaults={"max_retries": 75}, deferred=RESUMED,
        example='application_name="clicks"'),
    Row("OpenSearchServerlessCollectionActiveSensor", "OpenSearch collection", aws("opensearchserverless"),
        "batch_get_collection(names=[$collection_name])", "collectionDetails.0.status",
        done="ACTIVE", failed="DELETING FAILED", waiting="CREATING", otherwise="done",
        variants=(when("collection_id", SET, request="batch_get_collection(ids=[$collection_id])",
                       ignored={"collection_name": "The id is used."}),),
        templated="collection_id collection_name",
        poke_interval=10, defaults={"max_retries": 60}, deferred=RESUMED,
        example='collection_name="products"'),
    Row("QuickSightSensor", "QuickSight ingestion", QUICKSIGHT,
        "describe_ingestion(AwsAccountId=$account, DataSetId=$data_set_id, IngestionId=$ingestion_id)",
        "Ingestion.IngestionStatus",
        done="COMPLETED", failed="FAILED CANCELLED", reason="Ingestion.ErrorInfo",
        templated="data_set_id ingestion_id", defaults={"max_retries": 2160}, deferred=WAITER,
        example='data_set_id="sales"; ingestion_id="nightly"'),
)  # fmt: skip
