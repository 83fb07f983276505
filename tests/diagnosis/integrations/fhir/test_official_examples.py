"""HL7's own examples and definitions, from the npm package hl7.fhir.r4.examples."""

import json
import os
from functools import cache
from pathlib import Path

import pytest

from diagnosis.api import limits
from diagnosis.integrations.fhir import codes
from tests.conftest import OUTSIDE_DATA
from tests.diagnosis.api.calling import answer
from tests.diagnosis.integrations.fhir.bundles import assess, bundle, leukocytes, notes, percentages

FOLDER = os.environ.get("LEXMED_FHIR_EXAMPLES", "")
pytestmark = pytest.mark.skipif(
    not FOLDER, reason=f"{OUTSIDE_DATA}: set LEXMED_FHIR_EXAMPLES to the unpacked npm package hl7.fhir.r4.examples"
)
PRIMITIVES = {"decimal": (int, float), "boolean": bool}


@cache
def example(name):
    return json.loads((Path(FOLDER) / f"{name}.json").read_bytes())


def examples(kind):
    files = [path for path in sorted(Path(FOLDER).glob(f"{kind}-*.json")) if path.stat().st_size < limits.MAX_BYTES / 2]
    assert files
    return [example(path.stem) for path in files]


def check_structure(value, kind, path=None):
    """Names, cardinalities and types as the official StructureDefinition has them."""
    path, rest = path or kind, {name: part for name, part in value.items() if name != "resourceType"}
    for element in example(f"StructureDefinition-{kind}")["snapshot"]["element"]:
        parent, _, name = element["path"].rpartition(".")
        if parent != path:
            continue
        forms = {name.replace("[x]", t["code"][0].upper() + t["code"][1:]): t["code"] for t in element["type"]}
        present = [form for form in forms if form in rest]
        assert element["min"] <= len(present) <= 1, element["path"]
        for form in present:
            part, code = rest.pop(form), forms[form]
            assert isinstance(part, list) == (element["max"] == "*"), element["path"]
            assert part not in ("", [], {}), element["path"]
            for each in part if isinstance(part, list) else [part]:
                if code == "BackboneElement":
                    check_structure(each, kind, element["path"])
                elif code[0].isupper():
                    check_structure(each, code)
                else:
                    assert isinstance(each, PRIMITIVES.get(code, str)), element["path"]
    assert not rest, path


def with_patient(name, patient):
    return bundle(*example(f"Bundle-{name}")["entry"], patient=example(f"Patient-{patient}"))


@pytest.mark.parametrize(
    ("sent", "findings", "time"),
    [
        (lambda: with_patient("101", "pat2"), {"leukocytes": 4.6, "neutrophils": 20}, "2011-03-04T08:30:00+11:00"),
        (lambda: with_patient("ghp", "pat2"), {"leukocytes": 4.6, "neutrophils": 20}, "2015-08-16T06:40:17+00:00"),
        (
            lambda: with_patient("report", "genetics-example1"),
            {"leukocytes": 31.9, "sex": "female", "age": 41},
            "2015-01-02T13:20:10+01:00",
        ),
        (
            lambda: bundle(example("Observation-body-temperature"), patient=example("Patient-example")),
            {"temperature": 36.5, "sex": "male", "age": 24},
            "1999-07-02T12:00:00+00:00",
        ),
    ],
    ids=["blood count", "nested panels", "unit without a code", "temperature"],
)
def test_an_example_gives_the_advice_for_the_values_in_it(anyone, sent, findings, time):
    assessment = assess(anyone, sent(), at=time)
    advice = answer(anyone.post("diagnose", {"findings": findings}))
    assert advice["note"] in notes(assessment)
    assert percentages(assessment) == pytest.approx({n: 100 * p for n, p in advice["probabilities"].items()}, abs=0.005)
    assert assessment["prediction"][0]["whenPeriod"]["start"] == time
    check_structure(assessment, "RiskAssessment")


def test_the_fever_that_was_entered_in_error_is_ignored(anyone):
    fever, patient = example("Observation-f202"), example("Patient-f201")
    assert "basis" not in assess(anyone, bundle(fever, patient=patient), at=fever["issued"])
    [used] = assess(anyone, bundle({**fever, "status": "final"}, patient=patient), at=fever["issued"])["basis"]
    assert used == {"reference": "Observation/f202", "display": "Temperature: 39.0 °C, counted as 39.5 °C"}


def test_another_patient_s_report_is_refused(anyone):
    outcome = assess(anyone, with_patient("report", "example"), 422)
    assert outcome["issue"][0]["expression"] == ["Bundle.entry[1].resource.subject"]
    check_structure(outcome, "OperationOutcome")


def test_among_all_example_observations_only_the_vital_signs_are_used(anyone):
    sent = bundle(*examples("Observation"), patient=example("Patient-example"))
    assessment = assess(anyone, sent, at="1999-07-02T12:00:00Z")
    assert [used["reference"] for used in assessment["basis"]] == [
        "Observation/body-temperature",
        "Observation/heart-rate",
    ]


def test_every_example_patient_is_understood(anyone):
    for patient in examples("Patient"):
        sent = bundle(leukocytes(13, subject=None), patient=patient)
        if patient.get("deceasedBoolean") or "deceasedDateTime" in patient:
            assert "has died" in assess(anyone, sent, 422)["issue"][0]["diagnostics"]
            continue
        assessment = assess(anyone, sent)
        assert ("Age: " in notes(assessment)) == ("birthDate" in patient)
        check_structure(assessment, "RiskAssessment")


def test_every_example_bundle_is_assessed_or_refused_for_its_number_of_patients(anyone):
    for sent in examples("Bundle"):
        response = anyone.post("fhir/risk-assessment", sent)
        resource = json.loads(response.content)
        check_structure(resource, resource["resourceType"])
        if response.status_code != 200:
            assert "Patient" in resource["issue"][0]["diagnostics"], sent["id"]


def test_the_codes_for_yes_and_no_are_hl7_s():
    system = example("CodeSystem-v2-0136")
    official = {(system["url"], concept["code"]): concept["display"].lower() for concept in system["concept"]}
    assert official.items() <= codes.ANSWERS.items()


def test_the_oral_temperature_is_read_by_its_own_code(anyone):
    fever = example("Observation-f202")
    oral = [coding for coding in fever["code"]["coding"] if coding["display"] == "Oral temperature"]
    sent = bundle({**fever, "status": "final", "code": {"coding": oral}}, patient=example("Patient-f201"))
    assert [used["display"] for used in assess(anyone, sent, at=fever["issued"])["basis"]] == [
        "Temperature: 39.0 °C, counted as 39.5 °C"
    ]
