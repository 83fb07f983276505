"""What a draft broke is told from what was broken before it."""

from dataclasses import replace

import pytest

from knowledge.base.criteria import Condition
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import Knowledge
from knowledge.changes import edits
from knowledge.changes.checks import check_draft
from knowledge.changes.inherited import inherited_checks
from knowledge.clinical.checks import law_search
from knowledge.clinical.checks.clinical_sense import sense_checks
from knowledge.editing.models import Publication
from tests.knowledge.clinical.test_checks import bent
from tests.knowledge.editing.desk import words


def test_a_check_that_was_published_broken_needs_no_second_reason_until_it_gets_worse(desk, client_of, cast, run_jobs):
    desk.save("patient_form", label_en="Toddler", expected=["outpatient_observation"], **{"finding-age": "3"})
    page = words(desk.review())
    assert "This draft breaks 1 check Does not hold: The test patient “Toddler”" in page
    assert "Change what this patient must be advised" in page
    desk.publish()

    later = type(desk)(client_of(cast.admin), run_jobs)
    later.save("guard_form", "name=pregnancy", text_en="Only worded anew.")
    page = later.review()
    assert "Already broken in version 2" in words(page)
    assert (page.context["broken"], "override_reason" in page.context["form"].fields) == ([], False)
    later.save("patient_form", "name=toddler", **{"finding-age": "4"})
    assert later.broken() == ["patient:toddler"]
    later.press("undo")
    run_jobs()
    later.save("draft", reason="Wording")
    run_jobs()
    assert [check["name"] for check in Publication.objects.get(version=3).broken_checks] == ["patient:toddler"]


def test_a_law_is_inherited_only_for_the_patients_for_whom_it_was_broken(shipped, monkeypatch):
    monkeypatch.setattr(law_search, "PATIENTS", 80)
    law = next(law for law in shipped.base.laws.laws if law.label == "What is shown is treated")

    def keeping_back(*conditions):
        guard = Guard("own", {"en": "Wait."}, stage="unstable", advises="inpatient_observation", any_of=conditions)
        base = replace(edits.put_guard(shipped.base, guard), laws=replace(shipped.base.laws, laws=(law,)))
        return Knowledge(base, shipped.model)

    def judged(draft, earlier):
        check = next(each for each in check_draft(draft, earlier, lambda share: None) if each.name.startswith("law:"))
        return check.passed, check.inherited, check.read().detail

    ct, mri = (Condition("ct", "entered"), Condition("mri", "entered"))
    after_ct, after_either = keeping_back(ct), keeping_back(ct, mri)
    assert judged(after_ct, after_either)[:2] == (False, True)
    passed, inherited, shown = judged(after_either, after_ct)
    assert (passed, inherited, "The smallest: MRI" in shown) == (False, False, True)


@pytest.mark.parametrize(("weight", "inherited"), [(0.05, True), (0.1, True), (0.02, False)])
def test_a_fall_of_the_odds_is_compared_on_the_same_patients(shipped, weight, inherited):
    earlier, draft = (bent(shipped, {"Migr2": "yes", "Darmg4": "absent"}, each) for each in (0.05, weight))
    found = inherited_checks(sense_checks(draft), sense_checks(earlier, on_patients_of=draft))
    assert ("never_lowers:migration=yes" in found) == inherited
