"""Quarters, by which episodes are counted: the finest time that a reviewer may see or search by.

20263 is the third quarter of 2026.
"""

from datetime import datetime

from django.utils import timezone


def label(quarter: int) -> str:
    return f"{quarter // 10} Q{quarter % 10}"


def following(quarter: int) -> int:
    return quarter + 1 if quarter % 10 < 4 else quarter + 7


def containing(moment: datetime) -> int:
    day = timezone.localdate(moment)
    return day.year * 10 + (day.month + 2) // 3


def since(first: int) -> list[int]:
    """Return the quarters from the first up to the present one, the latest first."""
    quarters, now = [first], containing(timezone.now())
    while quarters[-1] < now:
        quarters.append(following(quarters[-1]))
    return quarters[::-1]
