"""Where allauth departs from its defaults: no open sign-up, and no mail."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from django.http import HttpRequest

from accounts.policy import current_policy, has_second_factor
from accounts.sso.identities import is_sso_only


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def send_notification_mail(self, *args: Any, **kwargs: Any) -> None:
        """Accounts have no address."""

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **kwargs: Any
    ) -> None:
        # The header shows who is signed in, and a notice on top of every shift's first page is noise.
        if not str(message_template).endswith(("logged_in.txt", "logged_out.txt")):
            super().add_message(request, level, message_template, *args, **kwargs)

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        """With neither a password nor codes there is nothing to ask for, and codes could never be set up."""
        user = self.request.user
        return super().is_reauthentication_required(app=app, **kwargs) and (
            not is_sso_only(user) or has_second_factor(user)
        )

    def is_ajax(self, request: HttpRequest) -> bool:
        return False


class TwoFactorAdapter(DefaultMFAAdapter):
    def can_delete_authenticator(self, authenticator: Any) -> bool:
        return not current_policy().require_two_factor
