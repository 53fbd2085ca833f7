"""Every route needs a line in tests/site/route_rules.py that says who may use it."""

from allauth.account import views as allauth
from allauth.socialaccount import views as social
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.urls import include, path, re_path

from migrations_app.catalogue.views import sensor_list
from migrations_app.views import accounts, errors, intake, plans, projects, review, sensors, teams

project_routes = [
    path("plans/", projects.project, name="project_plans"),
    path("add/", intake.add_plan, name="add_plan"),
    path("settings/", projects.project_settings, name="project_settings"),
    path("rename/", projects.rename, name="rename_project"),
    path("delete/", projects.delete, name="delete_project"),
    path("restore/", projects.restore, name="restore_project"),
    path("export.zip", projects.export, name="export_project"),
    path("team/", teams.team, name="team"),
    path("team/leave/", teams.leave, name="leave"),
    path("team/<uuid:member_id>/", teams.change_member, name="change_member"),
    path("team/invites/", teams.invite, name="invite"),
    path("team/invites/<uuid:invite_id>/revoke/", teams.revoke_invite, name="revoke_invite"),
    path("share/", teams.share_project, name="share_project"),
    path("share/<uuid:link_id>/revoke/", teams.revoke_link, name="revoke_link"),
]
plan_routes = [
    path("", plans.plan, name="plan"),
    path("source/", plans.source, name="source"),
    path("edit/", intake.edit_source, name="edit_source"),
    path("upload/", intake.upload_again, name="upload_again"),
    path("save/", plans.save, name="save_plan"),
    path("rename/", plans.rename, name="rename_plan"),
    path("delete/", plans.delete, name="delete_plan"),
    path("restore/", plans.restore, name="restore_plan"),
    path("export.zip", plans.export, name="export_plan"),
    path("share/", teams.share_plan, name="share_plan"),
]
sensor_routes = [
    path("", sensors.sensor, name="sensor"),
    path("answer/", sensors.answer, name="answer"),
    path("settings/", sensors.change_settings, name="sensor_settings"),
    path("download/<slug:part>/", sensors.download_part, name="download"),
    path("export.zip", sensors.export, name="export_dag"),
    path("review/", review.save_review, name="review"),
    path("comments/", review.comment, name="comment"),
    path("newer/", review.take_newer, name="take_newer"),
    path("history/", review.history, name="history"),
    path("history/<uuid:change_id>/restore/", review.restore, name="restore_answers"),
]
# Only the parts of django-allauth that this site uses.
account_routes = [
    path("", teams.accounts, name="accounts"),
    path("login/", allauth.login, name="account_login"),
    path("logout/", allauth.logout, name="account_logout"),
    path("signup/", accounts.Signup.as_view(), name="account_signup"),
    path("inactive/", allauth.account_inactive, name="account_inactive"),
    path("password/", allauth.password_change, name="account_change_password"),
    path("password/set/", allauth.password_set, name="account_set_password"),
    path("password/reset/", accounts.reset_password, name="account_reset_password"),
    path("password/reset/sent/", allauth.password_reset_done, name="account_reset_password_done"),
    path("password/reset/done/", allauth.password_reset_from_key_done, name="account_reset_password_from_key_done"),
    re_path(
        r"^password/reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        allauth.password_reset_from_key,
        name="account_reset_password_from_key",
    ),
    path("oidc/<slug:provider_id>/login/", oidc.login, name="openid_connect_login"),
    path("oidc/<slug:provider_id>/login/callback/", oidc.callback, name="openid_connect_callback"),
    path("oidc/cancelled/", social.login_cancelled, name="socialaccount_login_cancelled"),
    path("oidc/error/", social.login_error, name="socialaccount_login_error"),
    path("oidc/signup/", social.signup, name="socialaccount_signup"),
    path("oidc/", social.connections, name="socialaccount_connections"),
]

urlpatterns = [
    path("", intake.home, name="home"),
    path("catalogue/", sensor_list, name="catalogue"),
    path("projects/", projects.project_list, name="projects"),
    path("projects/<uuid:project_id>/", include(project_routes)),
    path("plans/<uuid:plan_id>/", include(plan_routes)),
    path("sensors/<uuid:sensor_id>/", include(sensor_routes)),
    path("", include("migrations_app.estate.urls")),
    path("", include("migrations_app.api.urls")),
    path("", include("migrations_app.ops.urls")),
    path("uploads/<uuid:upload_id>/", intake.progress, name="upload"),
    path("uploads/<uuid:upload_id>/restore/", intake.restore_upload, name="restore_upload"),
    path("join/<slug:token>/", teams.join, name="join"),
    path("shared/<slug:token>/", teams.shared, name="shared"),
    path("accounts/", include(account_routes)),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
