"""Reload, Back and print, which differ between browsers."""

import json
import re
from datetime import UTC, datetime

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from accounts.models import User
from diagnosis.records.models import Episode
from tests.support.browser import check_page, next_page
from tests.support.tabs import PAPERS, ChromiumTab


def press(page, name):
    with next_page(page):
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
    tab.reload()
    tab.wait("#restored:not([hidden])")
    assert tab.value("#input-age") == "23"
    change_leukocytes(tab)
    tab.reload()
    tab.wait("#note-leukocytes:not(:empty)")
    assert (tab.value("#input-age"), tab.value("#input-leukocytes"), is_announced(tab)) == ("23", "6", True)

    tab.goto("/?example=classic")
    tab.reload()
    assert (tab.value("#input-age"), is_announced(tab)) == ("23", True)
    change_leukocytes(tab)
    tab.follow(".site-header .who a")
    tab.wait("[type=password]")
    tab.back()
    tab.wait("#restored:not([hidden])")
    assert tab.value("#input-leukocytes") == "6"


def test_clearing_can_be_undone_and_no_other_tab_or_sign_in_gets_the_findings(open_browser, published, client_of):
    page = open_browser()
    page.goto("/")
    age = page.locator("#input-age")
    age.fill("18")
    page.get_by_role("radio", name="months").check()
    page.get_by_role("link", name="Clear the form").click()
    expect(age).to_have_value("")
    page.get_by_role("button", name="Bring the findings back").click()
    expect(page.locator("#note-age")).to_have_text("Read as 1.5 years")
    expect(page.locator("#restored")).to_be_focused()
    other = page.context.new_page()
    other.goto("/")
    expect(other.locator("#input-age")).to_have_value("")
    cookies = client_of(User.objects.create_user("next", is_physician=True)).cookies.values()
    page.context.add_cookies([{"name": each.key, "value": each.value, "url": page.url} for each in cookies])
    page.reload()
    expect(age).to_have_value("")
    assert page.evaluate("history.state") is None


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
    typed |= {"pulse": "90", "systolic": "120", "alarm_hours": "30", "scrotal_pain": ""}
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


@pytest.mark.parametrize(("now", "due"), [("20:10", "2030-03-03T01:00"), ("18:40", "2030-03-02T23:00")])
def test_the_sheet_names_the_same_hour_tomorrow_in_the_sites_zone(client, db, settings, monkeypatch, now, due):
    settings.TIME_ZONE = "Asia/Kolkata"
    moment = datetime.fromisoformat(f"2030-03-01T{now}").replace(tzinfo=UTC)
    monkeypatch.setattr("django.utils.timezone.now", lambda: moment)
    assert f'value="{due}"' in client.get("/advice/home/").text


def test_the_sheet_keeps_what_was_typed_prints_all_of_it_and_refuses_the_past(open_browser, published, settings):
    settings.TIME_ZONE = "Europe/Berlin"
    page = open_browser(timezone_id="Asia/Kolkata")
    page.goto("/advice/home/")
    expect(page.locator("#other-zone")).to_be_visible()
    place = "Children's emergency department, building 7, second level, entrance by the car park"
    for label, text in {"Name": "Test", "Where": place, "Telephone": "0123", "No later": "2090-03-03T01:00"}.items():
        page.get_by_label(label).fill(text)
    page.get_by_role("link", name="Sheet in German").click()
    expect(page.locator("#in-words")).to_contain_text("3. März 2090 um 01:00")
    page.get_by_role("link", name="For a parent").click()
    expect(page.locator(".sheet")).to_contain_text("Ihr Kind")
    check_page(page)
    (text,) = ChromiumTab(page).pages("A4")
    assert re.search(f"Test.*März 2090.*{place}.*0123", text)
    page.get_by_label("Spätestens").fill("2020-03-03T01:00")
    page.get_by_role("button", name="Print").click()
    expect(page.locator("#past")).to_be_visible()
    expect(page.locator("#recheck")).to_be_focused()
    expect(page.locator("#in-words")).to_be_empty()


def test_a_saved_page_prints_on_one_sheet_and_only_its_own_patient_gets_findings_back(open_browser, published, cast):
    page = open_browser(cast.physician, locale="de-DE", viewport={"width": 320, "height": 640})
    page.goto("/?example=undecided")
    page.locator("#input-age").fill("20")
    page.locator("[name=record-pseudonym]").fill("P-1")
    with next_page(page):
        page.locator("[data-save]").click()
    header = page.locator("table.plan th").first
    lines = "(cell) => { const r = new Range(); r.selectNodeContents(cell); return r.getClientRects().length }"
    assert header.evaluate(lines) <= len(header.inner_text().split())
    assert [len(ChromiumTab(page).pages(paper)) for paper in PAPERS] == [1, 1]
    page.go_back()
    expect(page.locator("#input-age")).to_have_value("")

    page.goto(reverse("records:re_examine", args=[Episode.objects.get().pk]))
    expect(page.locator("#finding-course")).to_be_visible()
    page.locator("input[name=rebound][value=yes]").check()
    page.reload()
    expect(page.locator("#restored")).to_be_visible()
    expect(page.locator("input[name=rebound][value=yes]")).to_be_checked()
    expect(page.locator("[name=record-touched]")).to_have_value("rebound")


def test_a_link_to_the_same_address_opens_an_empty_form_for_the_next_patient(open_browser, published):
    page = open_browser()
    page.goto("/")
    page.locator("#input-age").fill("24")
    with next_page(page):
        page.get_by_role("link", name="Lexmed", exact=True).click()
    page.locator("#input-crp").wait_for(state="attached")
    assert page.evaluate("[history.state, findings.elements.age.value]") == [None, ""]
