"""Every page that the URL configuration has, and the states that change one most, in a real browser."""

import io
import re
from urllib.parse import urlsplit

from django.contrib.auth.models import User

from migrations_app.estate import operations
from migrations_app.estate.inventory import Estate
from migrations_app.models import Role, Stage, Upload
from migrations_app.operations import projects, review, teams, uploads
from tests.site.browsing import accessibility_faults, sign_in
from tests.site.estate.conftest import sent
from tests.site.estate.generated import history, repository
from tests.site.route_rules import Open, gets

BY_LOOKS = ("color-contrast", "link-in-text-block", "scrollable-region-focusable", "link-name", "button-name")
SCREENS = ((1400, "light", ()), (360, "dark", BY_LOOKS))  # the other rules see only the markup, which is the same


def fill(project, owner, sensor):
    """So that no table, chart or graph is empty."""
    files = repository(5) | {"dags/broken.py": "from airflow import DAG\ndef (:\n"}
    plan = uploads.start_plan(project, sent(files), owner).plan
    operations.take_history(project, io.BytesIO(history(5, 2).encode()), "runs.csv", owner)
    needless = [entry for entry in Estate(project).entries if entry.needless]
    operations.answer_together(project, needless, {"event_form": "start"}, "", owner)
    review.review(sensor, owner, stage=Stage.APPROVED, assignee=owner, rationale="Tried on staging.")
    review.comment(sensor, owner, "Fine by me.")
    User.objects.filter(pk=owner.pk).update(is_staff=True)
    return plan


def test_every_page_is_accessible_fits_the_screen_and_asks_no_other_origin(
    open_browser, live_server, world, project, owner, sensor
):
    plan = fill(project, owner, sensor)
    failed = Upload.objects.create(plan=plan, payload=b"", file_count=1, state="failed", failure="No worker took it.")
    projects.delete_project(projects.create_project("Gone", owner))
    home, waiting = project.get_absolute_url(), plan.sensors.get(dag_id="sales_0004", task_id="wait_for_upstream")
    for_anyone = [path for _, path, rule in gets(world) if rule.least is Open.ANYONE]
    for_anyone += [teams.invite(project, Role.EDITOR, owner), teams.share(project, None, 1, owner)]
    for_the_owner = [
        *(path for _, path, rule in gets(world) if rule.least is not Open.ANYONE),
        *(home + tail for tail in ("?together", "order/?dag=sales_0004", "halfway/?dag=sales_0004")),
        *(each.get_absolute_url() for each in (plan, failed)),
        f"{waiting.get_absolute_url()}?tab=setup",
    ]
    page, faults, origins, seen = open_browser(), [], set(), set()
    page.on("request", lambda request: origins.add(urlsplit(request.url).netloc))

    def visit(paths):
        for path in paths:
            reply = page.request.get(path)
            look = reply.url if reply.ok else re.search(r"<h1>.*", reply.text())[0]
            if "text/html" not in reply.headers["content-type"] or look in seen:
                continue
            seen.add(look)
            assert page.goto(path).status < 500
            for width, scheme, rules in SCREENS:
                page.set_viewport_size({"width": width, "height": 900})
                page.emulate_media(color_scheme=scheme)
                faults.extend(accessibility_faults(page, rules))

    visit(for_anyone)
    sign_in(page, "owner")
    seen.discard(live_server.url + home)  # the share link showed it without its forms
    visit(for_the_owner)
    assert faults == []
    assert origins == {urlsplit(live_server.url).netloc}
    assert len(seen) > 42
