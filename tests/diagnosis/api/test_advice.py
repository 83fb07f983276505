import json
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import translation

from diagnosis.api import limits
from diagnosis.api.values import MAX_SUGGESTIONS
from knowledge import versions
from knowledge.base.catalogue import Catalogue
from knowledge.clinical.briefing import brief
from knowledge.clinical.values import read_findings
from knowledge.engine import Is, Rule, fit
from tests.diagnosis.api.calling import Caller, answer
from tests.support.archive import CLASSIC, MILD


def test_one_patient_gets_the_briefing_that_every_face_gives(anyone, published):
    expected = brief(published, read_findings(published.catalogue, CLASSIC)).to_json()
    assert answer(anyone.post("diagnose", {"findings": CLASSIC})) == json.loads(json.dumps(expected))


def test_json_values_read_like_typed_ones(anyone):
    findings = {"AGE": 23, "pain_rlq": True, "guarding": False, "leukocytes": 13000, "pain_hours": 1.125, "crp": None}
    echoes = answer(anyone.post("diagnose", {"findings": findings}))["findings"]
    assert {name: echo["value"] for name, echo in echoes.items()} == {
        "age": "23 years",
        "pain_rlq": "yes",
        "guarding": "none",
        "leukocytes": "13 × 10⁹/L",
        "pain_hours": "1.1250 hours",
    }


@pytest.mark.parametrize(
    ("findings", "reason"),
    [({}, "No recommendation"), ({**CLASSIC, "appendectomy": True}, "The model gives no figure")],
)
def test_there_is_no_recommendation_without_findings_and_no_figure_out_of_scope(anyone, findings, reason):
    advice = answer(anyone.post("diagnose", {"findings": findings}))
    assert advice["recommendation"] == ("specialist_review" if findings else None)
    assert any(caution.startswith(reason) for caution in advice["cautions"])
    assert (advice["probabilities"] is None, advice["appendicitis"] is None) == (bool(findings), bool(findings))


def test_a_setting_or_a_prior_reweights_the_odds(anyone):
    def odds(**terms):
        share = answer(anyone.post("diagnose", {"findings": MILD, **terms}))["appendicitis"]
        return share / (1 - share)

    assert odds(prior=0.25) / odds() == pytest.approx((0.25 / 0.75) / (0.4 / 0.6))
    assert odds(setting="community_children") == pytest.approx(odds(prior=0.17))
    for terms in {"prior": 1}, {"setting": "ward"}, {"prior": 0.2, "setting": "surgical"}:
        answer(anyone.post("diagnose", {"findings": MILD, **terms}), 422)


def test_an_unreadable_value_does_not_hide_a_red_flag(anyone):
    refusal = answer(anyone.post("diagnose", {"findings": {"guarding": "general", "crp": "x"}}), 422)
    assert "Urgent surgical review" in json.dumps(refusal)


