from django.urls import include, path

from migrations_app.estate.views import cutover, halfway, inventory, order, reports, waiting

project_routes = [
    path("", inventory.inventory, name="project"),
    path("together/", inventory.together, name="answer_together"),
    path("together/<uuid:bulk_id>/undo/", inventory.undo, name="undo_together"),
    path("groups/", inventory.groups, name="groups"),
    path("findings/", inventory.findings, name="findings"),
    path("waiting/", waiting.waiting, name="waiting"),
    path("waiting/remove/", waiting.remove_history, name="remove_run_history"),
    path("order/", order.order, name="order"),
    path("halfway/", halfway.halfway, name="halfway"),
    path("sensors.csv", reports.spreadsheet, name="spreadsheet"),
    path("report/", reports.report, name="report"),
]

urlpatterns = [
    path("projects/<uuid:project_id>/", include(project_routes)),
    path("plans/<uuid:plan_id>/airflow.patch", halfway.airflow_patch, name="airflow_patch"),
    path("sensors/<uuid:sensor_id>/tick/", cutover.tick, name="tick"),
    path("sensors/<uuid:sensor_id>/sensor.zip", cutover.export_sensor, name="export_sensor"),
]
