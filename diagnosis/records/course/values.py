"""A stated value with its time, and the durations that grow with that time."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from diagnosis.records.models import Examination
from knowledge.clinical.values import Reading

DURATIONS = ("pain_hours", "observed_hours", "scan_hours", "alarm_hours")
PAIN_HOURS, OBSERVED_HOURS, SCAN_HOURS, ALARM_HOURS = DURATIONS
COURSE, SAME = "course", "same"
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

    @property
    def is_alarming(self) -> bool:
        """Whether it is a sign or a sample that must be repeated before it can cease to count."""
        finding = self.reading.finding
        if not finding.lapses_between:
            return self.reading.value in finding.positive
        low, high = finding.lapses_between
        return not low <= float(self.reading.value) < high


def counted_on(duration: Reading, elapsed: timedelta) -> Reading:
    """Return the duration as it is after that time. Whole hours are added, as nobody knows an onset more exactly."""
    scale, hours = duration.finding.scale, round(elapsed / HOUR)
    if scale is None or scale.unit != "hours" or hours <= 0:
        return duration
    return replace(duration, value=float(min(round(float(duration.value), 6) + hours, scale.maximum)))
