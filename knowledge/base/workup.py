"""The tests that can be advised, and the diseases that must not be missed meanwhile."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from knowledge.base.catalogue import Catalogue, Named
from knowledge.base.criteria import Criteria
from knowledge.base.validation import InvalidKnowledge, require_distinct, require_known, require_label
from knowledge.i18n import Labels, pick
from knowledge.i18n import gettext as _

MAX_TESTS = 16
MAX_HOURS = 168
MAX_RESULTS = 50
"""A test's results are limited, since the time to look two tests ahead grows with the square of their number."""


@dataclass(frozen=True)
class Surcharge(Criteria):
    """A test's cost is multiplied for these patients, as that of CT is for a child."""

    factor: float

    def __post_init__(self) -> None:
        if not 0 < self.factor < math.inf:
            raise InvalidKnowledge(_("A factor must be above 0."))


@dataclass(frozen=True)
class DiagnosticTest(Named, Criteria):
    """A test that can be advised for the patients who meet its criteria.

    Its cost is in each cost matrix. A test without a cost is advised only when a guard asks for it.
    """

    reveals: tuple[str, ...] = ()
    """The findings that it gives. It counts as done once the first of them is entered.

    A test without any is the bedside examination, and the guard that asks for it names the findings.
    """
    descriptions: Labels = field(default_factory=dict)
    surcharges: tuple[Surcharge, ...] = ()
    result_labels: Mapping[str, Labels] = field(default_factory=dict)
    """The label of each result. A key is the options of the findings in `reveals`, joined with commas."""
    presumed: str | None = None
    """Its result in cohorts and drawn patients, where nobody can be asked."""
    switched_off: bool = False
    """The site cannot do it, so it is neither weighed nor asked for. A result that is entered still counts."""
    open_hours: tuple[float, ...] = ()
    """The hours of the day from which and until which it can be had. Without them, always."""
    hours: float = 0.0
    """How long its result takes. A cost matrix prices the delay."""
    action: str | None = None
    """The action that it consists of, as a re-examination does of observing. That action always names it."""
    advances: tuple[str, ...] = ()
    """The durations that grow by its hours."""
    starts: tuple[str, ...] = ()
    """The durations that are counted from it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.hours <= MAX_HOURS:
            raise InvalidKnowledge(_("A test can take from 0 to %(limit)d hours.") % {"limit": MAX_HOURS})
        if self.open_hours and not (
            len({hour % 24 for hour in self.open_hours}) == len(self.open_hours) == 2
            and all(0 <= hour <= 24 for hour in self.open_hours)
        ):
            raise InvalidKnowledge(_("A test's hours are two different times of day, from 0 to 24."))

    def closed_at(self, moment: datetime) -> bool:
        """`moment` is in the site's time zone. The hours may run past midnight."""
        if not self.open_hours:
            return False
        opens, closes = self.open_hours
        return (moment.hour + moment.minute / 60 - opens) % 24 >= (closes - opens) % 24

    def duration_after(self, name: str, before: float | None) -> float | None:
        """Return what one of its durations is once its result is in, or None if that is unknown."""
        if name not in self.advances:
            return 0.0
        if before is None:
            return self.hours if name in self.starts else None
        return before + self.hours

    @property
    def description(self) -> str:
        return pick(self.descriptions)

    def check(self, catalogue: Catalogue, situations: Collection[str]) -> None:
        for criteria in (self, *self.surcharges):
            criteria.check_criteria(catalogue, situations, self.name)
        require_distinct(self.reveals)
        for name in self.advances + self.starts:
            require_known(name, [finding.name for finding in catalogue.findings if finding.scale], self.name)
        if self.action:
            require_known(self.action, catalogue.action_names, self.name)
        for name in self.reveals:
            require_known(name, catalogue.finding_names, self.name)
        findings = [catalogue.finding(name) for name in self.reveals]
        if math.prod(len(finding.states) for finding in findings) > MAX_RESULTS:
            message = _("The test “%(name)s” can have at most %(limit)d different results.")
            raise InvalidKnowledge(message % {"name": self.name, "limit": MAX_RESULTS})
        if self.presumed:
            require_known(self.presumed, [option.name for each in findings[:1] for option in each.options], self.name)


@dataclass(frozen=True)
class Cause(Named, Criteria):
    """Another cause of the pain."""

    checks: Labels
    """The one check that finds it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_label(self.checks, self.name)

    @property
    def check(self) -> str:
        return pick(self.checks)

    @property
    def wordings(self) -> tuple[str, ...]:
        """All that it says, in every language."""
        return (*self.labels.values(), *self.checks.values())

    def to_json(self) -> dict[str, str]:
        return {"name": self.name, "label": self.label, "check": self.check}


@dataclass(frozen=True)
class MustNotMiss(Cause):
    """A dangerous cause. It is named for whoever meets its criteria, however unlikely it is."""
