import re

from playwright.sync_api import expect

from tests.support.browser import check_page


def test_a_study_is_opened_joined_and_ended_in_the_browser(published, cast, open_browser):
    reviewer, doctor = open_browser(cast.reviewer), open_browser(cast.physician)
    reviewer.goto("/review/study/")
    reviewer.get_by_label("Title").fill("Ward 3")
    reviewer.get_by_label("Open: the advice").check()
    for button in "Show the protocol", "Change", "Show the protocol", "Open the study":
        reviewer.get_by_role("button", name=button).click()
    expect(reviewer.locator("h1")).to_have_text("Ward 3 Recruiting")

    doctor.goto("/patients/study/")
    doctor.get_by_role("button", name="Take part").click()
    expect(doctor.get_by_text("You take part.")).to_be_visible()
    doctor.goto("/patients/new/")
    doctor.locator("[name=age]").fill("24")
    expect(doctor.locator("#findings")).not_to_have_class(re.compile("outdated"))
    expect(doctor.locator("#advice h2")).to_have_text("Hidden for the study")
    doctor.locator("[data-save]").click()
    doctor.get_by_role("button", name="Give your estimate and decision").click()
    doctor.get_by_label("Your own estimate").fill("60")
    doctor.get_by_label("Your own decision").select_option("further_workup")
    doctor.locator("[data-save]").click()
    expect(doctor.locator("p.verdict")).to_contain_text("Further work-up")

    for fold, button in (
        ("Stop the study early", "Stop recruiting"),
        ("End the follow-up early", "End the follow-up now"),
    ):
        reviewer.get_by_text(fold).click()
        reviewer.get_by_role("button", name=button).click()
    expect(reviewer.locator("h1")).to_have_text("Ward 3 Finished")
    expect(reviewer.locator("#flow")).to_contain_text("Index test 1")
    check_page(reviewer)
