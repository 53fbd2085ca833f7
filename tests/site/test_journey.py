"""The main job, in a real browser."""

from playwright.sync_api import expect

from tests.site.browsing import choose, code_on, fill_account, follow, paste, sign_in
from tests.site.samples import BARE, ORDERS, repository, unzipped
from tests.site.served import wait_for


def test_paste_answer_copy_save_sign_out_sign_in_reopen(open_browser, owner):
    page = open_browser()
    paste(page, ORDERS)
    expect(page.locator("h1")).to_have_text("wait_for_orders")
    expect(page.locator(".facts")).to_contain_text("5 minutes")
    expect(page.locator("#pattern")).to_contain_text("Poll")
    address = page.url

    choose(page, "#freed-yes")
    expect(page.locator("#pattern")).to_contain_text("Reschedule")
    expect(page.locator("#freed-yes")).to_be_focused()
    expect(page.locator(".tree .end")).to_contain_text("Reschedule")

    follow(page.get_by_role("link", name="wait_for_returns"))
    expect(page.locator("#pattern")).to_contain_text("Poll")
    page.go_back()
    expect(page.locator("#freed-yes")).to_be_checked()

    expect(page.locator(".line", has_text="def wait_for_orders")).to_be_visible()
    expect(page.locator("#code .line").first).to_be_hidden()  # imports are folded away, and still copied
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#copy")).to_have_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    compile(copied, "flow.py", "exec")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download", exact=True).click()
    assert download.value.path().read_text() == copied

    follow(page.get_by_role("link", name="Save to project"))
    fill_account(page, "owner", "Sign in")
    page.get_by_label("New project’s name").fill("Landing zone")
    follow(page.get_by_role("button", name="Save"))
    expect(page).to_have_url(address)

    page.locator(".menu summary").click()
    follow(page.get_by_role("button", name="Sign out"))
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()
    assert page.goto(address).status == 404

    sign_in(page, "owner")
    for link in ("Landing zone", "orders", "wait_for_orders"):
        follow(page.get_by_role("link", name=link, exact=True).first)
    expect(page).to_have_url(address)
    expect(page.locator("#freed-yes")).to_be_checked()
    assert code_on(page) == copied


def test_a_tab_is_an_address_and_stays_open_through_an_answer(open_browser):
    page = open_browser()
    paste(page, BARE)
    expect(page.get_by_role("link", name="Whole flow")).to_have_count(0)
    page.get_by_role("link", name="prefect.yaml").click()
    expect(page.locator("#code")).to_contain_text("deployments:")
    choose(page, "#push-yes")
    expect(page.locator("#code")).to_contain_text("triggers:")
    page.reload()
    expect(page.locator("#code")).to_contain_text("triggers:")
    page.go_back()
    expect(page.locator("#code")).to_contain_text("@flow")
    page.wait_for_load_state()  # htmx answers Back by loading the page again

    page.get_by_role("link", name="Set-up").click()
    expect(page.locator(".setup")).to_be_visible()
    self_hosted = page.locator(".setup").text_content()
    choose(page, "#prefect-cloud")
    assert page.locator(".setup").text_content() != self_hosted


def test_clicks_that_overtake_a_slow_reply_all_count(open_browser):
    page, held = open_browser(), []
    # A route that is added while a page loads can be lost.
    page.route("**/answer/", lambda route: route.continue_() if held else held.append(route))
    paste(page, BARE)
    for control in ("#human-yes", "#freed-yes", "#human-no"):
        page.locator(control).click()
    wait_for(lambda: page.evaluate("true") and held)[0].continue_()  # a call lets Playwright deliver the request
    expect(page.locator("#pattern")).to_contain_text("Reschedule")
    page.reload()
    expect(page.locator("#pattern")).to_contain_text("Reschedule")


def test_a_click_before_the_scripts_have_loaded_counts(open_browser):
    page, held = open_browser(), []
    page.route("**/htmx*.js", lambda route: held.append(route) if "/sensors/" in page.url else route.continue_())
    paste(page, BARE, until="commit")
    page.locator("#human-yes").click()
    wait_for(lambda: page.evaluate("true") and held)[0].continue_()
    expect(page.locator("#pattern")).to_contain_text("Suspend")


def test_going_back_finds_the_paste_in_its_box(open_browser):
    page = open_browser()
    paste(page, BARE)
    expect(page.locator("#pattern")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Airflow source")).to_have_value(BARE)


def test_the_guide_works_by_keyboard(open_browser):
    page = open_browser()
    page.goto("/")
    expect(page.get_by_label("Airflow source")).to_be_focused()
    page.keyboard.insert_text(BARE)
    with page.expect_navigation():
        page.keyboard.press("Control+Enter")
    page.locator("#human-no").focus()
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#pattern")).to_contain_text("Suspend")
    expect(page.locator("#announcer")).to_contain_text("Suspend")
    page.locator("#pattern-poll").press("Enter")
    expect(page.locator("#pattern")).to_contain_text("Poll")
    expect(page.locator("#pattern")).to_be_focused()


def test_everything_works_without_javascript(open_browser):
    page = open_browser(java_script_enabled=False)
    page.goto("/")
    follow(page.get_by_role("button", name="S3KeySensor", exact=True))
    page.locator("#human-yes").check()
    follow(page.get_by_role("button", name="Apply answers"))
    expect(page.locator("#pattern")).to_contain_text("Suspend")
    follow(page.get_by_role("link", name="prefect.yaml"))
    follow(page.locator("#pattern-poll"))
    expect(page.locator("#pattern")).to_contain_text("Poll")
    expect(page.locator("#code")).to_contain_text("deployments:")
    page.locator("#prefect-cloud").check()
    follow(page.get_by_role("button", name="Apply to the project"))
    expect(page.locator("#prefect-cloud")).to_be_checked()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download export").click()
    assert "prefect.yaml" in unzipped(download.value.path().read_bytes())


def test_a_folder_keeps_its_paths_and_a_dropped_file_converts(open_browser, tmp_path):
    for path, text in {
        **repository(2),
        "dags/broken.py": "from airflow import DAG\ndef (:\n",
        ".git/x.py": BARE,
    }.items():
        (tmp_path / "repo" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "repo" / path).write_text(text)
    page = open_browser()
    page.goto("/")
    page.get_by_label("A folder").set_input_files(tmp_path / "repo")
    expect(page.locator("#picked")).to_have_text("3 files")
    follow(page.get_by_role("button", name="Convert"))
    expect(page.locator("main")).to_contain_text("4 sensors")
    follow(page.get_by_role("link", name="repo/dags/broken.py:2"))
    expect(page.locator("#L2")).to_contain_text("def (:")

    page.goto("/")
    script = "text => { const sent = new DataTransfer(); sent.items.add(new File([text], 'a.py')); return sent }"
    page.dispatch_event("#source", "drop", {"dataTransfer": page.evaluate_handle(script, BARE)})
    expect(page.locator("h1")).to_have_text("wait_for_orders")
