import pytest

from knowledge.jobs.kinds import KINDS
from tests.knowledge.calibration.test_calibration import store, ward
from tests.support.browser import check_page

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.mark.usefixtures("few_drawn_patients")
def test_an_admin_is_led_from_the_first_page_to_a_draft_with_the_local_prior(
    open_browser, published, cast, run_jobs, monkeypatch
):
    monkeypatch.setitem(KINDS, "fit_draft", lambda run: run.finish({}))
    store(ward(published, 150, 50), published, cast.admin)
    page = open_browser(cast.admin)
    page.goto("/")
    page.get_by_role("link", name="Choose the setting").click()
    check_page(page)
    page.get_by_label("Children in a community department").check()
    page.get_by_role("button", name="Use this setting").click()
    expect(page.get_by_text("The advice now starts from")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("beyond chance")).to_be_visible()
    check_page(page)
    page.get_by_role("button", name="Make a draft with the local prior").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    run_jobs()
    expect(page.locator("#calibration")).to_contain_text("from 17% to 72.2%")
    check_page(page)
