from django.urls import path

from migrations_app.ops import views

urlpatterns = [
    path("projects/import/", views.import_project, name="import_project"),
    path("projects/<uuid:project_id>/file/", views.download_project, name="project_file"),
]
