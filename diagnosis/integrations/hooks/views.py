"""CDS Hooks 2.0. The record holds no examination, so a card offers the form and never advises."""

import re
from contextlib import suppress
from functools import wraps
from typing import Any, Literal
from uuid import uuid4

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from pydantic import Field

from accounts.roles import View
from diagnosis.api import errors, limits
from diagnosis.api.parsing import StrictParser
from diagnosis.api.problems import Problem
from diagnosis.integrations.client import FhirServer, Unavailable
from diagnosis.integrations.fhir.entries import Contents
from diagnosis.integrations.fhir.findings import read_record
from diagnosis.integrations.fhir.gaps import Gap, Hidden
from diagnosis.integrations.fhir.illness import Occasion
from diagnosis.integrations.fhir.resources import BadBundle, Bundle, Element, Resource, parse
from diagnosis.integrations.fhir.unpacking import unpack
from diagnosis.integrations.hooks.clients import caller_of
from diagnosis.integrations.hooks.complaints import has_complaint
from diagnosis.integrations.smart.authorization import FHIR_ID, TOKEN
from diagnosis.integrations.systems import RecordSystem
from knowledge import versions
from knowledge.clinical.briefing import safety_statement

SERVICE = "appendicitis"
SEARCHES = {"conditions": "Condition", "encounters": "Encounter"}
SECONDS = 5
_CORS = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "Authorization, Content-Type"}


class Context(Element):
    patientId: str = Field(pattern=FHIR_ID)


class Authorization(Element):
    access_token: str = Field(pattern=TOKEN)


class Prefetch(Element):
    patient: Resource | None = None
    conditions: Resource | None = None
    encounters: Resource | None = None


class Call(Element):
    hook: Literal["patient-view"]
    hookInstance: str
    context: Context
    fhirServer: str = ""
    fhirAuthorization: Authorization | None = None
    prefetch: Prefetch = Prefetch()


def endpoint(method: str) -> Any:
    """Decorate a view of the service with JSON refusals and CORS headers.

    Any origin may call, since callers are known by their JWT and never by a cookie.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def answer(request: HttpRequest) -> HttpResponseBase:
            response: HttpResponseBase = HttpResponse(status=204)
            try:
                if request.method == method:
                    response = view(request)
                elif request.method != "OPTIONS":
                    raise errors.wrong_method(method)
            except (Problem, versions.NothingPublished) as refused:
                response = errors.refuse(request, refused)
            for name, value in {**_CORS, "Access-Control-Allow-Methods": method}.items():
                response[name] = value
            return response

        return csrf_exempt(login_not_required(answer))

    return decorate


@endpoint("GET")
def discovery(request: HttpRequest) -> HttpResponse:
    searches = {key: kind + "?patient={{context.patientId}}" for key, kind in SEARCHES.items()}
    service = {
        "id": SERVICE,
        "hook": "patient-view",
        "title": _("Suspected appendicitis"),
        "description": _("Offers Lexmed's form, filled in, for a patient with a present abdominal complaint."),
        "prefetch": {"patient": "Patient/{{context.patientId}}", **searches},
    }
    return JsonResponse({"services": [service]})


@endpoint("POST")
def patient_view(request: HttpRequest) -> HttpResponse:
    system = caller_of(request)
    limits.read_body(request, limits.MAX_RECORD_BYTES)
    call = parse(Call, StrictParser().parse_body(request), "body")
    contents = _contents(call, system)
    if contents.patient.id != call.context.patientId:
        raise BadBundle("prefetch.patient", _("This is not the patient of the context."))
    if has_complaint(contents, timezone.now()):
        return JsonResponse({"cards": [_card(request, _doubts(contents))]})
    if _could_be_filled(contents.gaps):
        raise _lacking()
    return JsonResponse({"cards": []})


def _could_be_filled(gaps: list[Gap]) -> bool:
    """Whether asking again could bring a complaint. What a server withholds from this client, it withholds again."""
    return any(gap.cuts_short and Hidden.COMPLAINTS in gap.hides for gap in gaps)


def _doubts(contents: Contents) -> list[str]:
    """Return what the part of the record that came with the call leaves open. The launch reads the rest."""
    try:
        selection = read_record(versions.live().catalogue, contents, Occasion(timezone.now(), fetched=True))
    except Problem as problem:
        return [str(problem)]
    return [doubt.text for doubt in selection.doubts]


def _contents(call: Call, system: RecordSystem) -> Contents:
    """Return the patient's record. What the prefetch lacks is fetched, but only from the caller's own listed server."""
    server, patient = None, call.context.patientId
    if call.fhirAuthorization and call.fhirServer.rstrip("/") == system.base:
        server = FhirServer(system, call.fhirAuthorization.access_token, SECONDS)
    parts: dict[str, Resource | None] = {}
    for key in ("patient", *SEARCHES):
        part = getattr(call.prefetch, key)
        # A key that is sent as null means that the client looked and found nothing.
        was_sent = key in call.prefetch.model_fields_set
        if not was_sent or _could_be_filled(unpack(_bundle({key: part})).gaps):
            if server:
                with suppress(Unavailable):
                    part = _fetch(server, key, patient)
            if part is None or part.get("resourceType") == "OperationOutcome":
                part = {"resourceType": "OperationOutcome", "issue": [{"code": "incomplete"}]}
        parts[key] = part
    if not parts["patient"] or parts["patient"].get("resourceType") != "Patient":
        raise _lacking()
    return Contents(_bundle(parts))


def _fetch(server: FhirServer, key: str, patient: str) -> Resource:
    """Return what the client would have sent under this key of the prefetch."""
    if key in SEARCHES:
        return server.search(SEARCHES[key], patient=patient)
    return server.read(f"Patient/{patient}")


def _bundle(parts: dict[str, Resource | None]) -> Bundle:
    entries = [{"request": {"url": SEARCHES.get(key, "")}, "resource": part} for key, part in parts.items()]
    return parse(Bundle, {"resourceType": "Bundle", "entry": entries}, "prefetch")


def _lacking() -> Problem:
    return Problem(412, _("Send every prefetch whole, or fhirAuthorization for the listed FHIR server."))


def _card(request: HttpRequest, doubts: list[str]) -> Resource:
    detail = _("The form opens with what the record says of this illness. Advice needs your examination.")
    # The detail is Markdown, and a doubt quotes the record.
    quoted = [re.sub(r"([\\`*_\[\]<>&!#~|])", r"\\\1", " ".join(doubt.split())) for doubt in doubts]
    return {
        "uuid": str(uuid4()),
        "summary": _("Abdominal complaint: a second opinion on appendicitis is available"),
        "detail": "\n\n".join([*quoted, f"{detail} {safety_statement()}"]),
        "indicator": "info",
        "source": {"label": "Lexmed", "url": request.build_absolute_uri("/")},
        "links": [
            {"label": _("Open Lexmed"), "url": request.build_absolute_uri(reverse("smart:launch")), "type": "smart"}
        ],
    }
