"""Reshaping what was counted, so that a worse finding never argues against disease, and no finding is too sure.

The distribution of the findings under the harmless outcome is the reference. Under each outcome, their distribution is
that reference times a weight for the state of each finding. The log likelihood ratio of two outcomes is then a sum of
differences of log weights, one for each finding, whatever the other findings are. So it is enough to make the weights
rise from state to state, and to shrink them. The rules are read off the result, and fitting them gives it back.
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
"""The least rise in log odds from one state to the next. At 0, rounding could turn a flat stretch into a fall."""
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
        commonest_other = int((pool.shares * ~catalogue.ill).argmax())
        reference = catalogue.outcome_names.index(against) if against else commonest_other
        count = len(pool.shares)
        self._groups = groups_given(model, catalogue.outcome_variable, reference)
        self._weights = {str(f.variable): np.ones_like(tables[f.name]) for f in self._findings}
        """By variable, a weight for each outcome (the rows) and state (the columns)."""
        self._stated, self._shares = stated, pool.shares
        self._free = {f.name: stated.open_outcomes(f) for f in self._findings}
        """By finding, the outcomes for which the stated rules leave something to induce."""
        diseases = np.arange(count) != reference if against else catalogue.ill

        def rising(finding: Finding) -> Mask:
            return self._free[finding.name] & diseases & (finding.name in base.checks.ordered)

        self._settle(lambda finding, _table: tables[finding.name], rising)

    def discounted(self, share: float) -> "Shape":
        """Return the shape in which counted findings keep this share of their log weights. Stated rules keep all."""
        stated, shares = self._stated, self._shares
        shape = copy(self)
        shape._weights = dict(self._weights)
        for finding in self._findings:
            logs = np.log(self._weights[str(finding.variable)])
            shrunk = share * logs + (1 - share) * (shares @ logs)
            shape._weights[str(finding.variable)] = np.exp(np.where(self._free[finding.name][:, None], shrunk, logs))

        def as_stated(finding: Finding, table: Floats) -> Floats:
            return stated.adjust(finding, table, shares)

        shape._settle(as_stated, rising=lambda _finding: np.zeros(len(shares), bool))
        return shape

    def table(self, finding: Finding) -> Floats:
        """Return P(state | outcome), with a row for each outcome."""
        return self._given_weights([str(finding.variable)])

    def joint(self, first: Finding, second: Finding) -> Floats:
        """Return P(both states | outcome), with an axis for the outcome and one for each finding."""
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
        """Adjust the weights by iterative proportional fitting, with isotonic regression for those that must rise.

        `wanted` gives the table of P(state | outcome) that a finding should have, from the one that it has now.
        `rising` gives the outcomes whose weights must rise from state to state.
        """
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
