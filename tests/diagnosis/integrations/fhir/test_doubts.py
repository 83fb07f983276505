"""What may be one of our findings is read, or else is a doubt. It is never passed over."""

from datetime import UTC, datetime

import pytest

from diagnosis.integrations.fhir.entries import Contents
from diagnosis.integrations.fhir.findings import read_case, read_record
from diagnosis.integrations.fhir.illness import Occasion
from diagnosis.integrations.fhir.resources import Bundle
from knowledge.base.formats import read_as_stored
from tests.diagnosis.integrations.fhir.bundles import (
    CRP,
    NOON,
    assess,
    bundle,
    coded,
    leukocytes,
    measured,
    observation,
    quantity,
    suppressed,
)
from tests.diagnosis.integrations.fhir.test_present_illness import (
    ILL,
    LATER,
    OLD,
    SNOMED,
    WELL,
    WOMAN,
    goes_home,
    is_operated,
    pregnancy,
    procedure,
)
from tests.support.released import released_files

NOW = datetime(2020, 6, 14, 18, tzinfo=UTC)
LOINC, ICD = "http://loinc.org", "http://hl7.org/fhir/sid/icd-10-cm"
NOT_PREGNANT = pregnancy("60001007", "2020-06-11T12:00:00Z")
DOUBT = "a grave doubt"


@pytest.fixture
def outcome(shipped):
    """A finding's value, or that it is in doubt, or None."""

    def read(name, *resources):
        case = read_case(shipped, Contents(Bundle.model_validate(bundle(*resources, patient=WOMAN))), Occasion(NOW))
        if any(doubt.grave and shipped.catalogue.finding(name).label in doubt.text for doubt in case.doubts):
            assert name not in case.readings or case.readings[name].value != "no"
            return DOUBT
        assert not case.doubts
        return case.readings[name].value if name in case.readings else None

    return read


def named(text, at=LATER, **elements):
    return {**observation(CRP, at, **elements), "code": {"text": text}}


def stated(kind, code, **elements):
    return {"resourceType": kind, "code": code, **({"status": "completed"} if kind == "Procedure" else {}), **elements}


@pytest.mark.parametrize(
    ("newer", "expected"),
    [
        (observation("80384-1", valueCodeableConcept=coded(LOINC, "LA6576-8")), "yes"),
        (observation("2112-1", valueCodeableConcept=coded(LOINC, "LA6577-6")), "no"),
        (observation("2110-5", valueCodeableConcept={**coded("urn:local", "7"), "text": "POSITIVE"}), "yes"),
        (observation("11449-6", valueString="Not pregnant"), "no"),
        (observation("2106-3", valueString="equivocal"), DOUBT),
        (measured("19080-1", 1250, "m[IU]/mL"), "yes"),
        (measured("21198-7", 12, "[IU]/L"), DOUBT),
        (measured("21198-7", 2, "ng/mL"), DOUBT),
        (observation("21198-7", valueQuantity=quantity(5, "U/L", comparator="<")), "no"),
        (observation("21198-7", valueQuantity=quantity(2, "U/L", comparator=">")), DOUBT),
        (observation("19080-1", valueString="<2 mIU/mL"), "no"),
        (observation("19080-1", valueString="1,250 mIU/mL"), DOUBT),
        (observation("19080-1", valueString="0"), DOUBT),
        (measured("11884-4", 9, "wk"), DOUBT),
        (named("POC βhCG, urine", valueString="pos"), DOUBT),
        (named("Schwangerschaftstest", valueString="negativ"), "no"),
        (named("hCG", "2020-05-20", valueString="positive"), DOUBT),
        (named("hCG", OLD, valueString="positive"), "no"),
        (named("Pregnancy intention in the next year", valueString="yes"), "no"),
        (observation("2106-3", "2020-06-01", valueString="positive"), DOUBT),
        (observation("2106-3", "2020-06-10T12:00:00Z", valueString="positive"), DOUBT),
        *((stated("Condition", coded(ICD, code), recordedDate=NOON), "yes") for code in ("Z33.1", "Z3490", "Z3A.09")),
        (stated("Condition", coded(ICD, "O21.0"), recordedDate="2020-05-01"), DOUBT),
        (stated("Condition", coded(ICD, "Z34.90"), recordedDate=OLD), "no"),
        (stated("Condition", {"text": "Frühschwangerschaft"}), DOUBT),
        (stated("Procedure", {"text": "Pregnancy test"}), "no"),
    ],
)
def test_an_answer_of_three_days_ago_hides_no_pregnancy(outcome, newer, expected):
    assert outcome("pregnant", NOT_PREGNANT, newer) == expected


