"""Two people on one plan, each in their own browser."""

from playwright.sync_api import expect

from tests.site.browsing import choose, code_on, fill_account, follow, sign_in


def test_invite_comment_conflict_approve_share_and_revoke(open_browser, project, sensor):
    first, second, address = open_browser(), open_browser(), sensor.get_absolute_url()
    sign_in(first, "owner")
    first.goto(f"{project.get_absolute_url()}team/")
    follow(first.get_by_role("button", name="Make invitation link"))
    invitation = first.locator("#link").input_value()
    second.goto(invitation)
    fill_account(second, "colleague", "Create account")
    expect(second.locator("main")).to_contain_text("You have joined Warehouse")
    assert second.goto(invitation).status == 404

    second.goto(address)
    second.get_by_label("Your comment").fill("The bucket <b>can</b> notify us.")
    choose(second, "#prefect-cloud")  # what is being typed lasts through a change elsewhere on the page
    follow(second.get_by_role("button", name="Add comment"))
    expect(second.locator("article")).to_be_visible()
    first.goto(address)
    expect(first.locator("article")).to_contain_text("The bucket <b>can</b> notify us.")

    choose(second, "#push-yes")
    choose(first, "#human-yes")
    expect(first.locator("#problem")).to_contain_text("colleague changed this sensor")
    expect(first.locator("#push-yes")).to_be_checked()
    expect(first.locator("#human-no")).to_be_checked()

    first.get_by_label("Stage").select_option("approved")
    first.get_by_label("Assignee").select_option(label="colleague")
    follow(first.get_by_role("button", name="Save review"))
    expect(first.locator("main")).to_contain_text("Approved by owner")
    approved = code_on(first)

    follow(first.get_by_role("link", name="Share", exact=True))
    follow(first.get_by_role("button", name="Make share link"))
    link = first.locator("#link").input_value()
    second.context.clear_cookies()
    second.goto(link)
    follow(second.get_by_role("link", name="wait_for_orders"))
    expect(second.locator("#human-yes")).to_be_disabled()
    second.get_by_role("button", name="Copy").click()
    expect(second.locator("#copy")).to_have_text("Copied")
    assert second.evaluate("navigator.clipboard.readText()") == approved

    follow(first.get_by_role("button", name="Revoke"))
    expect(first.locator("main")).to_contain_text("no longer works")
    second.get_by_role("link", name="prefect.yaml").click()
    expect(second.locator("#trouble")).to_contain_text("private, or it is gone")
    assert second.goto(address).status == second.goto(link).status == 404
