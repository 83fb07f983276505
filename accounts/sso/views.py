"""The pages of single sign-on. While it is off, they do not exist."""

from functools import wraps
from typing import Any

import requests
from allauth.account.decorators import reauthentication_required
from allauth.account.utils import get_next_redirect_url
from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.audit import Action, record
from accounts.roles import View
from accounts.signed_in import user_of
from accounts.sso.adapter import failure_text, refusal
from accounts.sso.identities import AUTHENTICATED, identities_of
from accounts.sso.options import PROVIDER_ID
from accounts.sso.provider import Client

_ASK_AGAIN = {"prompt": "login", "max_age": "0"}
"""Providers heed one or the other, and `max_age` obliges them to state `auth_time`."""


def _if_enabled(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if settings.SINGLE_SIGN_ON is None:
            raise Http404
        try:
            return view(request, **kwargs)
        except requests.RequestException as error:
            return refusal(request, failure_text(), str(error))

    return guarded


@login_not_required
@require_POST
@_if_enabled
def start(request: HttpRequest) -> HttpResponse:
    separate, again = "separate" in request.POST, request.user.is_authenticated
    return _go_to_provider(request, "login", get_next_redirect_url(request), separate=separate, again=again)


@login_not_required
@require_GET
@_if_enabled
def callback(request: HttpRequest, provider_id: str) -> HttpResponse:
    response: HttpResponse = OAuth2CallbackView.adapter_view(Client(request, provider_id))(request)
    # This is stored only now, since signing in may empty the session.
    if authenticated := getattr(request, "sso_authenticated", None):
        request.session[AUTHENTICATED] = authenticated
    return response


@require_http_methods(["GET", "POST"])
@_if_enabled
# An identity outlasts a sign-in, so an open screen must not be enough to connect one.
@reauthentication_required(enabled=lambda request: request.user.has_usable_password())
def home(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if request.method != "POST" or not user.has_usable_password():
        return render(request, "sso/home.html", {"identity": identities_of(user).first()})
    if "disconnect" not in request.POST:
        return _go_to_provider(request, "connect", None, account=user.pk)
    identities_of(user).delete()
    record(user, Action.SSO_CHANGED, user.reference)
    return redirect("sso:home")


def _go_to_provider(request: HttpRequest, process: str, next_url: str | None, **data: Any) -> HttpResponse:
    """Return a page that sends the browser on. The content security policy stops a form's redirect to another site."""
    provider = get_adapter().get_provider(request, PROVIDER_ID)
    away = provider.redirect(
        request, process, next_url, data, auth_params=dict(_ASK_AGAIN) if data.get("again") else None
    )
    if not away["Location"].startswith("http"):
        return away
    response = render(request, "sso/leaving.html", {"url": away["Location"]})
    response["Refresh"] = f"0; url={away['Location']}"
    return response
