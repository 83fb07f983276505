"""The advice as a RiskAssessment."""

from datetime import datetime

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from diagnosis.calculator.blinding import gated
from diagnosis.integrations.fhir import codes
from diagnosis.integrations.fhir.entries import Contents
from diagnosis.integrations.fhir.findings import Case, read_case
from diagnosis.integrations.fhir.illness import Occasion
from diagnosis.integrations.fhir.resources import Bundle, Resource
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.briefing import brief
from knowledge.clinical.incomplete_record import in_doubt

_SMALLEST_PERCENTAGE = 0.01


def assess(
    knowledge: Knowledge, bundle: Bundle, occasion: Occasion, now: datetime, *, blinded: bool = False
) -> Resource:
    contents = Contents(bundle)
    case = read_case(knowledge, contents, occasion)
    closed = knowledge.base.closed_at(timezone.localtime(occasion.at))
    briefing = brief(knowledge, case.readings, occasion.costs, occasion.setting, unavailable=closed)
    briefing = in_doubt(knowledge, gated(briefing, blinded=blinded), case.doubts)
    moment = occasion.at.isoformat(timespec="seconds")
    advice = briefing.advice
    method = _("Lexmed %(release)s, knowledge %(version)s, cost matrix “%(costs)s”")
    assessment = {
        "resourceType": "RiskAssessment",
        "status": "preliminary" if case.doubts else "final",
        "method": {
            "text": method % {"release": settings.LEXMED_VERSION, "version": advice.version, "costs": advice.costs}
        },
        "subject": _subject(contents),
        "occurrenceDateTime": now.isoformat(timespec="seconds"),
        "basis": _basis(case),
        "prediction": [
            {
                "outcome": {"coding": [{"system": codes.OUTCOME, "code": outcome.name}], "text": outcome.label},
                "probabilityDecimal": _percentage(advice.probabilities[outcome.name]),
                # Without it, FHIR reads a probability as a lifetime risk.
                "whenPeriod": {"start": moment, "end": moment},
            }
            for outcome in knowledge.catalogue.outcomes
            if advice.probabilities
        ],
        "mitigation": f"{briefing.layout.instructions} {case.older_text}".strip(),
        "note": [{"text": text} for text in (*briefing.note.splitlines(), *case.notes)],
    }
    # FHIR allows no empty text or list.
    return {name: part for name, part in assessment.items() if part}


def _subject(contents: Contents) -> Resource:
    if address := contents.patient_entry.address:
        return {"reference": address}
    for identifier in contents.patient.identifier:
        if identifier.value:
            return {"type": "Patient", "identifier": identifier.model_dump(exclude_defaults=True)}
    return {"type": "Patient", "display": _("The Bundle's Patient")}


def _basis(case: Case) -> list[Resource]:
    basis = []
    for name, reading in case.readings.items():
        if name in case.observed:
            address = case.observed[name].entry.address
            shown = {"display": f"{reading.finding.label}: {reading.shown}"}
            basis.append({"reference": address, **shown} if address else shown)
    return basis


def _percentage(probability: float) -> float:
    """Return the probability in percent, but never 0 or 100, which would claim certainty."""
    return min(max(round(100 * probability, 2), _SMALLEST_PERCENTAGE), 100 - _SMALLEST_PERCENTAGE)
