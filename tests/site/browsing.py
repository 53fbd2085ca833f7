"""Steps that several browser tests take."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PASSWORD = "a long enough password"


def follow(control, until="load"):
    """Clicks what leads to another page, and waits until all of that page and its scripts are there."""
    with control.page.expect_navigation(wait_until=until):
        control.click()


def fill_account(page, name, button):
    page.get_by_label("Email").fill(f"{name}@example.com")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    follow(page.get_by_role("button", name=button, exact=True))
    expect(page.locator(".menu summary")).to_have_text(name)


def sign_in(page, name):
    page.goto("/accounts/login/")
    fill_account(page, name, "Sign in")


def paste(page, source, until="load"):
    page.goto("/")
    page.get_by_label("Airflow source").fill(source)
    follow(page.get_by_role("button", name="Convert"), until)


def choose(page, control):
    """Clicks a control of the guide, and waits until the reply is on the page."""
    page.wait_for_load_state()
    page.locator("#work").evaluate("work => work.dataset.old = ''")
    page.locator(control).click()
    expect(page.locator("#work:not([data-old])")).to_be_visible()


def code_on(page):
    page.wait_for_load_state()
    return "".join(page.locator("#code .line").all_text_contents())


def accessibility_faults(page, only=()):
    """What axe-core finds, of any weight, and whether the page is wider than the screen."""
    page.wait_for_load_state()
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    options = {
        "resultTypes": ["violations"],
        "selectors": False,
        "preload": False,
        **({"runOnly": list(only)} if only else {}),
    }
    violations = page.evaluate("async (options) => (await axe.run(options)).violations", options)
    faults = [(page.url, fault["id"], node["html"][:200]) for fault in violations for node in fault["nodes"]]
    too_wide = page.evaluate("document.documentElement.scrollWidth > innerWidth")
    return faults + [(page.url, "too wide", page.viewport_size)] * too_wide
