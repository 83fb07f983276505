"""What a launch keeps between requests. Each has its own cookie, so that two patients in two tabs stay apart.

The session is no place for it: a browser sends the session's cookie into no other site's frame.
"""

import json
from dataclasses import astuple
from uuid import UUID

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.core import signing
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from diagnosis.integrations.smart.authorization import GRANT_SECONDS, Grant, Pending

PENDING_SECONDS = 10 * 60


def keep_pending(response: HttpResponse, launch: UUID, pending: Pending) -> None:
    signed = signing.dumps(astuple(pending), salt=f"{__name__}.{launch}")
    _set(response, _pending_name(launch), signed, reverse("smart:callback"), PENDING_SECONDS)


def pending_of(request: HttpRequest, launch: UUID) -> Pending | None:
    signed = request.COOKIES.get(_pending_name(launch), "")
    try:
        return Pending(*signing.loads(signed, salt=f"{__name__}.{launch}", max_age=PENDING_SECONDS))
    except signing.BadSignature:
        return None


def keep_grant(response: HttpResponse, launch: UUID, grant: Grant) -> None:
    """Store the grant encrypted. The key is only in the browser's cookie, so the database alone opens no record."""
    key = Fernet.generate_key()
    cache.set(_name(launch), Fernet(key).encrypt(json.dumps(astuple(grant)).encode()), grant.seconds)
    _set(response, _pending_name(launch), "", reverse("smart:callback"), 0)
    _set(response, _name(launch), key.decode(), reverse("smart:form", args=[launch]), grant.seconds)


def grant_of(request: HttpRequest, launch: UUID) -> Grant | None:
    try:
        cipher = Fernet(request.COOKIES.get(_name(launch), ""))
        grant = Grant(*json.loads(cipher.decrypt(cache.get(_name(launch), b""), GRANT_SECONDS)))
    except (InvalidToken, ValueError):
        return None
    # On a shared computer, signing out must close the record too.
    return grant if grant.user in (None, request.user.pk) else None


def _name(launch: UUID) -> str:
    return f"launch-{launch.hex}"


def _pending_name(launch: UUID) -> str:
    return f"pending-{launch.hex}"


def _set(response: HttpResponse, name: str, value: str, path: str, seconds: int) -> None:
    response.set_cookie(name, value, seconds, path=path, secure=settings.PUBLIC, httponly=True, samesite="Lax")
    if settings.PUBLIC:
        # For another site's frame. Python's cookies know “Partitioned” only from 3.14.
        response.cookies[name]["samesite"] = "None; Partitioned"
