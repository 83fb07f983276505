"""Nobody is sent home, or operated on, because of data that are old, partial or overtaken."""

import gzip
import json

import pytest

from tests.diagnosis.api.calling import answer
from tests.diagnosis.integrations.fhir.bundles import (
    CRP,
    NOON,
    PATIENT,
    assess,
    bundle,
    coded,
    leukocytes,
    measured,
    notes,
    observation,
    validate,
)
from tests.diagnosis.integrations.fhir.test_assessment import CALM, SIGNS

SNOMED = "http://snomed.info/sct"
LATER, OLD = "2020-06-14T15:00:00Z", "2012-03-01T09:00:00Z"
WOMAN = {**PATIENT, "gender": "female"}
WELL = [*CALM, leukocytes(6)]
ILL = [
    *(observation(name, valueBoolean=name != "urine") for name in SIGNS if name != "guarding"),
    observation("guarding", valueString="local"),
    leukocytes(16),
    measured(CRP, 60, "mg/L"),
    measured("8332-9", 38.4, "Cel"),
]


def goes_home(assessment):
    return "return precautions" in str(assessment)


def is_operated(assessment):
    return assessment["mitigation"].startswith(("Operation", "Emergency operation"))


def basis(assessment):
    return "; ".join(each["display"] for each in assessment.get("basis", []))


def specimen(time):
    return {"resourceType": "Specimen", "id": "s", "collection": {"collectedDateTime": time}}


def condition(code, state="active", **elements):
    status = coded("http://terminology.hl7.org/CodeSystem/condition-clinical", state)
    return {"resourceType": "Condition", "code": coded(SNOMED, code), "clinicalStatus": status, **elements}


def procedure(code, status="completed"):
    return {"resourceType": "Procedure", "status": status, "code": coded(SNOMED, code), "performedDateTime": OLD}


def pregnancy(code, at=NOON):
    return observation("82810-3", at, valueCodeableConcept=coded(SNOMED, code))


def test_with_present_data_the_one_goes_home_and_the_other_is_operated(anyone):
    assert goes_home(assess(anyone, bundle(*WELL)))
    assert is_operated(assess(anyone, bundle(*ILL)))


def test_the_assessment_is_for_now_unless_a_time_is_given(anyone):
    signs = [observation(name, None, valueBoolean=present) for name, present in SIGNS.items()]
    sent = bundle(*signs, leukocytes(6, OLD), patient={**WOMAN, "birthDate": "2002-01-01"})
    today = assess(anyone, sent, at=None)
    assert ("Leukocytes" in basis(today), "Exclude pregnancy" in today["mitigation"]) == (False, True)
    then = assess(anyone, {**sent, "entry": [*sent["entry"], {"resource": leukocytes(20)}]}, at=OLD)
    assert "Leukocytes: 6.0" in basis(then)
    assert "Age: 10" in notes(then)
    for time in ("2020-06-14", "2999-01-01T00:00:00Z", "soon"):
        assert assess(anyone, sent, 422, at=time)["issue"][0]["expression"] == ["http.at"]


@pytest.mark.parametrize(
    "resources",
    [
        [leukocytes(6, None, effectiveTiming={"event": [OLD]})],
        [leukocytes(6, None, effectiveTiming={"code": {"text": "daily"}})],
        [leukocytes(6, None, effectivePeriod={"start": OLD, "end": NOON})],
        [leukocytes(6, None, issued=NOON, specimen={"reference": "Specimen/s"}), specimen(OLD)],
        [leukocytes(6, specimen={"reference": "#s"}, contained=[specimen(OLD)])],
        [leukocytes(6, None, specimen={"reference": "Specimen/elsewhere"})],
        [leukocytes(6, "2020")],
        [leukocytes(6, "2020-06")],
        [leukocytes(6, "2020-06-11T10:00:00Z")],
        [leukocytes(6, "2020-06-13T20:00:00Z")],
        [leukocytes(6, None), leukocytes(7, OLD)],
    ],
)
def test_a_value_not_known_to_be_of_this_illness_is_left_out_and_named(anyone, resources):
    assessment = assess(anyone, bundle(*CALM, *resources))
    assert "Leukocytes" not in basis(assessment)
    assert not goes_home(assessment)
    assert "Leukocytes (" in assessment["mitigation"] or "Leukocytes is left out" in assessment["mitigation"]


