from django.urls import path
from django.views.generic import RedirectView
from ninja import NinjaAPI

from migrations_app.api import converting, projects, sensors, tokens, uploads
from migrations_app.api.callers import PersonalToken
from migrations_app.api.errors import explain_errors
from migrations_app.api.reference import Reference

api = NinjaAPI(title="Sensor Advisor", version="1", urls_namespace="api", auth=PersonalToken(), docs=Reference())
explain_errors(api)
for topic in (converting, projects, uploads, sensors):
    api.add_router("", topic.router)

urlpatterns = [
    path("api/", RedirectView.as_view(pattern_name="api:openapi-view"), name="api_home"),
    path("api/", api.urls),
    path("accounts/tokens/", tokens.tokens, name="tokens"),
    path("accounts/tokens/<uuid:token_id>/revoke/", tokens.revoke, name="revoke_token"),
]
