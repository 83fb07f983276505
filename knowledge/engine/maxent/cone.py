"""Linear programs over all the distributions that obey the rules.

Cells are left unnormalised, which makes those distributions a cone. A cell that can be positive at all can
then be scaled up to 1, so telling a rare condition from an impossible one needs no floor under the cells.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import OptimizeResult, linprog

from knowledge.engine.elimination import Array, Indices
from knowledge.engine.errors import NotConverged
from knowledge.engine.maxent.problem import Mask, Problem
from knowledge.i18n import gettext as _

MAX_SECONDS = 60


@dataclass(frozen=True)
class Support:
    """What the rules leave possible. They conflict exactly if `stranded` is not empty."""

    possible: Mask
    """Whether each cell can be positive."""
    stranded: Indices
    """The rules whose condition cannot have a positive probability."""
    used: Indices
    """The rules on which the linear program's proof rests."""


class Cone:
    """The constraints of one problem, with each cell measured in a unit of its own (see `_ceilings`)."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._units = _ceilings(problem)
        lower, upper = np.flatnonzero(problem.low > 0), np.flatnonzero(problem.high < 1)
        self._rows = np.concatenate([lower, upper])
        self.agreement = self._scaled(_agreement(problem))
        self.limits = self._scaled(sparse.vstack([-self._at(problem.low)[lower], self._at(problem.high)[upper]]))
        """`limits @ cells <= 0` says that the rules hold, `agreement @ cells == 0` that the tables agree."""

    def support(self) -> Support:
        """Find all cells that can be positive, in one linear program.

        Each cell is split into a part of at most 1 and the rest, and the sum of the first parts is maximised.
        """
        problem, cells = self.problem, self.problem.layout.cells
        result = _solve(
            np.repeat([-1.0, 0.0], cells),
            sparse.hstack([self.limits, self.limits]),
            sparse.hstack([self.agreement, self.agreement]),
            np.zeros(self.agreement.shape[0]),
            np.repeat([[0, 1], [0, np.inf]], cells, axis=0),
        )
        possible = (result.x[:cells] > 0.5) & (self._units > 0)
        reachable = np.bincount(problem.entry_rows, possible[problem.entry_cells], problem.rows) > 0
        used = (problem.high == 0) | (problem.low == 1)
        used[self._rows[np.abs(result.ineqlin.marginals) > 1e-12]] = True
        return Support(possible, problem.indices[~reachable], problem.indices[used])

    def allows_all(self, cells: Mask) -> bool:
        """Return whether these cells can all be positive.

        With half the unknowns, this is much quicker than `support`.
        """
        if not self._units[cells].all():
            return False
        bounds = np.column_stack([cells, np.full(len(cells), np.inf)])
        totals = np.zeros(self.agreement.shape[0])
        return bool(_attempt(np.ones(len(cells)), self.limits, self.agreement, totals, bounds, presolve=True).success)

    def extremes(self, index: int) -> tuple[float, float]:
        """Return the least and the greatest probability of a rule whose condition is possible."""
        problem = self.problem
        entries = problem.indices[problem.entry_rows] == index
        condition, event = np.zeros((2, problem.layout.cells))
        condition[problem.entry_cells[entries]] = 1
        event[problem.entry_cells[entries & problem.entry_hits]] = 1
        unit = condition @ self._units
        condition, event = condition * self._units / unit, event * self._units / unit
        # With the condition scaled to 1, the conditional probability is linear (Charnes and Cooper).
        equations = sparse.vstack([self.agreement, sparse.csr_array(condition[None])])
        totals = np.append(np.zeros(self.agreement.shape[0]), 1)
        least, greatest = (_solve(sign * event, self.limits, equations, totals, (0, None)).x for sign in (1, -1))
        low, high = event @ least, event @ greatest
        low = min(1.0, max(0.0, float(low)))
        return low, min(1.0, max(low, float(high)))

    def _at(self, bounds: Array) -> sparse.csr_array:
        """Return the matrix of P(event and condition) - bound · P(condition), with a row for each rule."""
        problem = self.problem
        places = (problem.entry_rows, problem.entry_cells)
        return sparse.csr_array((problem.coefficients(bounds), places), shape=(problem.rows, problem.layout.cells))

    def _scaled(self, matrix: sparse.csr_array) -> sparse.csr_array:
        """Return the matrix with each cell in its own unit, and each row scaled to a largest coefficient of 1."""
        entries = matrix.tocoo()
        values, largest = entries.data * self._units[entries.col], np.full(matrix.shape[0], 1e-300)
        np.maximum.at(largest, entries.row, np.abs(values))
        return sparse.csr_array((values / largest[entries.row], (entries.row, entries.col)), shape=matrix.shape)


def _ceilings(problem: Problem) -> Array:
    """Return an upper bound on each cell, by passing simple bounds between rules and tables until they settle.

    The bound serves as the cell's unit. In any larger unit, a very rare event would look impossible to the solver.
    """
    layout, rows, cells, hits = problem.layout, problem.entry_rows, problem.entry_cells, problem.entry_hits
    low, high = problem.low, problem.high
    ceilings = np.ones(layout.cells)
    for _round in range(2 * len(layout.levels) + 10):
        before = ceilings.copy()
        misses, events = np.bincount(2 * rows + hits, ceilings[cells], 2 * problem.rows).reshape(-1, 2).T
        most_events = np.divide(misses * high, 1 - high, out=np.ones(problem.rows), where=high < 1)
        most_misses = np.divide(events * (1 - low), low, out=np.ones(problem.rows), where=low > 1e-300)
        np.minimum.at(ceilings, cells, np.where(hits, most_events[rows], most_misses[rows]))
        ports = np.append(np.bincount(layout.link_ports, ceilings[layout.link_cells]), 1.0)
        np.minimum.at(ports, layout.port_of_run, np.bincount(layout.run_of_cell, ceilings))
        ceilings = np.minimum(ceilings, ports[layout.port_of_run][layout.run_of_cell])
        np.minimum.at(ceilings, layout.link_cells, ports[layout.link_ports])
        if (ceilings >= before / 2).all():
            break
    return ceilings


def _agreement(problem: Problem) -> sparse.csr_array:
    """Return the equations that make neighbouring tables agree: each run adds up to its port.

    The root's port has no cells, so its runs are made to add up to the same total as the last of them.
    """
    layout = problem.layout
    last = np.flatnonzero(layout.run_of_cell == layout.runs - 1)
    ports = np.concatenate([layout.link_ports, np.full(len(last), layout.ports - 1)])
    cells = np.concatenate([layout.link_cells, last])
    by_port = sparse.csr_array((np.ones(len(ports)), (ports, cells)), shape=(layout.ports, layout.cells))
    by_run = sparse.csr_array((np.ones(layout.cells), (layout.run_of_cell, np.arange(layout.cells))))
    return by_run - by_port[layout.port_of_run]


def _attempt(
    costs: Array, limits: Any, equations: Any, totals: Array, bounds: Any, *, presolve: bool
) -> OptimizeResult:
    options: Any = {"time_limit": MAX_SECONDS / 2, "presolve": presolve}
    return linprog(costs, limits, np.zeros(limits.shape[0]), equations, totals, bounds, options=options)


def _solve(costs: Array, limits: Any, equations: Any, totals: Array, bounds: Any) -> OptimizeResult:
    for presolve in (True, False):
        result = _attempt(costs, limits, equations, totals, bounds, presolve=presolve)
        if result.success:
            return result
    raise NotConverged(_("The rules are too many or too extreme to work out what they allow."))
