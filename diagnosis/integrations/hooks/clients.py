"""Which listed client signed a call."""

import hashlib
import time
from typing import Any

import jwt
from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest
from django.utils.translation import gettext as _

from diagnosis.api.problems import Problem
from diagnosis.integrations.client import Remote, Unavailable
from diagnosis.integrations.systems import RecordSystem, origin_of

ALGORITHMS = ("ES256", "ES384", "ES512", "RS256", "RS384", "RS512", "PS256", "PS384", "PS512")
CLOCK_SLACK = 60
LONGEST_LIFE = 24 * 3600
KEYS_KEPT_SECONDS = 60
"""How long a client's keys are cached. A new key works, and a withdrawn one stops working, within this time."""


def caller_of(request: HttpRequest) -> RecordSystem:
    scheme, _space, token = request.headers.get("Authorization", "").partition(" ")
    try:
        if scheme.lower() == "bearer" and (system := _signer(token.strip(), request.build_absolute_uri(request.path))):
            return system
    except (jwt.PyJWTError, KeyError, TypeError, ValueError, Unavailable):
        pass
    raise Problem(401, _("Send a valid JWT of a listed CDS client."), headers={"WWW-Authenticate": "Bearer"})


def _signer(token: str, audience: str) -> RecordSystem | None:
    """Return the listed system that signed the JWT, or None.

    The token's own `jku` is never fetched: keys come only from the URL that the operator listed.
    """
    issuer = jwt.decode(token, options={"verify_signature": False})["iss"]
    system = next((s for s in settings.RECORD_SYSTEMS if s.cds_jwks_url and s.cds_issuer == issuer), None)
    header = jwt.get_unverified_header(token)
    if system is None or system.cds_jwks_url is None or header["alg"] not in ALGORITHMS:
        return None
    listed = next((key for key in _keys(system.cds_jwks_url)["keys"] if key["kid"] == header["kid"]), None)
    if listed is None:
        return None
    key = jwt.PyJWK(listed, listed.get("alg", header["alg"]))
    required = ["iss", "aud", "exp", "iat", "jti"]
    claims = jwt.decode(token, key, ALGORITHMS, {"require": required}, audience=audience, leeway=CLOCK_SLACK)
    life = float(claims["exp"]) - time.time() + CLOCK_SLACK
    if life > LONGEST_LIFE:
        return None
    # The token's id is remembered for as long as the token is valid, so that it cannot be replayed.
    is_first_use = cache.add(_cache_key("jti", issuer, claims["jti"]), True, int(life) + 2)
    return system if is_first_use else None


def _keys(url: str) -> dict[str, Any]:
    name = _cache_key("keys", url)
    if (keys := cache.get(name)) is None:
        try:
            keys = Remote([origin_of(url)], seconds=5).ask(url)
        except Unavailable:
            # Anyone can cause this request, so a server that is down is left alone for a moment.
            cache.set(name, {"keys": []}, 5)
            raise
        cache.set(name, keys, KEYS_KEPT_SECONDS)
    return keys


def _cache_key(*parts: str) -> str:
    return f"cds:{hashlib.sha256(repr(parts).encode()).hexdigest()}"
