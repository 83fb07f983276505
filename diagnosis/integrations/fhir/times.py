"""FHIR's dates and times. One given to the year, month or day stands for the whole of it."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import UTC, date, datetime, time

from django.utils import timezone
from django.utils.translation import gettext as _

from diagnosis.integrations.fhir.resources import BadBundle, Period, Timing

_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?", re.ASCII)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)", re.ASCII)
_YEARS = range(1800, 3000)


@dataclass(frozen=True)
class Span:
    """The earliest and the latest moment that a FHIR date or time can mean."""

    first: datetime
    last: datetime
    text: str
    """The date or time as FHIR writes it."""

    @property
    def shown(self) -> str:
        return f"{timezone.localtime(self.first):%Y-%m-%d %H:%M}" if self.first == self.last else self.text


UNDATED = Span(datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC), "")
"""The time of a resource that gives none. It is neither before nor after any other."""
UNKNOWN = Span(UNDATED.first, UNDATED.last, "?")
"""The time of a resource whose time exists but cannot be had, such as that of a Specimen that was not sent."""


def days_of(text: str, place: str) -> tuple[date, date]:
    """Return the first and the last day that a date allows."""
    match = _DATE.fullmatch(text)
    try:
        if match and (year := int(match[1])) in _YEARS:
            last_month = int(match[2] or 12)
            first = date(year, int(match[2] or 1), int(match[3] or 1))
            return first, date(year, last_month, int(match[3] or monthrange(year, last_month)[1]))
    except ValueError:
        pass
    raise _unreadable(text, place)


def span_of(text: str, place: str) -> Span:
    if not _MOMENT.fullmatch(text):
        first, last = days_of(text, place)
        zone = timezone.get_current_timezone()
        return Span(datetime.combine(first, time.min, zone), datetime.combine(last, time.max, zone), text)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise _unreadable(text, place) from None
    if moment.year not in _YEARS:
        raise _unreadable(text, place)
    return Span(moment, moment, moment.isoformat())


def span_between(*texts: str, place: str) -> Span | None:
    """Return the span from the earliest to the latest of the texts, or None if all are empty."""
    spans = [span_of(text, place) for text in texts if text]
    if not spans:
        return None
    first, last = min(spans, key=lambda span: span.first), max(spans, key=lambda span: span.last)
    return Span(first.first, last.last, first.text if first == last else f"{first.text} – {last.text}")


def ends_of(period: Period | None) -> tuple[str, ...]:
    return (period.start, period.end) if period else ()


def times_of(timing: Timing | None) -> tuple[str, ...]:
    return (*timing.event, *ends_of(timing.repeat.boundsPeriod)) if timing else ()


def _unreadable(text: str, place: str) -> BadBundle:
    problem = _("“%(text)s” is not a FHIR date or time. A time needs its zone, as in 2026-03-31T14:30:00+02:00.")
    return BadBundle(place, problem % {"text": text[:60]})
