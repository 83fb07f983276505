import socket
from datetime import UTC, datetime, timedelta

import pytest

from tests.diagnosis.api.calling import answer
from tests.diagnosis.integrations.fhir.bundles import (
    CRP,
    EVENING,
    PATIENT,
    assess,
    bundle,
    leukocytes,
    measured,
    notes,
    observation,
    percentages,
)

SIGNS = {"pain_rlq": True, "guarding": False, "rebound": False, "tapping": False, "ultrasound": False}
SIGNS |= {"migration": False, "nausea": False, "anorexia": False, "urine": False, "appendix_seen": True}
CALM = [
    *(observation(name, valueBoolean=present) for name, present in SIGNS.items()),
    measured(CRP, 1, "mg/L"),
    measured("8332-9", 36.8, "Cel"),
    measured("pain_hours", 6, "h"),
]


def test_the_probabilities_are_those_of_the_same_findings_as_percentages(anyone):
    assessment = assess(anyone, bundle(observation("rebound", valueBoolean=True), leukocytes(13, id="w")))
    findings = {"age": 23, "sex": "male", "rebound": True, "leukocytes": 13}
    advice = answer(anyone.post("diagnose", {"findings": findings}))
    assert percentages(assessment) == pytest.approx({n: 100 * p for n, p in advice["probabilities"].items()}, abs=0.005)
    assert assessment["status"] == "final"
    assert abs(datetime.fromisoformat(assessment["occurrenceDateTime"]) - datetime.now(UTC)) < timedelta(minutes=5)
    assert [each["whenPeriod"] for each in assessment["prediction"]] == 4 * [{"start": EVENING, "end": EVENING}]
    assert assessment["subject"] == {"reference": "Patient/p"}
    assert assessment["basis"] == [
        {"display": "Rebound tenderness: yes"},
        {"reference": "Observation/w", "display": "Leukocytes: 13.0 × 10⁹/L"},
    ]
    assert advice["note"] in notes(assessment)


def test_guards_hold_and_an_urgent_one_comes_first(anyone):
    mitigation = assess(anyone, bundle(*CALM, leukocytes(6), observation("shock", valueBoolean=True)))["mitigation"]
    assert mitigation.startswith("Shock or a peritonitic abdomen")
    assert "Urgent surgical review" in mitigation
    assert "Observe" not in mitigation


def test_last_year_s_blood_count_sends_nobody_home(anyone):
    assert assess(anyone, bundle(*CALM, leukocytes(6)))["mitigation"].startswith("Observe at home")
    assessment = assess(anyone, bundle(*CALM, leukocytes(6, "2019-06-14")))
    assert percentages(assessment) == percentages(assess(anyone, bundle(*CALM)))
    assert "not of the present illness: Leukocytes (2019-06-14)" in assessment["mitigation"]
    assert not assessment["mitigation"].startswith("Observe at home")
    assert "return precautions" not in str(assessment)


def test_an_appendectomy_years_ago_is_still_true(anyone):
    assessment = assess(anyone, bundle(leukocytes(13), observation("appendectomy", "2005", valueBoolean=True)))
    assert assessment["status"] == "final"
    assert "gives no figure after an appendectomy" in assessment["mitigation"]


def test_no_address_in_a_bundle_is_fetched(anyone):
    with socket.create_server(("127.0.0.1", 0)) as server:
        base = f"http://127.0.0.1:{server.getsockname()[1]}"
        elsewhere = {"reference": f"{base}/Observation/other"}
        sent = bundle(
            leukocytes(13, subject={"reference": f"{base}/Patient/p"}, hasMember=[elsewhere], derivedFrom=[elsewhere]),
            patient={"fullUrl": f"{base}/Patient/p", "resource": {**PATIENT, "meta": {"profile": [base]}}},
        )
        assess(anyone, {**sent, "link": [{"relation": "next", "url": base}]})
        assess(anyone, bundle(sent["entry"][1], patient=None), 422)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("sent", "status", "code", "expression"),
    [
        ("<Bundle/>", 400, "structure", None),
        (PATIENT, 422, "invalid", ["Bundle.resourceType"]),
        (bundle(measured(CRP, 4, "g")), 422, "invalid", ["Bundle.entry[1].resource.valueQuantity"]),
    ],
)
def test_a_refusal_is_an_operation_outcome(anyone, sent, status, code, expression):
    outcome = assess(anyone, sent, status)
    issue = outcome["issue"][0]
    assert (outcome["resourceType"], issue["code"], issue.get("expression")) == ("OperationOutcome", code, expression)
