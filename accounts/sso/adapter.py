"""Where allauth's single sign-on departs from its defaults."""

import logging
import time
from typing import Any, NoReturn, cast

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from accounts.audit import Action, record
from accounts.models import User
from accounts.signed_in import user_of
from accounts.sso.identities import FRESH, follow_roles, free_username, identities_of, username_for
from accounts.sso.options import PROVIDER_ID, SingleSignOn

logger = logging.getLogger(__name__)

MAX_LOGGED = 500


class SingleSignOnAdapter(DefaultSocialAccountAdapter):
    def list_apps(
        self, request: HttpRequest, provider: str | None = None, client_id: str | None = None
    ) -> list[SocialApp]:
        """Return the provider that the environment sets up. allauth's table of providers is not read."""
        options = settings.SINGLE_SIGN_ON
        if options is None:
            return []
        details = {"server_url": options.issuer.rstrip("/"), "oauth_pkce_enabled": True, "scope": options.scope.split()}
        names = {"provider": "openid_connect", "provider_id": PROVIDER_ID, "name": options.name[:40]}
        return [SocialApp(**names, client_id=options.client_id, secret=options.client_secret, settings=details)]

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        """Set the account's roles from the provider's claim, or refuse the sign-in if it gives none."""
        data = sociallogin.account.extra_data
        options = cast(SingleSignOn, settings.SINGLE_SIGN_ON)
        roles = options.roles_in(data["id_token"]) or options.roles_in(data["userinfo"])
        state, known = sociallogin.state, sociallogin.is_existing
        reference = sociallogin.user.reference if known else ""
        if cause := _why_roles_are_unknown(options, data["id_token"], data["userinfo"]):
            record(None, Action.SIGN_IN_FAILED, reference)
            _refuse(request, _("Your organisation did not say which roles you have. Ask whoever runs Lexmed."), cause)
        if state.get("process") == "connect":
            self._connect(request, sociallogin, bool(roles))
        if known:
            follow_roles(sociallogin.user, roles)
        if not roles:
            record(None, Action.SIGN_IN_FAILED, reference)
            _refuse(request, _no_role(), _why_no_role(options, data["id_token"], data["userinfo"]))
        cast(Any, request).sso_authenticated = (sociallogin.account.uid, _asked_at(request, sociallogin))
        if not known:
            user = sociallogin.user
            if User.objects.filter(username=user.username).exists() and not state.get("data", {}).get("separate"):
                raise ImmediateHttpResponse(render(request, "sso/name_taken.html"))
            user.username = free_username(user.username)
            for role in roles:
                setattr(user, f"is_{role}", True)

    def _connect(self, request: HttpRequest, sociallogin: SocialLogin, has_role: bool) -> NoReturn:
        """Connect the identity to the signed-in account, if that same account began this on its own page."""
        if not request.user.is_authenticated or sociallogin.state.get("data", {}).get("account") != request.user.pk:
            _refuse(request, failure_text(), "another account began to connect this identity")
        user = user_of(request)
        if not has_role:
            _refuse(request, _no_role(), "the identity to connect has no role")
        if sociallogin.is_existing or identities_of(user).exists():
            _refuse(request, _("This identity, or this account, is connected already."), "connected already")
        with transaction.atomic():
            sociallogin.connect(request, user)
            record(user, Action.SSO_CHANGED, user.reference)
        raise ImmediateHttpResponse(redirect("sso:home"))

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: dict[str, Any]) -> User:
        user = sociallogin.user
        user.name = str(data.get("name") or "")[:100]
        user.username = username_for(str(data.get("username") or user.name))
        return user

    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        """Let a new person in without an invitation. `pre_social_login` has checked that they have a role."""
        return True

    @transaction.atomic
    def save_user(self, request: HttpRequest, sociallogin: SocialLogin, form: None = None) -> User:
        user = super().save_user(request, sociallogin, form)
        record(user, Action.JOINED, " ".join([PROVIDER_ID, *user.roles]))
        return user

    def on_authentication_error(
        self, request: HttpRequest, *args: Any, exception: Exception | None = None, **kwargs: Any
    ) -> None:
        if exception:
            cause = ": ".join(str(each) for each in (exception, exception.__cause__) if each)
        elif "error" in request.GET:
            cause = f"the provider answered {request.GET['error']}: {request.GET.get('error_description', '')}"
        else:
            cause = "the answer has no code, or belongs to no sign-in that this browser began"
        _refuse(request, failure_text(), cause)

    def send_notification_mail(self, *args: Any, **kwargs: Any) -> None:
        """Send nothing, since accounts have no e-mail address."""


def failure_text() -> str:
    return _("Single sign-on did not succeed. Try again.")


def refusal(request: HttpRequest, text: str, cause: str) -> HttpResponse:
    """The person is told `text`. The log gets the cause, which holds no claim's value and no token."""
    logger.warning("Single sign-on failed: %s", cause[:MAX_LOGGED])
    messages.error(request, text)
    return redirect(reverse("sso:home" if request.user.is_authenticated else "account_login"))


def _refuse(request: HttpRequest, text: str, cause: str) -> NoReturn:
    raise ImmediateHttpResponse(refusal(request, text, cause))


def _why_roles_are_unknown(options: SingleSignOn, token: dict[str, Any], info: dict[str, Any]) -> str:
    """Return why a missing claim does not mean that the person has no role, or nothing if it does."""
    if options.claim_in(token) is not None or options.claim_in(info) is not None:
        return ""
    if options.is_left_out_of(token) or options.is_left_out_of(info):
        return f"the provider left the claim {options.claim} out, as for too many groups: send only those for Lexmed"
    return "" if info else f"the ID token has no claim {options.claim}, and there is no user info"


def _why_no_role(options: SingleSignOn, token: dict[str, Any], info: dict[str, Any]) -> str:
    if options.claim_in(token) is None and options.claim_in(info) is None:
        return f"there is no claim {options.claim}, only: {', '.join(sorted({*token, *info}))}"
    return f"no value of the claim {options.claim} is in LEXMED_OIDC_ROLES"


def _asked_at(request: HttpRequest, sociallogin: SocialLogin) -> float:
    """Return when the provider last asked for credentials, or 0 if it does not say.

    That Lexmed asked it to proves nothing, since whoever is at the screen can take that out of the address.
    """
    stated = sociallogin.account.extra_data["id_token"].get("auth_time")
    asked_at = stated if isinstance(stated, int | float) else 0
    if sociallogin.state.get("data", {}).get("again") and time.time() - asked_at >= FRESH.total_seconds():
        cause = "an old auth_time" if asked_at else "no auth_time"
        logger.warning("The ID token has %s, so this single sign-on does not count as fresh", cause)
        messages.error(request, _("Your organisation did not confirm a fresh sign-in. Ask whoever runs Lexmed."))
    return asked_at


def _no_role() -> str:
    return _("Your organisation has given you no role in Lexmed.")
