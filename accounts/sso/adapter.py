"""Where allauth's single sign-on departs from its defaults."""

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
from accounts.sso.identities import follow_roles, free_username, identities_of, username_for
from accounts.sso.options import PROVIDER_ID, SingleSignOn


class SingleSignOnAdapter(DefaultSocialAccountAdapter):
    def list_apps(
        self, request: HttpRequest, provider: str | None = None, client_id: str | None = None
    ) -> list[SocialApp]:
        """From the environment alone, never from the database."""
        options = settings.SINGLE_SIGN_ON
        if options is None:
            return []
        details = {"server_url": options.issuer.rstrip("/"), "oauth_pkce_enabled": True, "scope": options.scope.split()}
        names = {"provider": "openid_connect", "provider_id": PROVIDER_ID, "name": options.name[:40]}
        return [SocialApp(**names, client_id=options.client_id, secret=options.client_secret, settings=details)]

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        data = sociallogin.account.extra_data
        options = cast(SingleSignOn, settings.SINGLE_SIGN_ON)
        roles = options.roles_in(data["id_token"]) or options.roles_in(data.get("userinfo", {}))
        state, known = sociallogin.state, sociallogin.is_existing
        if state.get("process") == "connect":
            self._connect(request, sociallogin, bool(roles))
        if known:
            follow_roles(sociallogin.user, roles)
        if not roles:
            record(None, Action.SIGN_IN_FAILED, sociallogin.user.reference if known else "")
            _refuse(request, _no_role())
        if not known:
            user = sociallogin.user
            if User.objects.filter(username=user.username).exists() and not state.get("data", {}).get("separate"):
                raise ImmediateHttpResponse(render(request, "sso/name_taken.html"))
            user.username = free_username(user.username)
            for role in roles:
                setattr(user, f"is_{role}", True)

    def _connect(self, request: HttpRequest, sociallogin: SocialLogin, has_role: bool) -> NoReturn:
        """Only for the account that asked for it, with its password, on its own page."""
        if not request.user.is_authenticated or sociallogin.state.get("data", {}).get("account") != request.user.pk:
            _refuse(request, failure_text())
        user = user_of(request)
        if not has_role:
            _refuse(request, _no_role())
        if sociallogin.is_existing or identities_of(user).exists():
            _refuse(request, _("This identity, or this account, is connected already."))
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
        """A role in the claim is the invitation."""
        return True

    @transaction.atomic
    def save_user(self, request: HttpRequest, sociallogin: SocialLogin, form: None = None) -> User:
        user = super().save_user(request, sociallogin, form)
        record(user, Action.JOINED, " ".join([PROVIDER_ID, *user.roles]))
        return user

    def on_authentication_error(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        _refuse(request, failure_text())

    def send_notification_mail(self, *args: Any, **kwargs: Any) -> None:
        """Accounts have no address."""


def failure_text() -> str:
    return _("Single sign-on did not succeed. Try again.")


def refusal(request: HttpRequest, text: str) -> HttpResponse:
    messages.error(request, text)
    return redirect(reverse("sso:home" if request.user.is_authenticated else "account_login"))


def _refuse(request: HttpRequest, text: str) -> NoReturn:
    raise ImmediateHttpResponse(refusal(request, text))


def _no_role() -> str:
    return _("Your organisation has given you no role in Lexmed.")
