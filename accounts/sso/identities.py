"""The accounts that identities open, and the roles that they bring."""

import re
import time
from collections.abc import Collection
from datetime import timedelta
from itertools import count

from allauth.socialaccount.models import SocialAccount
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from accounts.models import User
from accounts.people import write_roles
from accounts.roles import Role
from accounts.signed_in import user_of

FRESH = timedelta(minutes=5)
"""For this long after the provider asked for credentials, a sign-in counts as fresh."""
ROLES_HOLD = timedelta(days=30)
"""For this long after a sign-in, a token may use the roles that the provider named then."""
AUTHENTICATED = "sso_authenticated"
"""In the session: the identity that signed in, and when the provider last asked for its credentials."""


def identities_of(user: User) -> QuerySet:
    return SocialAccount.objects.filter(user=user)


def is_sso_only(user: User) -> bool:
    """Return whether the account opens only by single sign-on.

    It must get no password reset, which would be a way in for whoever issues it.
    """
    return not user.has_usable_password() and identities_of(user).exists()


def has_outdated_roles(user: User) -> bool:
    """Return whether the provider named this account's roles too long ago for a token to rely on them.

    Lexmed hears of a removed role only at a sign-in, and someone who has left never signs in again.
    """
    signed_in_lately = user.last_login is not None and timezone.now() - user.last_login < ROLES_HOLD
    return not signed_in_lately and is_sso_only(user)


def must_sign_in_again(request: HttpRequest) -> bool:
    """Return whether an account without a password needs a fresh sign-in before a lasting change.

    The provider's own time counts, since a provider that remembers the browser lets anyone at the screen through.
    """
    user = user_of(request)
    if not is_sso_only(user):
        return False
    identity, asked_at = request.session.get(AUTHENTICATED, ("", 0))
    asked_lately = time.time() - asked_at < FRESH.total_seconds() and identities_of(user).filter(uid=identity).exists()
    return not (asked_lately and user.last_login and timezone.now() - user.last_login < FRESH)


def username_for(wish: str) -> str:
    return re.sub(r"[^\w.@+-]", "", User.normalize_username(wish).lower())[:50] or "user"


def free_username(wish: str) -> str:
    names = (f"{wish}-{number}" if number > 1 else wish for number in count(1))
    return next(name for name in names if not User.objects.filter(username=name).exists())


def follow_roles(user: User, roles: Collection[Role]) -> None:
    """Give the account exactly the roles that the provider names."""
    if set(roles) == set(user.roles):
        return
    # Even the last account manager loses the role: the provider can name another, and so can `lexmed rescue`.
    write_roles(user, user, roles)
    user.refresh_from_db()
