from dataclasses import replace
from functools import partial

import pytest

from knowledge.base.files import fingerprint
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import advise
from knowledge.clinical.values import read_findings, read_value
from knowledge.editing.forms.costs import CostsForm
from knowledge.editing.forms.findings import FindingForm
from knowledge.editing.forms.guards import GuardForm
from knowledge.editing.forms.patients import PatientForm
from knowledge.editing.forms.thresholds import ThresholdsForm
from knowledge.editing.views.pathway import KINDS, Kind
from tests.knowledge.editing.desk import saved_untouched, words


@pytest.mark.slow
def test_every_form_that_is_saved_untouched_changes_nothing(shipped):
    base = shipped.base
    others = [
        Kind(partial(FindingForm, kind=""), "", "", lambda base: base.catalogue.findings),
        Kind(CostsForm, "", "", lambda base: base.cost_matrices.values()),
        Kind(GuardForm, "", "", lambda base: base.guards),
        Kind(PatientForm, "", "", lambda base: base.test_patients),
    ]
    # Saving the form of a finding that is no clue yet makes it one.
    clues = replace(KINDS["clue"], items=lambda base: [base.catalogue.finding(c.name) for c in base.differential.clues])
    thresholds = replace(KINDS["thresholds"], form=partial(ThresholdsForm, knowledge=shipped))
    for kind in (*(KINDS | {"clue": clues, "thresholds": thresholds}).values(), *others):
        for item in kind.items(base):
            for parts in [(each, item) for each in kind.within(item).values()] if kind.within else [(item,)]:
                assert saved_untouched(kind.form, base, *parts) == base, item.name


def test_without_mri_the_plan_for_a_pregnant_patient_no_longer_names_it(desk, shipped):
    typed = {"age": "28", "sex": "female", "pregnant": "yes", "pain_rlq": "yes", "leukocytes": "13"}
    readings = read_findings(shipped.catalogue, typed | {"ultrasound": "no", "appendix_seen": "no"})
    assert advise(shipped, readings).next_test == "mri"
    page = words(desk.press("part_change", do="test_off:mri"))
    assert "MRI switched off" in page
    assert "not available: “In pregnancy ultrasound comes first" in page
    advice = advise(Knowledge(desk.base, shipped.model), readings)
    assert (advice.recommendation, advice.next_test) == ("specialist_review", None)
    assert advice.verdict.cautions[-1].text == "Not available at this site: MRI."
    desk.press("part_change", do="test_on:mri")
    assert fingerprint(desk.base) == fingerprint(shipped.base)


def test_each_kind_of_part_is_added_and_deleted_on_pages(desk, shipped):
    costs = {f"cost-{name}": "900" for name in shipped.catalogue.outcome_names}
    child = {"all_of-0": "age:below:", "all_of-0-value": "6"}
    desk.save("part_form", "kind=action", label_en="Transfer", disposition="stay", **costs)
    desk.save("part_form", "kind=test", label_en="CRP", reveals="crp", **{"cost-standard": "30"})
    desk.save("part_form", "kind=surcharge&name=ct", factor="1,5", **child)
    desk.save("part_form", "kind=situation", label_en="Toddler", **child)
    desk.save("part_form", "kind=must_not_miss", label_en="Volvulus", check_en="Ultrasound", when="toddler")
    desk.save("part_form", "kind=setting", label_en="Night clinic", prevalence="22")
    desk.save("part_form", "kind=section", label_en="Triage", before=shipped.catalogue.sections[0].name)
    desk.save("part_form", "kind=unit&name=crp", name="g/hl", **{"step-factor": "10"})
    base = desk.base
    assert base.cost_matrix("lexmed").costs["transfer"]["other"] == 900
    assert (base.cost_matrix().tests["crp"], "crp" in base.cost_matrix("lexmed").tests) == (30, False)
    assert (base.test("ct").surcharges[-1].factor, base.must_not_miss[-1].when) == (1.5, ("toddler",))
    assert (base.prior_for("night_clinic").prevalence, base.catalogue.sections[0].name) == (0.22, "triage")
    assert read_value(base.catalogue.finding("crp"), "4 g/hl").value == 40

    assert "while these use it: “Volvulus”" in words(desk.press("part_change", do="delete_situation:toddler"))
    names = {"action": "transfer", "test": "crp", "surcharge": f"ct:{len(base.test('ct').surcharges) - 1}"}
    names |= {"must_not_miss": "volvulus", "situation": "toddler", "setting": "night_clinic"}
    for kind, name in (names | {"section": "triage", "unit": "crp:g/hl"}).items():
        assert "Deleted from the draft" in words(desk.press("part_change", do=f"delete_{kind}:{name}"))
    assert fingerprint(desk.base) == fingerprint(shipped.base)
