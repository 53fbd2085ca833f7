"""What a worker prepares for a large project: it must save the work, and never outlive what it was made from."""

import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from advisor.estate.forecast import verdict_of
from advisor.reading import intake
from migrations_app import tasks
from migrations_app.estate import derived, operations
from migrations_app.estate.models import Derived
from migrations_app.operations import projects, results, uploads
from tests.site.estate.conftest import PAGES, sent
from tests.site.estate.generated import dag_file, history, repository

MAINFRAME = dag_file(0).replace("mainframe_export", "tape").replace("sales_0000", "mainframe_export")


def work_ahead(project):
    tasks.work_ahead(str(project.pk))


def out_of_date(project):
    """Sensors whose columns are not what the engine says now."""
    project.refresh_from_db()
    return [
        sensor
        for work in results.work_on(project)
        for sensor in work.sensors
        if results.fill_columns(sensor, verdict_of(work.assess(sensor)))
    ]


def test_a_prepared_bulk_answer_and_the_pages_after_it_need_no_engine(estate, visit, project, monkeypatch):
    work_ahead(project)
    for form in ({"pattern": "event", "event_form": "start"}, {"upstream_on_airflow": "yes"}, {"pattern": "suspend"}):
        with monkeypatch.context() as patch:
            for module, name in ((results, "Conversion"), (derived, "survey"), (derived, "offers")):
                patch.delattr(module, name)
            assert "Answered" in visit("answer_together", form=form).text
            assert {visit(route).status_code for route in PAGES} == {200}
        assert out_of_date(project) == []
    assert set(estate.sensors.values_list("pattern", "status")) == {("suspend", "review")}


def change_source(plan, owner):
    uploads.upload_again(plan, sent({"dags/sales_0000.py": dag_file(0).replace("600", "900")}), owner)


def change_version(plan, owner):
    projects.change_settings(plan.project, {"airflow": "2.1"}, owner)


def add_upstream_on_another_schedule(plan, owner):
    uploads.start_plan(plan.project, intake.from_paste(MAINFRAME.replace("0 6 *", "0 7 *")), owner)


@pytest.mark.parametrize("change", [change_source, change_version, add_upstream_on_another_schedule])
def test_a_forecast_is_not_used_once_its_inputs_change(project, owner, visit, change):
    source = dag_file(0).replace("timeout=7200", "timeout=7200, soft_fail=True")
    plan = uploads.start_plan(project, sent({"dags/sales_0000.py": source}), owner).plan
    work_ahead(project)
    before = list(plan.sensors.order_by("position").values_list("status", "timeout"))
    change(plan, owner)
    visit("answer_together", form={"pattern": "poll"})
    assert out_of_date(project) == []
    assert list(plan.sensors.order_by("position").values_list("status", "timeout")) != before


def test_a_large_project_is_prepared_after_an_upload_and_a_change_of_settings(
    project, owner, settings, django_capture_on_commit_callbacks
):
    def prepared():
        return dict(Derived.objects.values_list("kind", "made_from"))

    settings.LOOK_AHEAD_SENSORS, settings.INLINE_FILES = 6, 0
    with django_capture_on_commit_callbacks(execute=True):
        plan = uploads.start_plan(project, sent(repository(1)), owner).plan
    first_views = prepared()
    assert first_views.keys() == {"facts", "offers"}
    work_ahead(project)
    assert first_views.items() < prepared().items()  # the upload had marked them rightly
    for change in (
        lambda: uploads.upload_again(plan, sent(repository(2)), owner),
        lambda: projects.change_settings(project, {"airflow": "3"}, owner),
    ):
        earlier = prepared()
        with django_capture_on_commit_callbacks(execute=True):
            change()
        assert prepared().keys() == earlier.keys() and not prepared().items() & earlier.items()


@pytest.mark.parametrize("prepared", [False, True])
def test_the_number_of_queries_does_not_grow_with_sensors_or_plans(visit, project, owner, prepared):
    def counts(*plans):
        for numbers in plans:
            uploads.start_plan(project, sent({f"dags/{each}.py": dag_file(each) for each in numbers}), owner)
        operations.take_history(project, io.BytesIO(history(numbers.stop, 2).encode()), "runs.csv", owner)
        if prepared:
            work_ahead(project)
        found = {}
        for route, form in [("answer_together", {"human": "yes", "everyone": ""}), *((page, None) for page in PAGES)]:
            with CaptureQueriesContext(connection) as queries:
                assert visit(route, form=form).status_code == 200
            found[route] = len(queries)
        visit("answer_together", form={"human": "no"})
        return found

    few, many = counts(range(10), range(10, 20)), counts(range(20, 30), range(30, 40), range(40, 50))
    assert {route: (few[route], count) for route, count in many.items() if count > few[route]} == {}