def test_a_value_since_the_pain_began_counts_but_after_a_day_sends_nobody_home(anyone):
    calm = [each for each in CALM if "pain_hours" not in str(each)]
    assessment = assess(anyone, bundle(*calm, leukocytes(6, "2020-06-12T20:00:00Z"), measured("pain_hours", 40, "h")))
    assert "Leukocytes: 6.0" in basis(assessment)
    assert "more than a day old" in assessment["mitigation"]
    assert not goes_home(assessment)


@pytest.mark.parametrize(
    ("newer", "shown"),
    [
        (measured("804-5", 19, "10*9/L", LATER), "Leukocytes: 19.0"),
        ({**leukocytes(19, LATER), "code": coded("http://loinc.org/", "6690-2")}, "Leukocytes: 19.0"),
        *(
            (measured("6690-2", v, unit, LATER), "Leukocytes: 19.0")
            for v, unit in ((19000, "1/uL"), (19, "1/nL"), (19, "10*6/mL"))
        ),
        *((measured(code, 91, "%", LATER), "Neutrophils: 91") for code in ("26511-6", "761-7")),
        (measured("30522-7", 120, "mg/L", LATER), "CRP: 120"),
        (observation(CRP, LATER, valueString="<5 mg/L"), "CRP: under 5 mg/L"),
        (observation(CRP, LATER, valueString="12,5 mg/dl"), "CRP: 125"),
        (measured("8328-7", 38.5, "Cel", LATER), "39.2"),
    ],
)
def test_a_newer_value_counts_however_it_is_usually_written(anyone, newer, shown):
    assert shown in basis(assess(anyone, bundle(*WELL, measured("770-8", 50, "%"), newer)))


@pytest.mark.parametrize("value", [{"dataAbsentReason": {"text": "clotted"}}, {"valueString": "haemolysed"}])
def test_a_newer_value_that_cannot_be_read_blocks_the_older(anyone, value):
    assessment = assess(anyone, bundle(*WELL, observation(CRP, LATER, **value)))
    assert (assessment["status"], "CRP" in basis(assessment), goes_home(assessment)) == ("preliminary", False, False)
    assert "CRP (2020-06-14 15:00) has no value" in assessment["mitigation"]


def test_faults_in_old_values_refuse_nothing(anyone):
    faulty = [
        measured(CRP, 4, "g", OLD),
        observation(CRP, OLD, valueString="45"),
        leukocytes(6, OLD, implicitRules="x"),
    ]
    assessment = assess(anyone, bundle(*WELL, *faulty))
    assert (assessment["status"], goes_home(assessment)) == ("final", True)


INCOMPLETE = {"resourceType": "OperationOutcome", "issue": [{"severity": "warning", "code": "incomplete"}]}


@pytest.mark.parametrize(
    "cut",
    [
        lambda sent: {**sent, "link": [{"relation": "next", "url": "urn:page:2"}]},
        lambda sent: {**sent, "total": len(sent["entry"]) + 1},
        lambda sent: {**sent, "entry": [*sent["entry"], {"resource": INCOMPLETE}]},
        lambda sent: {**sent, "entry": [*sent["entry"], {"response": {"status": "403 Forbidden"}}]},
        lambda sent: bundle({**sent, "total": 99}, patient=None),
    ],
)
def test_a_part_of_a_record_gives_neither_home_nor_an_operation(anyone, cut):
    for resources in (WELL, ILL):
        assessment = assess(anyone, cut(bundle(*resources)))
        assert assessment["status"] == "preliminary"
        assert assessment["mitigation"].startswith("No recommendation: This is only a part")
        assert not goes_home(assessment)


