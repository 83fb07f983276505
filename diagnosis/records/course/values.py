"""A stated value with its time, and the durations that grow with that time."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from diagnosis.records.models import Examination
from knowledge.clinical.values import Reading

PAIN_HOURS, OBSERVED_HOURS, SCAN_HOURS = DURATIONS = ("pain_hours", "observed_hours", "scan_hours")
COURSE, SAME, WORSE = "course", "same", "worse"
HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class Value:
    reading: Reading
    """Under the catalogue of the entry that stated it."""
    text: str
    """The reading as it is stored."""
    at: datetime
    """The time that it is true of."""
    entry: Examination
    visit: int
    """The visit of the episode in which it was stated, from 1. A value from an earlier episode has 0."""


def counted_on(duration: Reading, elapsed: timedelta) -> Reading:
    """Return the duration as it is after that time. Whole hours are added, as nobody knows an onset more exactly."""
    scale, hours = duration.finding.scale, round(elapsed / HOUR)
    if scale is None or scale.unit != "hours" or hours <= 0:
        return duration
    return replace(duration, value=float(min(round(float(duration.value), 6) + hours, scale.maximum)))
