"""Every control on every page does something, with JavaScript on."""

import re
from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from accounts import links
from accounts.models import User
from diagnosis.records.course.targets import AddedResults, Correction
from diagnosis.records.models import Examination
from diagnosis.records.patients import Identity
from diagnosis.records.sharing import handover, teams
from diagnosis.records.sharing.release import set_standing_release
from knowledge.editing import learning
from knowledge.jobs.kinds import KINDS
from tests.knowledge.calibration.test_calibration import store, ward
from tests.knowledge.cohorts.uploading import WARD, Uploader
from tests.knowledge.editing.desk import Desk
from tests.support.archive import MILD, confirm, publish_again, save
from tests.support.controls import Explorer


@pytest.fixture
def everyone(published, cast, monkeypatch):
    """One person with three roles, and lists of more than a page."""
    for module in "diagnosis.records.lookup.search", "diagnosis.review.selection":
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
    for giver in cast.colleague, cast.physician:
        handover.offer(giver, save(giver, typed=MILD).episode.patient, person)
    teams.add_member(person, teams.found_team(person, "Surgery"), cast.colleague)
    links.invite(person, "newcomer", ["physician"])
    return person


def test_the_controls_for_patients_review_and_accounts(everyone, open_browser, run_jobs):
    last = ("As advised", "Withdraw", "Erase for good", "Remove from the team", "Leave the team", "Deactivate")
    last += ("Sign out and keep this on the screen",)
    sections = ("records:", "review:", "account", "api:")
    explorer = Explorer(open_browser(everyone), sections, run_jobs=run_jobs, last=last, typed={"query": "Bed"})
    pressed = explorer.explore("/patients/")
    assert {"Older", "Newer", "Accept", "Decline", "More cases", "Evaluate", "Revoke", "Reactivate", *last} <= pressed


def test_the_controls_of_the_calculator_and_the_playground(published, cast, open_browser):
    rules = "var A{yes, no}, B{yes, no}; P([B=yes] | [A=yes]) = 0.9;"
    typed = {"text": rules, "file": rules, "filename": "own.pit", "query": "P([B=yes])"}
    pressed = Explorer(open_browser(cast.reviewer), ("calculator:", "playground:"), typed=typed).explore("/")
    assert {"Copy for the notes", "Print", "Run", "Upload and run", "Answer"} <= pressed


@pytest.mark.usefixtures("few_drawn_patients")
def test_the_controls_of_the_editor(published, cast, client_of, run_jobs, open_browser):
    publish_again()
    desk = Desk(client_of(cast.admin), run_jobs)
    desk.set_cost("6000")
    run_jobs()
    last = ("Delete", "Undo the last change", "Discard")
    explorer = Explorer(open_browser(cast.admin), "editing:", last=last, typed={"file": "", "filename": "more.pit"})
    pressed = explorer.explore(desk.url("draft"))
    assert {"Preview", "Publish", "Save in the draft", "Disable", "Redo", "Restore", *last} <= pressed


def test_the_controls_for_cohorts_and_calibration(published, cast, client_of, run_jobs, open_browser, monkeypatch):
    # Each takes seconds, and has tests of its own.
    for kind in "fit_draft", learning.JOB:
        monkeypatch.setitem(KINDS, kind, lambda run: run.finish({}))
    store(ward(published, 150, 50), published, cast.admin)
    table = f"{WARD}q,200,,,\n"
    Uploader(client_of(cast.admin), run_jobs).send(table)
    last = ("Store the cohort", "Read it this way", "Delete it now", "These are not our patients", "Delete the cohort")
    typed = {"file": table, "filename": "ward.csv", "rest": "cell", "layout": "bare"}
    sections, page = ("cohorts:", "calibration:"), open_browser(cast.admin)
    pressed = Explorer(page, sections, run_jobs=run_jobs, last=last, typed=typed).explore("/calibration/")
    assert {"Upload", "Apply and read again", "Make a draft with the local prior", *last} <= pressed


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
    page.get_by_role("button", name="More cases").click()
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
