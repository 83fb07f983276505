from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import AuditEntry
from knowledge import versions
from knowledge.editing.models import Publication
from knowledge.jobs.running import MAX_ATTEMPTS, give_up_on_exhausted
from knowledge.models import Job, Version
from tests.knowledge.editing.desk import FormValues, words


def test_history_shows_who_published_why_and_what_changed(desk):
    desk.set_cost("6100")
    desk.publish()
    page = words(desk.client.get(desk.url("draft"), follow=True))
    assert "Published by admin" in page
    assert "Audit of 2030" in page
    before, after = page.partition("What changed")[2].split("After")
    assert "Operation · Non-specific pain: 5800" in before
    assert "Operation · Non-specific pain: 6100" in after
    assert versions.live().resamples
    assert AuditEntry.objects.filter(action="published", subject="version:2").exists()


def test_publishing_needs_a_change_a_fit_and_a_reason(desk):
    desk.run_jobs()
    assert "does not differ" in words(desk.press("draft", reason="None"))
    desk.set_cost("6100")
    assert "once it has been fitted" in words(desk.press("draft", reason="Early"))
    desk.run_jobs()
    assert "required" in words(desk.press("draft", reason=" "))
    assert not Job.objects.filter(kind="publish_draft").exists()


def test_publishing_over_a_broken_check_needs_a_reason_which_is_recorded(desk):
    desk.set_cost("900000")
    assert "patient:classic" in desk.broken()
    assert desk.press("draft", reason="Fewer operations").context["form"].has_error("override_reason")
    desk.publish()
    page = words(desk.client.get("/knowledge/versions/2/"))
    assert "The test patient “Classic presentation”" in page
    assert "Agreed in the department" in page


def test_nobody_publishes_a_change_they_have_not_seen(desk, beside):
    desk.set_cost("6100")
    typed = FormValues(desk.review()).values | {"reason": "Seen 6100"}
    beside.set_cost("6200")
    desk.run_jobs()
    refused = desk.client.post(desk.url("draft"), typed)
    assert FormValues(refused).values["reason"] == ["Seen 6100"]
    desk.run_jobs()
    assert versions.live_number() == 1


def test_a_change_stops_a_publication_that_is_under_way(desk, beside):
    desk.set_cost("6100")
    desk.run_jobs()
    desk.save("draft", reason="Go")
    beside.set_cost("6200")
    desk.run_jobs()
    assert versions.live_number() == 1


def test_a_failure_at_the_last_step_leaves_the_live_version_and_the_draft(desk, monkeypatch):
    desk.set_cost("6100")
    desk.run_jobs()
    desk.save("draft", reason="Go")
    monkeypatch.setattr(Publication, "save", lambda *args, **options: 1 / 0)
    page = desk.review()
    assert versions.live_number() == 1
    assert "The draft was not published" in words(page)
    assert FormValues(page).values["reason"] == ["Go"]


@pytest.mark.parametrize(("attempt", "live"), [(1, 2), (MAX_ATTEMPTS, 1)])
def test_a_dead_workers_publication_is_taken_up_again_or_given_up(desk, attempt, live):
    desk.set_cost("6100")
    desk.run_jobs()
    desk.save("draft", reason="Go")
    silent = {"state": Job.State.RUNNING, "attempt": attempt, "lease_until": timezone.now() - timedelta(minutes=5)}
    Job.objects.filter(kind="publish_draft").update(**silent)
    assert versions.live().version == "1"
    give_up_on_exhausted()
    desk.run_jobs()
    assert versions.live_number() == live


def test_of_two_drafts_published_at_once_the_second_is_carried_over_and_undoes_nothing(desk, elsewhere):
    desk.set_cost("6100")
    elsewhere.set_prior("35", "10", "50", "5")
    desk.run_jobs()
    for each in (desk, elsewhere):
        each.save("draft", reason="Mine", override_reason="Known")
    assert "version 2 is live by now" in words(elsewhere.review())
    assert "Carry the draft over to it first" in words(
        elsewhere.press("draft", reason="Again", override_reason="Known")
    )
    elsewhere.save("carry_over")
    assert "nothing to undo" in words(elsewhere.press("undo"))
    elsewhere.publish()
    live = versions.live().base
    assert (live.prior["inflamed"], live.cost_matrix().costs["operation"]["negative"]) == (0.35, 6100)


@pytest.mark.parametrize(("side", "cost"), [("ours", 6200), ("theirs", 6100)])
def test_a_collision_is_settled_by_the_admin(desk, elsewhere, side, cost):
    desk.set_cost("6100")
    elsewhere.set_cost("6200")
    desk.publish()
    assert "Choose a side" in words(elsewhere.submit("carry_over"))
    elsewhere.save("carry_over", **{"costs:standard": side})
    assert elsewhere.base.cost_matrix().costs["operation"]["negative"] == cost


def test_restoring_publishes_the_old_version_again_with_the_same_fits(desk):
    desk.set_prior("35", "10", "50", "5")
    desk.publish()
    address = "/knowledge/versions/1/restore/"
    assert "Another version was published" in words(desk.client.post(address, {"live": 1, "reason": "Stale page"}))
    for _click in range(2):
        page = desk.client.post(address, {"live": 2, "reason": "It was wrong"}, follow=True)
    assert "It restores version 1. It was wrong" in words(page)
    first, newest = Version.objects.get(number=1), Version.objects.first()
    assert (newest.number, newest.files) == (3, first.files)
    assert versions.live().model.to_bytes() == versions.load(1).model.to_bytes()
    assert len(versions.live().resamples) == len(versions.load(1).resamples)
