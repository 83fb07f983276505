import base64
import time

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from playwright.sync_api import expect

from accounts.links import first_account_link
from tests.support.browser import check_page, next_page
from tests.support.site import PASSWORD


def press(page, name, role="button"):
    with next_page(page):
        page.get_by_role(role, name=name, exact=True).last.click()


def join(page, address, username):
    page.goto(address)
    check_page(page)
    page.get_by_label("User name").fill(username)
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("The password again").fill(PASSWORD)
    press(page, "Create the account")


def sign_in(page, username):
    page.goto("/accounts/sign-in/")
    check_page(page)
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")


def test_from_the_first_account_to_a_colleague_with_two_factor_codes(open_browser, published):
    manager = open_browser()
    join(manager, first_account_link(), "first")
    press(manager, "Accounts", "link")
    manager.get_by_label("Who it is for").fill("The night shift")
    press(manager, "Make an invitation link")
    check_page(manager)

    page = open_browser()
    join(page, manager.locator("#link").inner_text(), "night")
    press(page, "Sign out")
    sign_in(page, "night")
    press(page, "night", "link")
    press(page, "Set up two-factor codes", "link")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Confirm")
    check_page(page)
    app = TOTP(base64.b32decode(page.locator("#key").inner_text()), 6, SHA1(), 30)
    page.get_by_label("Authenticator code").fill(app.generate(time.time()).decode())
    press(page, "Turn on")
    check_page(page)
    recovery = page.locator("#codes code").first.inner_text()

    for code in app.generate(time.time() + 30).decode(), recovery:
        press(page, "Sign out")
        sign_in(page, "night")
        check_page(page)
        page.get_by_label("Code").fill(code)
        press(page, "Sign in")
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    page.goto("/accounts/confirm/")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Confirm")
    for path in "", "password/", "confirm/", "confirm/code/", "two-factor/off/", "two-factor/recovery/new/":
        page.goto(f"/accounts/{path}")
        check_page(page)

    for tab in "Sign-in rules", "Audit log", "People", "The night shift (night)":
        press(manager, tab, "link")
        check_page(manager)
    press(manager, "Make a reset link")
    page.goto(manager.locator("#link").inner_text())
    press(page, "Set the password")
    expect(page.locator(".error-summary")).to_be_focused()
    check_page(page)


def test_a_second_click_while_the_first_is_under_way_does_not_find_the_link_spent(open_browser, published):
    page = open_browser()
    page.goto(first_account_link())
    page.get_by_label("User name").fill("first")
    for label in ("New password", "The password again"):
        page.get_by_label(label).fill(PASSWORD)
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    slow = {"offline": False, "latency": 700, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", slow)
    with page.expect_navigation(wait_until="commit"):
        page.get_by_role("button", name="Create the account").evaluate(
            "button => { button.click(); setTimeout(() => button.click(), 400); }"
        )
    assert "/join/" not in page.url


def test_an_open_page_is_hidden_when_its_sign_in_ends_and_returns_only_for_the_same_person(
    open_browser, published, cast, client_of, live_server
):
    page = open_browser(cast.physician)
    page.clock.install()
    page.goto("/")
    pseudonym, cover = page.get_by_label("Pseudonym"), page.get_by_text("This page is hidden")
    pseudonym.fill("bay 9")

    def a_minute_later(person):
        page.context.clear_cookies()
        if person:
            cookies = client_of(person).cookies.values()
            page.context.add_cookies([{"name": c.key, "value": c.value, "url": live_server.url} for c in cookies])
        with page.expect_request("**/accounts/who/") as asked:
            page.clock.fast_forward(61_000)
        assert "x-background" in asked.value.headers, "asking must not keep the sign-in alive"

    for stranger in (None, cast.colleague):
        a_minute_later(stranger)
        expect(cover).to_be_visible()
        expect(pseudonym).to_be_hidden()
        a_minute_later(cast.physician)
        expect(pseudonym).to_be_visible()
        expect(cover).to_be_hidden()
    expect(pseudonym).to_have_value("bay 9")
