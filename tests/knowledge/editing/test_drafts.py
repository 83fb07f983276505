from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from knowledge.base.files import fingerprint
from knowledge.changes.checks import check_draft
from knowledge.changes.rule_edits import keyed
from knowledge.clinical.checks.law_breaches import Trial
from knowledge.editing import drafts, fit_job
from knowledge.editing.models import Draft
from knowledge.jobs.run import Run
from knowledge.models import Job
from tests.knowledge.editing.desk import INFLAMED, RARE_REBOUND, REBOUND, FormValues, key_of, words


def cost_in(base):
    return base.cost_matrix().costs["operation"]["negative"]


def test_the_slower_admin_overwrites_nothing_keeps_the_typing_and_sees_the_other_change(desk, beside):
    typed = desk.open("costs_form", "name=standard") | {"cost-operation-negative": "7777"}
    beside.set_cost("6100")
    refused = desk.client.post(desk.url("costs_form", "name=standard"), typed)
    assert cost_in(desk.base) == 6100
    assert "second_admin changed the draft" in words(refused)
    assert "Operation · Non-specific pain: 6100" in words(refused)
    desk.client.post(desk.url("costs_form", "name=standard"), FormValues(refused).values)
    assert cost_in(desk.base) == 7777


def test_two_admins_who_change_different_cells_keep_both_and_are_asked_only_about_the_same_one(desk, beside):
    url, opened = desk.url("costs_form", "name=standard"), desk.open("costs_form", "name=standard")
    beside.set_cost("6100")
    assert desk.client.post(url, opened | {"cost-operation-other": "6400"}).status_code == 302
    assert (cost_in(desk.base), desk.base.cost_matrix().costs["operation"]["other"]) == (6100, 6400)

    refused = desk.client.post(url, opened | {"cost-operation-negative": "7777", "test-ct": "450"})
    assert set(refused.context["form"].errors) == {"__all__", "cost-operation-negative"}
    assert "changed to “6100”" in words(refused)
    desk.client.post(url, FormValues(refused).values)
    matrix = desk.base.cost_matrix()
    assert (cost_in(desk.base), matrix.costs["operation"]["other"], matrix.tests["ct"]) == (7777, 6400, 450)


def test_a_colleagues_label_and_new_option_survive_a_form_that_was_open(desk, beside):
    opened = desk.open("finding_form", "name=guarding")
    beside.save("finding_form", "name=guarding", label_en="Muscular defence", **{"option-0_en": "Doubtful"})
    desk.client.post(desk.url("finding_form", "name=guarding"), opened | {"hint_en": "Gently", "option-0_en": "Willed"})
    finding = desk.base.catalogue.finding("guarding")
    assert (finding.label, finding.hint, finding.states[-2:]) == ("Muscular defence", "Gently", ("doubtful", "willed"))


def test_what_a_colleague_deleted_or_stated_meanwhile_is_not_undone_unasked(desk, beside):
    guard, rule = desk.open("guard_form", "name=pregnancy"), desk.open("rule_form", "finding=Losl2")
    beside.press("part_change", do="delete_guard:pregnancy")
    beside.add_rule(**RARE_REBOUND, rivals="keep")
    before = desk.draft.revision
    assert "Not saved" in words(desk.client.post(desk.url("guard_form", "name=pregnancy"), guard))
    assert "Not saved" in words(desk.client.post(desk.url("rule_form"), rule | RARE_REBOUND | {"rivals": "replace"}))
    assert desk.draft.revision == before


def test_of_two_writers_who_read_the_same_revision_only_the_first_succeeds(desk, cast):
    first, second = desk.draft, desk.draft
    drafts.change(first, replace(desk.base, guards=()), revision=1, by=cast.admin)
    jobs = Job.objects.count()
    with pytest.raises(drafts.Stale):
        drafts.change(second, replace(desk.base, test_patients=()), revision=1, by=cast.second_admin)
    assert desk.base.test_patients
    assert Job.objects.count() == jobs
    assert desk.draft.fit_job.pending


def test_a_button_on_an_outdated_page_is_refused_only_if_a_colleague_changed_the_same(desk, beside):
    beside.save("guard_form", "name=pregnancy", text_en="Worded anew.")
    beside.save("part_form", "kind=test&name=mri", hours="5")
    assert "changed in the meantime" in words(desk.press("part_change", do="delete_guard:pregnancy", revision=1))
    desk.press("part_change", do="test_off:mri", revision=1)
    key = key_of(desk.base, REBOUND, INFLAMED, "induced")
    desk.press("rule_change", do=f"disable:{key}", revision=1)
    base = desk.base
    assert (base.guard("pregnancy").text, keyed(base.rules)[key].disabled) == ("Worded anew.", True)
    assert (base.test("mri").switched_off, base.test("mri").hours) == (True, 5)


def test_two_saves_of_different_fields_at_the_same_moment_are_both_kept(desk, beside, monkeypatch):
    change = drafts.change

    def overtaken(*arguments, **options):
        monkeypatch.setattr(drafts, "change", change)
        beside.set_cost("6100")
        change(*arguments, **options)

    monkeypatch.setattr(drafts, "change", overtaken)
    desk.save("costs_form", "name=standard", **{"test-ct": "450"})
    assert (cost_in(desk.base), desk.base.cost_matrix().tests["ct"]) == (6100, 450)


def test_a_message_outlasts_the_reload_after_a_fit_but_not_the_next_step_or_page(desk):
    def messages(response):
        return [str(message) for message in response.context["messages"]]

    desk.press("part_change", do="test_off:mri")
    assert messages(desk.browse("pathway")) == ["The test is switched off in the draft."]
    assert messages(desk.press("part_change", do="test_on:mri")) == ["The test is switched on in the draft."]
    assert messages(desk.browse("prior")) == []


