"""Google Cloud's REST APIs, which report every job's state without a client library for each."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from google.api_core import exceptions as google_errors
from google.auth.transport.requests import AuthorizedSession

from advisor.runtime.google import gcp_identity
from advisor.runtime.web import patient_session


class GoogleApi:
    def __init__(self, block: str, impersonation_chain: str | Sequence[str] | None = None) -> None:
        identity = gcp_identity(block, impersonation_chain)
        self.project, credentials = identity["project"], identity["credentials"]
        if getattr(credentials, "requires_scopes", False):
            credentials = credentials.with_scopes(["https://www.googleapis.com/auth/cloud-platform"])
        signed_in: Any = AuthorizedSession
        self.session = patient_session(signed_in(credentials))

    def get(self, url: str, timeout: float = 120, **query: Any) -> Any:
        response = self.session.get(url, params=query, timeout=timeout)
        if not response.ok:
            error_for: Any = google_errors.from_http_response
            raise error_for(response)
        return response.json()

    def get_all(self, url: str, field: str, **query: Any) -> Iterator[Any]:
        """The items in that field of every page."""
        token = None
        while token != "":
            page = self.get(url, pageToken=token, **query)
            yield from page.get(field, ())
            token = page.get("nextPageToken", "")


def dataform_action(api: GoogleApi, invocation: str, name: str) -> Any:
    for action in api.get_all(f"{invocation}:query", "workflowInvocationActions"):
        if action.get("target", {}).get("name") == name:
            return {"state": "PENDING"} | action  # the API leaves a default value out
    raise LookupError(f"The invocation has no action with the target {name}")


def transfer_operations(api: GoogleApi, project: str, job_name: str) -> list[Any]:
    wanted = json.dumps({"project_id": project, "job_names": [job_name]})
    url = "https://storagetransfer.googleapis.com/v1/transferOperations"
    return list(api.get_all(url, "operations", filter=wanted))


def scan_passed(job: dict[str, Any]) -> bool:
    """Raises if a Dataplex scan found that the data breaks its rules."""
    if not job.get("dataQualityResult", {}).get("passed"):
        raise RuntimeError(f"The data failed the rules of {job.get('name')}")
    return True
