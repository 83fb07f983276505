"""Puts what Django and allauth do into the audit log, and tells people of resets and reassignments."""

import time
from datetime import timedelta
from typing import Any

from allauth.account.signals import password_changed
from allauth.mfa.signals import authentication_failed, authenticator_added, authenticator_removed, authenticator_reset
from django.contrib import messages
from django.contrib.auth.signals import user_logged_in, user_logged_out, user_login_failed
from django.core.cache import cache
from django.dispatch import receiver
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.audit import Action, record
from accounts.middleware import LAST_ACTIVE
from accounts.models import AuditEntry, User

# The notice cannot be dismissed, or whoever misused a reset would dismiss it.
NOTICE_SHOWN_FOR = timedelta(days=30)
# The audit log is never pruned, and anyone can try any number of names.
UNKNOWN_NAMES_LOGGED_EVERY = timedelta(minutes=15)


@receiver(user_logged_in)
def signed_in(request: HttpRequest, user: User, **details: Any) -> None:
    record(user, Action.SIGNED_IN)
    request.session[LAST_ACTIVE] = time.time()
    request.just_signed_in = True  # type: ignore[attr-defined]
    _tell_of_resets(request, user)
    _tell_of_reassignments(request, user)


def _tell_of_reassignments(request: HttpRequest, user: User) -> None:
    moves = AuditEntry.objects.filter(action=Action.REASSIGNED, subject__startswith=f"{user.reference} ")
    # The notice runs from the first sign-in after the move, as the account may have been deactivated for a long time.
    returned = AuditEntry.objects.filter(actor=user, action=Action.SIGNED_IN).order_by("-pk")
    for move in moves.select_related("actor").order_by("-pk")[:5]:
        first = returned.filter(pk__gt=move.pk).last()
        if first and first.at > timezone.now() - NOTICE_SHOWN_FOR:
            facts = {**_who_and_when(move), "recipient": move.subject.rpartition("account:")[2]}
            notice = _("%(who)s moved your patients to %(recipient)s on %(time)s.")
            messages.warning(request, notice % facts, fail_silently=True)


def _who_and_when(entry: AuditEntry) -> dict[str, object]:
    return {"who": entry.actor or _("The site's operator"), "time": f"{timezone.localtime(entry.at):%Y-%m-%d %H:%M}"}


def _tell_of_resets(request: HttpRequest, user: User) -> None:
    resets = AuditEntry.objects.filter(subject=user.reference, action=Action.RESET_ISSUED)
    latest = resets.order_by("pk").last()
    if latest is None or latest.at < timezone.now() - NOTICE_SHOWN_FOR:
        return
    # Earlier resets are shown too, since a misused reset may be older than the one that let the owner back in.
    for reset in resets.select_related("actor").order_by("-pk")[:5]:
        notice = _(
            "%(who)s issued a password reset for your account on %(time)s. If you did not ask for it, "
            "look at the activity on your account page and report it."
        )
        messages.warning(request, notice % _who_and_when(reset), fail_silently=True)


@receiver(user_logged_out)
def signed_out(user: User | None, **details: Any) -> None:
    if user:
        record(user, Action.SIGNED_OUT)


@receiver(user_login_failed)
def wrong_password(credentials: dict[str, str], **details: Any) -> None:
    # An unknown name is not written down: it is often a password typed into the wrong field.
    user = User.objects.filter(username=credentials.get("username", "").lower()).first()
    if user or cache.add("unknown-name-logged", value=True, timeout=UNKNOWN_NAMES_LOGGED_EVERY.total_seconds()):
        record(None, Action.SIGN_IN_FAILED, user.reference if user else "")


@receiver(authentication_failed)
def wrong_code(user: User, **details: Any) -> None:
    record(None, Action.SIGN_IN_FAILED, user.reference)


@receiver(password_changed)
def changed_password(user: User, **details: Any) -> None:
    record(user, Action.PASSWORD_CHANGED, user.reference)


@receiver([authenticator_added, authenticator_removed, authenticator_reset])
def changed_second_factor(user: User, **details: Any) -> None:
    record(user, Action.TWO_FACTOR_CHANGED, user.reference)
