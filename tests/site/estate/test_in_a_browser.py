from pathlib import Path

import yaml
from playwright.sync_api import expect

from tests.site.browsing import accessibility_faults, follow, sign_in
from tests.site.estate.generated import dag_file, history, repository
from tests.site.samples import unzipped, zip_of

LONG = 180_000  # ms, for work on 600 sensors on a busy machine


def send(page, files):
    picked = {"name": "warehouse.zip", "mimeType": "application/zip", "buffer": zip_of(files)}
    page.locator("#intake [type=file]").first.set_input_files(picked)
    page.locator("#intake button.primary").click(timeout=LONG)
    expect(page.get_by_role("searchbox", name="Search")).to_be_visible(timeout=LONG)
    page.wait_for_load_state()


def tab(page, name):
    follow(page.get_by_role("navigation", name="Project").get_by_role("link", name=name))


def test_six_hundred_sensors_from_upload_to_export(open_browser, settings):
    settings.LOOK_AHEAD_SENSORS = 1000  # here jobs run inside the request
    page = open_browser()
    heading = page.locator("#listing h2")
    page.goto("/")
    send(page, repository(200))
    expect(heading).to_have_text("600 sensors")

    page.get_by_role("searchbox").fill("partners")
    expect(heading).to_have_text("50 sensors")
    page.wait_for_url(lambda url: url.endswith("/?q=partners"))
    page.reload()
    expect(heading).to_have_text("50 sensors")

    tab(page, "Groups")
    follow(page.get_by_role("link", name="S3KeySensor on landing"))
    page.locator("[name=push][value=yes]").check()
    page.get_by_label("Include wait_for_files of billing_0002").uncheck()
    follow(page.get_by_role("button", name="Save answers"))
    expect(page.get_by_text("Answered 149 sensors")).to_be_visible(timeout=LONG)
    expect(page.locator("tr", has_text="billing_0002")).to_contain_text("exception")

    follow(page.locator("tr", has_text="billing_0006").get_by_role("link", name="wait_for_files"))
    pinned = page.get_by_role("checkbox", name="Versions pinned")
    pinned.press("Space")
    expect(page.locator("#cutover-count")).to_have_text("1 of 6")
    expect(pinned).to_be_checked()
    expect(pinned).to_be_focused()
    page.go_back()

    changed = repository(201) | {"dags/billing_0006.py": dag_file(6).replace("7200", "9000")}
    del changed["dags/support_0199.py"]
    follow(page.get_by_role("link", name="Upload again"))
    send(page, changed)
    for words in ("3 new", "3 removed"):
        expect(page.get_by_role("link", name=words)).to_be_visible()
    follow(page.get_by_role("link", name="1 changed"))
    expect(page.locator("tbody tr")).to_have_count(1)
    for words in ("billing_0006", "Event", "1 of 6"):
        expect(page.locator("tbody tr")).to_contain_text(words)

    with page.expect_download(timeout=LONG) as download:
        page.get_by_role("link", name="Download export").click(timeout=LONG)
    files = unzipped(Path(download.value.path()).read_bytes())
    entrypoints = {
        each["entrypoint"].partition(":")[0] for each in yaml.safe_load(files["prefect.yaml"])["deployments"]
    }
    assert entrypoints == {path.replace("dags/", "flows/") for path in changed} <= files.keys()
    # The group's answer reached the code, and so did its exception.
    assert "landing/billing_0006" in files["prefect.yaml"] and "landing/billing_0002" not in files["prefect.yaml"]


def test_run_history_is_uploaded_and_drawn(open_browser, estate, project):
    page = open_browser()
    sign_in(page, "owner")
    page.goto(f"{project.get_absolute_url()}waiting/")
    assert accessibility_faults(page) == []
    page.get_by_label("Task instances").set_input_files(
        {"name": "runs.csv", "mimeType": "text/csv", "buffer": history(8, 3).encode()}
    )
    follow(page.get_by_role("button", name="Upload history"))
    expect(page.get_by_role("img", name="a peak of")).to_be_visible()


def test_filtering_answering_and_undoing_need_no_script(open_browser, estate, project):
    page = open_browser(java_script_enabled=False)
    sign_in(page, "owner")
    page.goto(project.get_absolute_url())
    page.get_by_role("searchbox").fill("partners")
    follow(page.get_by_role("button", name="Filter"))
    page.locator(".together summary").click()
    page.get_by_label("Pattern", exact=True).select_option("reschedule")
    follow(page.get_by_role("button", name="Save answers"))
    expect(page.get_by_role("cell", name="Reschedule")).to_have_count(2)
    follow(page.get_by_role("button", name="Undo"))
    expect(page.get_by_role("cell", name="Poll")).to_have_count(2)