@pytest.mark.parametrize(
    ("name", "newer", "expected"),
    [
        ("crp", measured("48421-2", 120, "mg/L", LATER), 120),
        ("leukocytes", measured("12227-5", 19, "10*9/L", LATER), 19),
        ("neutrophils", measured("71676-1", 0.9, "1", LATER), 90),
        ("crp", measured("76485-2", 1100, "nmol/L", LATER), DOUBT),
        ("crp", named("C-Reactive Protein, quant."), DOUBT),
        ("crp", named("CRP", None, valueString="120 mg/L"), DOUBT),
        ("crp", named("CRP", "14.6.2020"), DOUBT),
        ("crp", named("CRP", NOON, valueString="120 mg/L"), DOUBT),
        ("crp", {**named(""), "code": coded("urn:local", "POC_CRP2")}, DOUBT),
        ("crp", {**named(""), "code": {"coding": [{"code": CRP}]}}, DOUBT),
        ("crp", {**named("CRP"), "resourceType": "DiagnosticReport"}, DOUBT),
        ("crp", named("Panel", component=[{"code": {"text": "hsCRP"}}]), DOUBT),
        ("crp", named("CRP", component=[{"code": {"text": "Result"}}]), DOUBT),
        ("crp", named("CRP", hasMember=[{"reference": "#r"}], contained=[named("Result", id="r")]), DOUBT),
        ("crp", named("CRP", hasMember=[{"reference": "#r"}], contained=[measured(CRP, 9, "mg/L", LATER, id="r")]), 9),
        ("crp", named("CRP", "2020-06-14T08:00:00Z", valueString="120 mg/L"), 3),
        ("crp", named("CRP", NOON, valueString="0.3 mg/dL"), 3),
        ("crp", named("CRP", status="entered-in-error"), 3),
        ("crp", measured(CRP, 1, "mg/L", None), DOUBT),
        ("leukocytes", named("White blood cell count"), DOUBT),
        ("leukocytes", named("Leukocytes corrected for nucleated erythrocytes"), DOUBT),
        ("leukocytes", named("Lymphocytes/100 leukocytes in Blood"), 6),
        ("leukocytes", named("Leukocyte esterase"), 6),
        ("leukocytes", named("White blood cells, urine"), 6),
        ("leukocytes", named("WBC", valueQuantity={"value": 3, "unit": "/HPF"}), 6),
        ("leukocytes", named("WBC", specimen={"display": "Urine, clean catch"}), 6),
        ("neutrophils", named("Neutrophils, absolute", NOON, valueQuantity=quantity(3, "10*9/L")), 50),
        ("temperature", named("Körpertemperatur"), DOUBT),
        ("temperature", named("Troponin T"), None),
        ("temperature", named("T", valueString="39 °C"), DOUBT),
        ("pulse", named("HR", valueString="130"), DOUBT),
        ("systolic", named("BP", valueString="80/40"), DOUBT),
        ("systolic", observation("85354-9", LATER, valueString="80/40"), DOUBT),
        ("crp", named("C.R.P.", valueString="120"), DOUBT),
        ("crp", named("CRP", valueString="negative"), DOUBT),
        ("crp", named("Comment", valueString="Phoned to the ward: CRP 120 mg/L"), DOUBT),
        ("leukocytes", named("Blood count", valueString="WBC: 19.2, Hb: 13"), DOUBT),
        ("leukocytes", named("WBC", valueString="clotted"), DOUBT),
        ("leukocytes", named("WBC", valueString="19.2, haemolysed by pleural fluid?"), DOUBT),
        ("neutrophils", named("GRAN%", valueString="91"), DOUBT),
    ],
)
def test_no_older_result_stands_in_for_one_that_may_be_newer(outcome, name, newer, expected):
    assert outcome(name, leukocytes(6), measured(CRP, 3, "mg/L"), measured("770-8", 50, "%"), newer) == expected


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        ([measured("769-0", 70, "%"), measured("764-1", 18, "%")], 88),
        ([measured("26505-8", 70, "%"), measured("26508-2", 0, "%")], 70),
        ([measured("30451-9", 7, "10*9/L"), measured("26507-4", 1, "10*9/L")], 80),
        ([measured("769-0", 70, "%"), measured("770-8", 85, "%")], 85),
        ([measured("32200-8", 70, "%")], DOUBT),
        ([measured("769-0", 70, "%"), measured("764-1", 18, "%", LATER)], DOUBT),
        ([measured("769-0", 70, "%"), measured("764-1", 0.1, "1")], DOUBT),
        ([measured("769-0", 70, "%", OLD)], None),
    ],
)
def test_segmented_neutrophils_count_only_with_the_bands_of_their_sample(outcome, sent, expected):
    assert outcome("neutrophils", leukocytes(10), *sent) == expected


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        *(
            (stated("Procedure", coded(*code)), "yes")
            for code in [
                ("http://www.ama-assn.org/go/cpt", "44950"),
                ("urn:oid:2.16.840.1.113883.6.12", "44970"),
                ("http://www.cms.gov/Medicare/Coding/ICD10", "0DTJ4ZZ"),
                ("http://fhir.de/CodeSystem/bfarm/ops", "5-470.11"),
                (SNOMED, "174041007"),
            ]
        ),
        (stated("Procedure", coded("urn:local", "44970")), DOUBT),
        (stated("Procedure", {"text": "Lap. appendicectomy"}, performedDateTime="as a child"), DOUBT),
        (stated("Procedure", {"text": "Removal of the appendix"}), DOUBT),
        (stated("Procedure", {"text": "Laparoscopy"}, note=[{"text": "with appendectomy"}]), DOUBT),
        (stated("Condition", {"text": "Z.n. Appendektomie"}), DOUBT),
        (stated("Condition", coded(ICD, "Z90.49")), DOUBT),
        (stated("Condition", {"text": "Z.n. AE"}), DOUBT),
        (stated("Procedure", {"text": "Appendix-OP"}), DOUBT),
        (stated("Procedure", coded("http://fhir.de/CodeSystem/bfarm/ops", "5-455.41")), DOUBT),
        (named("Past surgery", OLD, valueCodeableConcept=coded(SNOMED, "80146002")), DOUBT),
        (stated("Procedure", {"text": "Appendectomy"}, status="not-done"), None),
        (stated("Condition", {"text": "Appendicitis"}, note=[{"text": "Consider appendectomy"}]), None),
        (stated("Procedure", coded("http://www.ama-assn.org/go/cpt", "47562")), None),
    ],
)
def test_an_appendectomy_is_found_however_it_is_written(outcome, sent, expected):
    assert outcome("appendectomy", sent) == expected


