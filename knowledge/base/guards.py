"""Guards set the advice, take actions off the list or add a sentence, whatever the costs say. Stages rank them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from knowledge.base.catalogue import Catalogue, Named
from knowledge.base.criteria import Criteria, RiskRange
from knowledge.base.validation import InvalidKnowledge, require_distinct, require_known, require_label, require_name
from knowledge.i18n import Labels, pick
from knowledge.i18n import gettext as _

WEIGHED = "weighed"
"""The last stage, where the costs decide and guards only withhold."""
TEST = "test:"
"""Where a guard's list takes dispositions, this prefix names a test instead."""


@dataclass(frozen=True)
class Stage(Named):
    """The first stage in which a guard sets the advice decides."""

    descriptions: Labels = field(default_factory=dict)
    precedence: tuple[str, ...] = ()
    """Names of actions and tests. If the stage's guards advise different ones, the earliest in this list wins."""
    yields: bool = False
    """If set, guards of later stages can withhold this stage's advice. They can always withhold going home."""

    @property
    def description(self) -> str:
        return pick(self.descriptions)

    def rank(self, action: str | None, test: str | None) -> int:
        """Return the place of the test, else that of the action. What is not listed comes last."""
        return next((self.precedence.index(name) for name in (test, action) if name in self.precedence), 1000)

    def check(self, catalogue: Catalogue, tests: Collection[str]) -> None:
        require_distinct(self.precedence)
        for name in self.precedence:
            require_known(name, [*catalogue.action_names, *tests], self.name)


LAST_STAGE = Stage(WEIGHED, {"en": "Weighed", "de": "Abgewogen"})


@dataclass(frozen=True)
class Guard(Criteria, RiskRange):
    """What is withheld, advised or said for the patients who meet its criteria.

    `when_advised` and the range of risk decide only whether its text is shown.
    """

    name: str
    texts: Labels
    stage: str = WEIGHED
    when_advised: tuple[str, ...] = ()
    """If given, the text is shown only with advice for one of these dispositions, actions or tests."""
    withholds: tuple[str, ...] = ()
    """The dispositions, actions or tests that cannot be advised. A disposition covers actions added later too."""
    advises: str | None = None
    tests: tuple[str, ...] = ()
    """The first of these tests that can be done is the next test.

    A guard without `advises` asks for it only in place of an action that it withholds.
    """
    otherwise: str | None = None
    """The action that it advises when none of its tests can be done. Without one, it then sets no advice."""
    no_figure: bool = False
    """If set, the advice has no probabilities or costs."""
    urgent: bool = False
    """Its text is an alarm."""
    option: bool = False
    """Its text is an option to discuss, not a caution."""
    treatment: bool = False
    """Its text is a line of the treatment, not a caution. Such lines keep the order of the guards."""
    assumes: Mapping[str, str] = field(default_factory=dict)
    """By finding, the option that the advice takes for granted while it is not entered."""
    discounts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By finding, the results that count for less."""
    doubt: float = 0.0
    """The weight that every other result keeps beside a discounted one: 0 trusts it fully, and 1 ignores it."""
    unconfirmed: bool = False
    """An upgrade chose its stage, and no admin has confirmed that."""

    def __post_init__(self) -> None:
        require_name(self.name)
        require_label(self.texts, self.name)
        self.check_range(self.name)
        names = {"name": self.name}
        for listed in ("when_advised", "withholds"):
            object.__setattr__(self, listed, tuple(sorted(set(getattr(self, listed)))))
        if not (self.conditions or self.situations or self.when_advised):
            raise InvalidKnowledge(_("The guard “%(name)s” needs a condition.") % names)
        follows_advice = self.when_advised or self.option or self.treatment or self.depends_on_risk
        if follows_advice and (self.advises or self.no_figure):
            raise InvalidKnowledge(_("The guard “%(name)s” depends on the advice, so it cannot set it.") % names)
        if self.treatment and (self.option or self.urgent):
            raise InvalidKnowledge(_("The guard “%(name)s” is a line of treatment, so no option or alarm.") % names)
        if self.advises and self.stage == WEIGHED:
            raise InvalidKnowledge(_("The guard “%(name)s” sets the advice, so it needs an earlier stage.") % names)
        if self.tests and not (self.advises or self.withholds):
            raise InvalidKnowledge(_("The guard “%(name)s” names tests, so it must advise or withhold.") % names)
        if self.otherwise and not (self.advises and self.tests):
            raise InvalidKnowledge(_("The guard “%(name)s” needs an advice with tests to fall back from.") % names)
        if not 0 <= self.doubt <= 1:
            raise InvalidKnowledge(_("The doubt of the guard “%(name)s” must lie from 0 to 1.") % names)

    @property
    def text(self) -> str:
        return pick(self.texts)

    @property
    def decides(self) -> bool:
        """Whether it can change the advised action or test."""
        return bool(self.withholds or self.advises)

    @property
    def defers(self) -> bool:
        """Whether it withholds only until one of its tests is done, which is then advised first."""
        return bool(self.tests) and not self.advises

    @property
    def asks_for(self) -> tuple[str, ...]:
        """The findings whose absence can make it apply."""
        return tuple(dict.fromkeys(c.finding for c in self.conditions if c.test in ("missing", "is_not")))

    def check(
        self, catalogue: Catalogue, situations: Collection[str], tests: Collection[str], stages: Collection[str]
    ) -> None:
        self.check_criteria(catalogue, situations, self.name)
        require_known(self.stage, stages, self.name)
        for name in self.when_advised + self.withholds:
            require_known(name, [*catalogue.action_set_names, *(TEST + test for test in tests)], self.name)
        for name in filter(None, (self.advises, self.otherwise)):
            require_known(name, catalogue.action_names, self.name)
        for name in self.tests:
            require_known(name, tests, self.name)
        for name, options in (*((name, (option,)) for name, option in self.assumes.items()), *self.discounts.items()):
            require_known(name, catalogue.finding_names, self.name)
            for option in options:
                require_known(option, [each.name for each in catalogue.finding(name).options], self.name)
