"""Rate limits for pages that are open to anyone.

Each process counts in its own memory, so a refused request writes nothing and the pages work on a full disk.
"""

from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address, ip_network

from django.conf import settings
from django.core.cache.backends.locmem import LocMemCache
from django.http import HttpRequest, HttpResponse

MINUTE = 60
COUNTS = LocMemCache(__name__, {"TIMEOUT": MINUTE, "OPTIONS": {"MAX_ENTRIES": 10_000}})
CALLERS_PER_PROXY = 10
"""Everyone behind one proxy together may spend so many allowances.

A proxy that does not set X-Forwarded-For passes on what the caller sent, so a caller could claim any address.
"""


def address_of(request: HttpRequest) -> str:
    """Return the caller's IP address. For IPv6 it is the /64 network, since one machine can use all of that."""
    # A public site stands behind a proxy, which adds the address that it saw at the end of this header.
    forwarded = request.META.get("HTTP_X_FORWARDED_FOR", "") if settings.PUBLIC else ""
    try:
        address = ip_address(forwarded.rpartition(",")[2].strip())
    except ValueError:
        return str(request.META.get("REMOTE_ADDR", ""))
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or ip_network((int(address), 64), strict=False))
    return str(address)


@dataclass(frozen=True)
class Allowance:
    name: str
    per_minute: int

    def spend(self, request: HttpRequest, amount: int) -> bool:
        """Return whether the caller has this much left of the minute that began with their first request.

        Someone who is signed in has an allowance of their own, since a whole hospital may share one address.
        """
        if account := request.user.pk if hasattr(request, "user") else None:
            limits = {f"{self.name}:account:{account}": self.per_minute}
        else:
            limits = {
                f"{self.name}:address:{address_of(request)}": self.per_minute,
                f"{self.name}:proxy:{request.META.get('REMOTE_ADDR', '')}": CALLERS_PER_PROXY * self.per_minute,
            }
        if any(COUNTS.get(key, 0) + amount > limit for key, limit in limits.items()):
            return False
        for key in limits:
            try:
                COUNTS.incr(key, amount)
            except ValueError:
                # This is the first request of a minute.
                COUNTS.add(key, amount)
        return True


def too_many_requests(response: HttpResponse) -> HttpResponse:
    response.status_code = 429
    response["Retry-After"] = str(MINUTE)
    return response