ORDINARY = {
    **dict.fromkeys(("T4", "24 hr urine volume", "Lymphocytes % of WBC", "Neutrophil/lymphocyte ratio"), "12"),
    **dict.fromkeys(("Diastolic blood pressure", "RV systolic pressure", "Gestational age at birth"), "39"),
    **dict.fromkeys(("U-Leukozyten", "Immature granulocytes", "Oxygen saturation by Pulse oximetry"), "99"),
    "pCO2 adjusted to patient's actual temperature": "40",
    "White blood cells": "0-2 /hpf",
    "Leukocytes": "Negative",
    "Urinalysis": "WBC 3, RBC 0",
    "WBC morphology": "normal",
    "Pulse rhythm": "regular",
    "Pedal pulse": "2+",
    "Temperature route": "oral",
    "BP location": "left arm",
    "Chest film": "Bands of atelectasis. Nodule of 5 mm.",
    "Contraception": "to prevent pregnancy",
    "Fever": "no",
    "Yellow fever IgG": "12",
    "Pregnancy test": "negative",
    "Triage note": "No fever for 2 days, denies pregnancy, no appendectomy. Troponin T 14. Urine: WBC 3, RBC 0",
}


def test_an_ordinary_record_raises_no_doubt(outcome):
    pressures = [{"code": coded(LOINC, c), "valueQuantity": quantity(110, "mm[Hg]")} for c in ("8480-6", "8462-4")]
    others = [named(name, valueString=value) for name, value in ORDINARY.items()]
    others += [observation("85354-9", component=pressures), stated("Condition", {"text": "History of gestational DM"})]
    assert outcome("leukocytes", leukocytes(6), *others) == 6


def visit(at=LATER, **elements):
    return {"resourceType": "Encounter", "status": "in-progress", "period": {"start": at}, **elements}


