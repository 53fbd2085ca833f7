"""The AWS states that take more than one plain request."""

import re
import time
from collections.abc import Callable
from typing import Any

from botocore.exceptions import ClientError


def despite_throttling(request: Callable[[], Any]) -> Any:
    """boto3 gives up within seconds. Airflow's sensor rode out a longer rate limit or outage."""
    passing = "Throttl|LimitExceeded|TooMany|Throughput|Server|Internal|Unavailable|Gateway|Timeout"
    for pause in (5, 10, 20, 40, 60, 60, 60, 60):
        try:
            return request()
        except ClientError as error:
            if not re.search(passing, error.response["Error"]["Code"]):
                raise
        time.sleep(pause)
    return request()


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


def command_states(ssm: Any, command_id: str) -> list[str]:
    """A command has a state on each instance, and a page holds 50 of them."""
    pages = ssm.get_paginator("list_command_invocations").paginate(CommandId=command_id)
    return [each["Status"] for page in pages for each in page.get("CommandInvocations", [])]


def mwaa_get(mwaa: Any, environment: str, path: str, **query: Any) -> Any:
    """A reply from the REST API of an MWAA environment."""
    request = {"Name": environment, "Path": path, "Method": "GET", "Body": {}, "QueryParameters": query}
    return mwaa.invoke_rest_api(**request)["RestApiResponse"]


def mwaa_last_run(mwaa: Any, environment: str, runs: str) -> str:
    """Runs are listed oldest first, 100 to a page."""
    page = mwaa_get(mwaa, environment, runs)
    if (total := page.get("total_entries") or 0) > len(page["dag_runs"]):
        page = mwaa_get(mwaa, environment, runs, offset=total - 1)
    return str(page["dag_runs"][-1]["dag_run_id"])
