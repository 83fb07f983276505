from typing import Annotated

from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from ninja import Router
from ninja.params.functions import Query

from diagnosis.api.auth import TOKEN_OPTIONAL, PersonalToken
from diagnosis.api.fhir.assessment import assess
from diagnosis.api.fhir.resources import MEDIA_TYPE, Bundle, OperationOutcome, RiskAssessment
from diagnosis.api.parsing import refuse_other_parameters
from diagnosis.api.responses import refusals
from knowledge import versions

router = Router(auth=PersonalToken(), tags=["FHIR"])

URL_NAME = "risk_assessment"


@router.post(
    "fhir/risk-assessment",
    url_name=URL_NAME,
    summary="Assess a FHIR R4 Bundle",
    response={200: RiskAssessment, **refusals(400, 422, shape=OperationOutcome)},
    openapi_extra=TOKEN_OPTIONAL,
)
def risk_assessment(
    request: HttpRequest,
    bundle: Bundle,
    costs: Annotated[str | None, Query(description="The name of a cost matrix.")] = None,
) -> JsonResponse:
    """Reads one Patient and the latest Observation of each finding, and answers with a RiskAssessment whose
    probabilities are percentages. No reference is ever fetched, and nothing is stored."""
    refuse_other_parameters(request, "costs", "_format", "_pretty")  # FHIR clients add the last two by themselves
    return JsonResponse(assess(versions.live(), bundle, costs, timezone.now()), content_type=MEDIA_TYPE)
