"""Reload, Back and print, which differ between browsers."""

import json
import re

from playwright.sync_api import expect

from tests.support.browser import check_page
from tests.support.tabs import PAPERS


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()


def change_leukocytes(tab):
    tab.fill("#input-leukocytes", "6")
    tab.wait("#note-leukocytes:not(:empty)")


def is_announced(tab):
    return tab.run("document.getElementById('restored').checkVisibility()")


def test_earlier_findings_never_return_unannounced(tab, published):
    tab.goto("/?example=classic")
    tab.follow("[name=switch-language]")
    tab.wait("html[lang=de] .summary-bar")
    assert (tab.value("#input-age"), is_announced(tab)) == ("23", False)
    change_leukocytes(tab)
    tab.reload()
    assert (tab.value("#input-age"), is_announced(tab)) == ("", False)

    tab.goto("/?example=classic")
    tab.reload()
    assert (tab.value("#input-age"), is_announced(tab)) == ("23", True)
    change_leukocytes(tab)
    tab.follow(".site-header .who a")
    tab.wait("[type=password]")
    tab.back()
    # A browser may keep the page as it was left, or ask for it again.
    assert (tab.value("#input-leukocytes"), is_announced(tab)) in [("6", True), ("", False)]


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


def test_a_full_set_of_findings_and_the_sheet_for_home_each_print_on_one_page(tab, published):
    tab.goto("/?example=reassuring")
    sheet = tab.run("document.getElementById('home-sheet').pathname")
    tab.follow("[name=switch-language]")
    tab.wait("html[lang=de] .summary-bar")
    typed = {f.name: f.states[1] for f in published.catalogue.findings if f.options}
    typed |= {"age": "17", "pain_hours": "5", "temperature": "38.4", "leukocytes": "2.5", "neutrophils": "80"}
    typed |= {"crp": "60", "appendix_diameter": "8", "observed_hours": "4", "scan_hours": "3"}
    typed |= {"pulse": "90", "systolic": "120", "scrotal_pain": ""}
    typed |= dict.fromkeys(
        ("appendix_seen", "ultrasound", "pain_rlq", "pain_ruq", "pain_llq", "immunosuppressed"), "yes"
    )
    tab.run(f"Object.entries({json.dumps(typed)}).forEach(([name, value]) => findings.elements[name].value = value)")
    tab.fill("#input-crp", "61")
    tab.wait(f".report-head li:nth-child({len(published.catalogue.findings) - 2})")
    for paper in PAPERS:
        (text,) = tab.pages(paper)
        assert re.search(
            r"Patient \d{4}-.*CRP: 61 mg/L.*Keine einzelne weitere Untersuchung.*Scores.*Wissensversion", text
        )
    tab.goto(f"{sheet}?for=parent")
    (text,) = tab.pages("Letter")
    assert re.search(r"Ihr Kind.*Spätestens am.* um \d+:00", text)


def test_the_sheet_for_home_is_accessible_and_names_the_same_hour_tomorrow(open_browser, published):
    page = open_browser(timezone_id="Asia/Kolkata")
    page.clock.set_fixed_time("2030-03-01T20:10:00Z")
    page.goto("/advice/home/?language=de")
    expect(page.get_by_label("Spätestens")).to_have_value("2030-03-03T01:00")
    expect(page.locator("#in-words")).to_contain_text("Sonntag, 3. März 2030")
    check_page(page)
    page.clock.set_fixed_time("2030-03-01T18:40:00Z")
    page.reload()
    expect(page.locator("#in-words")).to_have_text("Samstag, 2. März 2030 um 23:00")
