"""Every refusal in one shape: plain JSON, or an extension's own, such as FHIR's OperationOutcome."""

import logging
from functools import wraps
from typing import Any, NoReturn

import pydantic
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, JsonResponse
from django.http.response import HttpResponseBase
from django.utils.translation import gettext as _
from ninja.errors import HttpError, ValidationError

from accounts.roles import View
from diagnosis.api.extensions import extensions
from diagnosis.api.problems import Problem, place_of
from diagnosis.records.errors import Outdated, Refused
from knowledge import versions
from knowledge.base.knowledge_base import UnknownCosts, UnknownSetting, UnknownTest
from knowledge.clinical.advice import alarm
from knowledge.clinical.values import InvalidFindings
from knowledge.errors import InputError
from knowledge.versions import NothingPublished

HANDLED = (InputError, Http404, HttpError, ValidationError, OperationalError, InterfaceError)
MAX_ERRORS = 100

_SOON = {"Retry-After": "5"}
_IDENTITY = ("pseudonym", "name", "birth_date", "record_number")

logger = logging.getLogger(__name__)


def refuse(request: HttpRequest, error: Exception) -> JsonResponse:
    """Return the response for an error, in the shape that the called operation uses."""
    problem = _problem(error)
    errors = dict(list(problem.errors.items())[:MAX_ERRORS])
    url_name = request.resolver_match and request.resolver_match.url_name
    if extension := next((each for each in extensions() if each.url_name == url_name), None):
        content, media_type = extension.refusal(problem.status, str(problem), errors), extension.media_type
    else:
        content, media_type = {"detail": str(problem), "errors": errors}, "application/json"
    return JsonResponse(content, status=problem.status, content_type=media_type, headers=problem.headers)


def wrong_method(allowed: str) -> Problem:
    return Problem(405, _("This address takes only %(methods)s.") % {"methods": allowed}, headers={"Allow": allowed})


def refusing_methods(view: View) -> View:
    """Decorate a view so that a wrong HTTP method gets a JSON refusal, where Ninja would send HTML."""

    @wraps(view)
    def answer(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        response = view(request, *args, **kwargs)
        if response.status_code != 405:
            return response
        return refuse(request, wrong_method(response["Allow"]))

    return answer


def fail_without_data(request: HttpRequest, error: pydantic.ValidationError) -> NoReturn:
    """Raise a server error for a response that does not fit its schema.

    Pydantic's own message is dropped, since it would quote the patient's data into the log.
    """
    raise RuntimeError(error.errors(include_input=False, include_context=False, include_url=False)) from None


def _problem(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case HttpError(__cause__=Problem() as cause):
            # Ninja wraps whatever its parser raises.
            return cause
        case HttpError():
            return Problem(error.status_code, str(error))
        case Http404():
            return Problem(404, _("There is nothing at this address."))
        case ValidationError():
            return Problem(422, _("The request cannot be read."), dict(map(_fault, error.errors)))
        case InvalidFindings():
            errors = {place_of(["findings", name]): message for name, message in error.errors.items()}
            verdict = alarm(versions.live(), error.readings)
            urgent = [verdict.urgent_text] if verdict else []
            return Problem(422, " ".join([*urgent, _("A value needs correcting.")]), errors)
        case UnknownSetting():
            return Problem(422, str(error), {"setting": str(error)})
        case UnknownTest():
            return Problem(422, str(error), {"unavailable": str(error)})
        case UnknownCosts():
            return Problem(422, str(error), {"costs": str(error)})
        case NothingPublished():
            return Problem(503, str(error), headers=_SOON)
        case OperationalError() | InterfaceError():
            logger.error("The database did not answer", exc_info=error)
            return Problem(503, _("The database did not answer. Send the same request again."), headers=_SOON)
        case Outdated():
            return Problem(409, str(error), {"newer": str(error.newer.pk)})
        case Refused(field=str(name)):
            return Problem(422, str(error), {_place_in_request(name): str(error)})
        case _:
            return Problem(422, str(error))


def _place_in_request(field: str) -> str:
    """Return where a request has the field that the archive refused."""
    if field in _IDENTITY:
        return f"patient.{field}"
    return "findings.age" if field == "age" else field


def _fault(details: dict) -> tuple[str, str]:
    """Return the place and the message of one of Ninja's validation errors."""
    source, *steps = details["loc"]
    if source == "body":
        # The first step is the name of the view's parameter.
        steps = steps[1:] or ["body"]
    return place_of(steps), details["msg"].removeprefix("Value error, ")
