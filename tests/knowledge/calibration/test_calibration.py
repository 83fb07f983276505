from dataclasses import replace

import numpy as np
import pytest

from diagnosis.records.models import Episode
from knowledge import appendicitis, versions
from knowledge.base.files import fingerprint
from knowledge.base.knowledge_base import Knowledge
from knowledge.calibration import drift_monitor
from knowledge.calibration.models import Proposal, Watch
from knowledge.clinical.advice import advise_cases
from knowledge.clinical.synthetic import draw_cases
from knowledge.cohorts.case_blob import pack
from knowledge.cohorts.models import Cohort
from knowledge.editing import drafts, upgrade
from knowledge.evaluation import local_prior
from knowledge.jobs.kinds import KINDS
from tests.knowledge.editing.desk import words
from tests.support.archive import MILD, confirm, publish_again, save

HOME, ASKED, ALARM = "/calibration/", "Where are this site's patients seen?", "by more than chance"


@pytest.fixture
def admin(published, cast, client_of, monkeypatch):
    monkeypatch.setitem(KINDS, "fit_draft", lambda run: run.finish({}))
    return client_of(cast.admin)


def ward(knowledge, ill, well):
    """Patients at the bedside, where the prior matters most."""
    cases = draw_cases(knowledge, 1000, np.random.default_rng(0))
    truth = cases.outcomes @ knowledge.catalogue.ill
    rows = np.concatenate([np.flatnonzero(truth)[:ill], np.flatnonzero(~truth)[:well]])
    return cases.take(rows).without(set(cases.values) - {"age", "sex", "pain_rlq", "guarding", "rebound", "leukocytes"})


def store(cases, knowledge, by):
    packed, rows = pack(cases, knowledge.catalogue), len(cases)
    return Cohort.objects.create(name="ward", fingerprint="1", rows=rows, labelled=rows, packed=packed, added_by=by)


def test_admins_are_asked_for_the_setting_until_one_answers_and_upgrades_keep_it(
    admin, cast, client_of, run_jobs, monkeypatch
):
    assert ASKED in words(admin.get("/"))
    assert ASKED not in words(client_of(cast.physician).get("/"))
    assert "comes nearest." in words(admin.post(f"{HOME}setting/", {"live": 1}))
    for _click in range(2):
        admin.post(f"{HOME}setting/", {"live": 1, "setting": "surgical"})
    assert (versions.live_number(), versions.live().base.prior_for().prevalence) == (2, 0.59)
    assert ASKED not in words(client_of(cast.second_admin).get("/"))

    newer = replace(appendicitis.shipped_base(), must_not_miss=())
    monkeypatch.setattr(appendicitis, "shipped_base", lambda: newer)
    monkeypatch.setattr(appendicitis, "shipped_fingerprint", lambda: fingerprint(newer))
    monkeypatch.setattr(upgrade, "build", lambda base, progress: Knowledge(base, versions.live().model))
    upgrade.ensure_offered()
    run_jobs()
    assert (versions.live().base.must_not_miss, versions.live().base.default_setting) == ((), "surgical")


def test_confirming_the_default_setting_publishes_nothing(admin):
    admin.post(f"{HOME}setting/", {"live": 1, "setting": "emergency"})
    assert (versions.live_number(), ASKED in words(admin.get("/"))) == (1, False)


