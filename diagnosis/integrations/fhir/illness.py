"""Which times belong to the present illness."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

from diagnosis.integrations.fhir.times import Span
from knowledge.base.catalogue import PATIENT, Finding

EPISODE = timedelta(days=5)
"""The model is for pain of under five days, so nothing older is of one such illness."""
RECENT = timedelta(hours=24)
"""What counts as present while nobody has said when the pain began."""
FUTURE_SLACK = timedelta(days=1)
"""Enough for a wrong time zone. A mistyped year would otherwise stay the latest for good."""
CLOCK_SLACK = timedelta(minutes=10)
"""Two clocks may differ by this much. What is dated further ahead has a wrong date."""
_ONE_DAY = timedelta(hours=25)  # the longest, when the clocks go back


def lasts(finding: Finding) -> bool:
    """Whether a record's value counts for the whole episode, even where the onset of the pain is not known."""
    return finding.holds == PATIENT or bool(finding.conclusive)


@dataclass(frozen=True)
class Occasion:
    """The time that the patient is assessed at, and on what terms."""

    at: datetime
    chosen: bool = False
    """The caller gave the time, so the record may well go on after it."""
    fetched: bool = False
    """The record comes straight from a server: nobody could mend a value that cannot be read."""
    costs: str | None = None
    setting: str | None = None


class Standing(Enum):
    PRESENT = auto()
    OLDER = auto()
    OPEN = auto()
    """It may be of this illness or not."""


@dataclass(frozen=True)
class Illness:
    surely_since: datetime
    possibly_since: datetime

    @classmethod
    def at(cls, moment: datetime, onset: datetime | None = None) -> "Illness":
        earliest = moment - EPISODE
        return cls(max(onset, earliest), max(onset, earliest)) if onset else cls(moment - RECENT, earliest)

    def standing(self, when: Span) -> Standing:
        """A date without a time is exact enough; a month or a year is not."""
        if when.last < self.possibly_since:
            return Standing.OLDER
        within = when.last >= self.surely_since and when.first >= self.surely_since - _ONE_DAY
        return Standing.PRESENT if within else Standing.OPEN