def test_an_alarm_stands_in_a_part_of_a_record(anyone):
    sent = {**bundle(observation("shock", valueBoolean=True)), "total": 9}
    mitigation = assess(anyone, sent)["mitigation"]
    assert "Urgent surgical review" in mitigation
    assert "only a part" in mitigation


def test_nested_bundles_are_read(anyone):
    nested = bundle({**bundle(*WELL, patient=None), "total": len(WELL)})
    assert basis(assess(anyone, nested)) == basis(assess(anyone, bundle(*WELL)))


@pytest.mark.parametrize(
    ("resources", "pregnant"),
    [
        ([pregnancy("77386006")], "yes"),
        ([pregnancy("77386006", "2020-03-01")], "yes"),
        ([condition("72892002", onsetDateTime="2020-02-01")], "yes"),
        ([condition("72892002")], "yes"),
        ([condition("72892002", onsetDateTime="2020-05-01"), pregnancy("60001007", "2020-04-01")], "yes"),
        ([pregnancy("60001007"), pregnancy("77386006", "2020-03-01")], "no"),
        ([pregnancy("60001007", "2020-05-01")], None),
        ([pregnancy("261665006")], None),
        ([pregnancy("77386006", OLD)], None),
        ([condition("72892002", onsetDateTime=OLD)], None),
        ([condition("72892002", "resolved", onsetDateTime="2020-02-01")], None),
        ([pregnancy("77386006", "2020-03-01"), condition("72892002", abatementDateTime="2020-04-01")], None),
    ],
)
def test_only_a_present_pregnancy_is_one(anyone, resources, pregnant):
    assessment = assess(anyone, bundle(*ILL, *resources, patient=WOMAN))
    assert next((word for word in ("yes", "no") if f"Pregnant: {word}" in basis(assessment)), None) == pregnant
    assert is_operated(assessment) == (pregnant == "no")
    assert ("prediction" in assessment) == (pregnant != "yes")


def test_a_test_that_denies_an_active_pregnancy_leaves_a_doubt(anyone):
    sent = bundle(*ILL, condition("72892002", onsetDateTime="2020-02-01"), pregnancy("60001007"), patient=WOMAN)
    advice = assess(anyone, sent)["mitigation"]
    assert advice.startswith("Further work-up: Pregnancy test")
    assert "Pregnant (2020-02-01) is in the record, and a later answer denies it" in advice


@pytest.mark.parametrize(
    ("resources", "operated"),
    [
        ([procedure("80146002")], False),
        ([procedure("6025007")], False),
        ([condition("428251008", "resolved")], False),
        ([procedure("80146002"), observation("appendectomy", valueBoolean=False)], False),
        ([procedure("80146002", "stopped")], False),
        ([procedure("80146002", "not-done")], True),
        ([condition("428251008", verificationStatus=coded("urn:status", "refuted"))], True),
    ],
)
def test_nobody_without_an_appendix_is_advised_an_operation(anyone, resources, operated):
    assert is_operated(assess(anyone, bundle(*ILL, *resources))) == operated


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (bundle(*WELL, patient={**PATIENT, "deceasedBoolean": True}), "has died"),
        (bundle(*WELL, patient={**PATIENT, "deceasedDateTime": "2019"}), "has died"),
        (bundle(*CALM, leukocytes(6, implicitRules="urn:rules")), "Implicit rules"),
        ({**bundle(*WELL), "implicitRules": "urn:rules"}, "Implicit rules"),
    ],
)
def test_what_changes_the_meaning_is_refused(anyone, sent, cause):
    assert cause in assess(anyone, sent, 422)["issue"][0]["diagnostics"]


def test_a_lifetime_record_may_be_larger_than_other_requests(anyone):
    assert goes_home(assess(anyone, bundle(*WELL, {"resourceType": "Binary", "data": "A" * 6_000_000})))


