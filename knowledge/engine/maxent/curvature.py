"""Solves Newton's linear systems. Their matrix H is the Hessian of log Z, which is the covariance of the rows.

H is dense, but the tree gives it a sparse form. Let d be a step in the multipliers. To first order, a cell's log
probability changes by its rows' share of d, plus one unknown for its run and one for each of its ports: the messages
that reach it. Requiring parent and children to agree at each port makes a sparse symmetric system. `flat_tables.Layout`
defines runs and ports.
"""

import math
from typing import Any, Protocol

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.sparse.linalg import LinearOperator, cg, splu

from knowledge.engine.elimination import Array, Indices, sum_by
from knowledge.engine.maxent.flat_tables import Beliefs
from knowledge.engine.maxent.problem import Mask, Problem

_DIRECT_WORK = 2e8
"""The system is factorised if that takes fewer multiplications than this, and else solved iteratively."""
_DENSE_COLUMN = 2000


class Curvature(Protocol):
    def solve(self, free: Mask, pull: Array, forced: Array, damping: float) -> tuple[Array, Array]:
        """Return a step d, and H d.

        In the `free` rows, (H + damping · diag H) d = pull. In the others, d = forced.
        """


class Curvatures:
    """Chooses the method for a problem, and holds what stays the same from step to step."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        layout = problem.layout
        self.direct = _direct_work(problem) < _DIRECT_WORK
        if not self.direct:
            return
        # The unknowns are numbered in this order: the rows, the runs, a message for each port but the root's, and a
        # belief for each such port. `runs`, `messages` and `beliefs` are the first number of each kind.
        runs, ports = problem.rows, layout.ports - 1
        messages = runs + layout.runs
        beliefs = messages + ports
        self.size = beliefs + ports
        self.cells = np.concatenate([problem.entry_cells, np.arange(layout.cells), layout.link_cells])
        self.unknowns = np.concatenate([problem.entry_rows, runs + layout.run_of_cell, messages + layout.link_ports])
        order = np.argsort(self.unknowns, kind="stable")
        self.cells, self.unknowns = self.cells[order], self.unknowns[order]
        # The ties are the matrix entries that make a parent and its children agree at each port.
        inner = np.flatnonzero(layout.port_of_run < ports)
        each, above = np.arange(ports), layout.port_of_run[inner]
        senders = np.concatenate([runs + inner, messages + each])
        receivers = beliefs + np.concatenate([above, each])
        self.tie_rows = np.concatenate([senders, receivers, beliefs + each])
        self.tie_columns = np.concatenate([receivers, senders, beliefs + each])
        self.tie_weights = np.concatenate([-np.ones(2 * len(senders)), np.bincount(above, minlength=ports)])
        self.port_of_unknown = np.concatenate([layout.port_of_run, each, each])

    def at(self, beliefs: Beliefs, coefficients: Array, moving: Mask) -> Curvature:
        """Return the curvature at these beliefs, in the `moving` rows, whose entries have these coefficients."""
        problem = self.problem
        coefficients = coefficients * moving[problem.entry_rows]
        squares = np.bincount(problem.entry_rows, coefficients**2 * beliefs.cells[problem.entry_cells], problem.rows)
        method = _Direct if self.direct else _Iterative
        return method(self, beliefs, coefficients, np.sqrt(squares))


class _Direct:
    """Sparse LU factorisation. `spreads` are the rows' standard deviations, by which the system is scaled."""

    def __init__(self, plan: Curvatures, beliefs: Beliefs, coefficients: Array, spreads: Array) -> None:
        rows = self._rows = plan.problem.rows
        self._spreads = spreads
        spreads = np.concatenate([spreads, np.sqrt(beliefs.ports[plan.port_of_unknown])])
        self._live = spreads > 0
        scales = self._scales = _inverse(spreads)
        values = scales[plan.unknowns] * np.sqrt(beliefs.cells)[plan.cells]
        values[: len(coefficients)] *= coefficients
        used = np.flatnonzero(values)
        pointers = _pointers(plan.unknowns[used], plan.size)
        design = csr_array((values[used], plan.cells[used], pointers), shape=(plan.size, len(beliefs.cells)))
        gram = design @ design.T
        everything = np.arange(plan.size)
        self._at = np.concatenate([np.repeat(everything, np.diff(gram.indptr)), plan.tie_rows])
        self._to = np.concatenate([gram.indices, plan.tie_columns])
        self._values = np.concatenate([gram.data, plan.tie_weights * self._live[plan.tie_rows]])
        self._is_row = everything < rows

    def solve(self, free: Mask, pull: Array, forced: Array, damping: float) -> tuple[Array, Array]:
        rows, size = self._rows, len(self._live)
        solved = self._live.copy()
        solved[:rows] &= free
        step = np.zeros(size)
        step[:rows] = np.where(free, 0, forced * self._spreads)
        right = -self._times(step)
        right[:rows] += pull * self._scales[:rows]
        number = np.cumsum(solved) - 1
        kept = solved[self._at] & solved[self._to]
        at, to = self._at[kept], self._to[kept]
        is_damped = (at == to) & self._is_row[at]
        values = self._values[kept] + damping * is_damped
        matrix = csc_array((values, (number[at], number[to])), shape=(number[-1] + 1,) * 2)
        # Minimum degree is quadratic in the dense column of a variable with many children. COLAMD sets it aside.
        ordering: Any = "COLAMD" if np.diff(matrix.indptr).max() > _DENSE_COLUMN else "MMD_AT_PLUS_A"
        # The matrix is so sparse that grouping its columns costs more than it saves.
        options = {"SymmetricMode": True}
        factors = splu(matrix, ordering, diag_pivot_thresh=0.01, relax=1, panel_size=1, options=options)
        step[solved] = factors.solve(right[solved])
        return np.where(free, (step * self._scales)[:rows], forced), self._times(step)[:rows] * self._spreads

    def _times(self, vector: Array) -> Array:
        return sum_by(self._at, self._values * vector[self._to], len(vector))