def test_each_value_at_fault_is_named(anyone):
    findings = {"leukocyts": 13, "age": 200, "crp": "NaN", "temperature": True, "sex": "male"}
    errors = answer(anyone.post("diagnose", {"findings": findings}), 422)["errors"]
    assert set(errors) == {"findings.leukocyts", "findings.age", "findings.crp", "findings.temperature"}
    assert "leukocytes" in errors["findings.leukocyts"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ('{"findings": {"crp": NaN}}', 400, "NaN is not a number"),
        ('{"findings": {"crp": -Infinity}}', 400, "Infinity is not a number"),
        ('{"findings": {"crp": 1e999}}', 422, "finite number"),
        ('{"findings": {"crp": [1]}}', 422, "findings.crp"),
        ('{"findings": {"crp": ' + "9" * 5000 + "}}", 400, "not valid JSON"),
        ('{"findings": {"age": 5, "age": 50}}', 400, "more than once"),
        ('{"findings": {"age": 5, "Age": 50}}', 422, "more than once"),
        ('{"findings": {"sex": "\\ud800\\u0000"}}', 422, "findings.sex"),
        ('{"findings": {"\\ud800": 1}}', 422, "findings"),
        ('{"findings": {}, "cost": "standard"}', 422, '"cost"'),
        ('{"findings": {}, "costs": "standart"}', 422, "standard"),
        ('{"age": 23}', 422, '"findings"'),
        ('{"findings": {"age": 23,}}', 400, "line 1 column"),
        ("[" * 100_000, 400, "not valid JSON"),
        (b"\xff\xff\xff", 400, "not valid JSON"),
        ("[]", 422, '"body"'),
        ("", 422, '"body"'),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_body_is_refused_with_its_cause(anyone, body, status, cause):
    assert cause in json.dumps(answer(anyone.post("diagnose", body), status))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_and_sent_by_plain_curl_reads_the_same(anyone, encoding):
    body = json.dumps({"findings": {"temperature": "38,2 °C"}}, ensure_ascii=False).encode(encoding)
    advice = answer(anyone.post("diagnose", body, "application/x-www-form-urlencoded"))
    assert advice["findings"]["temperature"]["value"] == "38.2 °C"


def test_a_batch_agrees_with_single_calls_and_an_unread_patient_stops_nobody(anyone):
    patients = [{"id": "a", "findings": CLASSIC}, {"id": 2, "findings": {"age": "old"}}, {"findings": MILD}]
    batch = answer(anyone.post("diagnose/batch", {"patients": patients}))
    first, unread, last = batch["results"]
    assert (batch["unread"], first["id"], unread["id"], last["id"]) == (1, "a", 2, None)
    assert set(unread) == {"id", "error", "errors"}
    assert list(unread["errors"]) == ["age"]
    for row, findings in ((first, CLASSIC), (last, MILD)):
        single = answer(anyone.post("diagnose", {"findings": findings}))
        assert row["probabilities"] == pytest.approx(single["probabilities"], abs=1e-12)
        assert (row["recommendation"], row["cautions"]) == (single["recommendation"], single["cautions"])


def test_a_patient_whom_the_rules_exclude_fails_alone(anyone, published):
    variables = published.base.rule_set()
    model = fit(replace(variables, rules=(Rule(Is("RektS2", "yes"), None, 0, 0),)))
    excluding = replace(published, model=model, resamples=())
    versions.publish(
        replace(excluding, base=replace(published.base, rules=())), after=1, by=None, reason="", shipped_fingerprint=""
    )
    patients = [{"findings": {"rectal_pain": pain}} for pain in (False, False, True, False, False)]
    results = answer(anyone.post("diagnose/batch", {"patients": patients}))["results"]
    assert ["error" in result for result in results] == [False, False, True, False, False]
    assert anyone.post("diagnose", patients[2]).status_code == 422


def test_a_batch_full_of_unknown_names_is_told_so_with_few_searches(anyone, monkeypatch):
    searches = []
    monkeypatch.setattr(Catalogue, "_nearest", lambda catalogue, name: searches.append(name))
    patients = [{"findings": {"wbc": 13, f"column{row}": 1}} for row in range(100)]
    results = answer(anyone.post("diagnose/batch", {"patients": patients}))["results"]
    assert [list(result["errors"]) for result in results] == [list(patient["findings"]) for patient in patients]
    assert len(searches) == MAX_SUGGESTIONS


def test_an_empty_batch_is_answered_and_a_long_one_refused(anyone):
    assert answer(anyone.post("diagnose/batch", {"patients": []}))["results"] == []
    refusal = answer(anyone.post("diagnose/batch", {"patients": [{"findings": {}}] * (limits.MAX_BATCH + 1)}), 422)
    assert str(limits.MAX_BATCH) in refusal["errors"]["patients"]


def test_asking_stores_no_finding(physician):
    with CaptureQueriesContext(connection) as queries:
        answer(physician.post("diagnose", {"findings": CLASSIC}))
    writes = [query["sql"] for query in queries if query["sql"].startswith(("INSERT", "UPDATE"))]
    assert writes
    assert all('"api_usage"' in sql or "last_used_on" in sql for sql in writes)


def test_every_option_unit_and_limit_in_the_catalogue_is_understood(anyone, published):
    listing = answer(anyone.get("catalogue"))
    assert [finding["name"] for finding in listing["findings"]] == [f.name for f in published.catalogue.findings]
    values = [
        {finding["name"]: value}
        for finding in listing["findings"]
        for value in [option["name"] for option in finding["options"]]
        or [finding["scale"]["maximum"], f"{finding['scale']['maximum']} {finding['scale']['unit']}"]
    ]
    costs = next(matrix["name"] for matrix in listing["cost_matrices"] if matrix["default"])
    batch = answer(anyone.post("diagnose/batch", {"patients": [{"findings": v} for v in values], "costs": costs}))
    assert batch["unread"] == 0


@translation.override("en")  # A request leaves its language active in the thread.
def test_labels_follow_the_language_and_names_do_not(anyone):
    findings = answer(anyone.get("catalogue", {"Accept-Language": "de"}))["findings"]
    assert (findings[0]["name"], findings[0]["label"]) == ("age", "Alter")


def test_before_the_first_version_a_caller_is_told_to_wait(db):
    response = Caller().post("diagnose", {"findings": {}})
    assert "still being built" in answer(response, 503)["detail"]
    assert response["Retry-After"] == "5"


def test_the_plan_follows_the_tests_that_cannot_be_had(anyone):
    findings = {"age": 50, "sex": "male", "pain_rlq": True, "guarding": "local", "leukocytes": 14}
    usual, lacking = (
        answer(anyone.post("diagnose", {"findings": findings} | more)) for more in ({}, {"unavailable": ["ct"]})
    )
    assert (usual["next_test"], lacking["next_test"], lacking["unavailable"]) == ("ct", "ultrasound", ["ct"])
    batch = answer(anyone.post("diagnose/batch", {"patients": [{"findings": findings}], "unavailable": ["ct"]}))
    assert batch["results"][0]["next_test"] == "ultrasound"
    refusal = anyone.post("diagnose", {"findings": findings, "unavailable": ["cat"]})
    assert (refusal.status_code, list(refusal.json()["errors"])) == (422, ["unavailable"])
