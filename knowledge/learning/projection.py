"""Moving a table of P(finding | outcome) into the intervals of some rules, and no further."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from knowledge.base.scale import Floats
from knowledge.engine import And, Formula, Is, Not, Rule
from knowledge.learning.pooling import Mask

States = Mapping[str, tuple[str, ...]]
"""The variables that span a table, in the order of its axes, with their values."""

_LEAST = 1e-9
_SETTLED = 1e-12


@dataclass(frozen=True, eq=False)
class Row:
    """A rule as two sets of cells of a table.

    In the `hits`, both its condition and its event hold. In the `misses`, only its condition does.
    """

    hits: Mask
    misses: Mask
    low: float
    high: float

    @classmethod
    def of(cls, rule: Rule, states: States) -> "Row":
        event, given = truth(rule.event, states), truth(rule.given, states)
        return cls(given & event, given & ~event, rule.low, rule.high)

    def value(self, joint: Floats) -> float:
        """Return the probability that the rule speaks of, under this joint distribution."""
        hits = joint[self.hits].sum()
        return float(hits / (hits + joint[self.misses].sum()))


def truth(formula: Formula | None, states: States) -> Mask:
    """Return for each cell of the table whether the formula holds there. None holds everywhere."""
    shape = [len(values) for values in states.values()]
    if formula is None:
        return np.ones(shape, dtype=bool)
    if isinstance(formula, Is):
        holds = np.zeros(shape, dtype=bool)
        own_axis_first = holds.swapaxes(0, list(states).index(formula.variable))
        own_axis_first[states[formula.variable].index(formula.value)] = True
        return holds
    if isinstance(formula, Not):
        return ~truth(formula.part, states)
    parts = np.array([truth(part, states) for part in formula.parts])
    return np.asarray(parts.all(axis=0) if isinstance(formula, And) else parts.any(axis=0))


def project(table: Floats, shares: Floats, rows: Sequence[Row], sweeps: int = 200) -> Floats:
    """Return the table with its cells scaled for one rule after another, until it obeys all or `sweeps` run out.

    `shares` are the outcomes' frequencies, which stay as they are.
    """
    if not rows:
        return table
    # A product with this gives the probability of each rule's hits and of its misses.
    cells = np.array([(row.hits, row.misses) for row in rows])
    weights = (cells * shares[:, None]).reshape(len(rows), 2, -1)
    sums = (weights @ table.ravel()).tolist()
    for _sweep in range(sweeps):
        moved = False
        for index, row in enumerate(rows):
            hits, misses = sums[index]
            if not (hits and misses):
                continue
            value = hits / (hits + misses)
            wanted = min(max(value, row.low), max(row.high, _LEAST), 1 - _LEAST)
            if abs(wanted - value) > _SETTLED and 0 < value < 1:
                on_hits, on_misses = wanted / value, (1 - wanted) / (1 - value)
                table = table * np.where(row.hits, on_hits, np.where(row.misses, on_misses, 1))
                table = table / table.sum(axis=1, keepdims=True)
                moved = True
                sums = (weights @ table.ravel()).tolist()
        if not moved:
            break
    return table
