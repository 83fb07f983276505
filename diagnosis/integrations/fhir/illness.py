"""Which times belong to the present illness."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

from diagnosis.integrations.fhir.times import Span
from knowledge.base.catalogue import PATIENT, Finding

EPISODE = timedelta(days=5)
"""The longest that the present illness is taken to last. The model covers pain of under five days."""
RECENT = timedelta(hours=24)
"""How far back a value surely counts when the onset of the pain is unknown."""
FUTURE_SLACK = timedelta(days=1)
"""A wrong time zone can put a result this far ahead. A Bundle with one further ahead is refused."""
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
    """Whether the caller gave the time. Entries after it are then expected, and are passed over."""
    fetched: bool = False
    """Whether Lexmed fetched the record itself. Nobody can then correct it, so a bad value is a doubt, not an error."""
    costs: str | None = None
    setting: str | None = None


class Standing(Enum):
    """How a time relates to the present illness."""

    PRESENT = auto()
    OLDER = auto()
    OPEN = auto()
    """It may be of this illness or not."""


@dataclass(frozen=True)
class Illness:
    """When the present illness began: surely by one time, and possibly as early as the other."""

    surely_since: datetime
    possibly_since: datetime

    @classmethod
    def at(cls, moment: datetime, onset: datetime | None = None) -> "Illness":
        earliest = moment - EPISODE
        return cls(max(onset, earliest), max(onset, earliest)) if onset else cls(moment - RECENT, earliest)

    def standing(self, when: Span) -> Standing:
        """Return how the time relates to the illness. A date without a time is exact enough, but a month is not."""
        if when.last < self.possibly_since:
            return Standing.OLDER
        within = when.last >= self.surely_since and when.first >= self.surely_since - _ONE_DAY
        return Standing.PRESENT if within else Standing.OPEN
