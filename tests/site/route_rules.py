"""Who may use each route. test_access.py fails for a route of the URL configuration that has no rule here.

A key is a route's name, with its namespace if it has one. Its parameters are filled from the `world` fixture.
"""

from dataclasses import dataclass, field
from enum import Enum
from urllib.parse import urlencode

from django.urls import URLResolver, get_resolver, reverse

from migrations_app.models import Role
from tests.site.samples import ORDERS, REPORT

LINK, VIEWER, EDITOR, OWNER = Role


class Open(Enum):
    """For a route that is about no project."""

    ANYONE = "anyone"
    SIGNED_IN = "anyone with an account"
    ADMINISTRATOR = "the administrator"


@dataclass(frozen=True)
class Rule:
    least: Role | Open
    method: str = "GET"
    data: dict = field(default_factory=dict)
    expect: tuple[int, ...] = (200, 302)  # for those who may
    deleted: str = ""  # "project" or "plan": what must have been deleted first
    api: bool = False  # sent as JSON with the caller's token; without one the answer is 401


def post(least, **data):
    return Rule(least, "POST", data)


def api(least, method="GET", expect=(200, 201), **data):
    return Rule(least, method, data, expect, api=True)


def form(least, **data):
    return [Rule(least), post(least, **data)]


RULES = {
    "home": form(Open.ANYONE, source=ORDERS),
    "catalogue": Rule(Open.ANYONE, data={"q": "standard"}),
    "projects": form(Open.SIGNED_IN, name="Another"),
    "project": Rule(LINK),
    "project_plans": Rule(LINK),
    "groups": Rule(LINK),
    "findings": Rule(LINK),
    "answer_together": post(EDITOR, human="yes", everyone="yes"),
    "undo_together": post(EDITOR),
    "waiting": [Rule(LINK), Rule(EDITOR, "POST", expect=(400,))],  # with no file
    "remove_run_history": post(EDITOR),
    "order": Rule(LINK),
    "halfway": Rule(LINK),
    "airflow_patch": Rule(LINK, expect=(400,)),  # a paste has no file to patch
    "spreadsheet": Rule(LINK),
    "report": Rule(LINK),
    "tick": post(EDITOR, step="pinned", done="yes"),
    "export_sensor": Rule(LINK),
    "add_plan": form(EDITOR, source=ORDERS),
    "project_settings": form(EDITOR, prefect="cloud", work_pool="pool"),
    "rename_project": post(OWNER, name="Renamed"),
    "delete_project": post(OWNER),
    "restore_project": Rule(OWNER, "POST", deleted="project"),
    "export_project": Rule(LINK),
    "team": Rule(VIEWER),
    "leave": Rule(VIEWER, "POST", expect=(302, 400)),  # the only owner cannot
    "change_member": post(OWNER, role=3),
    "invite": post(OWNER, role=2),
    "revoke_invite": post(OWNER),
    "share_project": form(OWNER, days=7),
    "revoke_link": post(OWNER),
    "plan": Rule(LINK),
    "source": Rule(LINK, data={"path": "orders.py"}),
    "edit_source": form(EDITOR, source=ORDERS),
    "upload_again": form(EDITOR, source=ORDERS),
    "save_plan": form(EDITOR, name="Saved"),
    "rename_plan": post(EDITOR, name="Renamed"),
    "delete_plan": post(EDITOR),
    "restore_plan": Rule(EDITOR, "POST", deleted="plan"),
    "export_plan": Rule(LINK),
    "share_plan": form(OWNER, days=7),
    "sensor": Rule(LINK),
    "answer": post(EDITOR, human="yes"),
    "sensor_settings": post(EDITOR, prefect="cloud"),
    "download": Rule(LINK),
    "export_dag": Rule(LINK),
    "review": post(EDITOR, stage="approved"),
    "comment": post(EDITOR, text="Fine by me."),
    "take_newer": post(EDITOR),
    "history": Rule(VIEWER),
    "restore_answers": post(EDITOR),
    "upload": Rule(VIEWER),
    "restore_upload": post(EDITOR),
    "project_file": Rule(EDITOR),
    "import_project": [Rule(Open.SIGNED_IN), Rule(Open.SIGNED_IN, "POST", expect=(400,))],  # with no file
    "tokens": form(Open.SIGNED_IN, name="CI", days=30),
    "revoke_token": post(Open.SIGNED_IN),  # it finds only the caller's own
    "api_home": Rule(Open.ANYONE),
    "api:api-root": Rule(Open.ANYONE),
    "api:openapi-json": Rule(Open.ANYONE),
    "api:openapi-view": Rule(Open.ANYONE),
    "api:convert": api(Open.ANYONE, "POST", source=REPORT),
    "api:list_projects": api(Open.SIGNED_IN),
    "api:create_project": api(Open.SIGNED_IN, "POST", name="Another"),
    "api:import_project": api(Open.SIGNED_IN, "POST", (400,)),  # with no file
    "api:read_project": api(VIEWER),
    "api:change_settings": api(EDITOR, "PATCH", work_pool="pool"),
    "api:export_project": api(VIEWER),
    "api:export_plan": api(VIEWER),
    "api:project_file": api(EDITOR),
    "api:start_plan": api(EDITOR, "POST", source=REPORT),
    "api:upload_again": api(EDITOR, "POST", source=REPORT),
    "api:read_upload": api(VIEWER),
    "api:inventory": api(VIEWER),
    "api:read_sensor": api(VIEWER),
    "api:answer": api(EDITOR, "PATCH", human=True),
    "api:answer_many": api(EDITOR, "PATCH", (400,), human=True, sensors=["0" * 32]),  # no such sensor
    # The token is the permission. These get one that was never issued.
    "join": Rule(Open.ANYONE, expect=(404,)),
    "shared": Rule(Open.ANYONE, expect=(404,)),
    "accounts": form(Open.ADMINISTRATOR, username="owner"),
    "account_login": Rule(Open.ANYONE),
    "account_logout": post(Open.ANYONE),
    "account_signup": Rule(Open.ANYONE),
    "account_inactive": Rule(Open.ANYONE),
    "account_change_password": Rule(Open.SIGNED_IN),
    "account_set_password": Rule(Open.SIGNED_IN),
    "account_reset_password": Rule(Open.ANYONE),
    "account_reset_password_done": Rule(Open.ANYONE),
    "account_reset_password_from_key": Rule(Open.ANYONE),
    "account_reset_password_from_key_done": Rule(Open.ANYONE),
    "openid_connect_login": Rule(Open.ANYONE, expect=(404,)),  # no provider is set up here
    "openid_connect_callback": Rule(Open.ANYONE, expect=(404,)),
    "socialaccount_login_cancelled": Rule(Open.ANYONE),
    "socialaccount_login_error": Rule(Open.ANYONE, expect=(200, 401)),
    "socialaccount_signup": Rule(Open.ANYONE),
    "socialaccount_connections": Rule(Open.SIGNED_IN),
}


def routes(patterns=None, namespace="", parameters=()):
    for route in get_resolver().url_patterns if patterns is None else patterns:
        found = (*parameters, *route.pattern.regex.groupindex)
        if isinstance(route, URLResolver):
            yield from routes(route.url_patterns, namespace + (f"{route.namespace}:" if route.namespace else ""), found)
        else:
            yield f"{namespace}{route.name or route.pattern}", found


ROUTES = dict(routes())


def rules_of(route):
    return RULES[route] if isinstance(RULES[route], list) else [RULES[route]]


def address_of(route, world):
    return reverse(route, kwargs={name: world[name] for name in ROUTES[route]})


def gets(world):
    """Each route that can be fetched without a token: its name, its address with a query, and its rule."""
    for route in ROUTES:
        for rule in rules_of(route):
            if rule.method == "GET" and not rule.api:
                yield route, f"{address_of(route, world)}?{urlencode(rule.data)}".rstrip("?"), rule
