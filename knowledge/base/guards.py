"""Guards take actions off the list, set the advice or add a caution, whatever the costs say."""

from collections.abc import Collection
from dataclasses import dataclass

from knowledge.base.catalogue import Catalogue
from knowledge.base.criteria import Criteria
from knowledge.base.validation import InvalidKnowledge, require_known, require_label, require_name
from knowledge.i18n import Labels, pick
from knowledge.i18n import gettext as _


@dataclass(frozen=True)
class Guard(Criteria):
    name: str
    texts: Labels
    when_advised: tuple[str, ...] = ()
    """If given, the guard only adds its text, and only to advice of these dispositions."""
    withholds: tuple[str, ...] = ()
    """Dispositions, so that it holds for an action that is added later too."""
    advises: str | None = None
    """The advice is this action, unless another guard withholds it. Urgent guards come first, then the earlier one."""
    tests: tuple[str, ...] = ()
    """With `advises`: the first of these that is still to be done is the next test."""
    out_of_scope: bool = False
    """No recommendation at all."""
    no_figure: bool = False
    """No probabilities, costs or scores."""
    urgent: bool = False
    option: bool = False
    """Its text is an option to discuss, not a caution."""

    def __post_init__(self) -> None:
        require_name(self.name)
        require_label(self.texts, self.name)
        names = {"name": self.name}
        for field in ("when_advised", "withholds"):
            object.__setattr__(self, field, tuple(sorted(set(getattr(self, field)))))
        if not (self.conditions or self.when or self.unless or self.when_advised):
            raise InvalidKnowledge(_("The guard “%(name)s” needs a condition.") % names)
        if (self.when_advised or self.option) and self.decides:
            raise InvalidKnowledge(
                _("The guard “%(name)s” depends on the advice, so it can add a caution but not withhold.") % names
            )

    @property
    def text(self) -> str:
        return pick(self.texts)

    @property
    def decides(self) -> bool:
        """It does more than add a text."""
        return bool(self.withholds or self.advises or self.out_of_scope or self.no_figure)

    @property
    def asks_for(self) -> tuple[str, ...]:
        """The findings whose absence can make it apply."""
        return tuple(dict.fromkeys(c.finding for c in self.conditions if c.test in ("missing", "is_not")))

    def check(self, catalogue: Catalogue, situations: Collection[str], tests: Collection[str]) -> None:
        self.check_criteria(catalogue, situations, self.name)
        for name in self.when_advised + self.withholds:
            require_known(name, catalogue.action_sets, self.name)
        if self.advises or self.tests:
            require_known(self.advises or "", catalogue.action_names, self.name)
        for name in self.tests:
            require_known(name, tests, self.name)
