"""What each action costs under each outcome, beyond the best action for that outcome."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from knowledge.base.catalogue import Catalogue
from knowledge.base.scale import Floats
from knowledge.base.validation import InvalidKnowledge, require_known
from knowledge.i18n import Labels, pick
from knowledge.i18n import gettext as _

MAX_COST = 1e12


@dataclass(frozen=True)
class CostMatrix:
    name: str
    costs: Mapping[str, Mapping[str, float]]
    """By action, then by outcome."""
    labels: Labels = field(default_factory=dict)
    tests: Mapping[str, float] = field(default_factory=dict)
    """The cost of each test that is weighed against the actions."""
    delay: Mapping[str, float] = field(default_factory=dict)
    """By outcome, the cost of each hour that a test takes."""

    def __post_init__(self) -> None:
        if not 0 < len(self.name.strip()) <= 80:
            raise InvalidKnowledge(_("A cost matrix needs a name of at most 80 characters."))
        for action, row in self.costs.items():
            for outcome, cost in row.items():
                if not (math.isfinite(cost) and 0 <= cost <= MAX_COST):
                    raise InvalidKnowledge(
                        _("The cost of “%(action)s” for “%(outcome)s” must be a number from 0 to 10¹².")
                        % {"action": action, "outcome": outcome}
                    )
        if not all(0 <= cost <= MAX_COST for cost in self.delay.values()):
            raise InvalidKnowledge(_("The cost of an hour's delay must be a number from 0 to 10¹²."))
        for test, cost in self.tests.items():
            if not 0 < cost <= MAX_COST:
                raise InvalidKnowledge(_("The cost of the test “%(test)s” must be above 0.") % {"test": test})

    @property
    def label(self) -> str:
        return pick(self.labels) or self.name

    def check(self, catalogue: Catalogue) -> None:
        for outcome in self.delay:
            require_known(outcome, catalogue.outcome_names, self.name)
        for action, row in self.costs.items():
            require_known(action, catalogue.action_names, self.name)
            for outcome in row:
                require_known(outcome, catalogue.outcome_names, self.name)
        for action in catalogue.action_names:
            for outcome in catalogue.outcome_names:
                if outcome not in self.costs.get(action, {}):
                    raise InvalidKnowledge(
                        _("The cost matrix “%(name)s” has no cost of “%(action)s” for “%(outcome)s”.")
                        % {"name": self.name, "action": action, "outcome": outcome}
                    )

    def table(self, catalogue: Catalogue) -> Floats:
        """Return the costs with a row for each action and a column for each outcome, in the catalogue's order."""
        rows = [self.costs[action] for action in catalogue.action_names]
        return np.array([[row[outcome] for outcome in catalogue.outcome_names] for row in rows], dtype=float)
