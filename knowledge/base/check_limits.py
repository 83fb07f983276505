"""What the clinical-sense checks demand of a fitted version."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from knowledge.base.catalogue import Catalogue
from knowledge.base.validation import InvalidKnowledge, require_distinct, require_known, require_label
from knowledge.i18n import Labels
from knowledge.i18n import gettext as _


@dataclass(frozen=True)
class Limit:
    """A probability at the reference prior, which must lie in a range and below that of other findings."""

    name: str
    texts: Labels
    findings: Mapping[str, str] = field(default_factory=dict)
    """As typed."""
    each: str | None = None
    """A finding in each of whose states the limit must hold."""
    outcome: str | None = None
    """The target, unless given."""
    among: str | None = None
    low: float = 0.0
    high: float = 1.0
    below: tuple[Mapping[str, str], ...] = ()

    def __post_init__(self) -> None:
        require_label(self.texts, self.name)


@dataclass(frozen=True)
class CheckLimits:
    prevalence: float
    """Of the target in the reference prior. Answers are moved there, so that a site's own prior breaks no limit."""
    shares: Mapping[str, float] = field(default_factory=dict)
    """An outcome's share of the ill or of the others. Outcomes without one divide the rest as the site's prior does."""
    signs: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By finding, the options that speak for the target."""
    least_rise: float = 0.0
    rising: Mapping[str, float] = field(default_factory=dict)
    """By measurement, the value from which more must not speak against the target."""
    tolerated_fall: float = 0.0
    limits: tuple[Limit, ...] = ()

    def __post_init__(self) -> None:
        require_distinct(limit.name for limit in self.limits)
        if not all(0 < share < 1 for share in (self.prevalence, *self.shares.values())):
            raise InvalidKnowledge(_("The prevalence and each share must be above 0 and below 1."))

    def check(self, catalogue: Catalogue) -> None:
        for name in self.shares:
            require_known(name, catalogue.outcome_names, "shares")
        for limit in self.limits:
            for name in filter(None, (limit.outcome, limit.among)):
                require_known(name, catalogue.recordable, limit.name)
