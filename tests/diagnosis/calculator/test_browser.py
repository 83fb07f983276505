import re

import pytest
from playwright.sync_api import expect

from knowledge import versions
from knowledge.clinical.advice import advise
from knowledge.clinical.advice_text import Layout
from knowledge.clinical.values import read_findings
from knowledge.wording import percent
from tests.support.browser import PHONE, check_page, next_page


@pytest.fixture
def page(open_browser, published):
    page = open_browser(permissions=["clipboard-read", "clipboard-write"])
    page.goto("/")
    return page


def choose(page, finding, option):
    page.get_by_role("radiogroup", name=finding).get_by_role("radio", name=option, exact=True).check()


def enter_the_man(page):
    page.get_by_role("heading", name="Laboratory").click()
    page.get_by_role("textbox", name="Age").fill("23")
    choose(page, "Sex", "male")
    choose(page, "Right lower pain", "yes")
    page.get_by_role("textbox", name="Leukocytes").fill("13,000")


def advice_for_the_man(knowledge):
    typed = {"age": "23", "sex": "male", "pain_rlq": "yes", "leukocytes": "13"}
    return advise(knowledge, read_findings(knowledge.catalogue, typed))


def caught_up(page):
    expect(page.locator("#advice")).not_to_have_attribute("aria-busy", "true")


def unfold_all(page):
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    expect(page.locator("[data-left-out]")).to_have_count(0)
    caught_up(page)


def load(page, example):
    with next_page(page):
        page.get_by_role("button", name=example).click()


def test_a_man_of_23_with_right_lower_pain_and_13000_leukocytes_gets_his_advice(page, published):
    check_page(page)
    enter_the_man(page)
    advice = advice_for_the_man(published)
    expect(page.locator("#note-leukocytes")).to_have_text("Read as 13.0 × 10⁹/L")
    expect(page.locator("#recommendation")).to_have_text(Layout(advice).headline)
    expect(page.locator("#appendicitis")).to_have_text(percent(advice.appendicitis))
    expect(page.locator("#expected-costs tr:not(.test)")).to_have_count(6)
    expect(page.locator("#plan")).to_contain_text("Inflamed appendix seen → Operation")
    unfold_all(page)
    check_page(page)
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0


def test_it_works_without_javascript(open_browser, published):
    page = open_browser(java_script_enabled=False)
    page.goto("/")
    enter_the_man(page)
    page.get_by_role("button", name="Show the advice").click()
    expect(page.locator("#appendicitis")).to_have_text(percent(advice_for_the_man(published).appendicitis))
    page.get_by_role("textbox", name="Leukocytes").fill("250")
    page.keyboard.press("Enter")
    expect(page.locator(".error-summary")).to_be_focused()
    expect(page.get_by_role("textbox", name="Age")).to_have_value("23")


def test_a_bad_value_takes_the_advice_away_until_it_is_mended(page):
    load(page, "Classic")
    page.get_by_role("textbox", name="Temperature").fill("375")
    expect(page.locator("#note-temperature")).to_contain_text("30 to 45")
    assert "%" not in page.locator("#advice").inner_text()
    check_page(page)
    page.get_by_role("textbox", name="Temperature").fill("37,5")
    expect(page.locator("#recommendation")).to_have_text("Operation")


def test_a_lost_connection_takes_the_advice_away_until_it_returns(page):
    load(page, "Classic")
    page.context.set_offline(True)
    expect(page.locator("#advice")).to_contain_text("No connection")
    choose(page, "Rebound tenderness", "no")
    caught_up(page)
    assert "%" not in page.locator("#advice").inner_text() + page.locator("#summary").text_content()
    page.context.set_offline(False)
    expect(page.locator("#summary-text")).to_contain_text("Rebound tenderness: no")


def test_advice_is_unreadable_while_its_successor_is_awaited_and_a_late_answer_is_ignored(page):
    load(page, "Classic")
    held = []
    page.route("**/advice/", lambda route: held.append(route), times=1)
    choose(page, "Rebound tenderness", "no")
    expect(page.locator(".verdict")).to_have_css("opacity", "0")
    choose(page, "Rebound tenderness", "not examined")
    caught_up(page)
    held[0].continue_()
    expect(page.locator(".verdict")).to_have_css("opacity", "1")
    expect(page.locator("#summary-text")).not_to_contain_text("Rebound tenderness: ")


def test_an_open_form_follows_a_newly_published_version(page, published):
    load(page, "Classic")
    versions.publish(published, after=1, by=None, reason="again", shipped_fingerprint="")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("#expected-costs")).to_contain_text("Knowledge version 2")