@pytest.mark.parametrize("name", ["appendectomy", "history_of_appendectomy", "old_blood_counts", "past_pregnancies"])
def test_published_lifetime_records_give_only_what_lasts(anyone, shared, name):
    sent = json.loads(gzip.decompress((shared / "fhir" / "synthea" / f"{name}.json.gz").read_bytes()))
    assessment = assess(anyone, sent, at=None)
    assert basis(assessment) == ("Earlier appendectomy: yes" if "appendectomy" in name else "")
    assert assessment["status"] == "final"


def test_us_core_s_pregnancy_status_is_read(anyone, shared):
    status = json.loads((shared / "fhir" / "us-core-pregnancy-status.json").read_bytes())
    sent = bundle(status, patient={**WOMAN, "id": "example"})
    assert basis(assess(anyone, sent, at="2022-11-01T00:00:00Z")) == "Pregnant: yes"
    assert basis(assess(anyone, sent, at="2024-11-01T00:00:00Z")) == ""


def test_a_wrong_method_is_refused_in_the_format_of_its_address(anyone):
    outcome = answer(anyone.get("fhir/risk-assessment"), 405)
    validate(outcome)
    assert outcome["issue"][0]["code"] == "not-supported"
    response = anyone.get("diagnose")
    assert (answer(response, 405)["detail"], response["Allow"]) == ("This address takes only POST.", "POST")


def test_an_array_fails_only_its_own_patient_of_a_batch(anyone):
    patients = [{"findings": {"age": [23], "shock": True}}, {"findings": {"age": 23}}]
    failed, advised = answer(anyone.post("diagnose/batch", {"patients": patients}))["results"]
    assert (list(failed["errors"]), failed["urgent"], "error" in advised) == (["age"], True, False)


@pytest.mark.parametrize(
    ("sent", "share"),
    [
        ([measured("751-8", 4.5, "10*9/L")], "75%"),
        ([measured("26499-4", 4500, "/uL"), measured("770-8", 50, "%", "2020-06-14T08:00:00Z")], "75%"),
        ([measured("751-8", 4.5, "10*9/L"), measured("770-8", 74, "%")], "74%"),
        ([observation("751-8", dataAbsentReason={"text": "not done"}), measured("770-8", 74, "%")], "74%"),
        ([measured("751-8", 4.5, "10*9/L", LATER), measured("770-8", 50, "%")], None),
    ],
)
def test_a_neutrophil_count_is_a_share_of_the_leukocytes_of_its_sample(anyone, sent, share):
    assessment = assess(anyone, bundle(*sent, *WELL))
    shown = dict(each["display"].split(": ") for each in assessment["basis"])
    assert shown.get("Neutrophils") == share
    assert assessment["status"] == ("final" if share else "preliminary")


@pytest.mark.parametrize(("value", "unit"), [(7, "10*9/L"), (70, "%")])
def test_an_impossible_neutrophil_count_is_refused(anyone, value, unit):
    assert "neutrophils" in str(assess(anyone, bundle(*WELL, measured("751-8", value, unit)), 422))


@pytest.mark.parametrize("kind", ["observation", "OBSERVATION", " Observation "])
def test_a_misspelt_resource_type_does_not_hide_the_newest_value(anyone, kind):
    assert "resourceType" in str(assess(anyone, bundle(*WELL, leukocytes(19, LATER, resourceType=kind)), 422))


def test_a_duration_grows_from_the_time_at_which_it_was_noted(anyone):
    def with_pain(hours, noted):
        others = [each for each in WELL if "pain_hours" not in str(each)]
        return assess(anyone, bundle(*others, measured("pain_hours", hours, "h", noted)))

    assert goes_home(with_pain(60, "2020-06-13T22:00:00Z"))
    grown = with_pain(110, "2020-06-13T22:00:00Z")
    assert "130 hours" in basis(grown)
    assert not goes_home(grown)
    assert not goes_home(with_pain(90, "2020-06-13"))
