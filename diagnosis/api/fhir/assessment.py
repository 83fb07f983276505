"""The advice as a RiskAssessment."""

from dataclasses import replace
from datetime import datetime

from django.conf import settings
from django.utils.translation import gettext as _

from diagnosis.api.fhir import codes
from diagnosis.api.fhir.entries import Contents
from diagnosis.api.fhir.findings import EPISODE, Case, read_case
from diagnosis.api.fhir.resources import Bundle, Resource
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import Advice
from knowledge.clinical.briefing import brief
from knowledge.clinical.cautions import Caution
from knowledge.clinical.next_tests import Outlook

_SMALLEST_PERCENTAGE = 0.01


def assess(knowledge: Knowledge, bundle: Bundle, costs: str | None, now: datetime) -> Resource:
    contents = Contents(bundle)
    case = read_case(knowledge, contents, costs, now)
    briefing = brief(knowledge, case.readings, costs)
    if case.stale:
        briefing = replace(
            briefing, advice=_without_recommendation(knowledge, briefing.advice, case), outlook=Outlook()
        )
    advice = briefing.advice
    method = _("Lexmed %(release)s, knowledge %(version)s, cost matrix “%(costs)s”")
    assessment = {
        "resourceType": "RiskAssessment",
        "status": "preliminary" if case.stale else "final",
        "method": {
            "text": method % {"release": settings.LEXMED_VERSION, "version": advice.version, "costs": advice.costs}
        },
        "subject": _subject(contents),
        "occurrenceDateTime": case.when.text,
        "basis": _basis(case),
        "prediction": [
            {
                "outcome": {"coding": [{"system": codes.OUTCOME, "code": outcome.name}], "text": outcome.label},
                "probabilityDecimal": _percentage(advice.probabilities[outcome.name]),
            }
            for outcome in knowledge.catalogue.outcomes
            if advice.probabilities
        ],
        "mitigation": briefing.layout.instructions,
        "note": [{"text": text} for text in (*briefing.note.splitlines(), *case.notes)],
    }
    # FHIR allows no empty text or list.
    return {name: part for name, part in assessment.items() if part}


def _without_recommendation(knowledge: Knowledge, advice: Advice, case: Case) -> Advice:
    """Last year's normal blood count must not send today's patient home."""
    text = _(
        "No recommendation: these findings are more than %(days)d days older than the newest, and the probabilities "
        "include them: %(findings)s. Send only the Observations of this illness."
    )
    findings = ", ".join(f"{each.reading.finding.label} ({each.when.text})" for each in case.stale)
    reason = Caution("stale", text % {"days": EPISODE.days, "findings": findings}, urgent=True)
    about_the_action = {guard.name for guard in knowledge.base.guards if guard.when_advised}
    cautions = [caution for caution in advice.cautions if caution.name not in about_the_action]
    verdict = replace(advice.verdict, action=None, test=None, options=(), cautions=(*cautions, reason))
    return replace(advice, verdict=verdict, alternatives=())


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
    """Never 0 or 100, which would claim certainty."""
    return min(max(round(100 * probability, 2), _SMALLEST_PERCENTAGE), 100 - _SMALLEST_PERCENTAGE)