def places_for(text, at=LATER):
    """One resource for each element in which record systems keep free text."""
    return [
        named("Triage note", at, valueString=f"{'Seen at the desk. ' * 40}{text}"),
        named("Complaint", at, valueCodeableConcept={"text": text}),
        visit(at, reasonCode=[{"text": text}]),
        visit(at, reasonCode=[{"text": text, "coding": None}], type=None),
        visit(at, reasonReference=[{"reference": "Condition/9", "display": text}]),
        visit(at, diagnosis=[{"condition": {"display": text}}]),
        stated("Condition", {"text": "Abdominal pain"}, note=[{"text": text}], recordedDate=at),
        stated("Procedure", {"text": "Ultrasound"}, reasonCode=[{"text": text}], performedDateTime=at),
        stated("DiagnosticReport", {"text": "Ultrasound"}, conclusion=text, effectiveDateTime=at),
        stated("Flag", {"text": text}, status="active", period={"start": at}),
    ]


@pytest.mark.parametrize(
    ("name", "text", "if_old"),
    [
        ("pregnant", "Abdominal pain, 9 weeks pregnant", "no"),
        ("appendectomy", "Schmerzen, Z.n. AE", DOUBT),
        ("temperature", "Fever: 39 °C", 36.8),
        ("temperature", "Fieber bis 39,5", 36.8),
        ("temperature", "102.6°F at home", 36.8),
        ("pulse", "Vitals: HR 130", None),
        ("leukocytes", "WBC (19.2), urine clear", 6),
        ("crp", "Urine dip neg. CRP120", None),
    ],
)
def test_a_finding_in_free_text_is_a_doubt_wherever_it_stands(outcome, name, text, if_old):
    reassuring = [NOT_PREGNANT, leukocytes(6), measured("8310-5", 36.8, "Cel")]
    assert {outcome(name, *reassuring, place) for place in places_for(text)} == {DOUBT}
    assert {outcome(name, *reassuring, place) for place in places_for(text, OLD)} == {if_old}


def test_a_fever_is_a_doubt_under_any_name(outcome):
    assert outcome("temperature", named("Fever", valueBoolean=True)) == DOUBT
    assert outcome("temperature", named("Tympanic", valueQuantity=quantity(39, "Cel"))) == DOUBT
    assert outcome("temperature", named("Fever", valueBoolean=False), named("Room", valueString="21 °C")) is None


def test_a_prenatal_visit_is_a_doubt_until_the_pregnancy_has_ended(outcome):
    prenatal = visit("2020-02-01", reasonCode=[coded(SNOMED, "72892002")])
    delivered = stated("Condition", coded(SNOMED, "72892002"), abatementDateTime="2020-05-01")
    assert outcome("pregnant", NOT_PREGNANT, prenatal) == DOUBT
    assert outcome("pregnant", NOT_PREGNANT, prenatal, delivered) == "no"
    assert outcome("pregnant", NOT_PREGNANT, {**prenatal, "status": "entered-in-error"}) == "no"


def test_the_physician_s_no_settles_an_appendectomy_that_is_named_in_passing(outcome):
    denied = observation("appendectomy", valueBoolean=False)
    assert outcome("appendectomy", denied, visit(reasonCode=[{"text": "For appendectomy"}])) == "no"
    assert outcome("appendectomy", denied, stated("Procedure", {"text": "Appendectomy"})) == DOUBT


def test_a_transplant_withholds_home_until_the_physician_has_judged_it(anyone):
    transplant = stated("Condition", coded(ICD, "Z94.0"))
    unasked = [each for each in WELL if "immunosuppressed" not in str(each)]
    assert goes_home(assess(anyone, bundle(*unasked)))
    assert not goes_home(assess(anyone, bundle(*unasked, transplant)))
    assert goes_home(assess(anyone, bundle(*unasked, transplant, observation("immunosuppressed", valueBoolean=False))))
    assert is_operated(assess(anyone, bundle(*ILL, transplant)))


@pytest.mark.parametrize(
    ("kind", "code", "expected"),
    [
        *(("Procedure", code, "yes") for code in ("47.01", "4719")),
        *(("Condition", code, None) for code in ("470", "471.9", "4719")),
    ],
)
def test_a_nasal_polyp_is_no_appendectomy_although_icd_9_has_the_same_digits(outcome, kind, code, expected):
    assert outcome("appendectomy", stated(kind, coded("http://hl7.org/fhir/sid/icd-9-cm", code))) == expected


