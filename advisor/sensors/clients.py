"""The arguments that all the sensors of one cloud share."""

from advisor.sensors.call import Call, called

AWS_TEMPLATED = ("aws_conn_id", "region_name", "verify")
GCS_TEMPLATED = ("google_cloud_conn_id", "impersonation_chain")
GCP_TEMPLATED = ("project_id", "gcp_conn_id", "impersonation_chain")


def aws_client(call: Call, service: str, *options: str) -> str:
    if "aws_conn_id" in call.task.arguments and call.value("aws_conn_id") is None:
        call.changed("aws_conn_id", "No block: boto3 finds the worker's own credentials.")
        block = "None"
    else:
        block = call.block("aws", "aws_conn_id", "aws_default")
    config = [f"config=aws_config({call.code('botocore_config')})"] if call.value("botocore_config") else []
    region = call.keywords("region_name")
    region = older_region(call, service, overruled=bool(region)) or region
    return called("aws_client", block, repr(service), *region, *call.keywords("verify"), *config, *options)


def older_region(call: Call, service: str, *, overruled: bool) -> list[str]:
    """`region` was once a name for `region_name`. Every AWS sensor still takes it, but only EKS's read it."""
    given = call.value("region")
    if service != "eks" and (given is None or given.inherited or overruled):
        call.dropped("region", "Airflow ignores it.")
        return []
    if service != "eks":
        call.review("Older providers read `region` as `region_name`, and so does this. Today's ignore it.", "region")
    return call.keywords(region_name="region")


def gcs_client(call: Call, conn_argument: str = "google_cloud_conn_id") -> str:
    block = call.block("gcp", conn_argument, "google_cloud_default")
    chain = call.use("impersonation_chain")
    return called("gcs_client_as", block, chain.code) if chain else called("gcs_client", block)
