"""From the record system to the filled form."""

from dataclasses import replace
from functools import wraps
from typing import Any
from uuid import UUID, uuid4

from csp.decorators import csp_replace
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET, require_http_methods

from accounts import audit
from accounts.models import User
from accounts.policy import open_unless_site_requires_sign_in
from accounts.roles import Role, View, has_role
from accounts.signed_in import user_of
from diagnosis.api import limits
from diagnosis.api.problems import Problem
from diagnosis.calculator import views as calculator
from diagnosis.calculator.blinding import any_is_blinded
from diagnosis.calculator.entry import Entry
from diagnosis.calculator.language import switches_language
from diagnosis.calculator.page import calculator_context
from diagnosis.integrations.client import system_at
from diagnosis.integrations.smart import authorization, launch_state
from diagnosis.integrations.smart.prefill import prefill
from diagnosis.records.launches import Launched, external_key, last_episode
from diagnosis.records.models import Status
from knowledge import versions


def launch_page(view: View) -> View:
    """Decorate a page of a launch: listed systems may frame it, and a Problem is shown with a link to the form."""

    @wraps(view)
    def answer(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            return view(request, **kwargs)
        except Problem as problem:
            context = {"problem": problem, "places": list(problem.errors)[:3]}
            return render(request, "integrations/smart/failed.html", context, status=problem.status)

    @wraps(view)
    def framed(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        origins = [origin for system in settings.RECORD_SYSTEMS for origin in system.origins]
        if not origins:
            return answer(request, **kwargs)
        with_ancestors = csp_replace({"frame-ancestors": origins})(answer)
        return xframe_options_exempt(with_ancestors)(request, **kwargs)

    return framed


@open_unless_site_requires_sign_in
@require_GET
def home(request: HttpRequest) -> HttpResponse:
    return render(request, "integrations/smart/home.html", {"systems": settings.RECORD_SYSTEMS})


@login_not_required
@require_GET
@launch_page
def launch(request: HttpRequest) -> HttpResponse:
    """Send the browser to the record system for authorization.

    This needs no sign-in on any site, since a launch expires within minutes. Any sign-in to Lexmed comes afterwards.
    """
    issuer, context = request.GET.get("iss", ""), request.GET.get("launch", "")
    system = system_at(issuer)
    if system is None:
        raise Problem(400, _("This record system is not listed here. Ask whoever runs Lexmed to add it."))
    limits.spend(request)
    key = uuid4()
    url, pending = authorization.begin(system, issuer, context, _redirect_uri(request), str(key))
    response = HttpResponseRedirect(url)
    launch_state.keep_pending(response, key, pending)
    return response


@login_not_required
@require_GET
@launch_page
def callback(request: HttpRequest) -> HttpResponse:
    try:
        key = UUID(request.GET.get("state", ""))
    except ValueError:
        raise _expired() from None
    pending = launch_state.pending_of(request, key)
    if not (pending and (system := system_at(pending.fhir_url))):
        raise _expired()
    if request.GET.get("error") == "invalid_scope":
        raise Problem(
            400, _("The record system does not grant what Lexmed asks for: %(scope)s") % {"scope": system.scope}
        )
    if not (code := request.GET.get("code")):
        raise Problem(400, _("The record system did not allow access."))
    limits.spend(request)
    grant = authorization.finish(system, pending, code, _redirect_uri(request), request.user.pk)
    response = redirect("smart:form", key)
    launch_state.keep_grant(response, key, grant)
    return response


@csrf_exempt  # Like the calculator, it changes nothing.
@open_unless_site_requires_sign_in
@require_http_methods(["GET", "POST"])
@launch_page
@switches_language
def form(request: HttpRequest, key: UUID) -> HttpResponseBase:
    """Show the form, filled in. The record is read afresh for each request, and never stored."""
    knowledge = versions.live()
    try:
        grant = launch_state.grant_of(request, key)
        if not (grant and (system := system_at(grant.fhir_url))):
            raise _expired()
        limits.spend(request)
        record = prefill(knowledge, system, grant)
    except Problem:
        if request.POST:
            return calculator.form(request)  # The plain calculator keeps what was typed.
        raise
    entry = Entry.from_post(request.POST, knowledge) if request.POST else Entry.read(knowledge, record.typed)
    entry = replace(entry, origin=record.origin_beside(entry.origin))
    launched = Launched(external_key(system.fhir_url, grant.patient), record.name, record.birth_date, record.warnings)
    framed = request.headers.get("Sec-Fetch-Dest") in ("iframe", "frame")
    # Nothing from the archive is shown in a frame. The window that saves finds the patient instead.
    may_look_up = has_role(request.user, Role.PHYSICIAN) and not framed
    known = last_episode(user_of(request), launched.key) if may_look_up else None
    if known:
        audit.record(request, audit.Action.VIEWED, str(known.patient))
    if _study_hides_advice(request, launched):
        entry = replace(entry, blinded=True)
    context = {
        **calculator_context(request, knowledge, entry),
        "form_action": request.path,
        "record": record,
        "system": system,
        "framed": framed,
        "launched": launched,
        "known": known,
    }
    return render(request, "integrations/smart/form.html", context)


def _study_hides_advice(request: HttpRequest, launched: Launched) -> bool:
    """Return whether the patient is blinded, or may become so. The calculator itself sees to a blinded reader."""
    if not request.user.is_authenticated:
        # A frame often gets no cookies, so its reader could be any of the site's physicians.
        return any_is_blinded(User.objects.all())
    episode = last_episode(user_of(request), launched.key)
    return bool(episode and episode.blinded and episode.status == Status.OPEN)


def _redirect_uri(request: HttpRequest) -> str:
    return request.build_absolute_uri(reverse("smart:callback"))


def _expired() -> Problem:
    return Problem(400, _("This launch has expired, or began in another browser. Open Lexmed from the record again."))
