"""The API's operation that assesses a Bundle."""

from datetime import datetime
from typing import Annotated

from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from ninja import Router
from ninja.params.functions import Query

from diagnosis.api import limits
from diagnosis.api.auth import TOKEN_OPTIONAL, PersonalToken
from diagnosis.api.extensions import Extension
from diagnosis.api.parsing import refuse_other_parameters
from diagnosis.api.responses import refusals
from diagnosis.calculator.blinding import is_blinded
from diagnosis.integrations.fhir import codes
from diagnosis.integrations.fhir.assessment import assess
from diagnosis.integrations.fhir.illness import FUTURE_SLACK, Occasion
from diagnosis.integrations.fhir.outcome import operation_outcome
from diagnosis.integrations.fhir.resources import MEDIA_TYPE, BadBundle, Bundle, OperationOutcome, RiskAssessment
from diagnosis.integrations.fhir.times import span_of
from knowledge import versions

router = Router(auth=PersonalToken(max_bytes=limits.MAX_RECORD_BYTES), tags=["FHIR"])

EXTENSION = Extension(router, "risk_assessment", MEDIA_TYPE, operation_outcome, {"codes": codes})


@router.post(
    "fhir/risk-assessment",
    url_name=EXTENSION.url_name,
    summary="Assess a FHIR R4 Bundle",
    response={200: RiskAssessment, **refusals(400, 422, shape=OperationOutcome)},
    openapi_extra=TOKEN_OPTIONAL,
)
def risk_assessment(
    request: HttpRequest,
    bundle: Bundle,
    costs: Annotated[str | None, Query(description="The name of a cost matrix.")] = None,
    setting: Annotated[str | None, Query(description="The name of a setting.")] = None,
    at: Annotated[
        str | None, Query(description="The time to assess the patient at, with its zone. Without it: now.")
    ] = None,
) -> JsonResponse:
    """Reads one Patient and what is known of the present illness, and answers with a RiskAssessment whose
    probabilities are percentages. No reference is ever fetched, and nothing is stored."""
    # FHIR clients add the last two by themselves.
    refuse_other_parameters(request, "costs", "setting", "at", "_format", "_pretty")
    now = timezone.now()
    occasion = Occasion(_moment(at, now) if at else now, chosen=bool(at), costs=costs, setting=setting)
    assessment = assess(versions.live(), bundle, occasion, now, blinded=is_blinded(request.user))
    return JsonResponse(assessment, content_type=MEDIA_TYPE)


def _moment(text: str, now: datetime) -> datetime:
    # A plus sign that was not escaped arrives as a space.
    span = span_of(text.replace(" ", "+"), "at")
    if span.first != span.last or span.first > now + FUTURE_SLACK:
        raise BadBundle("at", _("Give a time that has passed, with its zone, as in 2026-03-31T14:30:00+02:00."))
    return span.first
