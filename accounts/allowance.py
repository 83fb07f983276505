"""Rate limits for pages that are open to anyone.

Each process counts in its own memory, so a refused request writes nothing and the pages work on a full disk.
"""

from dataclasses import dataclass

from django.core.cache.backends.locmem import LocMemCache
from django.http import HttpRequest, HttpResponse

MINUTE = 60
COUNTS = LocMemCache(__name__, {"TIMEOUT": MINUTE, "OPTIONS": {"MAX_ENTRIES": 10_000}})


@dataclass(frozen=True)
class Allowance:
    name: str
    per_minute: int

    def spend(self, request: HttpRequest, amount: int) -> bool:
        """Return whether the caller has this much left of the minute that began with their first request.

        Someone who is signed in has an allowance of their own, since a whole hospital may share one address.
        """
        account = request.user.pk if hasattr(request, "user") else None
        key = f"{self.name}:{account or request.META.get('REMOTE_ADDR', '')}"
        COUNTS.add(key, 0)
        if COUNTS.get(key, 0) + amount > self.per_minute:
            return False
        try:
            COUNTS.incr(key, amount)
        except ValueError:
            # The minute has ended since the count was read.
            COUNTS.add(key, amount)
        return True


def too_many_requests(response: HttpResponse) -> HttpResponse:
    response.status_code = 429
    response["Retry-After"] = str(MINUTE)
    return response
