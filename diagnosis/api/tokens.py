"""Making, finding and revoking personal tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.audit import Action, record
from accounts.models import User
from diagnosis.api.models import Token
from knowledge.errors import InputError

PREFIX = "lexmed_"
"""Lets a scanner for leaked secrets recognise a token."""
MAX_TOKENS = 20


class TooManyTokens(InputError):
    def __init__(self) -> None:
        super().__init__(_("You can have at most %(limit)d tokens. Revoke one first.") % {"limit": MAX_TOKENS})


def tokens_of(owner: User) -> QuerySet[Token]:
    return Token.objects.filter(owner=owner).select_related("owner").order_by("-created_at")


@transaction.atomic
def issue(owner: User, name: str, days: int) -> str:
    """Make a token and return its text. Only a hash is stored, so the text cannot be shown again."""
    if tokens_of(owner).count() >= MAX_TOKENS:
        raise TooManyTokens
    secret = PREFIX + secrets.token_urlsafe(32)
    token = Token.objects.create(
        owner=owner,
        name=name,
        digest=_digest(secret),
        credentials=owner.get_session_auth_hash(),
        expires_at=timezone.now() + timedelta(days=days),
    )
    record(owner, Action.TOKEN_ISSUED, str(token))
    return secret


@transaction.atomic
def revoke(token: Token) -> None:
    record(token.owner, Action.TOKEN_REVOKED, str(token))
    token.delete()


def find(secret: str) -> Token | None:
    token = Token.objects.select_related("owner").filter(digest=_digest(secret)).first()
    return token if token and token.valid else None


def note_use(token: Token) -> None:
    if token.last_used_on != (today := timezone.localdate()):
        Token.objects.filter(pk=token.pk).update(last_used_on=today)


def _digest(secret: str) -> str:
    """Return the hash to store. 256 random bits cannot be guessed, so a slow password hash is not needed."""
    return hashlib.sha256(secret.encode()).hexdigest()
