"""What the editor says when a draft cannot be used as it is."""

from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from knowledge.base.knowledge_base import Knowledge, TestPatient
from knowledge.changes import edits, rule_edits
from knowledge.changes.diff import difference
from knowledge.clinical.advice import advise_cases
from knowledge.clinical.cases import Cases
from knowledge.clinical.checks.clinical_sense import patient_checks
from knowledge.editing import drafts, fit_job
from knowledge.editing.fit_report import FitReport, Preview
from knowledge.engine import fit
from knowledge.evaluation.comparison import compare
from tests.knowledge.editing.desk import FormValues, words


@pytest.mark.slow
def test_a_broken_test_patient_names_the_expected_advice_and_the_one_given(shipped):
    patient = next(each for each in shipped.base.test_patients if each.expected == ("outpatient_observation",))
    wrong = TestPatient("kept", patient.findings, expected=("inpatient_observation",))
    checks = patient_checks(Knowledge(replace(shipped.base, test_patients=(wrong,)), shipped.model))
    check = next(check for check in checks if check.name == "patient:kept")
    assert (check.passed, "must be advised “Observe in hospital”" in check.text) == (False, True)
    assert check.detail.startswith("The advice is: Observe at home")


def test_rules_that_new_bands_only_say_again_are_no_change(shipped):
    age = shipped.catalogue.finding("age")
    banded = edits.put_finding(shipped.base, replace(age, scale=replace(age.scale, edges=(*age.scale.edges, 80))))
    assert banded.rules != shipped.base.rules
    assert [(change.kind, change.verb) for change in difference(shipped.base, banded)] == [("Finding", "changed")]


def test_a_finding_that_no_outcome_can_give_stops_the_draft_and_names_its_rules(desk):
    outcomes = desk.base.catalogue.outcome_names
    desk.save("rule_text", text="".join(f"P([Losl2=yes] | [Bef4={name}]) = 0;" for name in outcomes), rivals="replace")
    page = desk.review()
    assert "impossible under every outcome" in words(page)
    assert [(row.rule.origin, row.rule.high) for row in page.context["trouble"].rows] == [("admin", 0)] * 4
    assert desk.draft.arrays is None


def test_a_refused_preview_does_not_reload_the_page_and_the_reason_stays(desk, beside, shipped):
    desk.set_cost("6100")
    report = FitReport(
        preview=Preview("live", compare(*[advise_cases(shipped, Cases.from_readings(shipped.catalogue, [{}]))] * 2))
    )
    drafts.write(desk.draft, arrays=shipped.model.to_bytes(), report=report.to_json())
    url, typed = desk.url("preview", "revision=2"), {"revision": 2, "patients": "77"}
    refused = desk.client.post(url, typed, headers={"HX-Request": "true"})
    assert ("no longer stored" in words(refused), "HX-Refresh" in refused) == (True, False)
    beside.set_cost("6200")
    refused = desk.client.post(url, typed | {"patients": "live"}, headers={"HX-Request": "true"})
    assert ("keep my reason" in words(refused), "HX-Refresh" in refused) == (True, False)
    again = desk.client.post(desk.url("draft"), {"revision": 2, "reason": "Audit", "reload": "yes"})
    assert (FormValues(again).values["reason"], desk.draft.publish_job) == (["Audit"], None)


@pytest.mark.parametrize("name", ["guards.toml", "knowledge.toml", "admin.pit", "ward.json"])
def test_a_file_of_opening_brackets_is_refused_with_a_message(desk, name):
    text = {"toml": "guards = " + "[" * 600, "pit": "P" + "(" * 5000, "json": "[" * 200_000}[name.split(".")[1]]
    response = desk.client.post("/knowledge/import/", {"files": SimpleUploadedFile(name, text.encode())})
    assert response.context["error"]


@pytest.mark.slow
def test_each_widening_mends_every_conflict_at_once(shipped):
    stated = [rule for rule in shipped.base.rules if rule.origin == "literature"][:3]
    contrary = [replace(rule, low=0.001, high=0.002, origin="admin") for rule in stated]
    base = replace(shipped.base, rules=(*stated, *contrary))
    offers = fit_job._widenings(base, lambda share: None)
    assert set(offers) == {"smallest", "others"}
    for moves in offers.values():
        assert len(moves) == 3
        fit(rule_edits.widen(base, moves).rule_set())
