"""Bedrock and Comprehend."""

from dataclasses import replace

from advisor.sensors.states.row import Row, when
from advisor.sensors.states.services import RESUMED, aws

CLASSIFIER_FAILURES = "DELETING STOP_REQUESTED STOPPED IN_ERROR"
BATCH_FAILURES = "Failed Stopped PartiallyCompleted Expired"
BATCH_RUNNING = "Submitted InProgress Stopping Validating"

ROWS = (
    Row("BedrockCustomizeModelCompletedSensor", "customization job", aws("bedrock"),
        "get_model_customization_job(jobIdentifier=$job_name)", "status",
        done="Completed", failed="Failed Stopping Stopped", waiting="InProgress", otherwise="done",
        reason="failureMessage",
        poke_interval=120, defaults={"max_retries": 75}, deferred=RESUMED,
        example='job_name="support-tone"'),
    Row("BedrockProvisionModelThroughputCompletedSensor", "provisioned throughput", aws("bedrock"),
        "get_provisioned_model_throughput(provisionedModelId=$model_id)", "status",
        done="InService", failed="Failed", waiting="Creating Updating", otherwise="done", reason="failureMessage",
        defaults={"max_retries": 20}, deferred=RESUMED,
        example='model_id="support-tone"'),
    Row("BedrockKnowledgeBaseActiveSensor", "knowledge base", aws("bedrock-agent"),
        "get_knowledge_base(knowledgeBaseId=$knowledge_base_id)", "knowledgeBase.status",
        done="ACTIVE", failed="DELETING FAILED", waiting="CREATING UPDATING", otherwise="done",
        reason="knowledgeBase.failureReasons",
        poke_interval=5, defaults={"max_retries": 24}, deferred=RESUMED,
        example='knowledge_base_id="KB12345678"'),
    Row("BedrockIngestionJobSensor", "ingestion job", aws("bedrock-agent"),
        "get_ingestion_job(knowledgeBaseId=$knowledge_base_id, dataSourceId=$data_source_id, "
        "ingestionJobId=$ingestion_job_id)", "ingestionJob.status",
        done="COMPLETE", failed="FAILED", waiting="STARTING IN_PROGRESS", otherwise="done",
        reason="ingestionJob.failureReasons",
        defaults={"max_retries": 10}, deferred=RESUMED,
        example='knowledge_base_id="KB12345678"; data_source_id="DS12345678"; ingestion_job_id="JOB1234567"'),
    Row("BedrockBatchInferenceSensor", "inference job", aws("bedrock"),
        "get_model_invocation_job(jobIdentifier=$job_arn)", "status",
        done="Completed Scheduled", failed=BATCH_FAILURES, waiting=BATCH_RUNNING, otherwise="done", reason="message",
        variants=(when("success_state", "completed", done="Completed", waiting=f"{BATCH_RUNNING} Scheduled"),),
        templated="job_arn success_state",
        poke_interval=120, defaults={"max_retries": 75, "success_state": "scheduled"},
        deferred=replace(RESUMED, changes={"failed": f"{BATCH_FAILURES} Stopping", "otherwise": "waiting"}),
        example='job_arn="arn:aws:bedrock:us-east-1:123456789012:model-invocation-job/5c1e"'),
    Row("ComprehendStartPiiEntitiesDetectionJobCompletedSensor", "PII detection job", aws("comprehend"),
        "describe_pii_entities_detection_job(JobId=$job_id)", "PiiEntitiesDetectionJobProperties.JobStatus",
        done="COMPLETED", failed="FAILED STOP_REQUESTED STOPPED", waiting="IN_PROGRESS", otherwise="done",
        reason="PiiEntitiesDetectionJobProperties.Message",
        poke_interval=120, defaults={"max_retries": 75}, deferred=RESUMED,
        example='job_id="5c1e0a7b"'),
    Row("ComprehendCreateDocumentClassifierCompletedSensor", "document classifier", aws("comprehend"),
        "describe_document_classifier(DocumentClassifierArn=$document_classifier_arn)",
        "DocumentClassifierProperties.Status",
        done="TRAINED TRAINED_WITH_WARNING", failed=CLASSIFIER_FAILURES, reason="DocumentClassifierProperties.Message",
        variants=(when("fail_on_warnings", True,
                       done="TRAINED", failed=f"{CLASSIFIER_FAILURES} TRAINED_WITH_WARNING"),),
        poke_interval=120, defaults={"max_retries": 75, "fail_on_warnings": False}, deferred=RESUMED,
        example='document_classifier_arn="arn:aws:comprehend:us-east-1:123456789012:document-classifier/tickets"'),
)  # fmt: skip
