"""Every control on the pages for patients, review and accounts does something, with JavaScript on."""

import re
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.urls import resolve
from django.utils import timezone
from playwright.sync_api import expect

from accounts import links
from accounts.models import User
from diagnosis.records import handover
from diagnosis.records.examinations import AddedResults, Correction
from diagnosis.records.models import Examination
from diagnosis.records.patients import Identity
from diagnosis.records.release import set_standing_release
from tests.support.archive import MILD, confirm, save

SECTIONS = ("/patients/", "/review/", "/accounts/")
BUTTONS = "main button:not([aria-hidden], [type=button])"
# What a form needs so that sending it can change something.
PREPARE = """button => {
  document.querySelectorAll("details").forEach((folded) => (folded.open = true));
  for (const field of button.form.elements) {
    if (field.type === "search") field.value = "Bed 1";
    if (field.type === "select-one" && button.form.closest(":has(.filters)") && !button.name) field.selectedIndex = 1;
  }
}"""
TARGETS = """buttons => buttons.map((button) => [
  new URL(button.getAttribute("formaction") ?? button.form.getAttribute("action") ?? "", location).href,
  button.textContent.trim(),
])"""
LINKS = """links => links.filter((a) => !a.hash && a.origin === location.origin).map((a) => a.href)"""


@pytest.fixture
def everyone(published, cast, monkeypatch):
    """One person with three roles, and lists of more than a page."""
    for module in "diagnosis.records.search", "diagnosis.review.selection":
        monkeypatch.setattr(f"{module}.PAGE_SIZE", 2)
    person = User.objects.create_user("all", is_physician=True, is_reviewer=True, is_account_manager=True)
    set_standing_release(person, for_review=True, for_learning=False, also_existing=False)
    then = timezone.now() - timedelta(hours=3)
    saved = [save(person, Identity(f"Bed {n}"), MILD, examined_at=then + timedelta(minutes=n)) for n in range(5)]
    save(person, AddedResults(saved[4]), MILD | {"crp": "20 mg/l"})
    save(person, saved[4].episode, MILD)
    save(person, Correction(saved[4], "typo"), MILD | {"age": "26"})
    confirm(person, saved[0])
    handover.offer(person, saved[1].episode.patient, cast.colleague)
    for _ in range(2):
        handover.offer(cast.colleague, save(cast.colleague, typed=MILD).episode.patient, person)
    links.invite(person, "newcomer", ["physician"])
    return person


def kind_of(address):
    return resolve(urlsplit(address).path).view_name


def state(page):
    return page.url, page.locator("main").inner_text()


def test_every_link_leads_to_a_page_and_every_button_has_an_effect(everyone, open_browser, live_server, run_jobs):
    page = open_browser(everyone)
    waiting, seen, buttons = [live_server.url + path for path in SECTIONS], set(), {}
    while waiting:
        address = waiting.pop(0)
        if (kind := kind_of(address)) in seen or not urlsplit(address).path.startswith(SECTIONS):
            continue
        seen.add(kind)
        if kind.endswith("_export"):
            assert "attachment" in page.request.get(address).headers["content-disposition"]
            continue
        assert page.goto(address).ok, address
        if page.url != address and kind == "review:report":
            run_jobs()
            page.reload()
        waiting += page.locator("a[href]").evaluate_all(LINKS)
        for target, label in page.locator(BUTTONS).evaluate_all(TARGETS):
            if label != "Show the advice":
                buttons.setdefault((kind_of(target), label), page.url)
    assert len(seen) > 30
    assert {"Older", "Older cases", "Accept", "Decline", "Revoke"} <= {label for _kind, label in buttons}

    # These take other buttons away.
    last = ("As advised", "Deactivate")
    without_effect = []
    for (kind, label), address in sorted(buttons.items(), key=lambda button: button[0][1] in last):
        page.goto(address)
        button = page.locator(BUTTONS).filter(has_text=re.compile(rf"^\s*{re.escape(label)}\s*$")).first
        assert button.count(), (kind, label)
        button.evaluate(PREPARE)
        before = state(page)
        if kind == "records:export":
            with page.expect_download():
                button.click()
            continue
        with page.expect_navigation() as navigation:
            button.click()
        if not navigation.value.ok or state(page) == before:
            without_effect.append((kind, label))
    assert not without_effect


def test_pages_turn_and_a_search_and_its_ticks_outlast_back(everyone, open_browser):
    page = open_browser(everyone)
    page.goto("/patients/")
    results = page.locator("#results")
    results.get_by_label("Compare Bed 4").check()
    for button, shown in ("Older", "Bed 2"), ("Older", "Bed 0"), ("Newer", "Bed 2"):
        page.get_by_role("button", name=button).click()
        expect(results.locator("ul")).to_contain_text(shown)
    page.get_by_role("searchbox").fill("bed 0")
    page.get_by_role("searchbox").press("Enter")
    results.get_by_label("Compare Bed 0").check()
    page.get_by_role("button", name="Compare the ticked").click()
    expect(page.locator("thead")).to_contain_text(re.compile("Bed 0.*Bed 4", re.S))
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("bed 0")

    page.goto("/review/")
    page.locator("[name=case]").first.check()
    page.get_by_role("button", name="Older cases").click()
    page.wait_for_url("**after=*")
    page.locator("table [name=case]").first.check()
    page.get_by_role("button", name="Compare the ticked").click()
    expect(page.locator("table.comparison thead th")).to_have_count(2)


def test_a_save_without_a_connection_keeps_the_findings(published, cast, open_browser):
    page = open_browser(cast.physician)
    page.goto("/patients/new/")
    page.locator("[name=age]").fill("31")
    page.context.set_offline(True)
    page.locator("[data-save]").click()
    expect(page.locator(".not-sent")).to_contain_text("nothing was saved")
    page.context.set_offline(False)
    expect(page.locator("#appendicitis")).to_be_visible()
    page.locator("[data-save]").click()
    page.wait_for_url("**/examinations/**")
    assert Examination.objects.get().typed == {"age": "31"}
