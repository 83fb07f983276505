"""Idle expiry, required two-factor codes, known browsers, and the audit of refusals."""

import logging
import time
from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.models import AnonymousUser
from django.contrib.sessions.backends.base import UpdateError
from django.db import OperationalError, transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, resolve_url
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from accounts import lockout
from accounts.audit import Action, record
from accounts.policy import current_policy, lacks_second_factor
from accounts.signed_in import user_of

LAST_ACTIVE = "last_active"
# Storing the time of every request would make each one a database write.
NOTE_EVERY_SECONDS = 30
BEFORE_SECOND_FACTOR = {
    "mfa_activate_totp",
    "account_reauthenticate",
    "account_logout",
    "set_language",
    "accounts:sealed",
}

Handler = Callable[[HttpRequest], HttpResponse]

logger = logging.getLogger(__name__)


class SignInPolicy(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        if not request.user.is_authenticated:
            return None
        policy, now = current_policy(), time.time()
        idle = now - request.session.setdefault(LAST_ACTIVE, now)
        if idle > 60 * policy.idle_minutes:
            _expire(request)
            return None
        # Polling requests are marked, or they would keep an abandoned screen signed in.
        if idle > NOTE_EVERY_SECONDS and "X-Background" not in request.headers:
            _note_activity(request, now)
        name = request.resolver_match.view_name if request.resolver_match else ""
        if name not in BEFORE_SECOND_FACTOR and lacks_second_factor(user_of(request), policy):
            if not messages.get_messages(request):
                messages.info(request, _("This site requires two-factor codes. Set them up to go on."))
            return redirect("mfa_activate_totp")
        # This redirect only explains. It is `has_role` that keeps a sealed archive shut.
        if name.startswith("records:") and user_of(request).is_physician and user_of(request).sealed_at:
            return redirect("accounts:sealed")
        return None


def _expire(request: HttpRequest) -> None:
    """Sign the user out. On a full disk the request goes on without a user, and the next request tries again."""
    try:
        with transaction.atomic():
            record(request, Action.EXPIRED)
            logout(request)
    except OperationalError:
        logger.exception("An expired sign-in could not be ended")
        request.user, request.session.modified = AnonymousUser(), False


def _note_activity(request: HttpRequest, now: float) -> None:
    """Store the time at once. If that were left until after the view, a full disk would fail every page."""
    request.session[LAST_ACTIVE] = now
    try:
        request.session.save()
    except UpdateError:
        logger.exception("The time of a session's last request could not be stored")
    request.session.modified = False


def remember_browsers(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if getattr(request, "just_signed_in", False):
            lockout.remember_browser(request, response, user_of(request))
        return response

    return middleware


def answer_refusals(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        match = request.resolver_match
        if match and response.status_code in (403, 404) and request.user.is_authenticated:
            # Only ids go into the log: any other part of a URL is text that somebody typed.
            ids = [str(value) for value in match.kwargs.values() if isinstance(value, int | UUID)]
            record(request, Action.REFUSED, " ".join([match.view_name, *ids])[:200])
        if "HX-Request" in request.headers and _sends_to_sign_in(response):
            # htmx would follow the redirect and put the sign-in page inside the current one.
            return HttpResponse(status=401, headers={"HX-Refresh": "true"})
        return response

    return middleware


def _sends_to_sign_in(response: HttpResponse) -> bool:
    pages = (resolve_url(settings.LOGIN_URL), resolve_url("mfa_activate_totp"))
    return response.get("Location", "").startswith(pages)