def test_a_cohort_raises_the_alarm_and_its_draft_ends_it(admin, published, cast, run_jobs):
    cohort = store(ward(published, 150, 50), published, cast.admin)
    drift_monitor.keep_watching()
    run_jobs()
    assert (ALARM in words(admin.get("/")), drift_monitor.outdated()) == (True, False)
    assert "Of 200 patients, 75% had appendicitis" in words(admin.get(HOME))
    admin.post(HOME, {"do": f"foreign:{cohort.pk}"})
    assert ALARM not in words(admin.get("/"))
    admin.post(HOME, {"do": f"ours:{cohort.pk}"})

    waiting = admin.post(HOME, {"do": f"propose:{cohort.pk}"}).url
    run_jobs()
    assert "The prior moves from 40% to 73.3%" in words(admin.get(waiting, follow=True))
    proposal = Proposal.objects.get()
    base = drafts.base_of(proposal.draft)
    assert (base.prior_for().prevalence, base.rules) == (round((150 + 4) / 210, 3), published.base.rules)
    before, after = (proposal.result[side]["measures"] for side in ("before", "after"))
    assert abs(after["predicted"] - 0.75) < 0.04 < 0.1 < 0.75 - before["predicted"]
    assert after["brier"] < before["brier"]
    assert after["well_home"] < before["well_home"]

    publish_again(settings=base.settings, default_setting=base.default_setting)
    assert "Comparing outcomes with the advice" in words(admin.get(HOME))
    run_jobs()
    assert (Watch.objects.get().version, ALARM in words(admin.get("/"))) == (2, False)


def test_a_shipped_cohort_is_not_taken_for_the_sites_own_and_any_other_is_named(admin, published, cast, run_jobs):
    cohort = store(ward(published, 150, 50), published, cast.admin)
    Cohort.objects.update(name="regensburg")
    drift_monitor.keep_watching()
    run_jobs()
    assert (Watch.objects.get().alarm, ALARM in words(admin.get("/"))) == (True, False)
    admin.post(HOME, {"do": f"ours:{cohort.pk}"})
    publish_again()
    drift_monitor.keep_watching()
    run_jobs()
    assert "The outcomes in the cohort “regensburg” differ" in words(admin.get("/"))


def test_no_patient_is_judged_with_a_prior_that_their_own_outcome_went_into(shipped):
    cases = ward(shipped, 7, 3)
    truth = np.arange(10) < 7
    left_out = np.round((7 - truth + 10 * 0.4) / 19, 3)
    expected = np.mean((advise_cases(shipped, cases, own_priors=left_out).appendicitis - truth) ** 2)
    after = local_prior.before_and_after(shipped, cases, lambda share: None)[1]
    assert after.measures["brier"] == pytest.approx(expected)


def test_released_outcomes_of_only_the_operated_are_warned_of_and_not_used_unasked(admin, cast, run_jobs):
    for number in range(42):
        examination = save(cast.physician, typed=MILD)
        if number < 31:
            confirm(cast.physician, examination)
    Episode.objects.update(for_learning=True)
    Episode.objects.filter(outcome="inflamed").update(operated=True)
    Episode.objects.filter(pk=Episode.objects.filter(operated=True).first().pk).update(for_learning=False)
    admin.post(HOME)
    run_jobs()
    page = words(admin.get(HOME))
    assert ("Of 30 patients" in page, "Without an outcome: 11." in page) == (True, True)
    assert "known mostly for patients who were operated" in page
    assert "may not stand for all" in words(admin.get("/"))
    waiting = admin.post(HOME, {"do": "propose:released"}).url
    run_jobs()
    assert ("may mislead" in words(admin.get(waiting)), drafts.open_drafts().count()) == (True, 0)


def test_released_outcomes_move_the_figures_only_in_steps(published, cast, run_jobs):
    def compared():
        drift_monitor.request_watch()
        run_jobs()
        result = Watch.objects.get().result
        return result["outcomes"], result.get("recent", {}).get("observed"), result["waiting"]

    def release(count):
        Episode.objects.filter(pk__in=[unreleased.pop().episode_id for _ in range(count)]).update(for_learning=True)

    unreleased = [save(cast.physician, typed=MILD) for _ in range(50)]
    first = unreleased[-1].episode
    Episode.objects.update(status="confirmed", outcome="negative")
    Episode.objects.filter(pk__in=[each.episode_id for each in unreleased[-12:]]).update(outcome="inflamed")
    release(30)
    assert compared() == (30, 0.4, 0)
    release(1)
    assert compared() == (30, 0.4, 1)
    Episode.objects.filter(pk=first.pk).update(outcome="negative")
    assert compared() == (0, None, 31)
    release(19)
    assert compared() == (50, 11 / 50, 0)
    first.patient.delete()
    assert compared() == (0, None, 49)
