import re

from playwright.sync_api import expect

from knowledge.playground import limits, pages, run_queue
from tests.support.browser import check_page


def choice(page, variable, value):
    return page.get_by_role("group", name=variable, exact=True).locator("label").filter(has_text=value).first


def test_a_visitor_opens_an_example_and_watches_the_marginals_move(open_browser):
    page = open_browser()
    page.goto("/playground/")
    check_page(page)
    page.get_by_role("link", name="Tweety", exact=True).click()
    expect(page.get_by_role("row").filter(has_text="P([Penguin=yes])")).to_contain_text("0 to 0.0500")
    expect(page.locator("svg.graph .node")).to_have_count(3)
    expect(choice(page, "Bird", "yes")).to_contain_text("0.3870")

    choice(page, "Penguin", "yes").click()
    expect(choice(page, "Bird", "yes").locator(".number")).to_have_text("1")
    expect(page.get_by_role("status")).to_have_text("Probability of this evidence: 0.0097")
    page.get_by_label("Ask").fill("P([Bird=no])")
    page.keyboard.press("Enter")
    expect(page.get_by_role("row").filter(has_text="P([Bird=no])")).to_contain_text("0.6130")
    expect(page.get_by_role("status")).to_have_text("Probability of this evidence: 0.0097")
    check_page(page)

    choice(page, "Flies", "yes").click()
    expect(page.get_by_role("status")).to_contain_text("Impossible evidence")
    expect(page.locator(".monitor .number")).to_have_count(0)
    page.keyboard.press("ArrowDown")
    expect(choice(page, "Flies", "no").locator(".number")).to_have_text("1")

    page.route("**/board/*", lambda route: route.abort())
    choice(page, "Penguin", "not set").click()
    expect(choice(page, "Bird", "yes").locator(".number")).to_be_hidden()

    page.get_by_role("link", name="Strict Tweety").click()
    expect(page.locator(".problem")).to_contain_text("line 6: P([Flies=yes] | [Bird=yes]) = 1;")
    check_page(page)


def test_evidence_survives_a_reload_the_language_switch_and_back_and_can_be_shared(open_browser):
    page, classmate = open_browser(), open_browser()
    page.goto("/playground/examples/base-rate/")
    choice(page, "Positive", "yes").click()
    expect(choice(page, "Disease", "yes")).to_contain_text("0.0748")
    classmate.goto(page.get_by_label("Link to this example").input_value())
    expect(choice(classmate, "Disease", "yes")).to_contain_text("0.0748")
    page.reload()
    expect(choice(page, "Disease", "yes")).to_contain_text("0.0748")

    choice(page, "Positive", "no").click()
    sign_in_links = page.get_by_role("link", name="Sign in")
    for link in (sign_in_links.first, sign_in_links.last):
        expect(link).to_have_attribute("href", re.compile(r"\?next=%2Fplayground%2Fexamples%2Fbase-rate%2F%3F\w+%3D1$"))
    page.get_by_role("button", name="Deutsch").click()
    expect(choice(page, "Disease", "yes")).to_contain_text("0,0022")
    check_page(page)
    page.get_by_role("link", name="Tweety", exact=True).click()
    page.go_back()
    expect(choice(page, "Disease", "yes")).to_contain_text("0,0022")
    expect(choice(page, "Positive", "no").get_by_role("radio")).to_be_checked()


def test_a_students_run_query_and_click_each_wait_for_their_turn(open_browser, cast, monkeypatch):
    monkeypatch.setattr(pages, "RETRY_SECONDS", 1)
    monkeypatch.setattr(limits, "SMALL_VALUES", 0)
    page = open_browser(cast.physician)
    page.goto("/playground/")
    page.get_by_label("Rules, or a network").fill("var A{y, n}, B{y, n};\nP([B=y] | [A=y]) = 0.3;")
    with run_queue.RUN:
        page.get_by_role("button", name="Run", exact=True).click()
        expect(page.get_by_role("status")).to_contain_text("Others are ahead of you")
    expect(choice(page, "B", "y").locator(".number")).to_be_visible()
    with run_queue.LARGE_BOARD:
        choice(page, "A", "y").click()
        expect(page.get_by_text("Waiting for a turn")).to_be_visible()
        expect(choice(page, "B", "y").locator(".number")).to_be_hidden()
    expect(choice(page, "B", "y").get_by_text("0.3000")).to_be_visible()
    page.get_by_label("Ask").fill("P([B=n] | [A=y])")
    with run_queue.RUN:
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text("Others are ahead of you")
    expect(page.get_by_role("row").filter(has_text="P([B=n] | [A=y])")).to_contain_text("0.7000")
    expect(choice(page, "B", "y")).to_contain_text("0.3000")


def test_typed_rules_and_evidence_work_without_javascript(open_browser, cast):
    page = open_browser(cast.admin, java_script_enabled=False)
    page.goto("/playground/")
    page.get_by_label("Rules, or a network").fill("var A{y, n}, B{y, n};\nP([B=y] | [A=y]) = 0.3;")
    page.get_by_role("button", name="Run", exact=True).click()
    choice(page, "A", "y").click()
    page.get_by_role("button", name="Update").click()
    expect(choice(page, "B", "y")).to_contain_text("0.3000")
