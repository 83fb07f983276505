"""Making counted evidence fit for advice: a worse finding never argues against disease, and none is too sure.

Every outcome gets the dependence of the harmless one, times a weight on each finding's states. The log odds between
two outcomes are then the sum of their log weights, whatever else is known. So it is enough to make the weights rise,
and to shrink them. The rules are read off the result, and their fit gives it back.
"""

from collections.abc import Callable, Mapping
from copy import copy

import numpy as np
import scipy  # loads its parts on first use

from knowledge.base.catalogue import Finding
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.scale import Floats
from knowledge.engine import Model
from knowledge.learning.independence import groups_given
from knowledge.learning.pooling import Mask, Pool
from knowledge.learning.stated import Stated

LEAST_STEP = 0.015
"""In log odds, from one state to the next. At 0, rounding the rules would turn a flat stretch into a fall."""
_SWEEPS = 100
_SETTLED = 1e-7


class Shape:
    def __init__(
        self, base: KnowledgeBase, pool: Pool, stated: Stated, model: Model, tables: Mapping[str, Floats]
    ) -> None:
        """`model` has the counted dependence, and `tables` each finding's P(state | outcome)."""
        catalogue = base.catalogue
        self._findings = [catalogue.finding(name) for name in tables]
        against = base.checks.against
        reference = catalogue.outcome_names.index(against) if against else int((pool.shares * ~catalogue.ill).argmax())
        count = len(pool.shares)
        self._groups = groups_given(model, catalogue.outcome_variable, reference)
        self._weights = {str(f.variable): np.ones_like(tables[f.name]) for f in self._findings}
        self._stated, self._shares = stated, pool.shares
        self._free = {f.name: stated.open_outcomes(f) for f in self._findings}
        diseases = np.arange(count) != reference if against else catalogue.ill

        def rising(finding: Finding) -> Mask:
            return self._free[finding.name] & diseases & (finding.name in base.checks.ordered)

        self._settle(lambda finding, _table: tables[finding.name], rising)

    def discounted(self, share: float) -> "Shape":
        """The shape in which counted findings keep this share of their log weights. Stated rules keep all of theirs."""
        stated, shares = self._stated, self._shares
        shape = copy(self)
        shape._weights = dict(self._weights)
        for finding in self._findings:
            logs = np.log(self._weights[str(finding.variable)])
            shrunk = share * logs + (1 - share) * (shares @ logs)
            shape._weights[str(finding.variable)] = np.exp(np.where(self._free[finding.name][:, None], shrunk, logs))
        shape._settle(
            lambda finding, table: stated.adjust(finding, table, shares), lambda _finding: np.zeros(len(shares), bool)
        )
        return shape

    def table(self, finding: Finding) -> Floats:
        """P(state | outcome)."""
        return self._given_weights([str(finding.variable)])

    def joint(self, first: Finding, second: Finding) -> Floats:
        """P(both states | outcome)."""
        names = [str(first.variable), str(second.variable)]
        if self._groups[names[0]] is self._groups[names[1]]:
            return self._given_weights(names)
        return self.table(first)[:, :, None] * self.table(second)[:, None, :]

    def _given_weights(self, names: list[str]) -> Floats:
        """Return the distribution of some variables of one group, with a first axis for the outcomes."""
        group = self._groups[names[0]]
        weights = {each.name: self._weights[each.name] for each in group.variables if each.name in self._weights}
        return group.joints(names, weights)

    def _settle(self, wanted: Callable[[Finding, Floats], Floats], rising: Callable[[Finding], Mask]) -> None:
        """Iterative proportional fitting of the weights, with isotonic regression for those that must rise."""
        for _sweep in range(_SWEEPS):
            moved = 0.0
            for finding in self._findings:
                old, table = self._weights[str(finding.variable)], self.table(finding).clip(1e-12)
                new = old * wanted(finding, table).clip(1e-12) / table
                ramp = np.exp(LEAST_STEP * np.arange(old.shape[1]))
                for row in np.flatnonzero(rising(finding)):
                    mass = table[row] / old[row] * ramp
                    new[row] = ramp * scipy.optimize.isotonic_regression(new[row] / ramp, weights=mass).x
                new /= new.max(axis=1, keepdims=True)
                moved = max(moved, float(np.abs(new - old).max()))
                self._weights[str(finding.variable)] = new
            if moved < _SETTLED:
                break
