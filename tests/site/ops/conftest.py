import io

import pytest

from advisor.reading import intake
from migrations_app.estate import operations as estate
from migrations_app.estate.inventory import Estate
from migrations_app.models import Sensor, Stage
from migrations_app.operations import answers, projects, review, teams, uploads
from migrations_app.operations.answers import amended
from tests.site.samples import ORDERS, REPORT

RUNS = b"""dag_id,task_id,start_date,end_date,duration,state
orders,wait_for_orders,2024-03-01T00:00:00Z,2024-03-01T01:00:00Z,3600,success
orders,wait_for_orders,2024-03-02T00:00:00Z,2024-03-02T00:30:00Z,1800,success
"""


@pytest.fixture
def lived_in(project, plan, owner, editor):
    """A project with some of everything that people can enter."""

    def sensor(task_id):
        return Sensor.objects.get(task_id=task_id)

    uploads.start_plan(project, intake.from_paste(REPORT, "report.py"), editor)
    projects.change_settings(project, {"work_pool": "etl"}, owner)
    estate.take_history(project, io.BytesIO(RUNS), "runs.csv", owner)
    estate.tick(project, [sensor("wait_for_orders").pk], "pinned", True, editor)
    review.comment(sensor("wait_for_returns"), editor, "Nobody sends returns any more.")
    later = ORDERS.replace("wait_for_returns", "wait_for_refunds").replace("7200", "10800")
    uploads.upload_again(plan, intake.from_paste(later, "orders.py"), editor)
    estate.tick(project, [sensor("wait_for_orders").pk], "tested", True, owner)
    estate.answer_together(project, Estate(project).entries, {"freed": True}, "", editor)
    answers.answer(sensor("wait_for_load"), amended(sensor("wait_for_load").answers, {"push": False}), owner)
    review.review(
        sensor("wait_for_orders"), owner, stage=Stage.APPROVED, assignee=editor, rationale="Tried on staging."
    )
    review.comment(sensor("wait_for_orders"), editor, "Sieht gut aus ✓")
    teams.share(project, None, 7, owner)
    return project
