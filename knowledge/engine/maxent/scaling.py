"""Iterative scaling: each group of rules is met exactly, as if the other groups held still.

A group is rules with one condition and events that exclude each other, such as a row of a conditional table. Where the
rules form a Bayesian network, a group depends only on those below it, so a sweep for each generation ends the fit.
Elsewhere the sweeps soon stop helping, and their result is discarded.
"""

import numpy as np

from knowledge.engine.elimination import Array, sum_by
from knowledge.engine.maxent.dual import TARGET, Dual, Point
from knowledge.engine.maxent.problem import Problem

_SWEEPS = 12
_LEFT = 0.9
"""A sweep that leaves more than this share of the unmet rules unmet is the last."""


def sweep(dual: Dual) -> Point:
    """Return a point that meets the target, or else the starting point, at which all multipliers are 0."""
    problem = dual.problem
    start = point = dual.at(np.zeros(problem.rows))
    if not TARGET < point.error < np.inf:
        return point
    groups, unmet = _Groups(problem), int((start.errors > TARGET).sum())
    for _ in range(_SWEEPS):
        multipliers = groups.project(point)
        if not np.isfinite(multipliers).all():
            break
        point = dual.rescaled(dual.at(multipliers))
        before, unmet = unmet, int((point.errors > TARGET).sum())
        if not unmet:
            return point
        if unmet > _LEFT * before:
            break
    return start


class _Groups:
    def __init__(self, problem: Problem) -> None:
        # A rule of probability 0 or 1 holds by the cells that it excludes.
        self._rows = rows = np.flatnonzero((problem.high > 0) & (problem.low < 1))
        self._low, self._high = problem.low[rows], problem.high[rows]
        _numbers, self._group, counts = np.unique(problem.groups[rows], return_inverse=True, return_counts=True)
        self._ends = 2 * np.cumsum(counts)
        self._starts = self._ends - 2 * counts
        self._twice = np.tile(self._group, 2)
        self._halvings = int(2 * counts.max(initial=0)).bit_length()

    def project(self, point: Point) -> Array:
        """The multipliers with which each group, taken alone, gives the least log Z.

        Without them, its events would have probabilities in proportion to `free`. With them, they have
        clip(scale · free, low, high), at the scale that makes these and the rest add up to 1. That sum is linear
        between the scales at which an event reaches an end of its interval, so halving among those finds it exactly.
        """
        rows, group, low, high = self._rows, self._group, self._low, self._high
        with np.errstate(all="ignore"):
            totals = point.hits[rows] + point.misses[rows]
            shares = point.hits[rows] / totals
            rest = np.maximum(1 - sum_by(group, shares), 0)
            free = shares * np.exp(-point.multipliers[rows])

            def total(scale: Array) -> Array:
                return sum_by(group, np.minimum(np.maximum(scale[group] * free, low), high)) + scale * rest

            corners = np.concatenate([low / free, high / free])
            corners = corners[np.lexsort((corners, self._twice))]
            below, above = self._starts - 1, self._ends
            for _ in range(self._halvings):
                middle = np.maximum((below + above) // 2, self._starts)
                short = total(corners[middle]) < 1
                below, above = np.where(short, middle, below), np.where(short, above, middle)
            first = np.where(below < self._starts, 0, corners[below])
            last = np.where(above < self._ends, corners[np.minimum(above, len(corners) - 1)], 2 * first)
            rise = total(last) - (reached := total(first))
            scale = np.where(rise > 1e-14, first + (1 - reached) * (last - first) / rise, last)
            scaled = scale[group] * free
            multipliers = np.zeros(point.problem.rows)
            multipliers[rows] = np.log(np.clip(scaled, low, high) / scaled)
        return multipliers
