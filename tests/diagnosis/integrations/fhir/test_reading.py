"""What a Bundle is taken to say."""

import re
from datetime import UTC, datetime
from itertools import permutations

import pytest

from diagnosis.api.problems import Problem
from diagnosis.integrations.fhir.entries import Contents
from diagnosis.integrations.fhir.findings import read_case
from diagnosis.integrations.fhir.illness import Occasion
from diagnosis.integrations.fhir.resources import Bundle
from tests.diagnosis.integrations.fhir.bundles import (
    CRP,
    LEUKOCYTES,
    NEUTROPHILS,
    NOON,
    PATIENT,
    TEMPERATURE,
    bundle,
    coded,
    leukocytes,
    measured,
    observation,
    quantity,
)

NOW = datetime(2020, 6, 14, 18, tzinfo=UTC)


@pytest.fixture
def case(shipped):
    return lambda *resources, **options: read_case(
        shipped, Contents(Bundle.model_validate(bundle(*resources, **options))), Occasion(NOW)
    )


@pytest.fixture
def read(case):
    return lambda *resources, **options: {
        name: reading.value for name, reading in case(*resources, **options).readings.items()
    }


@pytest.fixture
def refusal(case):
    def refuse(*resources, **options):
        with pytest.raises(Problem) as raised:
            case(*resources, **options)
        return str(raised.value.errors)

    return refuse


@pytest.mark.parametrize(
    ("code", "value", "unit", "expected"),
    [
        (TEMPERATURE, 38.2, "Cel", {"temperature": 38.2}),
        (TEMPERATURE, 100.4, "[degF]", {"temperature": 38.0}),
        ("8332-9", 38.2, "Cel", {"temperature": 38.2, "thermometer": "rectal"}),
        ("8333-7", 38.2, "Cel", {"temperature": 38.2, "thermometer": "ear"}),
        ("8331-1", 38.2, "Cel", {"temperature": 38.2, "thermometer": "oral"}),
        *((LEUKOCYTES, 13.125, unit, {"leukocytes": 13.125}) for unit in ("10*9/L", "10*3/uL", "10*3/mm3", "/nL")),
        *(("26464-8", 13125, unit, {"leukocytes": 13.125}) for unit in ("/uL", "/mm3", "{cells}/uL", "10*6/L")),
        (LEUKOCYTES, 150, "10^9/L", {"leukocytes": 150}),
        (NEUTROPHILS, 82, "%", {"neutrophils": 82}),
        (NEUTROPHILS, 0.82, "1", {"neutrophils": 82}),
        (CRP, 4.5, "mg/L", {"crp": 4.5}),
        (CRP, 4.5, "mg/dL", {"crp": 45}),
        # It was noted eight hours before the assessment.
        ("pain_hours", 2, "d", {"pain_hours": 48 + 8}),
        ("pain_hours", 1, "wk", {"pain_hours": 168 + 8}),
    ],
)
def test_each_code_is_read_in_its_units(read, code, value, unit, expected):
    assert read(measured(code, value, unit)) == {"age": 23, "sex": "male", **expected}


@pytest.mark.parametrize(
    ("code", "value", "expected"),
    [
        ("rebound", {"valueBoolean": False}, "no"),
        ("rebound", {"valueCodeableConcept": coded("http://terminology.hl7.org/CodeSystem/v2-0136", "N")}, "no"),
        ("guarding", {"valueCodeableConcept": coded("urn:lexmed:option", "local")}, "local"),
        ("guarding", {"valueCodeableConcept": {"text": "diffuse"}}, "general"),
        ("bowel_sounds", {"valueString": "weak"}, "weak"),
        ("sex", {"valueString": "female"}, "female"),
    ],
)
def test_signs_are_read_by_our_own_codes(read, code, value, expected):
    assert read(observation(code, **value))[code] == expected


