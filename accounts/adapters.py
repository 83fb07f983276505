"""Where allauth departs from its defaults: no open sign-up, and no mail."""

from datetime import timedelta
from math import ceil
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.internal.stagekit import get_pending_stage
from allauth.mfa.adapter import DefaultMFAAdapter
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils import timezone
from django.utils.timesince import timeuntil
from django.utils.translation import gettext as _

from accounts import lockout
from accounts.policy import current_policy, has_second_factor
from accounts.sso.identities import is_sso_only


class AccountAdapter(DefaultAccountAdapter):
    _counter = ""

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def send_notification_mail(self, *args: Any, **kwargs: Any) -> None:
        """Send nothing, since accounts have no e-mail address."""

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **kwargs: Any
    ) -> None:
        # The header shows who is signed in, and a notice on top of every shift's first page is noise.
        if not str(message_template).endswith(("logged_in.txt", "logged_out.txt")):
            super().add_message(request, level, message_template, *args, **kwargs)

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        self._counter = lockout.counter_for(request, credentials.get("username") or "")
        return self._counter

    def validation_error(self, code: str, *args: Any) -> ValidationError:
        """Return allauth's error. For a lockout, the message also says how long it lasts."""
        if code != "too_many_login_attempts":
            error: ValidationError = super().validation_error(code, *args)
            return error
        # `_counter` is set for wrong passwords. allauth counts wrong two-factor codes by itself, under the other key.
        stage = get_pending_stage(self.request)
        attempt = stage.login if stage else self.request
        counter = self._counter or f"mfa-auth-user-{attempt.user.pk}"
        seconds = lockout.seconds_locked(self.request, counter)
        if not seconds:
            # allauth also refuses an attempt that it could not count, and Django's cache hides the database's error.
            problem = _("The server could not record this attempt. Try again. If it fails again, the disk may be full.")
            return ValidationError(problem, code=code)
        wait = timedelta(minutes=ceil(seconds / 60))
        now = timezone.now()
        problem = _("Too many failed attempts. Try again in %(time)s.") % {"time": timeuntil(now + wait, now)}
        return ValidationError(problem, code=code)

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        """Exempt a single sign-on account without two-factor codes.

        It has nothing that allauth could ask for, so it could otherwise never set the codes up.
        """
        user = self.request.user
        return super().is_reauthentication_required(app=app, **kwargs) and (
            not is_sso_only(user) or has_second_factor(user)
        )

    def is_ajax(self, request: HttpRequest) -> bool:
        return False


class TwoFactorAdapter(DefaultMFAAdapter):
    def can_delete_authenticator(self, authenticator: Any) -> bool:
        return not current_policy().require_two_factor
