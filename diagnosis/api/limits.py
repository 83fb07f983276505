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
"""For FHIR, where a lifetime record may be sent whole."""
MAX_RECORD_VALUES = 2_000_000
"""A lifetime record of the largest size has fewer. Each takes far more memory than its bytes, as `{},` does."""
MAX_BATCH = 1000
PER_MINUTE = 600
PER_MINUTE_WITHOUT_TOKEN = 120
PATIENTS_PER_REQUEST = 10
"""So many patients of a batch count as one more request."""
BYTES_PER_REQUEST = 1_000_000
"""And so many bytes of a large record."""


def spend(request: HttpRequest, requests: int = 1) -> None:
    """Limits are per account: more tokens do not raise them, and users behind one IP address do not share them."""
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
    if usage.spent <= room and Usage.objects.filter(pk=usage.pk, spent__lte=room).update(spent=F("spent") + requests):
        return
    problem = _("The limit of %(limit)d requests a minute is reached. Try again shortly.") % {"limit": allowance}
    raise Problem(429, problem, headers={"Retry-After": str(math.ceil(60 - second))})


def read_body(request: HttpRequest, limit: int) -> None:
    """Django reads no more of a body than its stated length."""
    length = str(request.META.get("CONTENT_LENGTH", ""))
    if length.isdecimal() and int(length) > limit:
        raise Problem(413, _("A request can have at most %(limit)d bytes.") % {"limit": limit})
    if length.isdecimal() and int(length) > MAX_BYTES:
        # Django has one limit for a whole site, and applies it when `body` is first read.
        request._body = request.read()
        spend(request, int(length) // BYTES_PER_REQUEST)
        if values_in(request.body) > MAX_RECORD_VALUES:
            raise Problem(413, _("A request can have at most %(limit)d values.") % {"limit": MAX_RECORD_VALUES})


def values_in(text: bytes) -> int:
    """Return an upper limit for the values in a JSON text, without parsing it."""
    return sum(text.count(mark) for mark in (b",", b"[", b"{"))


def purge_usage() -> None:
    Usage.objects.filter(minute__lt=time.time() // 60 - 1).delete()