@pytest.mark.parametrize(
    ("code", "value", "cause"),
    [
        (CRP, {"valueQuantity": {"value": 4.5}}, "unit is missing"),
        (LEUKOCYTES, {"valueQuantity": quantity(13, "{cells}")}, "unit is missing"),
        (CRP, {"valueQuantity": quantity(4.5, "nmol/L")}, "not a unit"),
        (NEUTROPHILS, {"valueQuantity": quantity(8.2, "10*9/L")}, "not a unit"),
        (CRP, {"valueQuantity": quantity(4.5, "mg/L", unit="mg/dl")}, "contradicts"),
        (LEUKOCYTES, {"valueQuantity": quantity(13000, "10*9/L")}, "out of range"),
        (TEMPERATURE, {"valueQuantity": quantity(100.4, "Cel")}, "out of range"),
        (TEMPERATURE, {"valueQuantity": quantity(38, "[degF]")}, "38.0 °F"),
        (CRP, {"valueQuantity": quantity(True, "mg/L")}, "valueQuantity.value"),
        (CRP, {"valueQuantity": quantity(5, "mg/L", comparator="~")}, "comparator"),
        (CRP, {"valueString": "45"}, "valueQuantity"),
        (CRP, {"valueRange": {"low": quantity(5, "mg/L")}}, "valueRange"),
        ("rebound", {"valueBoolean": True, "valueString": "no"}, "only one value"),
        ("guarding", {"valueBoolean": True}, "not understood"),
        ("rebound", {"valueCodeableConcept": coded("urn:other", "1")}, "urn:lexmed:option"),
        ("rebound", {"valueBoolean": True, "resourceType": None}, "resourceType"),
        ("rebund", {"valueBoolean": True}, "rebound"),
        ("rebound", {"valueBoolean": True, "status": "canceled"}, "status"),
        ("rebound", {"valueBoolean": True, "status": None}, "status"),
        ("rebound", {"valueBoolean": True, "modifierExtension": [{"url": "urn:negated"}]}, "modifier"),
        ("rebound", {"valueBoolean": True, "at": "2020-06-14T12:00:00"}, "needs its zone"),
        ("rebound", {"valueBoolean": True, "at": "2020-02-30"}, "not a FHIR date"),
        ("rebound", {"valueBoolean": True, "at": "2021-06-14"}, "future"),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused_at_its_place(refusal, code, value, cause):
    message = refusal(observation(code, **value))
    assert "entry[1].resource" in message
    assert cause in message


def test_codes_of_two_findings_on_one_observation_are_refused(refusal):
    both = leukocytes(13)
    both["code"]["coding"].append({"system": "http://loinc.org", "code": CRP})
    assert "crp, leukocytes" in refusal(both)


@pytest.mark.parametrize("comparator", ["<", "<=", ">=", ">"])
def test_a_comparator_is_kept(case, comparator):
    sent = observation(CRP, valueQuantity=quantity(0.5, "mg/dL", comparator=comparator))
    assert case(sent).readings["crp"].canonical == f"{comparator}5 mg/L"


@pytest.mark.parametrize("site", [{"bodySite": {"coding": [{"display": "Axilla"}]}}, {"method": {"text": "Axillary"}}])
def test_an_axillary_temperature_is_corrected_as_in_the_form(case, site):
    assert case(measured(TEMPERATURE, 37.5, "Cel", **site)).readings["temperature"].correction == 0.7


def test_the_site_is_that_of_the_temperature_which_is_used(read):
    found = read(measured("8332-9", 37, "Cel", "2020-06-14T08:00:00Z"), measured(TEMPERATURE, 38, "Cel"))
    assert (found["temperature"], found.get("thermometer")) == (38, None)


def test_the_latest_counts_in_any_order_and_time_zone(read):
    resources = [
        leukocytes(9, "2020-06-14T20:00:00+11:00"),
        leukocytes(13, "2020-06-14T06:00:00-05:00"),
        leukocytes(7, "2020-06-13"),
        leukocytes(8, None, effectivePeriod={"start": "2020-06-14T07:00:00Z", "end": "2020-06-14T08:00:00Z"}),
    ]
    assert {read(*order)["leukocytes"] for order in permutations(resources)} == {13}


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"status": "entered-in-error"}, "entered in error"),
        ({"status": "cancelled"}, "cancelled"),
        ({"resourceType": "Goal"}, "kind of resource"),
        ({"focus": [{"reference": "Patient/child"}]}, "focus"),
        ({"code": coded("urn:oid:2.16.840.1.113883.5.104", LEUKOCYTES), "status": 7}, "no code"),
    ],
)
def test_a_later_observation_that_does_not_count_is_passed_over_and_named(case, changes, reason):
    found = case(leukocytes(13), {**leukocytes(4, "2020-06-14T15:00:00Z"), **changes})
    assert found.readings["leukocytes"].value == 13
    assert re.search(rf"Not used \(.*{reason}.*entry\[2\]", "\n".join(found.notes))


def test_an_unreadable_latest_value_is_not_replaced_by_an_older_one(read, refusal):
    early = "2020-06-14T06:00:00Z"
    assert "not a unit" in refusal(leukocytes(6, early), measured(LEUKOCYTES, 19, "mmol/L"))
    assert read(measured(LEUKOCYTES, 6, "mmol/L", early), leukocytes(19))["leukocytes"] == 19


@pytest.mark.parametrize("other_time", ["2020-06-14T10:00:00Z", "2020-06-14"])
def test_values_whose_order_is_open_must_agree(read, refusal, other_time):
    assert "which is later" in refusal(leukocytes(13), leukocytes(6, other_time))
    assert read(leukocytes(13), measured("26464-8", 13000, "/uL", other_time))["leukocytes"] == 13


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ({"status": "preliminary"}, {"status": "final"}),
        ({"status": "final"}, {"status": "corrected"}),
        ({"issued": "2020-06-14T11:00:00Z"}, {"issued": "2020-06-14T12:00:00Z"}),
    ],
)
def test_of_one_sample_the_later_report_counts(read, refusal, earlier, later):
    for order in permutations([leukocytes(6, **earlier), leukocytes(13, **later)]):
        assert read(*order)["leukocytes"] == 13
    assert "which is later" in refusal(leukocytes(6, "2020-06-14", **earlier), leukocytes(13, "2020-06-14", **later))


