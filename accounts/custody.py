"""Keeps a physician's archive from whoever manages the accounts.

An account manager who issues a password reset could use the link themselves. So a reset *seals* the archive: the
account can sign in but opens no patient. An account with two-factor codes is not sealed, since the new password alone
does not get anyone in.

The seal is lifted by the *archive code*, a secret that the physician made beforehand, or by a reset link from the
operator. Either also sets a password, which ends every sign-in and token from the time of the seal. A *deputy* is the
colleague whom a physician has named to take over their patients.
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

# Characters that look alike, such as 0 and O, are left out. Twenty of these are 90 bits, so a fast hash is enough.
_ALPHABET = "23456789CDFGHJKMNPRTVWX"


def seal(user: User) -> None:
    """Seal the person's archive, unless they use two-factor codes."""
    if not has_second_factor(user):
        User.objects.filter(pk=user.pk, sealed_at=None).update(sealed_at=timezone.now())


def needs_code(user: User) -> bool:
    """Return whether only the operator could reopen this person's archive after a forgotten password."""
    return user.has_usable_password() and not (user.archive_code or has_second_factor(user))


@transaction.atomic
def make_code(user: User) -> str:
    """Make an archive code in place of any earlier one, and return it. Only its hash is stored."""
    groups = ["".join(secrets.choice(_ALPHABET) for _character in range(5)) for _group in range(4)]
    code = "-".join(groups)
    User.objects.filter(pk=user.pk, sealed_at=None).update(archive_code=_digest(code))
    record(user, Action.ARCHIVE_CODE_MADE, user.reference)
    return code


def is_code_of(user: User, typed: str) -> bool:
    return secrets.compare_digest(user.archive_code, _digest(typed))


@transaction.atomic
def reopen(user: User, password: str) -> None:
    """Lift the seal and set the password. The caller has checked the archive code or the operator's link.

    The archive code cannot be used again.
    """
    user = User.objects.select_for_update().get(pk=user.pk)
    if user.sealed_at:
        # A second factor from the time of the seal may be an intruder's, and would get them past the next reset.
        Authenticator.objects.filter(user=user, created_at__gte=user.sealed_at).delete()
        # So may any single sign-on identity, since the reset disconnected the earlier ones.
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