@pytest.mark.parametrize("button", [{"name": "discard"}, {"name": "part_change", "do": "test_off:mri"}])
def test_the_checks_of_a_discarded_or_changed_draft_stop_at_the_next_law(desk, monkeypatch, button):
    searched, breaches, progress = [], Trial.breaches, Run.progress

    def search(trial, law):
        if not searched:
            desk.press(**button)
        searched.append(law)
        return breaches(trial, law)

    monkeypatch.setattr(fit_job, "check_draft", check_draft)
    monkeypatch.setattr(Trial, "breaches", search)
    monkeypatch.setattr(Run, "progress", lambda run, share: (run.renew(), progress(run, share)))
    desk.run_jobs(limit=1)
    assert (len(searched), desk.draft.report) == (1, None)


def test_typing_survives_the_draft_being_discarded(desk, beside):
    typed = desk.open("rule_text") | {"text": "P([Sex2=male]) = 0.5;", "rivals": "keep"}
    assert "was discarded" in words(beside.press("discard"))
    response = desk.client.post(desk.url("rule_text"), typed)
    assert "published or discarded" in words(response)
    assert FormValues(response).values["text"] == ["P([Sex2=male]) = 0.5;"]


def test_a_double_click_adds_one_rule_and_starts_one_draft(desk):
    typed = desk.open("rule_form", "finding=Losl2") | RARE_REBOUND | {"rivals": "keep"}
    for _click in range(2):
        assert desk.client.post(desk.url("rule_form"), typed).status_code == 302
        desk.client.post("/knowledge/", {"title": "Twice"})
    assert sum(rule.origin == "admin" for rule in desk.base.rules) == 1
    assert Draft.objects.filter(title="Twice").count() == 1


def test_a_change_withdraws_the_fit_it_outdates_and_shows_no_earlier_result(desk):
    first = desk.draft.fit_job
    desk.set_cost("6100")
    assert Job.objects.get(pk=first.pk).state == Job.State.FAILED
    assert "checks pass" in words(desk.review())
    desk.set_cost("6200")
    page = words(desk.client.get(desk.url("draft")))
    assert "Fitting and checking" in page
    assert "checks pass" not in page
    assert "recommendation changes" not in page
    assert {row.value for row in desk.browse("rules").context["rows"]} == {"–"}


def test_a_fit_that_ends_after_a_change_stores_nothing(desk, monkeypatch):
    def change_meanwhile(*_arguments):
        monkeypatch.setattr(fit_job, "check_draft", lambda *_arguments: [])
        desk.set_cost("6100")
        return [{"name": "of the old revision"}]

    monkeypatch.setattr(fit_job, "check_draft", change_meanwhile)
    desk.run_jobs()
    assert desk.draft.report["checks"] == []
    assert cost_in(desk.base) == 6100


def test_changes_are_undone_one_by_one(desk, published):
    desk.set_cost("6100")
    desk.set_cost("6200")
    desk.press("undo")
    assert cost_in(desk.base) == 6100
    desk.press("undo")
    assert fingerprint(desk.base) == fingerprint(published.base)
    assert "nothing to undo" in words(desk.press("undo"))


def test_a_fit_that_was_given_up_can_be_started_again(desk):
    Job.objects.update(state=Job.State.FAILED, error="Interrupted.")
    assert "could not be fitted. Interrupted." in words(desk.review())
    desk.press("repair", how="fit")
    assert "checks pass" in words(desk.review())


def test_only_drafts_that_were_closed_long_ago_are_purged(desk, elsewhere):
    elsewhere.press("discard")
    drafts.purge_closed()
    assert Draft.objects.count() == 2
    Draft.objects.update(changed_at=timezone.now() - timedelta(days=8))
    drafts.purge_closed()
    assert [draft.pk for draft in Draft.objects.all()] == [desk.number]


def test_inducing_again_makes_a_revision_and_a_form_that_was_open_meanwhile_still_saves(desk):
    desk.add_rule(**RARE_REBOUND, rivals="replace")
    waiting, opened = desk.draft, desk.open("costs_form", "name=standard")
    desk.run_jobs()
    induced = desk.draft
    assert (induced.revision, induced.files == waiting.files) == (waiting.revision + 1, False)
    assert induced.fit_job.kind == "fit_draft"
    assert not induced.fit_report.trouble

    desk.client.post(desk.url("costs_form", "name=standard"), opened | {"cost-operation-negative": "6100"})
    assert desk.base.cost_matrix("standard").costs["operation"]["negative"] == 6100
    assert desk.draft.files["rules/induced.pit"] == induced.files["rules/induced.pit"]


def test_a_colleagues_change_is_shown_before_it_is_undone_and_can_be_redone(desk, beside):
    desk.set_cost("6100")
    beside.set_cost("6200")
    asked = words(desk.press("undo"))
    assert "Undo the change by second_admin?" in asked
    assert ("Non-specific pain: 6200" in asked, cost_in(desk.base)) == (True, 6200)
    assert "Undid the change by second_admin: Cost matrix Standard" in words(desk.press("undo", confirmed="yes"))
    assert "Undid the change by admin" in words(desk.press("undo"))
    for author, cost in (("admin", 6100), ("second_admin", 6200)):
        assert f"The change by {author} is back" in words(beside.press("redo"))
        assert cost_in(desk.base) == cost
    beside.press("undo")
    desk.set_cost("6300")
    assert "nothing to redo" in words(desk.press("redo"))
