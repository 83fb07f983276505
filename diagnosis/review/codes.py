"""Random names for cases and physicians, made when a reviewer first meets them."""

from collections.abc import Collection
from typing import Any

from django.utils.crypto import get_random_string

from diagnosis.review.models import CaseCode, PhysicianCode

# Without vowels and look-alikes: a code spells no word, and can be read out at a meeting.
_LETTERS = "BCDFGHJKMNPQRTVWXZ234679"


def case_codes(episodes: Collection[Any]) -> dict[Any, str]:
    return _codes(CaseCode, episodes, 7)


def physician_codes(physicians: Collection[Any]) -> dict[Any, str]:
    return _codes(PhysicianCode, physicians, 4)


def _codes(model: type[Any], keys: Collection[Any], length: int) -> dict[Any, str]:
    """Return the code of each key, and first store a new one for each key that has none."""
    while True:
        found = dict(model.objects.filter(pk__in=keys).values_list("pk", "code"))
        if not (missing := set(keys) - found.keys()):
            return found
        # A code that is taken is skipped, and drawn anew in the next round.
        fresh = [model(pk=key, code=get_random_string(length, _LETTERS)) for key in missing]
        model.objects.bulk_create(fresh, ignore_conflicts=True)
