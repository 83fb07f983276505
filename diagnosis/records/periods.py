"""Quarters, by which episodes are counted: the finest time that a reviewer may see or search by.

20263 is the third quarter of 2026.
"""

from datetime import datetime

from django.utils import timezone


def label(quarter: int) -> str:
    return f"{quarter // 10} Q{quarter % 10}"


def following(quarter: int) -> int:
    return quarter + 1 if quarter % 10 < 4 else quarter + 7


def start(quarter: int) -> datetime:
    return datetime(quarter // 10, 3 * (quarter % 10) - 2, 1, tzinfo=timezone.get_current_timezone())


def containing(moment: datetime) -> int:
    day = timezone.localdate(moment)
    return day.year * 10 + (day.month + 2) // 3


def since(moment: datetime) -> list[int]:
    """Return the quarters from that time up to the present one, the latest first."""
    quarters, now = [containing(moment)], containing(timezone.now())
    while quarters[-1] < now:
        quarters.append(following(quarters[-1]))
    return quarters[::-1]
