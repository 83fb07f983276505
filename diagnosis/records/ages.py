"""Age as a finding, against the birth date and as a band."""

import math
from bisect import bisect_right
from datetime import date, datetime

from django.utils import timezone

from knowledge.clinical.values import Reading

# Fixed here and not taken from the knowledge, so that cases of different versions share their bands.
AGE_EDGES = (6, 11, 16, 26, 46, 66)
AGE_BANDS = ("0-5", "6-10", "11-15", "16-25", "26-45", "46-65", "66+")


def completed_years(birth_date: date, moment: datetime) -> int:
    day = timezone.localdate(moment)
    return day.year - birth_date.year - ((day.month, day.day) < (birth_date.month, birth_date.day))


def contradicts(age: Reading | None, birth_date: date | None, moment: datetime) -> bool:
    if age is None or birth_date is None:
        return False
    years, stated = completed_years(birth_date, moment), math.floor(float(age.value))
    return years != stated and (years - stated) * age.censored <= 0


def age_band(age: Reading | None) -> str:
    """Empty if the age is unknown, or a limit such as “>60” that leaves several bands open."""
    if age is None:
        return ""
    index = bisect_right(AGE_EDGES, float(age.value))
    closed = not age.censored or index == (0 if age.censored < 0 else len(AGE_EDGES))
    return AGE_BANDS[index] if closed else ""
