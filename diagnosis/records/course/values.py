"""A stated value with its time, and the durations that grow with that time."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from diagnosis.records.models import Examination
from knowledge.clinical.values import Reading

DURATIONS = ("pain_hours", "observed_hours", "scan_hours", "alarm_hours")
PAIN_HOURS, OBSERVED_HOURS, SCAN_HOURS, ALARM_HOURS = DURATIONS
COURSE, SAME = "course", "same"
"""The finding that says whether the patient is better, the same or worse, and one of its options."""
HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class Value:
    """One finding as an entry stated it."""

    reading: Reading
    """The value as it is read under the catalogue of the entry that stated it."""
    text: str
    """The reading as it is stored."""
    at: datetime
    """When it was found or measured, which may be before the entry's own time."""
    entry: Examination
    visit: int
    """The visit of the episode in which it was stated, from 1. A value from an earlier episode has 0."""

    @property
    def is_positive(self) -> bool:
        """Whether it shows disease: it is a positive option, or a measurement that reaches the positive size."""
        reading, finding = self.reading, self.reading.finding
        if finding.scale is None:
            return reading.value in finding.positive
        is_upper_limit = reading.censored < 0
        if finding.positive_from is None or is_upper_limit:
            return False
        return float(reading.value) >= finding.positive_from

    @property
    def is_alarming(self) -> bool:
        """Whether it is positive or outside its finding's limits. Such a value counts until it is examined again."""
        if self.is_positive:
            return True
        if not self.reading.finding.lapses_between:
            return False
        low, high = self.reading.finding.lapses_between
        return not low <= float(self.reading.value) + self.reading.correction < high


def counted_on(duration: Reading, elapsed: timedelta) -> Reading:
    """Return the duration as it is after that time. Whole hours are added, as nobody knows an onset more exactly."""
    scale, hours = duration.finding.scale, round(elapsed / HOUR)
    if scale is None or scale.unit != "hours" or hours <= 0:
        return duration
    return replace(duration, value=float(min(round(float(duration.value), 6) + hours, scale.maximum)))
