"""The form on a phone."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, check_page

DANGER = "rgb(163, 35, 27)"
BROKEN_WORDS = """[...document.querySelectorAll(".finding .name, .choices span")].flatMap(({ firstChild: text }) =>
  [...text.data.matchAll(/\\p{L}+/gu)].filter((word) => {
    const range = new Range();
    range.setStart(text, word.index);
    range.setEnd(text, word.index + word[0].length);
    return range.getClientRects().length > 1;
  }).map(String))"""


@pytest.fixture
def page(open_browser, published):
    page = open_browser(viewport=PHONE, has_touch=True)
    page.goto("/")
    return page


def option(page, name, value):
    return page.locator(f'input[name="{name}"][value="{value}"]')


def test_a_red_flag_outlasts_a_bad_value_and_a_lost_connection_in_a_short_red_bar(open_browser, published):
    page = open_browser(viewport={"width": 360, "height": 740}, locale="de-DE")
    page.goto("/")
    card, figure = (page.locator(part).bounding_box() for part in (".verdict", ".figure"))
    assert figure["x"] + figure["width"] < card["x"] + card["width"]
    page.get_by_role("radio", name="Kinder in einer Klinik der Grundversorgung").check()
    expect(page.locator("#appendicitis")).to_contain_text("17")
    page.locator("#section-laboratory > summary").click()
    option(page, "guarding", "general").check()
    page.locator("#input-leukocytes").fill("22")
    page.locator("#input-crp").fill("x")
    expect(page.locator("#note-crp")).to_contain_text("keine Zahl")
    bar = page.locator(".summary-bar")
    for _connected in True, False:
        expect(page.locator("#advice .urgent")).to_contain_text("geht jeder Berechnung vor")
        expect(bar).to_have_css("background-color", DANGER)
        assert bar.bounding_box()["height"] < 60
        page.context.set_offline(True)
        page.locator("#input-leukocytes").fill("6")
        expect(page.locator("#advice")).to_contain_text("Keine Verbindung")
    expect(page.locator("#note-leukocytes")).to_be_empty()


def test_units_are_chosen_and_a_report_is_taken_with_one_tap(page):
    page.locator("#input-age").fill("18")
    page.get_by_role("radio", name="months").tap()
    expect(page.locator("#note-age")).to_have_text("Read as 1.5 years")
    page.locator("#section-laboratory > summary").tap()
    page.locator("#input-leukocytes").fill("13")
    page.locator("#input-neutrophils").fill("10.4")
    expect(page.locator("#note-neutrophils")).to_contain_text("a percentage or a count")
    page.get_by_role("radio", name="10⁹/L").tap()
    expect(page.locator("#note-neutrophils")).to_have_text("Read as 80%")

    page.get_by_role("radio", name="mg/dL").tap()
    page.get_by_label("Paste a laboratory report").fill(
        "WBC 15.1 H K/uL 4-11\nNeutrophils 12 L % 40-75\nCRP 4.5 mg/dL <0.5\nUrine\nWBC 8 <img src=x>"
    )
    expect(page.locator(".proposals li")).to_have_count(4)
    expect(page.locator(".proposals li").nth(1)).to_contain_text("<img src=x>")
    expect(page.locator("#input-leukocytes")).to_have_value("13")
    check_page(page)
    page.get_by_role("button", name="Take 3 values").tap()
    expect(page.locator("#summary-text")).to_contain_text("Leukocytes: 15.1 × 10⁹/L; Neutrophils: 12%; CRP: 45 mg/L")


def test_a_repeat_count_without_neutrophils_empties_those_of_the_first(page):
    page.locator("#section-laboratory summary").tap()
    for report, button in ("WBC 8 K/uL\nANC 6.4 K/uL", "Take 2 values"), ("WBC 16 K/uL", "Take 1 value"):
        page.get_by_label("Paste a laboratory report").fill(report)
        expect(page.get_by_role("button", name=button)).to_be_visible()
        expect(page.get_by_text("will be emptied").filter(visible=True)).to_have_count(int(button == "Take 1 value"))
        page.get_by_role("button", name=button).tap()
    expect(page.locator("#summary-text")).to_contain_text("Leukocytes: 16.0")
    expect(page.locator("#input-neutrophils")).to_have_value("")


def test_a_line_in_doubt_enters_only_the_value_that_is_chosen(page):
    page.locator("#section-laboratory summary").tap()
    page.get_by_label("Paste a laboratory report").fill("WBC 8.1 14.2 K/uL\nANC 11.36 K/uL\nCRP 4.8")
    expect(page.locator(".offer")).to_have_count(5)
    expect(page.locator("[data-take]")).to_be_hidden()
    for name in "Leukocytes: 8.1", "Leukocytes: 14.2", "Neutrophils: 11.", "CRP: 48 mg/L", "CRP: 48 mg/L":
        page.get_by_role("button", name=name).tap()
    expect(page.locator(".offer[aria-pressed=true]")).to_have_count(2)
    page.get_by_role("button", name="Take 2 values").tap()
    expect(page.locator("#summary-text")).to_contain_text("Leukocytes: 14.2 × 10⁹/L; Neutrophils: 80%")
    expect(page.locator("#input-crp")).to_have_value("")


def test_one_tap_says_that_a_test_cannot_be_had_and_one_takes_that_back(page):
    page.goto("/?example=undecided")
    advice = page.locator("#recommendation")
    expect(advice).to_contain_text("Ultrasound")
    page.get_by_role("button", name="Not available now").tap()
    expect(advice).to_contain_text("CT")
    page.get_by_role("button", name="Ultrasound is available").tap()
    expect(advice).to_contain_text("Ultrasound")


def test_one_tap_confirms_what_going_home_assumes(page):
    page.goto("/?example=reassuring")
    page.get_by_role("button", name="Confirm what is assumed").tap()
    expect(page.locator("#confirm-assumed")).to_have_count(0)
    expect(option(page, "shock", "no")).to_be_checked()
    expect(page.locator("#recommendation")).to_have_text("Observe at home")


def test_german_at_320_pixels_keeps_its_words_its_figure_and_a_pasted_count_whole(open_browser, published):
    page = open_browser(viewport={"width": 320, "height": 640}, locale="de-DE")
    page.goto("/?example=undecided")
    page.locator(".paste textarea").fill("Leukozyten 14.2 x10^9/L\nNeutrophile 11.1 x10^9/L")
    page.locator("[data-take]").click()
    expect(page.locator("#input-neutrophils")).to_have_value("11.1")
    expect(page.locator("#note-neutrophils")).to_contain_text("78")
    expect(page.locator("#summary b")).to_contain_text("%")
    expect(page.locator("#summary b")).to_be_in_viewport(ratio=1)
    page.evaluate("document.querySelectorAll('.entry details').forEach(part => part.open = true)")
    assert page.evaluate(BROKEN_WORDS) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 320
