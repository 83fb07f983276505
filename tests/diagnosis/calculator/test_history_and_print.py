"""Reload, Back and print, which differ between browsers."""

import re

from playwright.sync_api import expect

from tests.support.browser import check_page, in_both_browsers


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()


def change_leukocytes(page, value):
    page.locator("#input-leukocytes").fill(value)
    expect(page.locator("#note-leukocytes")).to_contain_text(value)


def pages(page, paper):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper)))


@in_both_browsers
def test_earlier_findings_never_return_unannounced(open_browser, published):
    page = open_browser()
    page.goto("/?example=classic")
    press(page, "Deutsch")
    expect(page.locator("#input-age")).to_have_value("23")
    change_leukocytes(page, "6")
    page.reload()
    expect(page.locator("#input-age")).to_have_value("")
    expect(page.locator("#restored")).to_be_hidden()

    page.goto("/?example=classic")
    page.reload()
    expect(page.locator("#restored")).to_be_visible()
    change_leukocytes(page, "6")
    with page.expect_navigation():
        page.locator(".site-header").get_by_role("link", name="Anmelden").click()
    page.evaluate("history.back()")
    page.wait_for_selector("#findings")
    # A browser may keep the page as it was left, or ask for it again.
    expect(page.locator("#input-leukocytes")).to_have_value(re.compile("^6?$"))
    assert page.locator("#restored").is_visible() == bool(page.locator("#input-age").input_value())


def test_an_example_asks_before_it_replaces_findings(open_browser, published):
    page, answers = open_browser(), [False, True]
    page.on("dialog", lambda dialog: dialog.accept() if answers.pop(0) else dialog.dismiss())
    page.goto("/?example=reassuring")
    press(page, "Undecided")
    page.locator("#input-age").fill("77")
    page.get_by_role("button", name="Classic").click()
    expect(page.locator("#note-age")).to_contain_text("77")
    press(page, "Classic")
    expect(page.locator("#input-age")).to_have_value("23")
    assert not answers


@in_both_browsers
def test_a_full_set_of_findings_and_the_sheet_for_home_each_print_on_one_page(open_browser, published):
    page = open_browser()
    page.goto("/?example=reassuring")
    press(page, "Deutsch")
    sheet = page.locator("#home-sheet").get_attribute("href")
    typed = {f.name: f.states[1] for f in published.catalogue.findings if f.options}
    typed |= {"age": "17", "pain_hours": "5", "temperature": "38.4", "leukocytes": "2.5", "neutrophils": "80"}
    typed |= {"crp": "60", "appendix_diameter": "8", "appendix_seen": "yes", "ultrasound": "yes", "nausea": "yes"}
    typed |= {"pain_rlq": "yes", "pain_ruq": "yes", "pain_llq": "yes", "immunosuppressed": "yes"}
    page.evaluate(
        """typed => {
            const form = document.getElementById("findings");
            for (const [name, value] of Object.entries(typed)) form.elements[name].value = value;
            form.elements.age.dispatchEvent(new Event("input", {bubbles: true}));
        }""",
        typed,
    )
    expect(page.locator(".report-head li")).to_have_count(len(published.catalogue.findings))
    assert [pages(page, paper) for paper in ("A4", "Letter")] == [1, 1]
    page.goto(sheet + "?for=parent")
    expect(page.locator("#recheck")).to_have_value(re.compile(r"T\d\d:00$"))
    assert pages(page, "Letter") == 1


def test_the_sheet_for_home_is_accessible_and_names_the_same_hour_tomorrow(open_browser, published):
    page = open_browser(timezone_id="Asia/Kolkata")
    page.clock.set_fixed_time("2030-03-01T20:10:00Z")
    page.goto("/advice/home/?language=de")
    expect(page.get_by_label("Spätestens")).to_have_value("2030-03-03T01:00")
    expect(page.locator("#in-words")).to_contain_text("Sonntag, 3. März 2030")
    check_page(page)
