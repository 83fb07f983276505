"""How much one caller may ask for."""

import math
import time

from django.db import transaction
from django.db.models import F
from django.http import HttpRequest
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from accounts.allowance import CALLERS_PER_PROXY, address_of
from diagnosis.api.models import Usage
from diagnosis.api.problems import Problem

MAX_BYTES = 2_000_000
MAX_RECORD_BYTES = 32_000_000
"""The limit for a FHIR Bundle, which may be a whole lifetime record."""
MAX_RECORD_VALUES = 2_000_000
"""The most JSON values in a record. Bytes alone do not bound memory: the three bytes `{},` become a whole object."""
MAX_BATCH = 1000
PER_MINUTE = 600
PER_MINUTE_WITHOUT_TOKEN = 120
PATIENTS_PER_REQUEST = 10
"""In a batch, this many patients count as one more request."""
BYTES_PER_REQUEST = 1_000_000
"""In a large record, this many bytes count as one more request."""


def spend(request: HttpRequest, requests: int = 1) -> None:
    """Count requests against the caller's limit for this minute, or raise a Problem with status 429.

    The limit is per account, so more tokens do not raise it. Callers without a token are counted by IP address.
    """
    if request.user.is_authenticated:
        _spend(f"account:{request.user.pk}", PER_MINUTE, requests)
        return
    address, proxy = address_of(request), request.META.get("REMOTE_ADDR", "")
    if address == proxy:
        _spend(_digest(address), PER_MINUTE_WITHOUT_TOKEN, requests)
        return
    # A refusal by either count undoes both, so it costs the other callers nothing and leaves no row.
    with transaction.atomic():
        _spend(_digest(f"proxy {proxy}"), CALLERS_PER_PROXY * PER_MINUTE_WITHOUT_TOKEN, requests)
        _spend(_digest(address), PER_MINUTE_WITHOUT_TOKEN, requests)


def _digest(address: str) -> str:
    return salted_hmac(__name__, address, algorithm="sha256").hexdigest()


def _spend(caller: str, allowance: int, requests: int) -> None:
    minute, second = divmod(time.time(), 60)
    usage, _created = Usage.objects.get_or_create(caller=caller, minute=int(minute))
    room = allowance - requests
    # The update checks the room again, since another request may have used it meanwhile.
    with_room = Usage.objects.filter(pk=usage.pk, spent__lte=room)
    if usage.spent <= room and with_room.update(spent=F("spent") + requests):
        return
    problem = _("The limit of %(limit)d requests a minute is reached. Try again shortly.") % {"limit": allowance}
    raise Problem(429, problem, headers={"Retry-After": str(math.ceil(60 - second))})


def read_body(request: HttpRequest, limit: int) -> None:
    """Refuse a body of more than `limit` bytes, and read one that is above Django's own limit.

    The stated length can be trusted, since Django reads no more than that.
    """
    stated = str(request.META.get("CONTENT_LENGTH", ""))
    length = int(stated) if stated.isdecimal() else 0
    if length > limit:
        raise Problem(413, _("A request can have at most %(limit)d bytes.") % {"limit": limit})
    if length > MAX_BYTES:
        # Django has one limit for a whole site, and applies it when `body` is first read.
        request._body = request.read()
        spend(request, length // BYTES_PER_REQUEST)
        if values_in(request.body) > MAX_RECORD_VALUES:
            raise Problem(413, _("A request can have at most %(limit)d values.") % {"limit": MAX_RECORD_VALUES})


def values_in(text: bytes) -> int:
    """Return an upper limit for the values in a JSON text, without parsing it."""
    return sum(text.count(mark) for mark in (b",", b"[", b"{"))


def purge_usage() -> None:
    Usage.objects.filter(minute__lt=time.time() // 60 - 1).delete()
