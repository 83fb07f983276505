"""Conditions on a patient's findings, by which guards, tests and must-not-miss entries say whom they are for."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import TypeVar

from knowledge.base.catalogue import Catalogue, Named
from knowledge.base.validation import InvalidKnowledge, require_known
from knowledge.i18n import gettext as _
from knowledge.i18n import gettext_noop
from knowledge.wording import number

UNOBTAINABLE = "unobtainable"
TESTS = {
    "missing": gettext_noop("%(finding)s is not entered"),
    "entered": gettext_noop("%(finding)s is entered"),
    "is": gettext_noop("%(finding)s is “%(value)s”"),
    "is_not": gettext_noop("%(finding)s is not known to be “%(value)s”"),
    "below": gettext_noop("%(finding)s is under %(value)s"),
    "from": gettext_noop("%(finding)s is %(value)s or more"),
    "above": gettext_noop("%(finding)s is over %(value)s"),
    UNOBTAINABLE: gettext_noop("no test for %(finding)s can be had"),
}
OPTION_TESTS = ("is", "is_not")
NUMBER_TESTS = ("below", "from", "above")


@dataclass(frozen=True)
class Condition:
    finding: str
    test: str
    """The comparison, which is a key of `TESTS`. It has nothing to do with a diagnostic test."""
    value: str | float | None = None
    by_range: bool = False
    """A range such as “<10” meets it if any of its numbers would. Otherwise all of them must."""

    def __post_init__(self) -> None:
        require_known(self.test, TESTS, self.finding)
        if self.test in NUMBER_TESTS:
            fits = isinstance(self.value, int | float) and math.isfinite(self.value)
        else:
            fits = isinstance(self.value, str) if self.test in OPTION_TESTS else self.value is None
        if not fits:
            raise self._misfit()

    def _misfit(self) -> InvalidKnowledge:
        return InvalidKnowledge(
            _(
                "The test “%(test)s” does not fit “%(finding)s”. “is” and “is_not” take an option; "
                "“below”, “from” and “above” take a number and need a measurement; the others take nothing."
            )
            % {"test": self.test, "finding": self.finding}
        )

    def check(self, catalogue: Catalogue, user: str) -> None:
        """Raise an error unless it fits the catalogue. `user` names what the condition belongs to, for the message."""
        require_known(self.finding, catalogue.finding_names, user)
        finding = catalogue.finding(self.finding)
        if self.test in (OPTION_TESTS if finding.scale else NUMBER_TESTS):
            raise self._misfit()
        if self.test in OPTION_TESTS:
            require_known(str(self.value), finding.states, user)

    def sentence(self, catalogue: Catalogue) -> str:
        finding = catalogue.finding(self.finding)
        if finding.scale and self.value is not None:
            value = finding.scale.with_unit(number(float(self.value)))
        else:
            value = finding.state_label(str(self.value))
        return _(TESTS[self.test]) % {"finding": finding.label, "value": value}


@dataclass(frozen=True, kw_only=True)
class Criteria:
    """Conditions and situations that together say which patients something is for.

    A patient meets them if all of `all_of` and `when` hold, and none of `unless`. If `any_of` or `any_when` is given,
    at least one entry of the two must hold as well.
    """

    all_of: tuple[Condition, ...] = ()
    any_of: tuple[Condition, ...] = ()
    when: tuple[str, ...] = ()
    any_when: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    """`when`, `any_when` and `unless` hold the names of situations."""

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return self.all_of + self.any_of

    @property
    def situations(self) -> tuple[str, ...]:
        return self.when + self.any_when + self.unless

    def check_criteria(self, catalogue: Catalogue, situations: Collection[str], user: str) -> None:
        for condition in self.conditions:
            condition.check(catalogue, user)
        for name in self.situations:
            require_known(name, situations, user)


@dataclass(frozen=True)
class Situation(Named, Criteria):
    """Criteria with a name, for those that several guards share. It can build on the situations before it."""


@dataclass(frozen=True, kw_only=True)
class RiskRange:
    """A range of the complication's probability.

    A patient who gets no probabilities is only in the default range, from 0 to 1.
    """

    risk_from: float = 0.0
    risk_below: float = 1.0

    @property
    def depends_on_risk(self) -> bool:
        return (self.risk_from, self.risk_below) != (0, 1)

    def check_range(self, user: str) -> None:
        if not 0 <= self.risk_from < self.risk_below <= 1:
            raise InvalidKnowledge(_("The limits of “%(name)s” must rise, and lie from 0 to 1.") % {"name": user})


C = TypeVar("C", bound=Criteria)


def narrowed(criteria: C, catalogue: Catalogue, situations: Collection[str]) -> C | None:
    """Return the criteria without the alternatives and exceptions that name something which no longer exists.

    Return None if they can no longer be met, because a required part or every alternative is gone.
    """

    def usable(condition: Condition) -> bool:
        try:
            condition.check(catalogue, "")
        except InvalidKnowledge:
            return False
        return True

    any_of = tuple(filter(usable, criteria.any_of))
    when, any_when, unless = (
        tuple(name for name in names if name in situations)
        for names in (criteria.when, criteria.any_when, criteria.unless)
    )
    no_alternative_left = (criteria.any_of or criteria.any_when) and not (any_of or any_when)
    if no_alternative_left or when != criteria.when or not all(map(usable, criteria.all_of)):
        return None
    return replace(criteria, any_of=any_of, any_when=any_when, unless=unless)


def narrowed_situations(situations: tuple[Situation, ...], catalogue: Catalogue) -> tuple[Situation, ...]:
    kept: dict[str, Situation] = {}
    for situation in situations:
        if usable := narrowed(situation, catalogue, kept):
            kept[usable.name] = usable
    return tuple(kept.values())
