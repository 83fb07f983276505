from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import advise
from knowledge.clinical.synthetic import draw_cases
from knowledge.cohorts.case_blob import pack
from knowledge.cohorts.models import Cohort
from knowledge.editing import preview
from knowledge.editing.workspace import Workspace
from tests.knowledge.editing.desk import words


@pytest.fixture
def cases(published):
    drawn = draw_cases(published, 120, np.random.default_rng(5)).without(["ct", "mri"])
    drawn.outcomes[:20] = False
    return drawn


@pytest.fixture
def cohort(cases, published, cast):
    packed = pack(cases, published.catalogue)
    return Cohort.objects.create(
        name="ward", fingerprint="f", rows=120, labelled=100, packed=packed, added_by=cast.admin
    )


def test_an_unchanged_draft_changes_no_recommendation(desk, monkeypatch):
    monkeypatch.setattr(preview, "DRAWN", 200)
    assert "changes for 0 of 200 patients" in words(desk.review())
    desk.save("guard_form", "name=pregnancy", text_en="Only worded anew.")
    assert "changes for 0 of 200 patients" in words(desk.review())


def test_the_preview_on_a_cohort_agrees_with_advising_each_patient_alone(desk, published, cases, cohort):
    desk.set_prior("15", "5", "70", "10")
    desk.run_jobs()
    desk.press("preview", patients=cohort.pk)
    page = desk.review()
    result = desk.draft.preview_job.result
    patients = [cases.readings(published.catalogue, row) for row in range(len(cases))]
    old, new = ([advise(side, each) for each in patients] for side in (published, Workspace(desk.draft).knowledge))
    named = ([":".join(filter(None, [a.recommendation, a.next_test])) for a in side] for side in (old, new))
    pairs = list(zip(*named, strict=True))
    moves = Counter(pair for pair in pairs if pair[0] != pair[1])
    assert {(move["from"], move["to"]): move["count"] for move in result["moves"]} == moves
    assert f"changes for {moves.total()} of 120 patients" in words(page)
    ill = cases.outcomes[20:, :2].any(axis=1)
    for name, side in (("before", old), ("after", new)):
        scores = np.array([advice.appendicitis for advice in side[20:]])
        operated = np.array([advice.recommendation in ("operation", "emergency_operation") for advice in side[20:]])
        assert result[name]["auroc"] == pytest.approx(roc_auc_score(ill, scores))
        assert result[name]["accuracy"] == pytest.approx(accuracy_score(ill, scores > 0.5))
        assert result[name]["needless"] == (operated & ~ill).sum()
    assert result["before"] != result["after"]

    desk.set_cost("6100")
    assert "of 120 patients" not in words(desk.review())


def test_a_new_finding_is_previewed_on_patients_who_have_it(desk, monkeypatch):
    monkeypatch.setattr(preview, "DRAWN", 200)
    desk.save("finding_form", "kind=yes_no", label_en="Psoas sign", section="abdomen")
    desk.add_rule(finding="Psoas_sign", outcomes=["inflamed", "perforated"], states=["yes"], how_often="usually")
    desk.add_rule(
        finding="Psoas_sign", outcomes=["negative", "other"], states=["yes"], how_often="rarely", rivals="keep"
    )
    page = desk.review()
    result = desk.draft.fit_report.preview.comparison
    assert result.changed > 0
    assert result.after.auroc > result.before.auroc
    assert page.context["preview_form"]["patients"].value() == "draft"
    desk.press("preview", patients="live")
    assert "changes for 0 of" in words(desk.review())


def test_a_cohort_that_is_deleted_before_its_preview_says_so(desk, cohort):
    desk.run_jobs()
    desk.press("preview", patients=cohort.pk)
    cohort.delete()
    assert "deleted or replaced" in words(desk.review())


def test_patients_are_drawn_at_the_prevalence_of_the_sites_setting(shipped, monkeypatch):
    monkeypatch.setattr(preview, "DRAWN", 1000)
    site = Knowledge(replace(shipped.base, default_setting="community_children"), shipped.model)
    assert preview.compare_on_drawn(site, shipped, "live").comparison.ill == pytest.approx(170, abs=35)
