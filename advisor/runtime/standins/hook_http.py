"""The common uses of the HTTP hook."""

from typing import Any

import requests

from advisor.runtime.standins.hook_base import BaseHook
from advisor.runtime.standins.sensor import AirflowException
from advisor.runtime.web import http_request


class HttpHook(BaseHook):
    """A status of 400 or more raises an AirflowException that reads "404:Not Found"."""

    def __init__(self, method: str = "POST", http_conn_id: str = "http_default", auth_type: Any = None) -> None:
        self.method, self.http_conn_id, self.auth_type = method.upper(), http_conn_id, auth_type

    def run(
        self,
        endpoint: str | None = None,
        data: Any = None,
        headers: dict[str, Any] | None = None,
        extra_options: dict[str, Any] | None = None,
        *,
        json: Any = None,
        files: Any = None,
    ) -> Any:
        request = {"data": data, "headers": headers, "extra_options": extra_options, "json": json, "files": files}
        try:
            return http_request(self.http_conn_id, endpoint, method=self.method, auth_type=self.auth_type, **request)
        except requests.HTTPError as error:
            self.check_response(error.response)
            raise

    def check_response(self, response: Any) -> None:
        if not response.ok:
            raise AirflowException(f"{response.status_code}:{response.reason}")
