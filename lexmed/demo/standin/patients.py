"""Invented patients for the stand-in record system, dated from the present so that they never grow stale."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils.translation import gettext as _

from diagnosis.integrations.fhir import codes
from diagnosis.integrations.fhir.resources import Resource

HOUR, YEAR = timedelta(hours=1), timedelta(days=366)


@dataclass(frozen=True)
class Chart:
    story: str
    patient: Resource
    resources: list[Resource]


def charts(now: datetime) -> dict[str, Chart]:
    def ago(time: timedelta) -> str:
        return (now - time).isoformat(timespec="seconds")

    def measured(code: str, value: float, unit: str, time: timedelta) -> Resource:
        quantity = {"value": value, "system": codes.UCUM, "code": unit}
        return _observation(code, ago(time), valueQuantity=quantity)

    def labs(time: timedelta, temperature: float, leukocytes: float, neutrophils: float, crp: float) -> list[Resource]:
        values = {"8310-5": (temperature, "Cel"), "6690-2": (leukocytes, "10*9/L"), "770-8": (neutrophils, "%")}
        return [measured(code, *value, time) for code, value in {**values, "1988-5": (crp, "mg/L")}.items()]

    def condition(code: str, time: timedelta) -> Resource:
        active = _coded("http://terminology.hl7.org/CodeSystem/condition-clinical", "active")
        return {
            "resourceType": "Condition",
            "clinicalStatus": active,
            "code": _coded(codes.SNOMED, code),
            "onsetDateTime": ago(time),
        }

    pain, old = condition("21522001", 14 * HOUR), labs(8 * YEAR, 36.8, 6.1, 55, 2)
    operation = {"resourceType": "Procedure", "status": "completed", "code": _coded(codes.SNOMED, "80146002")}
    clotted = _observation("6690-2", ago(HOUR), dataAbsentReason={"text": "clotted"})
    bedside = {**measured("1988-5", 120, "mg/L", HOUR), "code": {"text": "CRP (POCT)"}}
    stories = {
        "acute": (
            _("Abdominal pain, with today's blood values"),
            "male",
            23,
            [pain, *old, *labs(HOUR, 38.2, 14.2, 84, 46)],
        ),
        "old-values": (_("Abdominal pain, with blood values from years ago"), "female", 18, [pain, *old]),
        "clotted": (
            _("Abdominal pain, and the newest blood count failed"),
            "male",
            41,
            [pain, *labs(9 * HOUR, 37.1, 7.4, 61, 3), clotted],
        ),
        "pregnant": (
            _("Abdominal pain in pregnancy"),
            "female",
            31,
            [pain, condition("72892002", timedelta(weeks=14)), *labs(HOUR, 37.8, 12.5, 78, 18)],
        ),
        "operated": (
            _("Abdominal pain after an appendectomy"),
            "male",
            35,
            [pain, {**operation, "performedDateTime": ago(12 * YEAR)}],
        ),
        "well": (_("No complaint"), "female", 52, old),
        "uncoded": (
            _("Abdominal pain, and the newest CRP has no code"),
            "male",
            27,
            [pain, *labs(9 * HOUR, 37.1, 7.4, 61, 3), bedside],
        ),
    }
    found = {}
    for number, (key, (story, gender, age, resources)) in enumerate(stories.items(), 1):
        patient = {
            "resourceType": "Patient",
            "id": key,
            "name": [{"text": f"Synthetic {number}"}],
            "gender": gender,
            "birthDate": (now - age * YEAR).date().isoformat(),
        }
        subject = {"reference": f"Patient/{key}"}
        found[key] = Chart(
            story, patient, [{**r, "id": f"{number}-{n}", "subject": subject} for n, r in enumerate(resources)]
        )
    return found


def _coded(system: str, code: str) -> Resource:
    return {"coding": [{"system": system, "code": code}]}


def _observation(code: str, time: str, **value: Resource) -> Resource:
    category = "vital-signs" if code == "8310-5" else "laboratory"
    return {
        "resourceType": "Observation",
        "status": "final",
        "category": [_coded("http://terminology.hl7.org/CodeSystem/observation-category", category)],
        "code": _coded(codes.LOINC, code),
        "effectiveDateTime": time,
        **value,
    }
