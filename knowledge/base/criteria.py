"""Conditions on a patient's findings, by which guards, tests and must-not-miss entries say whom they are for."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from knowledge.base.catalogue import Catalogue, Named
from knowledge.base.validation import InvalidKnowledge, require_known
from knowledge.i18n import gettext as _
from knowledge.i18n import gettext_noop
from knowledge.wording import number

TESTS = {
    "missing": gettext_noop("%(finding)s is not entered"),
    "entered": gettext_noop("%(finding)s is entered"),
    "is": gettext_noop("%(finding)s is “%(value)s”"),
    "is_not": gettext_noop("%(finding)s is not known to be “%(value)s”"),
    "below": gettext_noop("%(finding)s is under %(value)s"),
    "from": gettext_noop("%(finding)s is %(value)s or more"),
    "above": gettext_noop("%(finding)s is over %(value)s"),
}
OPTION_TESTS = ("is", "is_not")
NUMBER_TESTS = ("below", "from", "above")


@dataclass(frozen=True)
class Condition:
    finding: str
    test: str
    value: str | float | None = None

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
        require_known(self.finding, [finding.name for finding in catalogue.findings], user)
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
    """Met when all of `all_of` and `when` hold, none of `unless` and, if there are any, one of `any_of`."""

    all_of: tuple[Condition, ...] = ()
    any_of: tuple[Condition, ...] = ()
    when: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    """Both name situations."""

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return self.all_of + self.any_of

    def check_criteria(self, catalogue: Catalogue, situations: Collection[str], user: str) -> None:
        for condition in self.conditions:
            condition.check(catalogue, user)
        for name in self.when + self.unless:
            require_known(name, situations, user)


@dataclass(frozen=True)
class Situation(Named, Criteria):
    """Criteria with a name, for those that several guards share. It can build on the situations before it."""
