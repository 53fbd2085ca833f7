import pytest
from playwright.sync_api import expect

from advisor.catalogue import entries
from tests.site.browsing import accessibility_faults, code_on


@pytest.mark.django_db
def test_anyone_sees_every_sensor(client):
    page = client.get("/catalogue/").text
    assert [entry.name for entry in entries() if f"<b>{entry.name}</b>" not in page] == []


@pytest.mark.django_db
def test_a_search_needs_every_word_and_ignores_case(client):
    found = client.get("/catalogue/", {"q": "JENKINS library"}).context["entries"]
    assert [entry.name for entry in found] == ["JenkinsBuildSensor"]


@pytest.mark.django_db
def test_a_search_with_no_match_says_so_as_text(client):
    assert "No sensor here matches “&lt;b&gt;”" in client.get("/catalogue/", {"q": "<b>"}).text


def test_search_as_you_type_and_try_an_example(open_browser):
    page = open_browser(viewport={"width": 380, "height": 800})
    page.goto("/")
    page.get_by_role("link", name="Sensors", exact=True).click()
    page.get_by_label("Search the sensors").fill("jenkins")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert page.url.endswith("?q=jenkins")
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert accessibility_faults(page) == []
    page.get_by_role("button", name="Try it: JenkinsBuildSensor").click()
    expect(page.locator("#code")).to_be_visible()
    assert "JenkinsBuildSensor(" in code_on(page)
