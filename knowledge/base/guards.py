"""Guards take actions off the list or add a caution, whatever the costs say."""

import math
from dataclasses import dataclass

from knowledge.base.catalogue import Catalogue
from knowledge.base.validation import InvalidKnowledge, require_known, require_label, require_name
from knowledge.i18n import Labels, gettext_noop, pick
from knowledge.i18n import gettext as _
from knowledge.wording import number

TESTS = {
    "missing": gettext_noop("%(finding)s is not entered"),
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
                "“below”, “from” and “above” take a number and need a measurement; “missing” takes nothing."
            )
            % {"test": self.test, "finding": self.finding}
        )

    def check(self, catalogue: Catalogue, guard: str) -> None:
        require_known(self.finding, [finding.name for finding in catalogue.findings], guard)
        finding = catalogue.finding(self.finding)
        if self.test in (OPTION_TESTS if finding.scale else NUMBER_TESTS):
            raise self._misfit()
        if self.test in OPTION_TESTS:
            require_known(str(self.value), finding.states, guard)

    def sentence(self, catalogue: Catalogue) -> str:
        finding = catalogue.finding(self.finding)
        if finding.scale and self.value is not None:
            value = finding.scale.with_unit(number(float(self.value)))
        else:
            value = finding.state_label(str(self.value))
        return _(TESTS[self.test]) % {"finding": finding.label, "value": value}


@dataclass(frozen=True)
class Guard:
    """It applies when all of `all_of` hold and, if there are any, one of `any_of`."""

    name: str
    texts: Labels
    all_of: tuple[Condition, ...] = ()
    any_of: tuple[Condition, ...] = ()
    when_advised: tuple[str, ...] = ()
    """If given, the guard only adds its caution, and only to advice of these dispositions."""
    withholds: tuple[str, ...] = ()
    """Dispositions, so that it holds for an action that is added later too."""
    out_of_scope: bool = False
    """No recommendation at all."""
    urgent: bool = False

    def __post_init__(self) -> None:
        require_name(self.name)
        require_label(self.texts, self.name)
        names = {"name": self.name}
        for field in ("when_advised", "withholds"):
            object.__setattr__(self, field, tuple(sorted(set(getattr(self, field)))))
        if not (self.conditions or self.when_advised):
            raise InvalidKnowledge(_("The guard “%(name)s” needs a condition.") % names)
        if self.when_advised and (self.withholds or self.out_of_scope):
            raise InvalidKnowledge(
                _("The guard “%(name)s” depends on the advice, so it can add a caution but not withhold.") % names
            )

    @property
    def text(self) -> str:
        return pick(self.texts)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return self.all_of + self.any_of

    @property
    def asks_for(self) -> tuple[str, ...]:
        """The findings whose absence can make it apply."""
        return tuple(dict.fromkeys(c.finding for c in self.conditions if c.test in ("missing", "is_not")))

    def check(self, catalogue: Catalogue) -> None:
        for condition in self.conditions:
            condition.check(catalogue, self.name)
        for name in self.when_advised + self.withholds:
            require_known(name, catalogue.action_sets, self.name)
