import re

import pytest

from tests.knowledge.editing.desk import RARE_REBOUND
from tests.support.browser import check_page

expect = pytest.importorskip("playwright.sync_api").expect


def diagnosis(page):
    """The probability of appendicitis for one patient with rebound tenderness, as the physician's form shows it."""
    page.goto("/")
    page.locator('label:has(input[name="rebound"][value="yes"])').click()
    expect(page.get_by_label("Main reasons")).to_contain_text("Rebound tenderness")
    return int(page.locator("#appendicitis").inner_text().rstrip("%"))


def test_a_clashing_rule_is_repaired_previewed_published_felt_and_rolled_back(
    open_browser, published, cast, few_drawn_patients, worker, monkeypatch
):
    monkeypatch.setattr("knowledge.editing.preview.DRAWN", 100)
    ward, page = open_browser(cast.physician), open_browser(cast.admin)
    before = diagnosis(ward)

    page.goto("/knowledge/")
    page.get_by_label("What is it about?").fill("Rebound audit")
    page.get_by_role("button", name="Start a draft").click()
    expect(page.get_by_text("The draft is fitted")).to_be_visible()
    page.get_by_role("button", name="Add a rule").click()
    page.get_by_role("link", name="Rebound tenderness").click()
    page.get_by_label("Inflamed appendix").check()
    page.get_by_label("yes", exact=True).check()
    page.get_by_label("usually").check()
    page.get_by_label("Keep them").check()
    page.get_by_role("button", name="Save in the draft").click()

    page.get_by_role("link", name="See which, and repair them").click()
    expect(page.locator("#trouble")).to_contain_text("inflamed appendix, 78–90% have “Rebound tenderness: yes”")
    expect(page.get_by_role("button", name="Publish")).to_have_count(0)
    check_page(page)
    page.get_by_role("button", name="Widen the others").click()

    reason = page.get_by_label("Why is this published?")
    reason.fill("Our audit found rebound more often")
    page.get_by_label("Patients", exact=True).select_option("draft")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#preview")).to_contain_text("which favours the draft")
    expect(page.locator("#preview")).to_contain_text(re.compile(r"changes for [1-9]\d* of 100"))
    expect(reason).to_have_value("Our audit found rebound more often")
    check_page(page)
    assert diagnosis(ward) == before

    for override in page.get_by_label("Why publish over the broken checks?").all():
        override.fill("Agreed with the head of department")
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Version 2", timeout=120_000)
    check_page(page)
    assert diagnosis(ward) > before

    page.get_by_role("link", name="Go back to version 1").click()
    page.get_by_label("Why is it restored?").fill("The audit was too small")
    check_page(page)
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Version 3")
    assert diagnosis(ward) == before


def test_every_page_is_accessible_and_fits_a_phone(open_browser, desk, elsewhere, cast, release):
    desk.add_rule(**RARE_REBOUND, rivals="replace")
    for each, cost in ((desk, "6100"), (elsewhere, "6200")):
        each.set_cost(cost)
    elsewhere.publish()
    release(desk.base)
    draft = f"/knowledge/drafts/{desk.number}/"
    lists = ("rules/?finding=Migr2", "prior/", "findings/", "guards/", "costs/", "patients/", "graph/", "carry-over/")
    forms = ("rules/edit/", "rules/edit/?finding=Leuko7", "rules/text/", "prior/edit/", "findings/edit/?name=crp")
    more_forms = ("guards/edit/?name=urgent_review", "costs/edit/", "patients/edit/")
    more_forms += ("edit/?kind=stage&name=shown", "edit/?kind=test&name=mri", "situations/", "laws/", "synopsis/")
    page = open_browser(cast.admin)
    for address in (
        *(f"/knowledge/{path}" for path in ("", "import/", "upgrade/")),
        *(draft + path for path in (*lists, *forms, *more_forms)),
    ):
        assert page.goto(address).url.endswith(address)
        check_page(page)
