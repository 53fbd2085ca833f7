"""Whatever a user's text holds, it is only ever text in pages, in the spreadsheet and in a download's headers."""

import csv
import io
import re
from html.parser import HTMLParser
from urllib.parse import urlencode

from django.db import transaction
from django.urls import reverse
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from migrations_app.estate import operations
from migrations_app.estate.views.reports import inert
from migrations_app.models import Stage
from migrations_app.operations import projects, review, uploads
from tests.site.estate.conftest import sent
from tests.site.route_rules import gets

MARKUP = ["<boom>", '" boom="', "' boom='", "</textarea><boom>", "</title><boom>", "`<boom>`", "--><boom>"]
FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "＝1", "\t=1", "\r=1", "\n=1", ";=1", '";=1', ",=1", '",=1']
PIECES = [*MARKUP, *FORMULAS, "\r\nBoom: 1", '"; boom="', "\\", "&lt;", "%", "{{ 7*7 }}", "\0", "\u2028", " ", "?", "#"]
texts = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), min_size=1, max_size=5).map("".join)

SOURCE = """\
from airflow import DAG
with DAG({text}, schedule="@daily"):  # {comment}
    FileSensor(task_id={text}, filepath={text}, fs_conn_id={text}, unheard_of={text})
    SqlSensor(task_id="s" + {text}, conn_id={text}, sql={text})
with DAG("b", schedule="@daily"):
    ExternalTaskSensor(task_id="e", external_dag_id={text}, external_task_id={text})
    ExternalTaskSensor(task_id="f", external_dag_id="elsewhere" + {text})
"""


class Markup(HTMLParser):
    """The names of a page's elements and attributes."""

    def __init__(self, page):
        super().__init__()
        self.names = set()
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *dict(attributes)}


def formulas_in(spreadsheet):
    """As a spreadsheet splits it, at commas or else at semicolons."""
    rows = [row for delimiter in ",;" for row in csv.reader(io.StringIO(spreadsheet, newline=""), delimiter=delimiter)]
    return [cell for row in rows for cell in row if re.match(r"\s*[-=+@＝＋－＠]", cell)]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(texts, min_size=2, max_size=2))
def test_no_cell_starts_a_formula(cells):
    csv.writer(spreadsheet := io.StringIO()).writerow(["1", *map(inert, cells)])
    assert formulas_in(spreadsheet.getvalue()) == []


@settings(
    max_examples=2,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],  # each example is rolled back
)
@given(texts)
@example("=1;" + "".join(MARKUP))
@example('-"\r\nBoom: 1\0é\\')
def test_text_stays_text_on_every_route(world, project, owner, signed_in, text):
    client, typed = signed_in(owner), text.replace("\0", "0")[:200]  # forms refuse a NUL
    path = re.sub(r"[/\\\x00-\x1f]", "_", text) + "dag.py"
    source = SOURCE.format(text=repr(text), comment=re.sub(r"[\r\n\0]", " ", text))
    with transaction.atomic():
        projects.rename(project, typed)
        plan = uploads.start_plan(project, sent({path: source}), owner, text).plan
        sensor = plan.sensors.get(class_name="FileSensor")
        review.review(sensor, owner, stage=Stage.IN_REVIEW, assignee=owner, rationale=typed)
        review.comment(sensor, owner, typed)
        csv.writer(runs := io.StringIO()).writerows(
            [
                ("dag_id", "task_id", "start_date", "end_date", "state"),
                *((dag, task, "2024-03-01 00:00", "2024-03-01 01:00", "success") for dag, task in ((typed,) * 2, "be")),
            ]
        )
        operations.take_history(project, io.BytesIO(runs.getvalue().encode()), text, owner)
        own = world | {"plan_id": plan.pk, "sensor_id": sensor.pk, "upload_id": plan.upload.pk}
        query = urlencode({"dag": sensor.dag_id, "q": text, "path": sensor.file})
        addresses = [
            *(address for route, address, _ in gets(own) if not route.startswith(("account", "social", "api"))),
            *(f"{reverse(route, args=[project.pk])}?{query}" for route in ("project", "order", "halfway")),
            *(f"{reverse(route, args=[plan.pk])}?{query}" for route in ("source", "edit_source", "airflow_patch")),
            *(f"{each.get_absolute_url()}?tab=setup" for each in plan.sensors.all()),
        ]
        replies = {address: client.get(address) for address in addresses}
        transaction.set_rollback(True)
    downloads = 0
    for address, reply in replies.items():
        if reply["Content-Type"].startswith("text/html"):
            assert "boom" not in Markup(reply.text).names, address
        elif disposition := reply.get("Content-Disposition"):
            assert re.fullmatch(r'attachment; filename="[\w.-]{1,120}"', disposition, re.ASCII), address
            downloads += 1
    assert downloads >= 7 and replies[sensor.get_absolute_url()].status_code == 200
    spreadsheet = replies[reverse("spreadsheet", args=[project.pk])].content.decode("utf-8-sig")
    assert formulas_in(spreadsheet) == []
    assert len(list(csv.DictReader(io.StringIO(spreadsheet, newline=""), strict=True))) == 6
