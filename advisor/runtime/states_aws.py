"""The AWS states that take more than one plain request."""

import time
from typing import Any


def batch_job(batch: Any, job_id: str) -> Any:
    """A job can be missing from Batch's answers for a while after it is submitted."""
    for attempt in range(10):
        if attempt:
            time.sleep(attempt * 2)
        if jobs := batch.describe_jobs(jobs=[job_id])["jobs"]:
            return jobs[0]
    raise LookupError(f"AWS Batch has no job {job_id}")


def stack_status(cloudformation: Any, name: str) -> str:
    try:
        return str(cloudformation.describe_stacks(StackName=name)["Stacks"][0]["StackStatus"])
    except cloudformation.exceptions.ClientError as error:
        if "does not exist" in str(error):  # there is no error code for this
            return "NONEXISTENT"
        raise


def quality_rules_pass(glue: Any, result_ids: list[str]) -> bool:
    """Raises if a rule of a Glue Data Quality run failed."""
    results = glue.batch_get_data_quality_result(ResultIds=result_ids)["Results"]
    rules = [rule for result in results for rule in result["RuleResults"]]
    if broken := [rule.get("Name") for rule in rules if rule.get("Result") in ("FAIL", "ERROR")]:
        raise RuntimeError(f"These data quality rules failed: {broken}")
    return True


def mwaa_get(mwaa: Any, environment: str, path: str) -> Any:
    """A reply from the REST API of an MWAA environment."""
    request = {"Name": environment, "Path": path, "Method": "GET", "Body": {}, "QueryParameters": {}}
    return mwaa.invoke_rest_api(**request)["RestApiResponse"]
