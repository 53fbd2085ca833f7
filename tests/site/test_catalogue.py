import pytest
from playwright.sync_api import expect

from advisor.catalogue import entries
from tests.site.browsing import accessibility_faults, code_on, follow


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
    follow(page.get_by_role("link", name="Sensors", exact=True))
    page.get_by_label("Search the sensors").fill("jenkins")
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page).to_have_url("/catalogue/?q=jenkins")
    assert accessibility_faults(page) == []
    follow(page.get_by_role("button", name="Try it: JenkinsBuildSensor"))
    expect(page.locator("#code")).to_be_visible()
    assert "JenkinsBuildSensor(" in code_on(page)