class _Iterative:
    """Conjugate gradients, for separators so large that the direct method would fill in."""

    def __init__(self, plan: Curvatures, beliefs: Beliefs, coefficients: Array, spreads: Array) -> None:
        problem = plan.problem
        self._layout, self._beliefs, self._scales = problem.layout, beliefs, _inverse(spreads)
        pointers = _pointers(problem.entry_rows, problem.rows)
        self._design: csr_array[np.float64] = csr_array(
            (coefficients, problem.entry_cells, pointers), shape=(problem.rows, len(beliefs.cells))
        )
        self._transposed = self._design.T

    def solve(self, free: Mask, pull: Array, forced: Array, damping: float) -> tuple[Array, Array]:
        scales, step = self._scales * free, np.where(free, 0, forced)
        operator = LinearOperator(
            (len(free), len(free)), lambda x: scales * self._times(scales * x) + damping * x, dtype=float
        )
        solution = cg(operator, scales * (pull - self._times(step)), rtol=1e-6, maxiter=300)[0]
        step = step + scales * solution
        return step, self._times(step)

    def _times(self, step: Array) -> Array:
        change = np.asarray(self._transposed @ step)
        return np.asarray(self._design @ self._layout.response(self._beliefs, change))


def _direct_work(problem: Problem) -> float:
    """Return roughly the number of multiplications in one sparse factorisation."""
    tree = problem.layout.tree
    widths = np.array([math.prod(shape[1:]) for shape in tree.shapes], dtype=float)
    for separator in {scope[1:] for scope in tree.scopes}:
        widths[tree.home(separator)] += math.prod([tree.sizes[variable] for variable in separator])
    rows = np.bincount(problem.entry_cells, minlength=problem.layout.cells).astype(float)
    busiest = np.maximum.reduceat(rows, list(problem.layout.starts.values()))
    return float((widths**3).sum() + (busiest**3).sum() + (rows**2).sum())


def _inverse(spreads: Array) -> Array:
    return np.divide(1, spreads, out=np.zeros(len(spreads)), where=spreads > 0)


def _pointers(sorted_rows: Indices, size: int) -> Indices:
    """Return where each row starts, as a sparse matrix in CSR format needs it."""
    return np.searchsorted(sorted_rows, np.arange(size + 1))
