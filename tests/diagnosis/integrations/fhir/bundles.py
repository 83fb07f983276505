"""Bundles to send, and what the answers say."""

from fhir.resources.R4B import get_fhir_model_class

from tests.diagnosis.api.calling import answer

NOON = "2020-06-14T12:00:00+02:00"
EVENING = "2020-06-14T18:00:00+00:00"
PATIENT = {"resourceType": "Patient", "id": "p", "gender": "male", "birthDate": "1997-01-20"}
LEUKOCYTES, TEMPERATURE, NEUTROPHILS, CRP = "6690-2", "8310-5", "770-8", "1988-5"


def observation(code, at=NOON, **elements):
    system = "http://loinc.org" if code[0].isdigit() else "urn:lexmed:finding"
    resource = {
        "resourceType": "Observation",
        "status": "final",
        "code": {"coding": [{"system": system, "code": code}]},
        "subject": {"reference": "Patient/p"},
        "effectiveDateTime": at,
        **elements,
    }
    return {name: part for name, part in resource.items() if part is not None}


def quantity(value, code, **more):
    return {"value": value, "system": "http://unitsofmeasure.org", "code": code, **more}


def measured(code, value, unit, at=NOON, **elements):
    return observation(code, at, valueQuantity=quantity(value, unit), **elements)


def leukocytes(value, at=NOON, **elements):
    return measured(LEUKOCYTES, value, "10*9/L", at, **elements)


def coded(system, code):
    return {"coding": [{"system": system, "code": code}]}


def suppressed(text):
    issue = {"severity": "warning", "code": "suppressed", "diagnostics": text}
    return {"resourceType": "OperationOutcome", "issue": [issue]}


def bundle(*resources, patient=PATIENT):
    listed = [each if "resource" in each else {"resource": each} for each in (patient, *resources) if each]
    return {"resourceType": "Bundle", "type": "collection", "entry": listed}


def validate(resource):
    get_fhir_model_class(resource["resourceType"]).model_validate(resource)


def assess(caller, sent, status=200, at=EVENING):
    """Every answer goes through an independent validator."""
    response = caller.post("fhir/risk-assessment" + (f"?at={at}" if at else ""), sent, "application/fhir+json")
    validate(answer(response, status))
    assert response["Content-Type"] == "application/fhir+json"
    return answer(response, status)


def notes(assessment):
    return "\n".join(note["text"] for note in assessment["note"])


def percentages(assessment):
    return {each["outcome"]["coding"][0]["code"]: each["probabilityDecimal"] for each in assessment["prediction"]}
