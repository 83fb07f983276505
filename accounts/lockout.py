"""Which failed sign-ins count towards the same lockout, after OWASP's “device cookies”.

A browser in which a person has signed in has its own count, so a stranger's guesses do not lock that person out.
"""

import hashlib
import secrets
import time
from datetime import timedelta

from allauth.core.internal import ratelimit
from django.conf import settings
from django.core.cache import cache
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.models import KnownBrowser, User

KNOWN_FOR = timedelta(days=180)
COUNTERS_FOR_UNKNOWN_NAMES = 20_000
"""Names without an account share so many counters, which stay well below the size of the cache.

They are locked like any other name, or a lock would reveal that an account exists.
"""
_COOKIE = "known_browser"


def counter_for(request: HttpRequest, username: str) -> str:
    """Return the cache key under which this attempt counts.

    The password's hash is part of the key, so a new password starts with no failed attempts.
    """
    name = User.normalize_username(username).lower()
    user = User.objects.filter(username=name).first()
    if user is None:
        digest = salted_hmac(__name__, name, algorithm="sha256").hexdigest()
        return f"unknown-login:{int(digest, 16) % COUNTERS_FOR_UNKNOWN_NAMES}"
    browser = _digest(request.get_signed_cookie(_COOKIE, "") or "")
    known = KnownBrowser.objects.filter(user=user, digest=browser, last_used__gt=timezone.now() - KNOWN_FOR).exists()
    return f"login:{name}:{user.password}:{browser if known else ''}"


def seconds_locked(request: HttpRequest, counter: str) -> float:
    limit = {"app": "allauth.account", "action": "login_failed"}
    waits = [0.0]
    for rate in ratelimit.get_rates(**limit):
        latest_first = cache.get(ratelimit.get_cache_key(request, rate=rate, key=counter, **limit), [])
        if len(latest_first) >= rate.amount:
            waits.append(latest_first[rate.amount - 1] + rate.duration - time.time())
    return max(waits)


def remember_browser(request: HttpRequest, response: HttpResponse, user: User) -> None:
    """Note that the person has signed in with this browser. One cookie serves all who share a ward's computer."""
    secret = request.get_signed_cookie(_COOKIE, "") or secrets.token_urlsafe(24)
    response.set_signed_cookie(
        _COOKIE, secret, max_age=KNOWN_FOR, httponly=True, samesite="Lax", secure=settings.SESSION_COOKIE_SECURE
    )
    KnownBrowser.objects.filter(user=user, last_used__lte=timezone.now() - KNOWN_FOR).delete()
    KnownBrowser.objects.update_or_create(user=user, digest=_digest(secret), defaults={"last_used": timezone.now()})


def users_of_browser(request: HttpRequest) -> QuerySet[User]:
    """Return everybody who has signed in with the browser that sent the request."""
    secret = request.get_signed_cookie(_COOKIE, "")
    if not secret:
        return User.objects.none()
    return User.objects.filter(pk__in=KnownBrowser.objects.filter(digest=_digest(secret)).values("user"))


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