def test_following_the_suggestions_settles_an_undecided_patient(page, published):
    load(page, "Undecided")
    assert page.locator("#recommendation").inner_text() != "Operation"
    abnormal = {"temperature": "38.2", "neutrophils": "84", "crp": "30", "bowel_sounds": "weak", "urine": "no"}
    abnormal |= {"appendix_diameter": "10", "pain_hours": "20", "abscess": "no"}
    suggested = page.locator(".shortcuts a, #suggested").first
    for _ in published.catalogue.findings:
        if not suggested.count():
            break
        suggested.click()
        name = page.evaluate("document.activeElement.name")
        if published.catalogue.finding(name).scale:
            page.keyboard.type(abnormal[name])
        else:
            answer = "no" if name in ("pain_ruq", "pain_luq", "pain_llq") else abnormal.get(name, "yes")
            page.locator(f"input[name={name}][value={answer}]").check()
        caught_up(page)
    expect(suggested).to_have_count(0)
    page.locator("#what-next > summary").click()
    # A red flag that was never asked about could still change it.
    expect(page.locator("#unasked")).to_contain_text("Signs of shock")
    expect(page.locator("#settled")).to_have_count(0)
    expect(page.locator("#recommendation")).to_have_text(re.compile("operation", re.IGNORECASE))
    expect(page.locator("#close-call")).to_have_count(0)


def test_a_reason_opens_its_rules_and_stays_open_as_the_findings_change(page):
    load(page, "Classic")
    page.get_by_text("Why", exact=True).click()
    page.locator("#why-rebound > summary").click()
    choose(page, "Loss of appetite", "yes")
    caught_up(page)
    expect(page.locator("#why-anorexia")).to_be_visible()
    expect(page.locator("#why-rebound li").first).to_be_visible()
    expect(page.locator("#why-rebound li").first).to_contain_text("Of patients with")
    tie = page.locator("#why-rebound li", has_text="Guarding").first
    expect(tie).to_be_hidden()
    page.locator("#why-rebound .ties summary").click()
    expect(tie).to_be_visible()


def test_a_long_fold_is_fetched_for_the_present_findings_when_it_is_opened(page):
    load(page, "Classic")
    choose(page, "Loss of appetite", "yes")
    caught_up(page)
    expect(page.locator("[data-left-out]")).to_have_count(3)
    held = []
    page.route("**/advice/", lambda route: held.append(route), times=1)
    with page.expect_request("**/advice/"):
        page.locator("#why > summary").click()
    # The findings are the same, so the advice is not hidden in the meantime.
    expect(page.locator("#findings")).not_to_have_class(re.compile("outdated"))
    while not held:
        page.wait_for_timeout(10)
    held[0].continue_()
    expect(page.locator("#why-anorexia")).to_be_visible()
    expect(page.locator("#why > summary")).to_be_focused()
    page.locator("#scores > summary").click()
    expect(page.locator("#score-alvarado")).to_be_visible()
    page.locator("#what-next > summary").click()
    expect(page.locator("[data-left-out]")).to_have_count(0)


def test_the_note_is_copied_and_the_fullest_report_fits_one_page(page):
    load(page, "Reassuring")
    page.get_by_role("button", name="Copy for the notes").click()
    expect(page.locator("#copied")).to_have_text("Copied.")
    assert "Advice: Observe at home." in page.evaluate("navigator.clipboard.readText()")
    page.emulate_media(media="print")
    expect(page.locator(".report-head")).to_contain_text("Leukocytes: 7.0")
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) == 1


def test_the_keyboard_alone_is_enough_on_a_phone_in_german(open_browser, published):
    page = open_browser(viewport=PHONE, locale="de-DE")
    page.goto("/")
    page.get_by_role("textbox", name="Alter").focus()
    page.keyboard.type("10,9")
    for key in "Tab", "Tab", "ArrowLeft":
        page.keyboard.press(key)
    expect(page.locator("#summary-text")).to_contain_text("Alter: 10,9 Jahre; Geschlecht: weiblich")
    expect(page.locator(".summary-bar")).to_be_in_viewport()
    expect(page.locator(".summary-bar")).to_contain_text("%")
    unfold_all(page)
    check_page(page)


def test_the_back_button_returns_to_an_example(page):
    load(page, "Classic")
    load(page, "Reassuring")
    page.go_back()
    expect(page.locator("#recommendation")).to_have_text("Operation")


def test_the_number_pad_gives_way_to_letters_when_a_value_needs_its_unit(page):
    page.get_by_role("heading", name="Laboratory").click()
    field = page.get_by_role("textbox", name="Leukocytes")
    field.fill("250")
    expect(page.locator("#note-leukocytes")).to_contain_text("unit")
    expect(field).to_have_attribute("inputmode", "decimal")
    field.blur()
    assert field.get_attribute("inputmode") is None
