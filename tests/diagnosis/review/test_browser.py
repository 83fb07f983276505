from playwright.sync_api import expect

from tests.diagnosis.review.test_analyses import with_dear_operation
from tests.support.archive import CLASSIC, MILD
from tests.support.browser import check_page, next_page


def press(page, name, role="button"):
    with next_page(page):
        page.get_by_role(role, name=name, exact=True).click()


def test_a_reviewer_finds_a_needless_operation_comments_reports_and_replays(
    worker, open_browser, treat, cast, published
):
    needless, right = treat(MILD, "operation", "negative"), treat(CLASSIC, "operation", "inflamed")
    with_dear_operation(published)
    page = open_browser(cast.reviewer)
    page.goto("/review/")
    check_page(page)
    for case in needless, right:
        page.get_by_label(f"Compare {case.code}").check()
    press(page, "Compare the ticked cases")
    expect(page.get_by_role("row", name="Guarding (differs)")).to_contain_text("local")
    check_page(page)

    press(page, "Cases", "link")
    page.get_by_label("Concern").select_option(label="Needless operations")
    press(page, "Filter")
    expect(page.locator("tbody tr")).to_have_count(1)
    press(page, needless.code, "link")
    page.get_by_label("Comment for the physician").fill("Imaging first would have helped.")
    press(page, "Mark as reviewed")
    check_page(page)

    press(page, "Report", "link")
    expect(page.locator("tr.total")).to_contain_text("1 of 2")
    check_page(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as xlsx").click()
    assert download.value.suggested_filename == "lexmed-report.xlsx"

    press(page, "Replay", "link")
    check_page(page)
    press(page, "Replay")
    expect(page.get_by_role("row", name=right.code)).to_contain_text("Observe in hospital")
    check_page(page)

    press(page, "Evaluation", "link")
    check_page(page)
    press(page, "Evaluate")
    slider = page.get_by_role("slider").first
    before = page.locator("output").first.inner_text()
    slider.press("End")
    expect(page.locator("output").first).not_to_have_text(before)
    check_page(page)

    physician = open_browser(cast.physician)
    physician.goto("/patients/")
    physician.locator(".notice", has_text="A reviewer has commented").get_by_role("link").click()
    expect(physician.locator("main")).to_contain_text("Imaging first would have helped.")
    check_page(physician)
