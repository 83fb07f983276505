"""One-time links: how people join and reset a password on a site with no mail server."""

import hashlib
import secrets
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from accounts import custody
from accounts.audit import Action, record
from accounts.models import Link, User
from accounts.roles import Role
from accounts.sso.identities import identities_of, is_sso_only

INVITATION_LASTS = timedelta(days=7)
RESET_LASTS = timedelta(hours=24)


class LinkSpent(Exception):
    """The link was used, revoked or expired after it was looked up."""


def open_links() -> QuerySet[Link]:
    return Link.objects.filter(expires_at__gt=timezone.now())


def find(token: str) -> Link | None:
    return open_links().filter(digest=_digest(token)).first()


@transaction.atomic
def invite(by: User | None, name: str, roles: Iterable[str]) -> str:
    """Make an invitation and return its path. `by` is None for one from the server's command line."""
    granted = list(map(str, roles))
    if by is None:
        Link.objects.filter(issued_by=None, user=None).delete()
    link, token = _issue(INVITATION_LASTS, issued_by=by, name=name, roles=granted)
    record(by, Action.INVITED, " ".join([str(link), *granted]))
    return reverse("accounts:join", args=[token])


def first_account_link() -> str | None:
    """Return an invitation with all roles while the site has no account. It replaces any printed before."""
    return None if User.objects.exists() else invite(None, "", Role.values)


@transaction.atomic
def issue_reset(by: User | None, user: User) -> str:
    """Make a password reset link and return its path. The old password works until the link is used.

    `by` is None for the operator, whose link also lifts the seal on the archive.
    """
    if by and is_sso_only(user):
        raise PermissionDenied
    Link.objects.filter(user=user).delete()
    _link, token = _issue(RESET_LASTS, issued_by=by, user=user)
    record(by, Action.RESET_ISSUED, user.reference)
    return reverse("accounts:reset", args=[token])


@transaction.atomic
def revoke(by: User, link: Link) -> None:
    record(by, Action.LINK_REVOKED, str(link))
    link.delete()


@transaction.atomic
def join(link: Link, username: str, name: str, password: str) -> User:
    _spend(link)
    user = User.objects.create_user(username, password, name=name, **{f"is_{role}": True for role in link.roles})
    record(user, Action.JOINED, str(link))
    return user


@transaction.atomic
def reset_password(link: Link, user: User, password: str, archive_code: str = "") -> None:
    """Set the password, which ends all of the account's sign-ins. Two-factor codes stay in force.

    The archive is sealed, unless the link is the operator's or the archive code is right.
    """
    _spend(link)
    if link.issued_by_id is None or custody.is_code_of(user, archive_code):
        custody.reopen(user, password)
    else:
        custody.seal(user)
        user.set_password(password)
        user.save(update_fields=["password"])
    # Whoever misused an earlier reset may have connected an identity of their own.
    identities_of(user).delete()
    record(None, Action.RESET_USED, user.reference)


def _issue(lasts: timedelta, **fields: Any) -> tuple[Link, str]:
    token = secrets.token_urlsafe(32)
    return Link.objects.create(digest=_digest(token), expires_at=timezone.now() + lasts, **fields), token


def _spend(link: Link) -> None:
    deleted, _kinds = open_links().filter(pk=link.pk).delete()
    if not deleted:
        raise LinkSpent


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
