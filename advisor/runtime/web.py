"""HTTP requests through a saved connection."""

from collections.abc import Callable, Sequence
from typing import Any

import requests

from advisor.runtime.connections import load_connection

# In a connection's extras these are settings. Anything else there is a header.
HTTP_SETTINGS = "timeout allow_redirects proxies proxy stream verify verify_ssl cert max_redirects trust_env"


def http_request(
    conn_id: str,
    endpoint: str | None,
    *,
    method: str = "GET",
    data: Any = None,
    headers: dict[str, Any] | None = None,
    extra_options: dict[str, Any] | None = None,
    auth_type: Callable[..., Any] | None = None,
    **request: Any,
) -> requests.Response:
    """Raises on a status of 400 or more, unless `check_response` is off."""
    connection, method = load_connection(conn_id), method.upper()
    extras, session = dict(connection.extra_dejson), requests.Session()
    options = {name: extras.pop(name) for name in [*HTTP_SETTINGS.split(), "check_response"] if name in extras}
    options |= extra_options or {}
    host, port = connection.host or "", f":{connection.port}" if connection.port else ""
    url = (host if "://" in host else f"{connection.schema or 'http'}://{host}") + port
    if endpoint:
        url += endpoint if url.endswith("/") or endpoint.startswith("/") else f"/{endpoint}"
    login: Any = (connection.login, connection.password) if connection.login else ()
    session.auth = auth_type(*login) if auth_type else login or None
    session.max_redirects, session.trust_env = options.get("max_redirects", 30), options.get("trust_env", True)
    if method != "HEAD":
        request["params" if method == "GET" else "data"] = data
    with session:
        response = session.request(
            method,
            url,
            headers=extras | (headers or {}),
            timeout=options.get("timeout") or 300,
            allow_redirects=options.get("allow_redirects", True),
            proxies=options.get("proxies", options.get("proxy")),
            verify=options.get("verify", options.get("verify_ssl", True)),
            cert=options.get("cert"),
            **request,
        )
    if options.get("check_response", True):
        response.raise_for_status()
    return response


def http_ready(
    conn_id: str,
    endpoint: str | None,
    *,
    check: Callable[[requests.Response], Any] | None = None,
    wait_on: Sequence[str] | None = None,
    **request: Any,
) -> Any:
    """A 404, or a status that starts as one in `wait_on`, is "not yet". Any other error raises."""
    try:
        response = http_request(conn_id, endpoint, **request)
    except requests.HTTPError as error:
        status = f"{error.response.status_code}:{error.response.reason}"
        if status.startswith(("404",) if wait_on is None else tuple(wait_on)):
            return False
        raise
    return check(response) if check else True


def patient_session(session: requests.Session) -> requests.Session:
    """Rides out a rate limit or a brief outage, as the service's own client does."""
    statuses = (429, 500, 502, 503, 504)
    retry = requests.adapters.Retry(6, backoff_factor=1, status_forcelist=statuses, raise_on_status=False)
    session.mount("https://", requests.adapters.HTTPAdapter(max_retries=retry))
    return session
