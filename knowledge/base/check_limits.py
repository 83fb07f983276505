"""What the clinical-sense checks demand of a fitted version."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from knowledge.base.catalogue import Catalogue
from knowledge.base.validation import InvalidKnowledge, require_distinct, require_known, require_label
from knowledge.i18n import Labels
from knowledge.i18n import gettext as _


@dataclass(frozen=True)
class Limit:
    """The range in which an outcome's probability must lie for given findings, at the reference prior."""

    name: str
    texts: Labels
    findings: Mapping[str, str] = field(default_factory=dict)
    """By finding, its value as a user would type it."""
    each: str | None = None
    """A finding in each of whose states the limit must hold."""
    outcome: str | None = None
    """The outcome or group whose probability is limited. By default it is the target."""
    among: str | None = None
    """If a group is given here, the probability is that among the patients of this group."""
    low: float = 0.0
    high: float = 1.0
    below: tuple[Mapping[str, str], ...] = ()
    """Other sets of findings. The probability must be lower than it is for each of them."""

    def __post_init__(self) -> None:
        require_label(self.texts, self.name)
        if not 0 <= self.low <= self.high <= 1:
            raise InvalidKnowledge(_("The limits of “%(name)s” must rise, and lie from 0 to 1.") % {"name": self.name})

    @property
    def named(self) -> tuple[str, ...]:
        """Every finding that it speaks of."""
        return (*self.findings, *filter(None, [self.each]), *(name for other in self.below for name in other))


@dataclass(frozen=True)
class CheckLimits:
    prevalence: float
    """The target's probability in the reference prior.

    Each probability is converted to that prior before it is checked, so that a site's own prior breaks no limit.
    """
    shares: Mapping[str, float] = field(default_factory=dict)
    """By outcome, its share of the target or, for an outcome outside the target, of all the others.

    Outcomes without a share divide the rest as they do in the site's prior.
    """
    signs: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By finding, the options that speak for the target."""
    least_rise: float = 0.0
    """How much each of `signs`, entered alone, must add to the target's probability."""
    ordered: tuple[str, ...] = ()
    """Findings whose later options or higher bands are worse. Induction makes each of them speak for every disease."""
    against: str | None = None
    """The harmless outcome, against which `signs` and `ordered` take their odds. Without it, all but the target."""
    tolerated_fall: float = 0.0
    """The share by which those odds may fall when a finding gets worse."""
    limits: tuple[Limit, ...] = ()

    def __post_init__(self) -> None:
        require_distinct(limit.name for limit in self.limits)
        if not all(0 < share < 1 for share in (self.prevalence, *self.shares.values())):
            raise InvalidKnowledge(_("The prevalence and each share must be above 0 and below 1."))
        if not all(0 <= share < 1 for share in (self.least_rise, self.tolerated_fall)):
            raise InvalidKnowledge(_("“least_rise” and “tolerated_fall” must be from 0 to under 1."))

    def fitted_to(self, catalogue: Catalogue) -> "CheckLimits":
        """Return the limits without those that name findings, options or outcomes which the catalogue lacks."""
        signs = {
            name: tuple(state for state in states if state in catalogue.finding(name).states)
            for name, states in self.signs.items()
            if name in catalogue
        }
        return replace(
            self,
            shares={name: share for name, share in self.shares.items() if name in catalogue.outcome_names},
            signs=signs,
            ordered=tuple(name for name in self.ordered if name in catalogue),
            against=self.against if self.against in catalogue.outcome_names else None,
            limits=tuple(limit for limit in self.limits if all(name in catalogue for name in limit.named)),
        )

    def check(self, catalogue: Catalogue) -> None:
        """Raise an error for an unknown name, since a misspelt one would switch a check off unnoticed."""
        for name in (*self.signs, *self.ordered, *(name for limit in self.limits for name in limit.named)):
            require_known(name, catalogue.finding_names, "checks.toml")
        for name, states in self.signs.items():
            for state in states:
                require_known(state, catalogue.finding(name).states, "checks.toml")
        for side in (catalogue.ill, ~catalogue.ill):
            if side @ [self.shares.get(name, 0) for name in catalogue.outcome_names] > 1:
                raise InvalidKnowledge(_("In checks.toml, the shares of one side add up to more than 1."))
        for name in (*self.shares, *filter(None, [self.against])):
            require_known(name, catalogue.outcome_names, "checks.toml")
        for limit in self.limits:
            for name in filter(None, (limit.outcome, limit.among)):
                require_known(name, catalogue.recordable, limit.name)