def test_free_text_beyond_the_limit_is_a_doubt(shipped, monkeypatch):
    monkeypatch.setattr("diagnosis.integrations.fhir.vocabulary.MAX_LOOK_UPS", 20)
    contents = Contents(Bundle.model_validate(bundle(places_for("WBC 19")[0])))
    [doubt] = read_record(shipped.catalogue, contents, Occasion(NOW)).doubts
    assert (doubt.grave, "more free text" in doubt.text) == (True, True)


def test_a_result_dated_hours_ahead_overrides_nothing(shipped):
    sent = bundle(
        leukocytes(19), leukocytes(6, "2020-06-15T14:00:00Z"), measured(CRP, 9, "mg/L", "2020-06-14T18:02:00Z")
    )
    case = read_case(shipped, Contents(Bundle.model_validate(sent)), Occasion(NOW))
    assert (case.readings["leukocytes"].value, case.readings["crp"].value) == (19, 9)
    assert [(doubt.grave, "in the future" in doubt.text) for doubt in case.doubts] == [(True, True)]


@pytest.mark.parametrize(
    ("name", "code", "value", "unit", "expected"),
    [
        ("temperature", "8310-5", 38, "degC", 38),
        ("temperature", "8310-5", 100.4, "DegF", 38),
        ("temperature", "8310-5", 38, "degrees C", 38),
        ("leukocytes", "6690-2", 16.2, "x10(3)/mcL", 16.2),
        ("leukocytes", "6690-2", 16.2, "THOUS/MCL", 16.2),
    ],
)
def test_a_unit_needs_no_ucum_code(outcome, name, code, value, unit, expected):
    assert outcome(name, observation(code, valueQuantity={"value": value, "unit": unit})) == expected


def test_a_gap_is_a_doubt_only_if_it_could_hide_something_open(outcome):
    def refused(url):
        return {"request": {"url": url}, "response": {"status": "403"}, "resource": None}

    first_page = {"resourceType": "Bundle", "total": 9, "link": [{"relation": "self", "url": "urn:a/Procedure?p=1"}]}
    assert outcome("appendectomy", refused("Procedure?patient=p")) == outcome("appendectomy", first_page) == DOUBT
    assert outcome("pregnant", refused("Condition?patient=p")) == DOUBT
    assert outcome("appendectomy", first_page, procedure("80146002")) == "yes"
    assert outcome("crp", refused("Immunization?patient=p"), suppressed("Dental findings are not released")) is None


def test_a_doubt_withholds_home_and_an_operation_and_says_why(anyone):
    for doubtful in (named("CRP, bedside", valueString="120 mg/L"), suppressed("")):
        for resources in (WELL, ILL):
            assessment = assess(anyone, bundle(*resources, doubtful))
            assert (assessment["status"], goes_home(assessment), is_operated(assessment)) == (
                "preliminary",
                False,
                False,
            )
            assert any(text in assessment["mitigation"] for text in ("“CRP, bedside: 120 mg/L”", "withholds some"))
    assert is_operated(assess(anyone, bundle(*ILL, suppressed("Dental findings are not released to this app."))))


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_knowledge_of_an_earlier_release_reads_today_s_codes_and_names(release):
    old = read_as_stored(released_files(release))
    sent = bundle(
        measured("48421-2", 120, "mg/L"),
        measured("19080-1", 900, "[IU]/L"),
        stated("Procedure", coded("http://www.ama-assn.org/go/cpt", "44950")),
        named("WBC"),
        measured("769-0", 70, "%"),
        observation("8310-5", valueQuantity={"value": 38, "unit": "degC"}),
        patient=WOMAN,
    )
    selection = read_record(old.catalogue, Contents(Bundle.model_validate(sent)), Occasion(NOW))
    values = {name: each.reading.value for name, each in selection.used.items()}
    assert values == {"crp": 120, "pregnant": "yes", "appendectomy": "yes", "temperature": 38}
    assert [doubt.text.split(" (")[0] for doubt in selection.doubts] == ["Leukocytes", "Neutrophils"]


def test_an_object_full_of_keys_is_refused_before_it_is_validated(anyone):
    crowded = {"resourceType": "Basic", **{f"key{number}": 0 for number in range(10_000)}}
    assert "at most 10000 elements" in str(assess(anyone, bundle(crowded), 422))
