"""Steps that several browser tests take."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PASSWORD = "a long enough password"


def fill_account(page, name, button):
    page.get_by_label("Email").fill(f"{name}@example.com")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.locator(".menu summary")).to_have_text(name)


def sign_in(page, name):
    page.goto("/accounts/login/")
    fill_account(page, name, "Sign in")


def paste(page, source):
    page.goto("/")
    page.get_by_label("Airflow source").fill(source)
    page.get_by_role("button", name="Convert").click()


def choose(page, control):
    """Clicks a control of the guide, and waits until the reply is on the page."""
    page.evaluate("document.getElementById('work').dataset.old = ''")
    page.locator(control).click()
    expect(page.locator("#work:not([data-old])")).to_be_visible()


def code_on(page):
    return "".join(page.locator("#code .line").all_text_contents())


def accessibility_faults(page):
    violations = Axe().run(page).response["violations"]
    return [(page.url, fault["id"], node["html"][:200]) for fault in violations for node in fault["nodes"]]
