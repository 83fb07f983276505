"""Keeps a physician's archive from whoever manages the accounts.

A manager can use a reset link as well as its owner can. So a reset seals the archive, unless a second factor
stands between the new password and the sign-in. Whatever lifts the seal also sets a password, which ends every
sign-in and token from the time between.
"""

import hashlib
import secrets

from allauth.mfa.models import Authenticator
from django.db import transaction
from django.utils import timezone

from accounts.audit import Action, record
from accounts.models import User
from accounts.policy import has_second_factor
from accounts.sso.identities import identities_of

# Nothing that is read as another sign. Twenty of them are 90 bits, too many to guess or to need a slow hash.
_SIGNS = "23456789CDFGHJKMNPRTVWX"


def seal(user: User) -> None:
    if not has_second_factor(user):
        User.objects.filter(pk=user.pk, sealed_at=None).update(sealed_at=timezone.now())


def needs_code(user: User) -> bool:
    """Whether a forgotten password would leave this person's archive to the site's operator."""
    return user.has_usable_password() and not (user.archive_code or has_second_factor(user))


@transaction.atomic
def make_code(user: User) -> str:
    """It replaces the one before, and cannot be had again."""
    code = "-".join("".join(secrets.choice(_SIGNS) for _sign in range(5)) for _group in range(4))
    User.objects.filter(pk=user.pk, sealed_at=None).update(archive_code=_digest(code))
    record(user, Action.ARCHIVE_CODE_MADE, user.reference)
    return code


def is_code_of(user: User, typed: str) -> bool:
    return secrets.compare_digest(user.archive_code, _digest(typed))


@transaction.atomic
def reopen(user: User, password: str) -> None:
    """For one who has shown the archive code or the operator's link. The code is spent."""
    user = User.objects.select_for_update().get(pk=user.pk)
    if user.sealed_at:
        # A second factor from the time of the seal may be an intruder's, and would get them past the next reset.
        Authenticator.objects.filter(user=user, created_at__gte=user.sealed_at).delete()
        # So may any identity: the reset disconnected those from before.
        identities_of(user).delete()
    user.set_password(password)
    user.sealed_at, user.archive_code = None, ""
    user.save(update_fields=["password", "sealed_at", "archive_code"])
    record(None, Action.ARCHIVE_REOPENED, user.reference)


@transaction.atomic
def name_deputy(user: User, deputy: User | None) -> None:
    User.objects.filter(pk=user.pk, sealed_at=None).update(deputy=deputy)
    record(user, Action.DEPUTY_NAMED, f"{user.reference} → {deputy.reference if deputy else '–'}")


def _digest(code: str) -> str:
    return hashlib.sha256("".join(filter(str.isalnum, code.upper())).encode()).hexdigest()
