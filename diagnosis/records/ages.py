"""The age as a finding: whether it agrees with the birth date, and the band that it falls in."""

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
    """Return whether the birth date rules out the stated age, which may be a limit such as “>60”."""
    if age is None or birth_date is None:
        return False
    years, stated = completed_years(birth_date, moment), math.floor(float(age.value))
    if age.censored > 0:
        return years < stated
    if age.censored < 0:
        return years > stated
    return years != stated


def age_band(age: Reading | None) -> str:
    """Return the age's band. It is empty for an unknown age, and for a limit such as “>60” that spans several."""
    if age is None:
        return ""
    index = bisect_right(AGE_EDGES, float(age.value))
    closed = not age.censored or index == (0 if age.censored < 0 else len(AGE_EDGES))
    return AGE_BANDS[index] if closed else ""