def test_components_and_contained_results_are_read_with_their_report_s_time_and_status(read):
    component = {"code": coded("http://loinc.org", TEMPERATURE), "valueQuantity": quantity(38.2, "Cel")}
    report = {
        "resourceType": "DiagnosticReport",
        "effectiveDateTime": NOON,
        "contained": [leukocytes(13, None, id="w", subject=None)],
        "result": [{"reference": "#w"}],
    }
    others = [observation("85353-1", component=[component]), leukocytes(6, "2020-06-13")]
    assert read(report, *others) == {"age": 23, "sex": "male", "temperature": 38.2, "leukocytes": 13}
    assert read({**report, "status": "entered-in-error"}, *others)["leukocytes"] == 6


def test_panels_that_list_each_other_do_no_harm(read):
    one = leukocytes(13, id="a", hasMember=[{"reference": "Observation/b"}])
    assert read(one, observation("58410-2", id="b", hasMember=[{"reference": "Observation/a"}]))["leukocytes"] == 13


HERE = {"fullUrl": "https://a.example/fhir/Patient/p", "resource": {**PATIENT, "identifier": [{"value": "4711"}]}}
UUID = "urn:uuid:04121321-4af5-424c-a0e1-ed3aab1c349d"


@pytest.mark.parametrize(
    ("patient", "subject"),
    [
        (HERE, {"reference": "Patient/p/_history/2"}),
        (HERE, {"reference": "https://a.example/fhir/Patient/p"}),
        (HERE, {"identifier": {"value": "4711"}}),
        (HERE, None),
        ({"fullUrl": UUID, "resource": PATIENT}, {"reference": UUID}),
    ],
)
def test_the_patient_may_be_referred_to_in_any_of_fhir_s_ways(read, patient, subject):
    assert read(leukocytes(13, subject=subject), patient=patient)["leukocytes"] == 13


@pytest.mark.parametrize(
    "sent",
    [
        leukocytes(13, subject={"reference": "Patient/pp"}),
        leukocytes(13, subject={"reference": "Group/p"}),
        leukocytes(13, subject={"reference": "https://b.example/fhir/Patient/p"}),
        {"fullUrl": "https://b.example/fhir/Observation/1", "resource": leukocytes(13)},
        leukocytes(13, subject={"identifier": {"value": "4712"}}),
        leukocytes(13, subject={"display": "Someone"}),
        leukocytes(13, subject={"reference": "#p"}, contained=[PATIENT]),
        {
            "resourceType": "DiagnosticReport",
            "subject": {"reference": "Patient/q"},
            "contained": [leukocytes(13, id="w", subject=None)],
            "result": [{"reference": "#w"}],
        },
    ],
)
def test_an_observation_about_someone_else_is_refused(refusal, sent):
    assert "not about the Bundle's Patient" in refusal(sent, patient=HERE)


def test_a_bundle_has_exactly_one_patient(read, refusal):
    assert "no Patient" in refusal(leukocytes(13), patient=None)
    assert "more than one Patient" in refusal({**PATIENT, "id": "q"}, leukocytes(13))
    assert read(PATIENT, leukocytes(13))["leukocytes"] == 13


@pytest.mark.parametrize("gender", ["other", "unknown"])
def test_a_gender_that_tells_no_sex_leaves_it_not_examined(read, gender):
    assert read(patient={**PATIENT, "gender": gender}) == {"age": 23}


@pytest.mark.parametrize(
    ("born", "at", "age"),
    [
        ("2014-06-14", NOON, 6),
        ("2014-06-15", NOON, 5),
        ("2000-01-01", "2010-05-05", 20),
        ("2014-05", NOON, 6),
        ("1992", NOON, 27),  # or 28, in the same band
        ("2014-06", NOON, None),  # 5 or 6, across a band's edge
        ("1955", NOON, None),  # 64 or 65: one band, but a guard tells them apart
        ("1990-06-01", "2019", 30),
    ],
)
def test_the_age_is_that_at_the_assessment_and_never_a_guess_that_matters(read, born, at, age):
    assert read(leukocytes(13, at), patient={**PATIENT, "birthDate": born}).get("age") == age


@pytest.mark.parametrize(
    ("born", "cause"), [("2020-06-15", "before the patient's birth"), ("1880-01-01", "range"), ("20.1.97", "FHIR date")]
)
def test_an_impossible_birth_date_is_refused(refusal, born, cause):
    assert cause in refusal(leukocytes(13), patient={**PATIENT, "birthDate": born})


def test_a_stated_age_settles_a_partial_birth_date_but_may_not_contradict_it(read, refusal):
    patient = {**PATIENT, "birthDate": "2014"}
    assert [read(measured("age", age, "a"), patient=patient)["age"] for age in (5, 6)] == [5, 6]
    assert "birth date makes it" in refusal(measured("age", 7, "a"), patient=patient)
