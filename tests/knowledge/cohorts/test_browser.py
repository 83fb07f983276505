from dataclasses import replace

import pytest

from knowledge import versions
from knowledge.cohorts.pooling import UPLOADED
from knowledge.learning.counts import cohorts_of
from tests.support.browser import check_page

expect = pytest.importorskip("playwright.sync_api").expect


def upload(page, file):
    page.goto("/cohorts/")
    page.get_by_role("button", name="Upload a cohort").click()
    page.get_by_label("Table", exact=True).set_input_files(file)
    check_page(page)
    page.get_by_role("button", name="Upload", exact=True).click()


def test_an_admin_uploads_the_regensburg_workbook_and_publishes_what_it_induces(
    shared, open_browser, published, cast, few_drawn_patients, worker
):
    page = open_browser(cast.admin)
    page.set_default_timeout(120_000)
    upload(page, shared / "data" / "regensburg.xlsx")
    expect(page.get_by_text("filled in from the shipped layout")).to_contain_text("Regensburg")
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("button", name="Read the whole table").click()
    expect(page.get_by_text("Perforated or complicated: 118")).to_be_visible()
    expect(page.get_by_text("They replace its earlier counts")).to_contain_text("regensburg")
    page.get_by_role("button", name="Store the cohort").click()
    expect(page.get_by_text("It replaces the shipped counts.")).to_be_visible()
    page.get_by_role("button", name="Pool and induce a new draft").click()
    page.get_by_label("Why is this published?").fill("Recounted from the workbook")
    page.get_by_role("button", name="Publish", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Version 2", timeout=120_000)
    # The shipped counts were made from this workbook, so counting it again must give the same, not twice as much.
    now, before = ({each.name: each for each in cohorts_of(known.base)} for known in (versions.live(), published))
    assert now["regensburg"].credit == f"{before['regensburg'].credit} {UPLOADED}"
    assert now | {"regensburg": replace(now["regensburg"], credit=before["regensburg"].credit)} == before
    assert versions.live().base.rules == published.base.rules


def test_an_admin_maps_a_table_of_their_own_and_resolves_its_bad_cells(open_browser, published, cast, worker):
    content = "Name;G;Temperatur;rebound;Dx\nMiller;1;385;yes;K35\nSmith;2;warm;no;R10\nJones;2;37,2;;R10\n"
    page = open_browser(cast.admin)
    upload(page, {"name": "Ward 3.csv", "mimeType": "text/csv", "buffer": content.encode()})
    page.get_by_label("Sex", exact=True).select_option(label="G")
    page.get_by_label("Outcome", exact=True).select_option(label="Dx")
    check_page(page)
    page.get_by_role("button", name="Continue").click()
    for code, meaning in {"1": "male", "2": "female", "K35": "Inflamed appendix", "R10": "Non-specific pain"}.items():
        page.get_by_label(f"“{code}”").select_option(label=meaning)
    check_page(page)
    page.get_by_role("button", name="Read the whole table").click()
    mistyped = page.get_by_role("group", name="Column “Temperatur”: “385”")
    expect(mistyped).to_contain_text("Row 2")
    check_page(page)
    mistyped.get_by_label("Should be").fill("38,5")
    page.get_by_role("group", name="“warm”").get_by_label("Or").select_option("cell")
    page.get_by_role("button", name="Apply and read again").click()
    expect(page.get_by_text("Cells left out: 1")).to_be_visible()
    expect(page.get_by_role("cell", name="38.5 °C")).to_be_visible()
    check_page(page)
    page.get_by_role("button", name="Store the cohort").click()
    expect(page.get_by_role("listitem").filter(has_text="ward-3")).to_contain_text("3 patients with an outcome")
    expect(page.get_by_role("checkbox", name="ward-3")).to_be_checked()
    check_page(page)
    page.get_by_role("link", name="Delete “ward-3”").click()
    check_page(page)
    page.get_by_role("button", name="Delete the cohort").click()
    expect(page.get_by_role("checkbox", name="ward-3")).to_have_count(0)
