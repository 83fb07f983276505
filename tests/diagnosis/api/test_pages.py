import pytest
from playwright.sync_api import expect

from accounts.models import AuditEntry
from diagnosis.api import tokens
from diagnosis.api.models import Token
from tests.support.browser import check_page
from tests.support.site import PASSWORD


def test_a_physician_makes_uses_and_revokes_a_token(open_browser, published, cast):
    page = open_browser(cast.physician)
    page.goto("/accounts/")
    page.get_by_role("link", name="Tokens for the API").click()
    page.get_by_label("What it is for").fill("<b>Ward</b> dashboard")
    page.get_by_role("button", name="Make a token").click()
    expect(page.get_by_label("Password")).to_be_visible()
    assert not Token.objects.exists()
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    secret = page.locator("#secret").inner_text()
    check_page(page)

    def status():
        return page.request.get("/api/v1/examinations", headers={"Authorization": f"Bearer {secret}"}).status

    assert status() == 200
    page.goto("/api/tokens/")
    assert secret not in page.content()
    expect(page.get_by_role("row", name="<b>Ward</b> dashboard")).not_to_contain_text("Never")
    page.get_by_role("button", name="Revoke <b>Ward</b> dashboard").click()
    expect(page.get_by_text("The token is revoked.")).to_be_visible()
    assert status() == 401
    actions = AuditEntry.objects.filter(subject__startswith="token:").order_by("pk").values_list("action", flat=True)
    assert list(actions) == ["token_issued", "token_revoked"]


def test_the_reference_is_whole_and_needs_no_other_host(open_browser, published, live_server):
    page, addresses = open_browser(), []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto("/api/")
    for summary in page.get_by_text("Example", exact=True).all():
        summary.click()
    check_page(page)
    assert all(address.startswith((live_server.url, "data:")) for address in addresses)
    for path, methods in page.request.get("/api/openapi.json").json()["paths"].items():
        for method in methods:
            expect(page.get_by_text(f"{method.upper()} {path}", exact=True)).to_be_visible()
    expect(page.get_by_role("row", name="leukocytes Leukocytes")).to_contain_text("6690-2")
    links = page.eval_on_selector_all("a[href^='#']", "links => links.map(link => link.hash.slice(1))")
    assert set(links) <= set(page.eval_on_selector_all("[id]", "all => all.map(each => each.id)"))


def test_the_list_shows_one_s_own_tokens_and_marks_those_that_have_ended(cast, client_of):
    tokens.issue(cast.colleague, "Not mine", 7)
    tokens.issue(cast.physician, "Expired one", -1)
    page = client_of(cast.physician).get("/api/tokens/").text
    assert "Not mine" not in page
    assert "Expired one" in page
    assert "No longer valid" in page


def test_the_number_of_tokens_is_limited(cast):
    for _ in range(tokens.MAX_TOKENS):
        tokens.issue(cast.physician, "one of many", 7)
    with pytest.raises(tokens.TooManyTokens):
        tokens.issue(cast.physician, "one more", 7)


def test_an_account_without_a_password_is_not_asked_for_one(db, django_user_model, client_of):
    client = client_of(django_user_model.objects.create_user("trial"))
    assert tokens.PREFIX in client.post("/api/tokens/", {"name": "trying", "days": 7}).text
