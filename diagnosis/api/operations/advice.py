"""Advice, and the catalogue to ask with. These store nothing, whoever calls them."""

from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest
from ninja import Router

from diagnosis.api import limits
from diagnosis.api.auth import TOKEN_OPTIONAL, PersonalToken
from diagnosis.api.catalogue import listing
from diagnosis.api.parsing import refuse_other_parameters
from diagnosis.api.requests import Batch, Question, Terms
from diagnosis.api.responses import BatchResults, CatalogueListing, ExplainedAdvice, refusals
from diagnosis.api.values import Reader
from diagnosis.calculator.blinding import gated, gated_advice, is_blinded
from knowledge import versions
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import advise_cases, alarm
from knowledge.clinical.briefing import brief
from knowledge.clinical.cases import Cases
from knowledge.clinical.values import InvalidFindings, Reading
from knowledge.engine import ImpossibleEvidence

router = Router(auth=PersonalToken(), tags=["Advice"], exclude_unset=True)


@router.post(
    "diagnose",
    summary="Advice for one patient",
    response={200: ExplainedAdvice, **refusals(400, 422)},
    openapi_extra=TOKEN_OPTIONAL,
)
def diagnose(request: HttpRequest, body: Question) -> dict[str, Any]:
    """The advice that the form shows, with its reasons. Nothing is stored."""
    refuse_other_parameters(request)
    knowledge = versions.live()
    readings, lacking = Reader(knowledge.catalogue).read(body.findings), body.lacking(knowledge.base)
    briefing = brief(knowledge, readings, body.costs, body.prior_choice, unavailable=lacking)
    return gated(briefing, blinded=is_blinded(request.user)).to_json()


@router.post(
    "diagnose/batch",
    summary="Advice for many patients",
    response={200: BatchResults, **refusals(400, 422)},
    openapi_extra=TOKEN_OPTIONAL,
)
def diagnose_batch(request: HttpRequest, body: Batch) -> dict[str, Any]:
    """The same probabilities, recommendations and cautions, without explanations. A patient whose findings cannot be
    read gets an error in place of advice, and the others are answered. Nothing is stored."""
    refuse_other_parameters(request)
    limits.spend(request, len(body.patients) // limits.PATIENTS_PER_REQUEST)
    knowledge = versions.live()
    # Wrong names are refused even if no patient can be read.
    knowledge.base.cost_matrix(body.costs)
    knowledge.base.prior_for(body.prior_choice)
    body.lacking(knowledge.base)
    results: dict[int, dict[str, Any]] = {}
    readable: dict[int, Mapping[str, Reading]] = {}
    reader = Reader(knowledge.catalogue)
    for row, patient in enumerate(body.patients):
        try:
            readable[row] = reader.read(patient.findings)
        except InvalidFindings as invalid:
            results[row] = {"error": str(invalid), "errors": invalid.errors}
            if verdict := alarm(knowledge, invalid.readings):
                results[row] |= {key: verdict.to_json()[key] for key in ("recommendation", "cautions", "urgent")}
    advised = _advised(knowledge, list(readable.values()), body, is_blinded(request.user))
    results.update(zip(readable, advised, strict=True))
    return {
        "knowledge": knowledge.version,
        "unread": sum("error" in result for result in results.values()),
        "results": [{"id": patient.id, **results[row]} for row, patient in enumerate(body.patients)],
    }


@router.get(
    "catalogue",
    summary="Findings, outcomes and actions",
    response={200: CatalogueListing, **refusals()},
    openapi_extra=TOKEN_OPTIONAL,
)
def catalogue(request: HttpRequest) -> dict[str, Any]:
    """What the live knowledge can be asked and can answer. Labels follow Accept-Language; names do not."""
    return listing(versions.live())


def _advised(
    knowledge: Knowledge, patients: list[Mapping[str, Reading]], terms: Terms, blinded: bool
) -> list[dict[str, Any]]:
    """Return the advice for each patient, computed in one batch.

    If the rules make one patient's findings impossible, the batch is halved until only that patient gets the error.
    """
    if not patients:
        return []
    try:
        cases, lacking = Cases.from_readings(knowledge.catalogue, patients), terms.lacking(knowledge.base)
        advised = advise_cases(knowledge, cases, terms.costs, terms.prior_choice, unavailable=lacking)
    except ImpossibleEvidence as error:
        if len(patients) == 1:
            return [{"error": str(error), "errors": {}}]
        half = len(patients) // 2
        return [row for part in (patients[:half], patients[half:]) for row in _advised(knowledge, part, terms, blinded)]
    return [gated_advice(advised.advice(row, each), blinded=blinded).to_json() for row, each in enumerate(patients)]
