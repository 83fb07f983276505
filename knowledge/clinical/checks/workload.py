"""How much work one patient's advice can take, and what causes it.

The advice looks two tests ahead, so it goes through every pair of results. Where rules tie a test to other findings,
it also goes through the tables on those findings after each result. The work is counted and not timed, so that the
same knowledge gets the same result on any machine. `benchmarks/draft_checks.py` compares the count with the time.
"""

from dataclasses import dataclass

import numpy as np

from knowledge.base.costs import CostMatrix
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.pathway.likelihoods import tied_to
from knowledge.clinical.pathway.rulebook import Rulebook

MOST_RESULTS = 100
"""The most results that all weighed tests may have together, if no rule ties a test to another finding.

The advice then takes about ten times as long as with the shipped knowledge.
"""
_CELLS_PER_PAIR = 100
"""Going through this many cells of a table takes about as long as one pair of results."""


@dataclass(frozen=True)
class Workload:
    results: dict[str, int]
    """By test that is weighed, how many results the advice tells apart."""
    tied: frozenset[str]
    """The variables of the tests that rules tie to other findings, and the variables of those."""
    tied_cells: int
    """How many cells the model's tables on those variables have."""

    @property
    def pairs(self) -> float:
        """The work, counted in pairs of results."""
        results = sum(self.results.values())
        return results**2 + results * self.tied_cells / _CELLS_PER_PAIR

    @property
    def too_slow(self) -> bool:
        return self.pairs > MOST_RESULTS**2

    @property
    def too_many_results(self) -> bool:
        """It would be too slow even without any tie."""
        return sum(self.results.values()) > MOST_RESULTS


def workload(knowledge: Knowledge) -> Workload:
    """Return the workload of the cost matrix that takes the most work, since a physician may choose any."""
    each = (_with_matrix(knowledge, matrix) for matrix in knowledge.base.cost_matrices.values())
    return max(each, key=lambda found: found.pairs)


def _with_matrix(knowledge: Knowledge, matrix: CostMatrix) -> Workload:
    conditions, factors = knowledge.derived(Rulebook).conditions, knowledge.model.conditionals()
    weighed = [test for test in knowledge.base.tests if test.name in matrix.tests and not test.switched_off]
    tied, cells = set[str](), 0
    for test in weighed:
        own = {str(knowledge.catalogue.finding(name).variable) for name in test.reveals}
        if len(linked := tied_to(knowledge, own)) > 1:
            tied |= linked
            cells += sum(np.size(factor.table) for factor in factors if linked.intersection(factor.names))
    return Workload({test.name: len(conditions.results_of(test.reveals)) for test in weighed}, frozenset(tied), cells)
